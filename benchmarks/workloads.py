"""The thirteen networks whose training is timed, each on random rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import simulator
from simulator.data.dataset import Dataset, Feature
from simulator.layers.input_spec import SequenceSpec
from simulator.layers.tape import numbered
from simulator.model.model import Model

SHAPED_ROWS = 1024


@dataclass(frozen=True)
class Workload:
    """A network and its training, which every library runs on the same rows."""

    title: str
    rows: Dataset
    hidden: list[Any]
    batch: int = 32
    optimizer: str = "adam"
    activation: str = "relu"

    @property
    def rate(self) -> float:
        return 0.03 if self.optimizer == "sgd" else 0.001

    @property
    def keys(self) -> dict[str, Any]:
        """The experiment, but for its rows."""
        training = {"optimizer": self.optimizer, "learning_rate": self.rate, "batch_size": self.batch}
        network = {"hidden": self.hidden, "activation": self.activation}
        return {"data": {"held_out": 0}, "network": network, "training": training}

    def model(self, precision: str = "float64") -> Model:
        experiment = simulator.Experiment.from_dict(self.keys).changed({"training.precision": precision})
        return Model.build(experiment, self.rows)


def _dataset(x: Any, y: Any, classes: int) -> Dataset:
    inputs = tuple(map(Feature, numbered("x", x.shape[1])))
    return Dataset(x.astype(float), y.astype(float), inputs, (Feature("y", numbered("class", classes)),))


def _dense(inputs: int, hidden: list[int], rows: int, batch: int, optimizer: str) -> Workload:
    x = np.random.default_rng(0).normal(size=(rows, inputs))
    product = x[:, 0] * x[:, 1]
    shape = "-".join(map(str, (inputs, *hidden, 1)))
    title = f"{shape}, {rows:,} rows, batch {batch}, {optimizer}"
    return Workload(title, _dataset(x, product > np.median(product), 2), hidden, batch, optimizer, "tanh")


def dense_workloads() -> list[Workload]:
    return [
        _dense(2, [3], 4, 4, "sgd"),
        _dense(2, [4, 2], 250, 10, "sgd"),
        _dense(2, [8, 8], 250, 1, "sgd"),
        _dense(2, [8] * 6, 250, 10, "sgd"),
        _dense(2, [64, 64], 60, 60, "adam"),
        _dense(30, [32, 16], 426, 200, "adam"),
        _dense(64, [128, 64], 1347, 32, "adam"),
    ]


def _random_rows(inputs: int, levels: int, classes: int, *targets: int) -> Dataset:
    random = np.random.default_rng(0)
    x = random.integers(levels, size=(SHAPED_ROWS, inputs))
    return _dataset(x, random.integers(classes, size=(SHAPED_ROWS, *targets)), classes)


def _pictures(side: int) -> Dataset:
    return _random_rows(side * side, 256, 10).as_pictures((side, side))


def _sequences(length: int, symbols: int, *, each_step: bool) -> Dataset:
    rows = _random_rows(length, symbols, symbols, *([length] if each_step else []))
    return replace(rows, sequence=SequenceSpec(length, numbered("symbol", symbols), each_step))


def shaped_workloads() -> list[Workload]:
    def conv(filters: int, size: int) -> dict[str, Any]:
        return {"kind": "conv", "filters": filters, "size": size}

    def blocks(count: int, width: int) -> list[Any]:
        return [{"kind": "embedding", "size": width, "positions": True}, *[{"kind": "transformer"}] * count]

    pool = {"kind": "max_pool"}
    twenty_steps = _sequences(20, 8, each_step=False)
    return [
        Workload("8 × 8: conv 8, conv 16, pool", _pictures(8), [conv(8, 3), conv(16, 3), pool]),
        Workload("LeNet-5 on 28 × 28", _pictures(28), [conv(6, 5), pool, conv(16, 5), pool, 120, 84]),
        Workload("RNN 16, 20 steps", twenty_steps, [{"kind": "rnn", "units": 16}]),
        Workload("LSTM 16, 20 steps", twenty_steps, [{"kind": "lstm", "units": 16}]),
        Workload("One block, width 16, 6 steps", _sequences(6, 6, each_step=True), blocks(1, 16)),
        Workload("Two blocks, width 32, 16 steps", _sequences(16, 27, each_step=True), blocks(2, 32)),
    ]
