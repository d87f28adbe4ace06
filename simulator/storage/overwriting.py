"""Keeping a run's own table from being replaced by what is saved or exported from the run."""

import os
from collections.abc import Iterable
from pathlib import Path

from simulator.base.errors import StudioError
from simulator.settings.experiment import Experiment
from simulator.settings.sources import BUILT_IN


def source_files(experiment: Experiment) -> tuple[Path, ...]:
    """The files that an experiment's rows come from: its table, or none for built-in and inline rows."""
    source = experiment.data.source
    return () if source in BUILT_IN else (Path(source).expanduser().absolute(),)


def check_destination(path: str | Path, sources: Iterable[str | Path]) -> None:
    """Refuse to write to `path` if it is one of `sources`, under any spelling or through any link."""
    for source in sources:
        if _same_file(path, source):
            raise StudioError(
                f"{Path(path).name} is what this is made from, and would be overwritten. Choose another name."
            )


def _same_file(one: str | Path, other: str | Path) -> bool:
    # Resolve first, as `atomic.replacing` does when it writes. "missing/../table.csv" does not exist to the
    # system, yet saving to it would replace table.csv.
    first, second = (Path(os.path.realpath(Path(each).expanduser())) for each in (one, other))
    try:
        return first.samefile(second)
    except OSError:  # one of them does not exist, so there is nothing to lose
        return False
