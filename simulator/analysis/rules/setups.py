"""The classic rules as settings. None is a special case of the engine: each is a few keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from simulator.model.model import Model
from simulator.settings.data_section import kind_of
from simulator.settings.sources import Task

_ANY_TASK: tuple[Task, ...] = ("classification", "regression", "clustering")


@dataclass(frozen=True)
class Setup:
    """The settings that make an experiment follow one classic rule."""

    title: str
    summary: str
    data: Mapping[str, Any]  # rows that show the rule well
    sections: Mapping[str, Any]  # what learns, and how
    tasks: tuple[Task, ...]  # the user's own data stays where its task is one of these

    def changes(self, model: Model) -> dict[str, Any]:
        """Whole sections for `Run.change`, so that nothing is left over from the experiment before."""
        changes: dict[str, Any] = {"network": None, "competitive": None, **self.sections}
        data = model.settings.data
        users_own = kind_of(data) == "real" or data.source == "points" or data.added
        if data.source == self.data["source"] == "conditioning" and data.is_timed == ("delay" in self.data):
            changes["data"] = {**self.data, "trials": data.trials, "delay": data.delay}
        elif not (users_own and model.dataset.task in self.tasks):
            changes["data"] = self.data
        return changes


_LINEAR_UNIT = {"hidden": [], "output": "linear"}
_CUE_STRENGTHS = {**_LINEAR_UNIT, "bias": False, "init": "zeros"}
_DELTA_RULE = {"loss": "half_squared_error", "batch_size": 1}

SETUPS = {
    "delta_rule": Setup(
        "Delta rule",
        "The delta rule (Widrow-Hoff, LMS): one linear unit learns a row at a time, by Δw = η(t − ŷ)x.",
        {"source": "line", "rows": 40, "held_out": 0, "standardize": False},
        {"network": _LINEAR_UNIT, "training": {**_DELTA_RULE, "epochs": 10}},
        ("regression",),
    ),
    "conditioning": Setup(
        "Conditioning (Rescorla-Wagner)",
        "Rescorla-Wagner: the delta rule with no bias. Each cue that is present gains η(outcome − ΣV).",
        {"source": "conditioning"},
        {"network": _CUE_STRENGTHS, "training": {**_DELTA_RULE, "learning_rate": 0.2}},
        (),
    ),
    "temporal_difference": Setup(
        "Delayed reward (TD learning)",
        "TD(0): the delta rule at each time step, whose target is the reward plus the next step's value.",
        {"source": "conditioning", "trials": "40 × A+, A-", "delay": 5},
        {"network": _CUE_STRENGTHS, "training": {**_DELTA_RULE, "learning_rate": 0.3}},
        (),
    ),
    "perceptron": Setup(
        "Perceptron",
        "The perceptron: only a wrong answer changes the weights, by Δw = η(t − ŷ)x. Try AND, OR and XOR.",
        {"source": "and"},
        {
            "network": {"hidden": [], "output": "step"},
            "training": {"batch_size": 1, "learning_rate": 0.25, "shuffle": False, "epochs": 20},
        },
        ("classification",),
    ),
    "competitive": Setup(
        "Competitive learning",
        "Competitive learning: the unit nearest to each row wins, and moves by Δw = η(x − w).",
        {"source": "blobs", "rows": 300, "classes": 4},
        {"competitive": {}, "training": {"epochs": 3}},
        _ANY_TASK,
    ),
    "map": Setup(
        "Self-organizing map",
        "A self-organizing map: the winner's neighbours on the grid move with it, and fewer as time goes on.",
        {"source": "quadrants", "rows": 1000},
        {
            "competitive": {"map": "grid", "units": 36, "learning_rate": 0.1, "half_life": 2000},
            "training": {"epochs": 6},
        },
        _ANY_TASK,
    ),
    "hebb": Setup(
        "Hebb's rule",
        "Hebb's rule, Δw = η·y·x: w turns towards the first principal component, and never stops growing.",
        {"source": "moons"},
        {"competitive": {"rule": "hebb", "learning_rate": 0.002}, "training": {"epochs": 6}},
        _ANY_TASK,
    ),
    "oja": Setup(
        "Oja's rule",
        "Oja's rule, Δw = η·y·(x − y·w): w turns towards the first principal component, at a length of 1.",
        {"source": "moons"},
        {"competitive": {"rule": "oja", "half_life": 400}, "training": {"epochs": 5}},
        _ANY_TASK,
    ),
}
