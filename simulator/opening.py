"""From what the user names, to a run."""

from pathlib import Path

from simulator.errors import Progress, StudioError, unwatched
from simulator.experiment import Experiment
from simulator.model import Model
from simulator.run import Run

FIRST_EXPERIMENT = Experiment.from_dict({"network": {}, "competitive": {}})


def locate(name: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise StudioError(f'There is no file "{name}".')
    return path


def open_any(name: str, progress: Progress = unwatched) -> Run:
    """An experiment file, a saved run or a table."""
    path = locate(name)
    if path.suffix.lower() == ".bprun":
        return Run.open(path)
    if path.suffix.lower() == ".toml":
        experiment = Experiment.open(path)
    else:
        experiment = Experiment.from_dict({"data": {"source": path.resolve()}})
    return Run(Model.build(experiment, progress=progress))
