"""Epochs per second through `Run.train`, beside the same work in other libraries, each on one core."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from statistics import geometric_mean
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import simulator
from benchmarks.figures import Figure

Trainer = Callable[[int], object]  # trains a new network for so many epochs


@dataclass(frozen=True)
class Workload:
    """A network and its training, which every library runs on the same rows."""

    inputs: int
    hidden: tuple[int, ...]
    rows: int
    batch: int
    optimizer: str

    def __str__(self) -> str:
        shape = "-".join(map(str, (self.inputs, *self.hidden, 1)))
        return f"{shape}, {self.rows} rows, batch {self.batch}, {self.optimizer}"

    @property
    def rate(self) -> float:
        return 0.03 if self.optimizer == "sgd" else 0.001

    def data(self) -> tuple[Any, Any]:
        x = np.random.default_rng(0).normal(size=(self.rows, self.inputs))
        product = x[:, 0] * x[:, 1]
        return x, (product > np.median(product)).astype(float)

    def experiment(self) -> simulator.Experiment:
        x, y = self.data()
        training = {"optimizer": self.optimizer, "learning_rate": self.rate, "batch_size": self.batch}
        return simulator.Experiment.from_dict(
            {"data": {"x": x.tolist(), "y": y}, "network": {"hidden": self.hidden}, "training": training}
        )


WORKLOADS = (
    Workload(2, (3,), 4, 4, "sgd"),
    Workload(2, (4, 2), 250, 10, "sgd"),
    Workload(2, (8, 8), 250, 1, "sgd"),
    Workload(2, (8,) * 6, 250, 10, "sgd"),
    Workload(2, (64, 64), 60, 60, "adam"),
    Workload(30, (32, 16), 426, 200, "adam"),
    Workload(64, (128, 64), 1347, 32, "adam"),
)


def studio(work: Workload) -> Trainer:
    model = simulator.Run(work.experiment()).model
    return lambda epochs: simulator.Run(model).train(epochs)


def scikit_learn(work: Workload) -> Trainer:
    from sklearn.neural_network import MLPClassifier

    x, y = work.data()
    options = {"activation": "tanh", "solver": work.optimizer, "alpha": 0, "momentum": 0, "random_state": 0}
    options |= {"batch_size": work.batch, "learning_rate_init": work.rate, "n_iter_no_change": 10**9}
    options["shuffle"] = False  # its fastest; we reshuffle every epoch
    return lambda epochs: MLPClassifier(work.hidden, max_iter=epochs, **options).fit(x, y)


def pytorch(work: Workload) -> Trainer:
    import torch

    torch.set_num_threads(1)
    x, y = (torch.tensor(array, dtype=torch.float32) for array in work.data())
    start = simulator.Run(work.experiment())

    def train(epochs: int) -> None:
        network = start.to_torch().float()
        kind = torch.optim.SGD if work.optimizer == "sgd" else torch.optim.Adam
        optimizer = kind(network.parameters(), lr=work.rate)
        for _ in range(epochs):
            for batch in torch.randperm(len(x)).split(work.batch):
                optimizer.zero_grad()
                torch.nn.functional.binary_cross_entropy_with_logits(
                    network(x[batch])[:, 0], y[batch]
                ).backward()
                optimizer.step()

    return train


def compiled_jax(work: Workload) -> Trainer:
    """Float32, one compiled loop over epochs and a scan over batches, reshuffled each epoch."""
    import jax
    import jax.numpy as jnp

    x, y = (jnp.asarray(array, jnp.float32) for array in work.data())
    random, whole = np.random.default_rng(0), work.rows // work.batch * work.batch
    start = [
        (jnp.asarray(random.normal(0, (2 / (m + n)) ** 0.5, (m, n)), jnp.float32), jnp.zeros(n))
        for m, n in pairwise((work.inputs, *work.hidden, 1))
    ]

    def loss(layers: Any, a: Any, t: Any) -> Any:
        for weights, biases in layers[:-1]:
            a = jnp.tanh(a @ weights + biases)
        z = (a @ layers[-1][0] + layers[-1][1])[:, 0]
        return jnp.mean(jnp.logaddexp(0, z) - t * z)

    def update(state: Any, rows: Any) -> Any:
        layers, mean, square, step = state
        gradient = jax.grad(loss)(layers, x[rows], y[rows])
        if work.optimizer == "adam":
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
            gradient = jax.tree.map(
                lambda m, s: m / (1 - 0.9**step) / (jnp.sqrt(s / (1 - 0.999**step)) + 1e-8), mean, square
            )
        return (jax.tree.map(lambda p, g: p - work.rate * g, layers, gradient), mean, square, step + 1), None

    def epoch(number: Any, state: Any) -> Any:
        if work.batch == work.rows:
            return update(state, slice(None))[0]
        order = jax.random.permutation(jax.random.fold_in(jax.random.key(0), number), work.rows)
        state = jax.lax.scan(update, state, order[:whole].reshape(-1, work.batch))[0]
        return update(state, order[whole:])[0] if whole < work.rows else state

    zeros = jax.tree.map(jnp.zeros_like, start)
    train = jax.jit(lambda epochs: jax.lax.fori_loop(0, epochs, epoch, (start, zeros, zeros, 1.0)))
    return lambda epochs: jax.block_until_ready(train(epochs))


def epochs_per_second(trainers: list[Trainer], seconds: float = 0.4, rounds: int = 4) -> list[float]:
    """The best of several rounds, taken in turn, so that a busy moment does not favour one of them."""

    def timed(train: Trainer, epochs: int) -> float:
        began = time.perf_counter()
        train(epochs)
        return time.perf_counter() - began

    counts = []
    for train in trainers:
        epochs = 1
        train(epochs)
        while (taken := timed(train, epochs)) < seconds / 4:
            epochs *= 3
        counts.append(max(1, round(epochs * seconds / taken)))
    rates = [[n / timed(train, n) for train, n in zip(trainers, counts, strict=True)] for _ in range(rounds)]
    return [max(column) for column in zip(*rates, strict=True)]


def measure() -> Iterator[Figure]:
    peers = {"scikit-learn": scikit_learn, "PyTorch": pytorch}
    peers |= {"JAX": compiled_jax} if find_spec("jax") else {}
    beside_jax = []
    if hasattr(os, "sched_setaffinity"):  # JAX has no setting for its number of threads
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for work in WORKLOADS:
            ours, *theirs = epochs_per_second([make(work) for make in (studio, *peers.values())])
            ratios = {name: ours / rate for name, rate in zip(peers, theirs, strict=True)}
            beside_jax += [ratios["JAX"]] if "JAX" in ratios else []
            others = ", ".join(
                f"{ratio:,.{2 if ratio < 10 else 0}f} × {name}" for name, ratio in list(ratios.items())[1:]
            )
            note = f"{ours:,.0f} epochs/s; {others}"
            yield Figure(str(work), ratios["scikit-learn"], "× scikit-learn", note=note)
    if beside_jax:
        yield Figure("The seven workloads, geometric mean", geometric_mean(beside_jax), "× JAX")
