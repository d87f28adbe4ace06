"""Going on with the same weights on other data: when that is sound, and how the earlier data is measured."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.schema import settings_of
from simulator.base.wording import counted
from simulator.data.sequences.windows import apart_from
from simulator.model.evaluation import measure, metrics
from simulator.model.hand_set import Origin
from simulator.model.model import Model
from simulator.model.scheduled_rates import scheduled_share
from simulator.settings.data_section import kind_of
from simulator.settings.experiment import Experiment
from simulator.settings.sources import BUILT_IN

RECENT_MEASURED = 3  # of the earlier data sets, the first and this many of the latest have curves


def asks_for_transfer(old: Model, new: Model, changed_keys: set[str]) -> bool:
    """Whether a change that cannot be live is one of the data alone, with `data.keep_weights` on."""
    known = settings_of(Experiment)
    differing = (key for key in changed_keys if old.experiment.value(key) != new.experiment.value(key))
    of_data = all(key.partition(".")[0] == "data" or (key in known and known[key].live) for key in differing)
    return new.experiment.data.keep_weights and of_data


def transferred(last: Model, new: Model, first_epoch: int) -> Model:
    """`new`, for weights that were last trained with `last`. An error says why they cannot go on."""
    _check_meaning(last, new)
    model = new.following(last, first_epoch)
    for earlier in model.earlier:
        if _would_score_trained_rows(earlier, model):
            raise StudioError(
                f"They were trained on rows of {data_title(earlier)} that would now be held-out or "
                "validation rows."
            )
    return model


def transfer_remark(model: Model) -> str:
    """What a user should know after a change of data that kept the weights."""
    assert model.previous
    remark = f"The weights are kept, and the earlier rows ({data_title(model.previous)}) are still measured."
    if model.settings.data.standardize:
        fitted = "means and deviations" if model.scaling_name == "standardized" else "range"
        remark += f" The new rows are scaled with the earlier {fitted}."
    else:
        remark += " The new rows are unscaled, as the earlier ones were."
    learner = model.settings.training if model.architecture else model.settings.competitive
    if learner and not scheduled_share(learner, model.first_epoch):
        remark += " The schedule has brought the learning rate to 0: lengthen it to go on learning."
    return remark


def data_title(model: Model) -> str:
    """What a model's data is called."""
    source = model.experiment.data.source
    return BUILT_IN[source].title if source in BUILT_IN else Path(source).name


def measured_earlier(model: Model) -> dict[str, Model]:
    """The earlier data that has curves, by the start of its metrics' names: "earlier_1" is the first."""
    numbered = [(f"earlier_{number}", each) for number, each in enumerate(model.earlier, 1)]
    return dict(numbered[:1] + numbered[1:][-RECENT_MEASURED:])


def earlier_metrics(model: Model, many: Floats, *, sampled: bool) -> dict[str, Floats]:
    """Metrics such as "earlier_1_loss", on the rows that were trained on before, for each row of values.

    Those rows are never sealed. With `sampled`, large data is measured on the sample that its curves had.
    """
    found = {}
    for name, earlier in measured_earlier(model).items():
        rows = earlier.curve_parts["train"] if sampled else earlier.train
        for key, curve in measure(model, many, {"train": rows}).items():
            if "[" not in key:  # an output's own metric would carry the present data's name for it
                found[f"{name}_{key.removeprefix('train_')}"] = curve
    return found


def _check_meaning(old: Model, new: Model) -> None:
    """Refuse data with which a weight, or a point of the loss curve, would mean something else."""
    if _sizes(old) != _sizes(new):
        raise StudioError(f"They are for {_sizes(old)}, and this data has {_sizes(new)}.")
    if old.dataset.task != new.dataset.task:
        raise StudioError(f"They were trained for {old.dataset.task}, and this is {new.dataset.task}.")
    if old.has_maps_or_steps and old.dataset.image_shape != new.dataset.image_shape:
        raise StudioError("They were trained on pictures of another shape.")
    if old.dataset.symbols != new.dataset.symbols:
        raise StudioError("They were trained on other symbols.")
    if old.experiment.data.standardize != new.experiment.data.standardize:
        raise StudioError("They were trained on inputs that were scaled in another way.")
    if not old.preprocessing.codes_like(new.preprocessing):
        raise StudioError("The inputs have other categories, or are in another order.")
    known = settings_of(Experiment)
    for key in old.differences(new):
        if not key.startswith("data.") and not known[key].live and key not in ("exercise", "network.start"):
            raise StudioError(f'This data needs another value of "{known[key].title}".')
    if old.architecture and old.network.loss != new.network.loss:
        raise StudioError("This data codes its targets in another way.")


def _sizes(model: Model) -> str:
    counts = {"input": len(model.preprocessing.names)}
    if model.architecture:
        counts["output"] = model.network.loss.outputs
    return " and ".join(counted(count, word) for word, count in counts.items())


def _would_score_trained_rows(earlier: Model, new: Model) -> bool:
    """Whether any of the new validation or held-out rows is one that `earlier` trained on."""
    unseen = [part for name, part in new.parts.items() if name != "train"]
    if not unseen:
        return False
    same_cells = np.array_equal(earlier.dataset.x, new.dataset.x, equal_nan=True)
    if same_cells or _share_rows(earlier, new):
        if kind_of(new.settings.data) == "real" and len(earlier.dataset.x) != len(new.dataset.x):
            return True  # the same table with other rows left out, so their numbers cannot be matched
        scored = np.append(new.split["validation"], new.split["held_out"])
        if len(apart_from(scored, earlier.split["train"], new.dataset.overlap or 0)) < len(scored):
            return True
    if same_cells:  # rows that are alike were on both sides of the split already
        return False
    with_erased = earlier.preprocessing.inputs(earlier.dataset.x[earlier.split["train"]])
    trained = {row.tobytes() for rows in (with_erased, earlier.train.x) for row in rows}
    return any(row.tobytes() in trained for part in unseen for row in part.x)


def _share_rows(one: Model, other: Model) -> bool:
    """Whether a row's number means the same row in both, if with more noise or other columns."""
    ours, theirs = one.settings.data, other.settings.data
    if ours.source != theirs.source or ours.source == "points":
        return False
    return ours.seed == theirs.seed if kind_of(ours) == "generated" else ours.sheet == theirs.sheet


def from_the_start(model: Model) -> Model:
    """The model for a timeline that begins again with these starting weights, on the present rows."""
    if not model.previous:
        return model
    if model.hand_set.count(Origin.TRAINED):  # they have seen the earlier data, and need its scaling
        return replace(model.following(model.previous, 0), hand_set=model.hand_set)
    return replace(model.rebuilt(model.experiment), hand_set=model.hand_set)


def metrics_with_earlier(model: Model, values: Floats) -> dict[str, float]:
    """The metrics on every part of the present data, and on the earlier data's training rows."""
    earlier = earlier_metrics(model, values[None], sampled=False)
    return metrics(model, values) | {name: float(each[0]) for name, each in earlier.items()}
