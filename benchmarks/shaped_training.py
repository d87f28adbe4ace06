"""Updates a second of convolutional and sequence networks, beside PyTorch's own layers, each on one core."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import simulator
from benchmarks.figures import Figure
from benchmarks.training import Trainer, epochs_per_second
from simulator.data.dataset import Dataset, Feature
from simulator.layers.input_spec import SequenceSpec
from simulator.layers.tape import numbered
from simulator.model.model import Model

ROWS, BATCH, RATE = 1024, 32, 0.001


@dataclass(frozen=True)
class ShapedWorkload:
    """A network that trains with Adam on batches of 32 random rows."""

    title: str
    rows: Dataset
    hidden: list[Any]

    def model(self) -> Model:
        training = {"optimizer": "adam", "learning_rate": RATE, "batch_size": BATCH}
        keys = {"data": {"held_out": 0}, "network": {"hidden": self.hidden}, "training": training}
        return Model.build(simulator.Experiment.from_dict(keys), self.rows)


def _random_rows(inputs: int, levels: int, classes: int, *targets: int) -> Dataset:
    random = np.random.default_rng(0)
    x = random.integers(levels, size=(ROWS, inputs)).astype(float)
    y = random.integers(classes, size=(ROWS, *targets)).astype(float)
    return Dataset(
        x, y, tuple(map(Feature, numbered("x", inputs))), (Feature("y", numbered("class", classes)),)
    )


def _pictures(side: int) -> Dataset:
    return _random_rows(side * side, 256, 10).as_pictures((side, side))


def _sequences(length: int, symbols: int, *, each_step: bool) -> Dataset:
    rows = _random_rows(length, symbols, symbols, *([length] if each_step else []))
    return replace(rows, sequence=SequenceSpec(length, numbered("symbol", symbols), each_step))


def workloads() -> list[ShapedWorkload]:
    def conv(filters: int, size: int) -> dict[str, Any]:
        return {"kind": "conv", "filters": filters, "size": size}

    def blocks(count: int, width: int) -> list[Any]:
        return [{"kind": "embedding", "size": width, "positions": True}, *[{"kind": "transformer"}] * count]

    pool = {"kind": "max_pool"}
    twenty_steps = _sequences(20, 8, each_step=False)
    return [
        ShapedWorkload("8 × 8: conv 8, conv 16, pool", _pictures(8), [conv(8, 3), conv(16, 3), pool]),
        ShapedWorkload("LeNet-5 on 28 × 28", _pictures(28), [conv(6, 5), pool, conv(16, 5), pool, 120, 84]),
        ShapedWorkload("RNN 16, 20 steps", twenty_steps, [{"kind": "rnn", "units": 16}]),
        ShapedWorkload("LSTM 16, 20 steps", twenty_steps, [{"kind": "lstm", "units": 16}]),
        ShapedWorkload("One block, width 16, 6 steps", _sequences(6, 6, each_step=True), blocks(1, 16)),
        ShapedWorkload("Two blocks, width 32, 16 steps", _sequences(16, 27, each_step=True), blocks(2, 32)),
    ]


def studio(model: Model) -> Trainer:
    """One run that goes on, with its shuffling, curves and checkpoints, past its closely sampled start."""
    run = simulator.Run(model)
    run.train(20)
    return lambda epochs: run.train(epochs)


def pytorch(model: Model, precision: str) -> Trainer:
    """Eager, with fused Adam."""
    import torch

    torch.set_num_threads(1)
    start, dtype = simulator.Run(model), getattr(torch, precision)
    network = start.to_torch().to(dtype).train()
    x, y = torch.tensor(start.x_train), torch.tensor(start.y_train)
    x = x.to(dtype) if x.is_floating_point() else x
    optimizer = torch.optim.Adam(
        [each for each in network.parameters() if each.requires_grad], RATE, fused=True
    )

    def train(epochs: int) -> None:
        for _ in range(epochs):
            for batch in torch.randperm(len(x)).split(BATCH):
                optimizer.zero_grad()
                logits = network(x[batch]).flatten(0, -2)
                torch.nn.functional.cross_entropy(logits, y[batch].flatten()).backward()
                optimizer.step()

    return train


def measure() -> Iterator[Figure]:
    with threadpool_limits(1):
        for work in workloads():
            model = work.model()
            trainers = [studio(model), pytorch(model, "float32"), pytorch(model, "float64")]
            ours, single, double = epochs_per_second(trainers)
            note = f"{ours * ROWS / BATCH:,.0f} updates/s; {ours / double:.2f} × PyTorch in float64"
            yield Figure(work.title, ours / single, "× PyTorch in float32", note=note)
