"""From what the user names, to a run."""

import re
from contextlib import suppress
from pathlib import Path

from simulator.base.errors import Progress, StudioError, ignore_progress, suggestion
from simulator.lessons import course
from simulator.lessons.files import LARGEST_FILE, read_lesson
from simulator.lessons.lesson import Lesson
from simulator.model.model import Model
from simulator.run import Run
from simulator.settings.experiment import Experiment
from simulator.training.warm_up import warm_up_for

FIRST_EXPERIMENT = Experiment.from_dict({"seed": 3, "network": {}, "competitive": {}})
_LESSON_TABLE = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t\[]*lesson[ \t]*[\].=]", re.MULTILINE)


def locate(name: str) -> Path:
    """The path that a name stands for. A lesson comes before a file of its name, which ./name opens."""
    path = Path(str(course.file_of(name))) if name in course.names() else Path(name).expanduser()
    if name and path.exists():
        return path
    if path.suffix or path.name != name:
        raise StudioError(f'There is no file "{name}".')
    hint = suggestion(name, course.names()) or ' "backprop-studio lessons" lists the lessons.'
    raise StudioError(f'There is no lesson or file "{name}".{hint}')


def is_lesson(name: str) -> bool:
    """Whether it names a lesson of the course, or a file with a `[lesson]` table. Quick for any file."""
    path = Path(name).expanduser()
    if name in course.names() or path.suffix.lower() != ".toml":
        return name in course.names()
    with suppress(OSError), path.open("rb") as file:
        return bool(_LESSON_TABLE.search(file.read(LARGEST_FILE)))
    return False


def open_lesson(name: str) -> Lesson:
    """A lesson of the course by its name, or one from a file."""
    return course.bundled(name) if name in course.names() else read_lesson(locate(name))


def open_any(name: str, progress: Progress = ignore_progress) -> Run:
    """A run from a lesson, an experiment file, a saved run, a table or pictures."""
    if is_lesson(name):
        return open_lesson(name).start(progress=progress)
    path = locate(name)
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix == ".bprun":
        return Run.open(path)
    if suffix != ".toml":
        return _started(Experiment.from_dict({"data": {"source": path.resolve()}}), progress)
    try:
        return _started(Experiment.open(path), progress)
    except StudioError as error:
        if path.name in str(error):
            raise
        raise StudioError(f"{path.name}: {error}") from error


def _started(experiment: Experiment, progress: Progress) -> Run:
    model = Model.build(experiment, progress=progress)
    warm_up_for(model, progress)
    return Run(model)
