"""Exports of a run: sheets, weights and scripts. Each takes a snapshot, so sealed rows stay sealed."""

from collections.abc import Callable

from simulator.export.loading_weights import load_weights
from simulator.export.script import write_script
from simulator.export.sheets import activities, history, weights
from simulator.export.tensors import save_weights
from simulator.predictions import predict_table, predictions
from simulator.storage.sheet import Sheet
from simulator.training.snapshot import Snapshot

SHEETS: dict[str, Callable[[Snapshot], Sheet]] = {
    "history": history,
    "weights": weights,
    "predictions": predictions,
    "activities": activities,
}

__all__ = [
    "SHEETS",
    "Sheet",
    "load_weights",
    "predict_table",
    "save_weights",
    "write_script",
]
