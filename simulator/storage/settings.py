"""The settings that a timeline went through.

Drawing during training makes new settings many times a second, each with nearly all the points of the last.
So a point is stored once, and each list as its difference from the one before.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from simulator.base.schema import validated
from simulator.model.model import Model
from simulator.settings.data_section import DrawnPoint
from simulator.settings.experiment import Experiment
from simulator.storage.archive import require
from simulator.storage.description import ListDifference, RunDescription, StoredSettings

T = TypeVar("T")


def pack_settings(
    models: Sequence[Model], source: str
) -> tuple[tuple[StoredSettings, ...], tuple[dict[str, Any], ...]]:
    """Each model's settings, and every point that was drawn. `source` is how the file names their source."""
    places: dict[DrawnPoint, int] = {}
    added: tuple[DrawnPoint, ...] = ()
    erased: tuple[int, ...] = ()
    packed = []
    for model in models:
        data = model.experiment.data
        points, rows = _shared(added, data.added), _shared(erased, data.erased)
        added, erased = data.added, data.erased
        packed.append(
            StoredSettings(
                asked=_keys(model.experiment, source),
                decided=_keys(model.settings, source),
                added=ListDifference(
                    kept=points, more=tuple(places.setdefault(p, len(places)) for p in added[points:])
                ),
                erased=ListDifference(kept=rows, more=erased[rows:]),
            )
        )
    return tuple(packed), tuple(point.model_dump(mode="json") for point in places)


def unpack_settings(description: RunDescription, folder: Path) -> Iterator[tuple[Experiment, Experiment]]:
    """As asked for, and as decided. `folder` is the file's."""
    base = folder if description.relative_source else None
    points = [validated(DrawnPoint, point) for point in description.points]
    added: tuple[DrawnPoint, ...] = ()
    erased: tuple[int, ...] = ()
    for each in description.settings:
        require(max(each.added.more, default=-1) < len(points), "drawn points")
        added = (*added[: each.added.kept], *(points[place] for place in each.added.more))
        erased = erased[: each.erased.kept] + each.erased.more
        asked, decided = (Experiment.from_dict(keys, base) for keys in (each.asked, each.decided))
        yield asked.with_drawing(added, erased), decided.with_drawing(added, erased)


def _keys(experiment: Experiment, source: str) -> dict[str, Any]:
    keys = experiment.model_dump(mode="json", exclude={"data": {"added", "erased"}})
    keys["data"]["source"] = source
    return keys


def _shared(old: tuple[T, ...], new: tuple[T, ...]) -> int:
    """How many items both begin with."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (a, b) in pairs if a is not b and a != b), min(len(old), len(new)))
