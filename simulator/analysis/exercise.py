"""An exercise: an ordinary experiment whose few rows are typed in, and aimed at exactly as typed."""

from simulator.model.model import Model
from simulator.settings.data_section import kind_of
from simulator.settings.experiment import Experiment

BLANK_EXERCISE = {
    "exercise": True,
    "data": {"x": [[1, 0.5]], "y": [[1]], "task": "regression"},
    "network": {
        "hidden": [2],
        "activation": "sigmoid",
        "output": "sigmoid",
        "start": [{"weights": [[0.1, 0.3], [0.2, 0.4]]}, {"weights": [[0.5], [0.6]]}],
    },
    "training": {"loss": "half_squared_error", "reduction": "sum", "learning_rate": 0.5, "shuffle": False},
}


def blank_exercise() -> Experiment:
    """A 2-2-1 network and one example, with round numbers to type over."""
    return Experiment.from_dict(BLANK_EXERCISE)


def is_exercise(model: Model) -> bool:
    """Whether the experiment is marked as an exercise, and has a network and inline rows with targets."""
    data = model.experiment.data
    is_inline = data.source == "points" and kind_of(data) == "exact" and bool(data.y)
    return getattr(model.experiment, "exercise", False) and is_inline and model.architecture is not None
