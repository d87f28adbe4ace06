"""An experiment as TOML that a person can read and edit."""

from pathlib import Path

from simulator.base.errors import StudioError
from simulator.settings.data_section import keys_of
from simulator.settings.experiment import Experiment
from simulator.settings.frame import Frame
from simulator.settings.sources import BUILT_IN
from simulator.storage.atomic import write_atomically
from simulator.storage.overwriting import check_destination, source_files
from simulator.storage.table_paths import relative_path
from simulator.storage.toml_layout import toml_text

# Written even at their defaults, so that the file describes itself.
_ALWAYS = {
    "data": ("source", "held_out", "standardize"),
    "network": ("hidden", "activation", "init"),
    "training": ("optimizer", "learning_rate", "batch_size", "epochs"),
    "competitive": ("rule", "units", "learning_rate"),
}


def experiment_toml(experiment: Experiment, folder: Path | None = None) -> str:
    """The main keys, and all that differ from their defaults. A table's path is relative to `folder`."""
    if isinstance(experiment.data.x, Frame):
        raise StudioError(
            "An experiment file cannot hold an array or a data frame. Save the run, or save the rows as a "
            "table and name it as data.source."
        )
    everything = experiment.model_dump(mode="json")
    chosen = experiment.to_dict()
    always = {**_ALWAYS, "data": (*_ALWAYS["data"], *keys_of(experiment.data))}
    if experiment.network is None:
        always["training"] = ("epochs",)
    if folder is not None and experiment.data.source not in BUILT_IN:
        everything["data"]["source"] = relative_path(Path(experiment.data.source), folder)
    written = {"seed": everything.pop("seed")}
    if everything.pop("exercise"):
        written["exercise"] = True
    for name, section in everything.items():
        wanted = {*always.get(name, ()), *chosen.get(name, ())}
        keys = {key: value for key, value in (section or {}).items() if key in wanted}
        keys = {key: value for key, value in keys.items() if value not in (None, {}, [])}
        # An empty list is written only where it is a choice, as in a network with no hidden layer.
        keys |= {key: [] for key, value in chosen.get(name, {}).items() if value == []}
        if keys:
            written[name] = keys
    return toml_text(written)


def save_experiment(experiment: Experiment, path: Path) -> None:
    check_destination(path, source_files(experiment))
    write_atomically(path, experiment_toml(experiment, path.expanduser().parent))
