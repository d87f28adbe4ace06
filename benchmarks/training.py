"""Updates a second through `Run.train`, beside the same work in other libraries, each on one core."""

import math
import os
import time
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from statistics import geometric_mean

from threadpoolctl import threadpool_limits

import simulator
from benchmarks.figures import Figure
from benchmarks.workloads import Workload, dense_workloads, shaped_workloads

Trainer = Callable[[int], object]  # trains for so many epochs
SETTLING_SECONDS = 2


def studio(work: Workload, precision: str) -> Trainer:
    """One run that goes on, with its shuffling, curves and checkpoints, past its closely sampled start."""
    run = simulator.Run(work.model(precision))
    run.advance(seconds=SETTLING_SECONDS)

    def train(epochs: int) -> object:
        run.train(epochs)
        assert not run.stop
        return run.history

    return train


def scikit_learn(work: Workload) -> Trainer:
    from sklearn.neural_network import MLPClassifier

    x, y = work.rows.x.astype("float32"), work.rows.y
    options = {"activation": work.activation, "solver": work.optimizer, "alpha": 0, "momentum": 0}
    options |= {"batch_size": work.batch, "learning_rate_init": work.rate, "n_iter_no_change": 10**9}
    options["shuffle"] = False  # its fastest; we reshuffle every epoch
    return lambda epochs: MLPClassifier(work.hidden, max_iter=epochs, random_state=0, **options).fit(x, y)


def pytorch(work: Workload) -> Trainer:
    """Its own layers in float32, eagerly, with a fused optimizer."""
    import torch

    torch.set_num_threads(1)
    start = simulator.Run(work.model())
    network = start.to_torch().float().train()
    x, y = torch.tensor(start.x_train), torch.tensor(start.y_train)
    x = x.float() if x.is_floating_point() else x
    one_output = start.model.network.loss.outputs == 1
    y = y.float()[:, None] if one_output else y
    kind = torch.optim.SGD if work.optimizer == "sgd" else torch.optim.Adam
    optimizer = kind([each for each in network.parameters() if each.requires_grad], work.rate, fused=True)

    def loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        if one_output:
            return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets)
        return torch.nn.functional.cross_entropy(logits.flatten(0, -2), targets.flatten())

    def train(epochs: int) -> None:
        for _ in range(epochs):
            for batch in torch.randperm(len(x)).split(work.batch):
                optimizer.zero_grad()
                loss(network(x[batch]), y[batch]).backward()
                optimizer.step()

    return train


def epochs_per_second(trainers: list[Trainer], seconds: float = 0.3, rounds: int = 5) -> list[float]:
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


def _peers(work: Workload) -> dict[str, Trainer]:
    peers = {"PyTorch": pytorch(work)}
    if all(isinstance(each, int) for each in work.hidden):
        peers["scikit-learn"] = scikit_learn(work)
    if find_spec("jax"):
        from benchmarks import in_jax

        peers["JAX"] = in_jax.trainer(work)
    return peers


def _times(ratio: float, peer: str) -> str:
    return f"{ratio:,.{2 if ratio < 10 else 0}f} × {peer}"


def measure() -> Iterator[Figure]:
    beside_jax = []
    if hasattr(os, "sched_setaffinity"):  # JAX has no setting for its number of threads
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for work in (*dense_workloads(), *shaped_workloads()):
            peers = _peers(work)
            ours = [studio(work, "float32"), studio(work, "float64")]
            single, double, *rates = epochs_per_second([*ours, *peers.values()])
            theirs = dict(zip(peers, rates, strict=True))
            fastest, *others = sorted(theirs, key=theirs.__getitem__, reverse=True)
            beside_jax += [single / theirs["JAX"]] if "JAX" in theirs else []
            notes = (
                f"{single * math.ceil(len(work.rows.x) / work.batch):,.0f} updates/s",
                *(_times(single / theirs[each], each) for each in others),
                f"in float64, {_times(double / theirs['PyTorch'], 'PyTorch')}",
            )
            yield Figure(work.title, single / theirs[fastest], f"× {fastest}", "; ".join(notes))
    if beside_jax:
        yield Figure("All thirteen, geometric mean", geometric_mean(beside_jax), "× JAX")
