"""What a task's check can read from a run: its metrics, and measures that are quick to take."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from simulator.analysis.hidden_rows import group_activities
from simulator.base.arrays import Floats
from simulator.lessons.lesson import Reading
from simulator.model import evaluation
from simulator.training.snapshot import Snapshot

MOST_WORK = 50_000_000  # multiply-adds to score every row; a check computes no outputs of a larger run
METRICS = (
    "epoch",
    "update",
    "end",  # the furthest update that the timeline has reached
    *(
        f"{part}_{score}"
        for part in ("train", "validation", "held_out")
        for score in ("loss", "accuracy", "rmse", "r2")
    ),
    "quantization_error",
    "penalty",
)


def readings(snapshot: Snapshot) -> dict[str, float]:
    """The metrics that a check can name, with their present values."""
    return {"epoch": snapshot.epochs, "update": snapshot.update, "end": snapshot.end, **snapshot.metrics}


def _outputs(snapshot: Snapshot) -> Floats:
    if not snapshot.model.architecture:
        return np.zeros(0)
    return evaluation.predict(snapshot.model, snapshot.values, snapshot.model.train.x)


def _hidden_outputs(snapshot: Snapshot) -> Floats:
    """The (rows, units) that the last hidden layer gives for the training rows."""
    model = snapshot.model
    if not _widths(snapshot):
        return np.zeros(0)
    return group_activities(model, snapshot.values, model.train.x, model.network.wiring.groups[-2:-1])[0]


def _widths(snapshot: Snapshot) -> list[int]:
    """How many values each hidden layer gives."""
    if not snapshot.model.architecture:
        return []
    return [group.outputs.size for group in snapshot.model.network.wiring.groups[1:-1]]


QUICK_MEASURES: dict[str, Callable[[Snapshot], ArrayLike]] = {
    "train_rows": lambda snapshot: len(snapshot.model.train),
    "inputs": lambda snapshot: snapshot.model.train.x.shape[1],
    "drawn_points": lambda snapshot: len(snapshot.model.experiment.data.added),
    "erased_rows": lambda snapshot: len(snapshot.model.experiment.data.erased),
    "parameters": lambda snapshot: len(snapshot.values[snapshot.model.parameter_slice]),
    "values": lambda snapshot: snapshot.values[snapshot.model.parameter_slice],
    "hidden_layers": lambda snapshot: len(_widths(snapshot)),
    "widths": _widths,
    "hidden_outputs": _hidden_outputs,
    "outputs": _outputs,
    "output_sums": lambda snapshot: np.atleast_2d(_outputs(snapshot)).sum(axis=1),
    "unit_positions": lambda snapshot: snapshot.values[snapshot.model.unit_slice],
}


def is_met(reading: Reading, snapshot: Snapshot) -> bool:
    """Whether a condition on a measure holds. It does not if the run has no such entries."""
    if "output" in reading.measure and snapshot.scoring_work > MOST_WORK:
        return False
    values = np.array(QUICK_MEASURES[reading.measure](snapshot), np.float64).ravel()
    if reading.index is not None:
        if np.max(reading.index) >= len(values):
            return False
        values = values[np.atleast_1d(reading.index)]
    if not len(values) or (isinstance(reading.near, tuple) and len(reading.near) != len(values)):
        return False
    return bool(
        (reading.above is None or (values >= reading.above).all())
        and (reading.below is None or (values <= reading.below).all())
        and (reading.near is None or (np.abs(values - reading.near) <= reading.within + 1e-12).all())
    )
