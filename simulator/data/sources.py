"""Every source of rows, by the name that an experiment gives it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.random import Generator

from simulator.base.errors import Progress, StudioError, suggestion
from simulator.base.libraries import scikit_learn
from simulator.data import generators
from simulator.data.dataset import Dataset, Feature
from simulator.engine.randomness import Purpose, generator
from simulator.settings.frame import Frame

if TYPE_CHECKING:
    from simulator.settings.data_section import DataSettings

MOST_INLINE_CLASSES = 20
Kind = Literal["exact", "generated", "real"]  # exact rows are used whole and unscaled by default


@dataclass(frozen=True, slots=True)
class Source:
    title: str
    kind: Kind
    load: Callable[["DataSettings", Generator], Dataset]
    keys: tuple[str, ...] = ()  # the [data] keys that it reads


def _gate(title: str, outputs: tuple[int, int, int, int]) -> Source:
    return Source(title, "exact", lambda data, random: generators.gate(outputs))


def _generated(title: str, generate: Callable[[int, float, Generator], Dataset]) -> Source:
    return Source(
        title, "generated", lambda data, random: generate(data.rows, data.noise, random), ("rows", "noise")
    )


def _bundled(title: str, name: str, target: str) -> Source:
    return Source(title, "real", lambda data, random: _from_scikit_learn(name, target))


@cache
def _from_scikit_learn(name: str, target: str) -> Dataset:
    datasets = scikit_learn("datasets")
    bunch = getattr(datasets, f"load_{name}")(**({"scaled": False} if name == "diabetes" else {}))
    return Dataset(
        x=np.array(bunch.data, dtype=np.float64),
        y=np.array(bunch.target, dtype=np.float64),
        features=tuple(Feature(str(feature)) for feature in bunch.feature_names),
        target=Feature(target, tuple(map(str, bunch.get("target_names", ())))),
        image_shape=bunch.images.shape[1:] if "images" in bunch else None,
    )


def _inline(data: "DataSettings", random: Generator) -> Dataset:
    assert not isinstance(data.x, Frame) and not isinstance(data.y, Frame)
    if len({np.size(row) for row in data.x}) != 1 or not np.size(data.x[0]):
        raise StudioError("data.x must have at least one row, and the same number of inputs in every row.")
    x, y = np.array(data.x).reshape(len(data.x), -1), np.array(data.y)
    if data.task == "clustering" or not (data.y or data.task):
        return generators.numbered(x, None)
    if len(y) != len(x):
        raise StudioError(f"data.y has {len(y)} targets, but data.x has {len(x)} rows.")
    are_classes = bool(np.isin(y, range(MOST_INLINE_CLASSES)).all())
    if data.task == "classification" and not are_classes:
        raise StudioError(f"data.y must hold class indices from 0 to {MOST_INLINE_CLASSES - 1}.")
    # Whole numbers that skip a class, such as 2, 4, 6, are measurements unless the task says otherwise.
    are_classes &= y.max() <= 1 or len(np.unique(y)) == y.max() + 1
    classify = data.task == "classification" or (data.task is None and are_classes)
    return generators.numbered(x, y, max(2, int(y.max()) + 1) if classify else 0)


BUILT_IN: dict[str, Source] = {
    "moons": _generated("Two moons", generators.moons),
    "circles": _generated("Circles", generators.circles),
    "spirals": _generated("Spirals", generators.spirals),
    "quadrants": _generated("Quadrants", generators.quadrants),
    "blobs": Source(
        "Blobs",
        "generated",
        lambda data, random: generators.blobs(data.rows, data.noise, random, data.classes),
        ("rows", "noise", "classes"),
    ),
    "and": _gate("AND", (0, 0, 0, 1)),
    "or": _gate("OR", (0, 1, 1, 1)),
    "xor": _gate("XOR", (0, 1, 1, 0)),
    "line": _generated("Noisy line", generators.line),
    "curve": _generated("Curve", generators.curve),
    "surface": _generated("Surface", generators.surface),
    "iris": _bundled("Iris", "iris", "species"),
    "wine": _bundled("Wine", "wine", "cultivar"),
    "breast_cancer": _bundled("Breast cancer", "breast_cancer", "diagnosis"),
    "digits": _bundled("Digits", "digits", "digit"),
    "diabetes": _bundled("Diabetes", "diabetes", "progression"),
    "conditioning": Source(
        "Conditioning", "exact", lambda data, random: generators.conditioning(data.trials), ("trials",)
    ),
    "points": Source("Given points", "exact", _inline, ("x", "y", "task")),
}
TABLE_KEYS = (
    "target",
    "task",
    "positive",
    "missing",
    "sheet",
    "roles",
    "header",
    "decimal",
    "encoding",
    "percent",
)
_FRAME_KEYS = ("x", "y", "target", "task", "positive", "missing", "roles", "decimal", "percent")


def kind_of(data: "DataSettings") -> Kind:
    return BUILT_IN[data.source].kind if data.source in BUILT_IN and not isinstance(data.x, Frame) else "real"


def keys_of(data: "DataSettings") -> tuple[str, ...]:
    if isinstance(data.x, Frame):
        return _FRAME_KEYS
    return BUILT_IN[data.source].keys if data.source in BUILT_IN else TABLE_KEYS


def identity(data: "DataSettings", seed: int) -> tuple[object, ...]:
    """Equal for two settings that load the same rows."""
    seeded = seed if kind_of(data) == "generated" else None
    return (data.source, seeded, data.positive, *(getattr(data, key) for key in keys_of(data)))


def load(data: "DataSettings", seed: int, progress: Progress) -> Dataset:
    if data.x and data.source != "points":
        raise StudioError(f'data.x gives inline rows, so data.source must be "points", not "{data.source}".')
    if isinstance(data.x, Frame):
        from simulator.data.tables.given import read_given  # slow to import

        y = data.y.table("data.y") if isinstance(data.y, Frame) else None
        return read_given(data.x.table("data.x"), y, data, progress)
    if isinstance(data.y, Frame):
        raise StudioError("data.y gives targets, so data.x must give their rows.")
    if data.source in BUILT_IN:
        return BUILT_IN[data.source].load(data, generator(seed, Purpose.ROWS)).with_positive(data.positive)
    path = Path(data.source).expanduser()
    if not path.suffix and not path.is_file():
        raise StudioError(
            f'data.source cannot be "{path.name}". It must be one of {", ".join(BUILT_IN)}, '
            f"or the path of a table.{suggestion(path.name, BUILT_IN)}"
        )
    from simulator.data.tables import read_table  # slow to import

    return read_table(path, **{key: getattr(data, key) for key in keys_of(data)}, progress=progress).dataset()
