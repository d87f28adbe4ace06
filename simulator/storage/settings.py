"""The settings that a timeline went through.

Drawing during training makes new settings many times a second, each with nearly all the points of the last.
So a point is stored once, and each list as its difference from the one before.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from simulator.base.schema import validated, with_automatic
from simulator.data.preprocessing import Preprocessing
from simulator.model.model import Model
from simulator.settings.data_section import DrawnPoint
from simulator.settings.experiment import Experiment
from simulator.storage.archive import require
from simulator.storage.description import ListDifference, RunDescription, StoredSettings

T = TypeVar("T")


def pack_settings(
    models: Sequence[Model], rows: Mapping[Preprocessing, int], sources: Mapping[str, str]
) -> tuple[tuple[StoredSettings, ...], tuple[dict[str, Any], ...]]:
    """Each model's settings, and every point that was drawn.

    `rows` numbers the data sets, and `sources` says how the file names each source.
    """
    places = {model: place for place, model in enumerate(models)}
    indices: dict[DrawnPoint, int] = {}  # of each point in the file's list
    added: tuple[DrawnPoint, ...] = ()
    erased: tuple[int, ...] = ()
    packed = []
    for model in models:
        data = model.experiment.data
        kept_points = _common_prefix(added, data.added)
        kept_rows = _common_prefix(erased, data.erased)
        added = data.added
        erased = data.erased
        new_points = tuple(indices.setdefault(point, len(indices)) for point in added[kept_points:])
        packed.append(
            StoredSettings(
                asked=_keys(model.experiment, sources[data.source]),
                decided=_keys(model.settings, sources[data.source]),
                added=ListDifference(kept=kept_points, more=new_points),
                erased=ListDifference(kept=kept_rows, more=erased[kept_rows:]),
                rows=rows[model.preprocessing],
                previous=places[model.previous] if model.previous else None,
                first_epoch=model.first_epoch,
            )
        )
    return tuple(packed), tuple(point.model_dump(mode="json") for point in indices)


def unpack_settings(description: RunDescription, folder: Path) -> Iterator[tuple[Experiment, Experiment]]:
    """Each model's settings, as asked for and as decided. `folder` is the file's."""
    base = folder if description.relative_source else None
    points = [validated(DrawnPoint, point) for point in description.points]
    added: tuple[DrawnPoint, ...] = ()
    erased: tuple[int, ...] = ()
    for each in description.settings:
        require(max(each.added.more, default=-1) < len(points), "drawn points")
        added = (*added[: each.added.kept], *(points[index] for index in each.added.more))
        erased = erased[: each.erased.kept] + each.erased.more
        asked, decided = (Experiment.from_dict(keys, base) for keys in (each.asked, each.decided))
        yield asked.with_drawing(added, erased), _with_columns(decided).with_drawing(added, erased)


def _with_columns(decided: Experiment) -> Experiment:
    """A grid that was saved without its columns had the fewest that would make a square hold its units."""
    layer = decided.competitive
    if layer is None or layer.map != "grid" or layer.units == "auto":
        return decided
    layer = with_automatic(layer, columns=math.ceil(math.sqrt(layer.units)))
    return decided.model_copy(update={"competitive": layer})


def _keys(experiment: Experiment, source: str) -> dict[str, Any]:
    """Every setting but the drawn points and erased rows, which are stored apart."""
    keys = experiment.model_dump(mode="json", exclude={"data": {"added", "erased"}})
    keys["data"]["source"] = source
    return keys


def _common_prefix(old: tuple[T, ...], new: tuple[T, ...]) -> int:
    """How many items both begin with."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (a, b) in pairs if a is not b and a != b), min(len(old), len(new)))
