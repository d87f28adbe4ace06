"""An experiment as TOML that a person can read and edit."""

from pathlib import Path
from typing import Any

import tomli_w

from simulator.base.errors import StudioError
from simulator.settings.data_section import keys_of
from simulator.settings.experiment import Experiment
from simulator.settings.frame import Frame
from simulator.settings.sources import BUILT_IN
from simulator.storage.atomic import write_atomically
from simulator.storage.overwriting import check_destination, source_files
from simulator.storage.table_paths import relative_path

LINE = 100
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
    everything, chosen = experiment.model_dump(mode="json"), experiment.to_dict()
    always = {**_ALWAYS, "data": (*_ALWAYS["data"], *keys_of(experiment.data))}
    if experiment.network is None:
        always["training"] = ("epochs",)
    if folder is not None and experiment.data.source not in BUILT_IN:
        everything["data"]["source"] = relative_path(Path(experiment.data.source), folder)
    lines = [_assignment("seed", everything.pop("seed"))]
    for name, section in everything.items():
        wanted = {*always.get(name, ()), *chosen.get(name, ())}
        keys = {k: v for k, v in (section or {}).items() if k in wanted and v not in (None, {}, [])}
        keys |= {key: [] for key, value in chosen.get(name, {}).items() if value == []}
        if keys:
            lines += ["", f"[{name}]", *(_assignment(key, value) for key, value in keys.items())]
    return "\n".join(lines) + "\n"


def save_experiment(experiment: Experiment, path: Path) -> None:
    check_destination(path, source_files(experiment))
    write_atomically(path, experiment_toml(experiment, path.expanduser().parent))


def _assignment(key: str, value: Any) -> str:
    """tomli-w gives every number of a list a line of its own; a matrix reads better with a row on each."""
    line = f"{key} = {_inline(value)}"
    if len(line) > LINE and isinstance(value, list) and isinstance(value[0], list | dict):
        return "\n".join([f"{key} = [", *(f"  {_inline(row)}," for row in value), "]"])
    return line


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(key)} = {_inline(inner)}' for key, inner in value.items())} }}"
    if value is None:
        raise StudioError("TOML has no way to write None. Give the value itself.")
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
