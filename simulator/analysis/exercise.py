"""An exercise: an ordinary experiment whose few rows are typed in, and aimed at exactly as typed."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.wording import short_number
from simulator.model.model import Model
from simulator.run import Run
from simulator.settings.data_section import kind_of
from simulator.settings.experiment import Experiment

_BLANK = {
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
_PERCEPTRON = {
    "exercise": True,
    "data": {"x": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [[0], [0], [0], [1]], "task": "classification"},
    "network": {
        "hidden": [],
        "activation": "sigmoid",
        "output": "step",
        "step_at_zero": 1,
        "start": [{"weights": [[0], [0]]}],
    },
    "training": {
        "loss": "perceptron",
        "reduction": "sum",
        "batch_size": 1,
        "learning_rate": 1,
        "shuffle": False,
    },
}
Edit = Callable[[Run], str | None]  # it changes a run, and may return a remark for the user


def blank_exercise() -> Experiment:
    """A 2-2-1 network and one example, with round numbers to type over."""
    return Experiment.from_dict(_BLANK)


def perceptron_exercise() -> Experiment:
    """One step unit that starts at zero and takes the four examples of AND in turn, to type over."""
    return Experiment.from_dict(_PERCEPTRON)


def is_exercise(model: Model) -> bool:
    """Whether the experiment is marked as an exercise, and has a network and inline rows with targets."""
    data = model.experiment.data
    is_inline = data.source == "points" and kind_of(data) == "exact" and bool(data.y)
    return model.experiment.exercise and is_inline and model.architecture is not None


def examples_of(model: Model) -> tuple[Floats, Floats]:
    """An exercise's (examples, inputs) and (examples, targets), as they were typed.

    Every edit of examples or conventions starts here, so one that arrives for any other run is refused.
    """
    if not is_exercise(model):
        raise StudioError("This run is not an exercise, so that edit does not apply to it.")
    data = model.experiment.data
    x, y = (np.array(each, np.float64) for each in (data.x, data.y))
    return x.reshape(len(x), -1), y.reshape(len(y), -1)


def edit_at_start(run: Run, label: str, edit: Edit) -> str:
    """Make an edit to an exercise's start, wherever the run is. Any other run is edited where it is.

    The edit is one step to undo, and one that fails changes nothing. Returns its remark.
    """
    if not is_exercise(run.model):
        return edit(run) or ""
    trial = run.copy()
    if trial.update:
        trial.reset()
    experiment, values, cursor = trial.experiment, trial.values, trial.cursor
    remark = edit(trial) or ""
    if trial.experiment.data.y != experiment.data.y and _has_target_for_each_output(run.model):
        loss = trial.model.network.loss  # removing an output must leave targets that can be aimed at
        _check_targets(examples_of(trial.model)[1], loss.output, loss.name)
    if trial.model.network_shape == run.model.network_shape:
        if trial.experiment == experiment and np.array_equal(trial.values, values):
            return remark
        trial.cursor = cursor
    else:
        # A new unit's weights are drawn at random, and nobody would calculate with all their digits.
        drawn = np.flatnonzero(~np.isin(trial.values, values))
        trial.set_values(drawn, trial.values[drawn].round(2))
    run.adopt(trial, label)
    return remark


def change_exercise(run: Run, changes: Mapping[str, Any]) -> str:
    """`Run.change` at an exercise's start, which keeps its weights and checks its targets."""
    model = run.model
    _, old_targets = examples_of(model)
    output, loss = (
        changes.get(key, model.settings.value(key)) for key in ("network.output", "training.loss")
    )
    targets = np.array(changes["data.y"]) if "data.y" in changes else old_targets
    if not _has_target_for_each_output(model):
        return run.change(changes)
    _check_targets(targets, output, loss)
    needs_classes = output == "softmax" or loss in ("perceptron", "hinge")
    changes = {
        "training.learning_rate": model.settings.training.learning_rate,  # an automatic one follows the rows
        **changes,
        "data.task": "classification" if needs_classes else "regression",
    }
    if changes["data.task"] == model.experiment.data.task and "network.bias" not in changes:
        return run.change(changes)
    start = model.network.as_start(run.values)
    if changes.get("network.bias") is False:
        start = [{"weights": each["weights"]} for each in start]
    run.change_to(model.experiment_starting_from(run.values), "")  # or else those typed would count as lost
    return run.change({**changes, "network.output": output, "training.loss": loss, "network.start": start})


def _has_target_for_each_output(model: Model) -> bool:
    """Whether the targets are the numbers aimed at. A file may give classes by their indices."""
    return len(examples_of(model)[1][0]) == model.network.loss.outputs


def typed_no(output: str, loss: str) -> float | None:
    """The target that means no, for an output and a loss that know only yes and no."""
    if output == "sign" or loss == "hinge":
        return -1.0
    return 0.0 if output == "step" else None


def _check_targets(targets: Floats, output: str, loss: str) -> None:
    """Refuse (examples, outputs) targets that this output and loss could not aim at as they are."""
    no = typed_no(output, loss)
    if output == "softmax":
        if targets.shape[1] == 1:
            raise StudioError("Softmax needs two outputs or more. Add one with + above the output.")
        if not (np.isin(targets, (0, 1)).all() and (targets.sum(axis=1) == 1).all()):
            raise StudioError("With softmax, each example has one target of 1, and its others are 0.")
    elif no is not None:
        if len(others := targets[~np.isin(targets, (no, 1))]):
            name = "the hinge loss" if loss == "hinge" else f"a {output} output"
            raise StudioError(
                f"With {name}, a target is {short_number(no)} or 1, and not {short_number(others[0])}."
            )
    elif loss == "cross_entropy" and len(others := targets[(targets < 0) | (targets > 1)]):
        raise StudioError(f"With cross-entropy, a target is from 0 to 1, and not {short_number(others[0])}.")
