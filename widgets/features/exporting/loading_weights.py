"""Loading a safetensors file into the run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from simulator import export
from simulator.export.loading_weights import UnknownActivation
from simulator.run import Run
from widgets.features.exporting.activation_dialog import ActivationDialog
from widgets.window.file_dialogs import file_to_open
from widgets.window.window import Window


def choose_weights(window: Window) -> None:
    """Ask for a file of weights, and load it."""
    if path := file_to_open(window, "Load weights", {"Weights": (".safetensors",)}):
        _load(window, path)


def open_weights(window: Window, name: str) -> bool:
    """The `Opener` of weights: load a file if it is safetensors, and return whether it is."""
    is_weights = name.lower().endswith(".safetensors")
    if is_weights:
        _load(window, Path(name))
    return is_weights


def _load(window: Window, path: Path, activation: str | Sequence[str] | None = None) -> None:
    """Load weights. If the file does not name its activation, ask the user and try again."""
    session = window.session

    def load(run: Run) -> str | UnknownActivation:
        try:
            return export.load_weights(run, path, activation)
        except UnknownActivation as unknown:
            return unknown

    def loaded(outcome: str | UnknownActivation) -> None:
        if isinstance(outcome, UnknownActivation):
            ActivationDialog(window, path.name, outcome.hidden_layers, partial(_load, window, path)).open()
        else:
            session.edited.emit()
            session.notify(outcome)

    session.pause()
    session.send(load, loaded, title="Loading weights")
