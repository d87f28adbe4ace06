"""Cross-validation beside the same loop in PyTorch, and a sweep over many seeds."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import simulator
from benchmarks.figures import Figure
from simulator.analysis.generalisation.cross_validation import CrossValidation, cross_validate
from simulator.analysis.generalisation.sweeps import sweep

MOONS = Path(__file__).parents[1] / "tests" / "reference" / "moons.json"


def _seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def _moons() -> simulator.Experiment:
    case = json.loads(MOONS.read_text())
    search = case["cross_validation"]
    candidates = [
        {
            "network.hidden": [each["width"]] * 2,
            "network.start": case["start"][str(each["width"])],
            "training.weight_decay": each["weight_decay"],
        }
        for each in search["grid"]
    ]
    return simulator.Experiment.from_dict(
        {
            "data": {"x": case["x"], "y": case["y"], "held_out_rows": range(60, len(case["y"]))},
            "training": {"optimizer": "adam", "learning_rate": 0.01, "epochs": search["epochs"]},
            "cross_validation": {"folds": search["validation_rows"], "candidates": candidates},
        }
    )


def _in_pytorch(plan: CrossValidation) -> float:
    """The seconds for the same fits, in float32 on one thread, which is its fastest at this size."""
    import torch

    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1)])  # its first optimizer imports much
    loss, total = torch.nn.BCEWithLogitsLoss(), 0.0
    for index, trial in np.ndindex(len(plan.candidates), len(plan.trials)):
        model = plan.model_of(index, trial)
        network, training = simulator.Run(model).to_torch().float(), model.settings.training
        x, y = (torch.tensor(each, dtype=torch.float32) for each in (model.train.x, model.train.y[:, None]))
        began = time.process_time()  # one thread, so a busy machine cannot flatter us
        optimizer = torch.optim.Adam(network.parameters(), 0.01, weight_decay=training.weight_decay)
        for _ in range(int(training.epochs)):
            optimizer.zero_grad()
            loss(network(x), y).backward()
            optimizer.step()
        total += time.process_time() - began
    return total


def measure() -> Iterator[Figure]:
    moons = _moons()
    ours, alone = _seconds(lambda: cross_validate(moons)), _seconds(lambda: cross_validate(moons, threads=1))
    theirs = _in_pytorch(CrossValidation.plan(moons))
    note = f"{ours:.2f} s on all cores, {alone:.2f} s on one; PyTorch {theirs:.1f} s"
    yield Figure("Cross-validation, 30 fits on moons", theirs / ours, "× PyTorch", note=note)

    xor = simulator.Experiment.from_dict(
        {"data": {"source": "xor"}, "network": {"hidden": [2]}, "training": {"epochs": 5000}}
    )
    yield Figure("200 seeds of 2-2-1 XOR, 5,000 epochs", _seconds(lambda: sweep(xor, seeds=200)), "s")
