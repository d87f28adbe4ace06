"""Loading the rows of any source: made-up, bundled, inline, a table, a text or pictures."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from simulator.base.errors import Progress, StudioError, suggestion
from simulator.base.libraries import scikit_learn
from simulator.data import generators
from simulator.data.conditioning import conditioning, timed_conditioning
from simulator.data.dataset import Dataset, Feature
from simulator.data.images.shifted import shifted
from simulator.data.images.source import holds_pictures, read_pictures
from simulator.data.inline import typed_rows
from simulator.data.sequences import generated as sequences
from simulator.data.sequences.text import text_windows
from simulator.data.sequences.text_file import is_text, read_text
from simulator.engine.randomness import Purpose, generator
from simulator.settings.data_section import DataSettings, keys_of
from simulator.settings.frame import Frame
from simulator.settings.sources import BUILT_IN

Loader = Callable[[DataSettings, Generator], Dataset]


def _gate(outputs: tuple[int, int, int, int]) -> Loader:
    return lambda data, random: generators.gate(outputs)


def _generated(generate: Callable[[int, float, Generator], Dataset]) -> Loader:
    return lambda data, random: generate(data.row_count, data.noise, random)


def _bundled(name: str, target: str) -> Loader:
    return lambda data, random: _from_scikit_learn(name, target)


@cache
def _from_scikit_learn(name: str, target: str) -> Dataset:
    """One of scikit-learn's bundled data sets, in its own units."""
    datasets = scikit_learn("datasets")
    bunch = getattr(datasets, f"load_{name}")(**({"scaled": False} if name == "diabetes" else {}))
    return Dataset(
        x=np.array(bunch.data, dtype=np.float64),
        y=np.array(bunch.target, dtype=np.float64),
        features=tuple(Feature(str(feature)) for feature in bunch.feature_names),
        targets=(Feature(target, tuple(map(str, bunch.get("target_names", ())))),),
        image_shape=(1, bunch.images.shape[1], bunch.images.shape[2]) if "images" in bunch else None,
    )


LOADERS: dict[str, Loader] = {  # one for each row of `BUILT_IN`
    "moons": _generated(generators.moons),
    "circles": _generated(generators.circles),
    "spirals": _generated(generators.spirals),
    "quadrants": _generated(generators.quadrants),
    "blobs": lambda data, random: generators.blobs(data.row_count, data.noise, random, data.classes),
    "and": _gate((0, 0, 0, 1)),
    "or": _gate((0, 1, 1, 1)),
    "xor": _gate((0, 1, 1, 0)),
    "encoder": lambda data, random: generators.encoder(),
    "line": _generated(generators.line),
    "curve": _generated(generators.curve),
    "surface": _generated(generators.surface),
    "iris": _bundled("iris", "species"),
    "wine": _bundled("wine", "cultivar"),
    "breast_cancer": _bundled("breast_cancer", "diagnosis"),
    "digits": _bundled("digits", "digit"),
    "shifted_digits": lambda data, random: shifted(_from_scikit_learn("digits", "digit")),
    "recall": sequences.recall,
    "reverse": sequences.reverse,
    "sort": sequences.sort,
    "grammar": sequences.grammar,
    "diabetes": _bundled("diabetes", "progression"),
    "conditioning": lambda data, random: (
        conditioning(data.trials) if data.delay == "none" else timed_conditioning(data.trials, data.delay)
    ),
    "points": lambda data, random: typed_rows(data),
    "text": lambda data, random: text_windows(data.text or "", data.length, "data.text"),
}


def load(data: DataSettings, seed: int, progress: Progress) -> Dataset:
    """The data set that the `[data]` section describes."""
    return _load(data, seed, progress).as_pictures(data.shape)


def _load(data: DataSettings, seed: int, progress: Progress) -> Dataset:
    if data.task == "autoencoder" and data.source in BUILT_IN and not isinstance(data.x, Frame):
        return load(data.model_copy(update={"task": "clustering"}), seed, progress).as_autoencoder()
    if data.x and data.source != "points":
        raise StudioError(f'data.x gives inline rows, so data.source must be "points", not "{data.source}".')
    _check_sequence_keys(data)
    if isinstance(data.x, Frame):
        from simulator.data.tables.frames import read_frames  # PyArrow is slow to import

        y = data.y.table("data.y") if isinstance(data.y, Frame) else None
        return read_frames(data.x.table("data.x"), y, data, progress)
    if isinstance(data.y, Frame):
        raise StudioError("data.y gives targets, so data.x must give their rows.")
    if data.source in BUILT_IN:
        return LOADERS[data.source](data, generator(seed, Purpose.ROWS)).with_positive(data.positive)
    path = Path(data.source).expanduser()
    if holds_pictures(path) and data.source:
        return read_pictures(path, data, progress)
    if not path.suffix and not path.is_file():
        raise StudioError(
            f'data.source cannot be "{path.name}". It must be one of {", ".join(BUILT_IN)}, '
            f"or the path of a table or a folder.{suggestion(path.name, BUILT_IN)}"
        )
    if is_text(path, data):
        text, notes = read_text(path, data.encoding)
        return text_windows(text, data.length, path.name, notes)
    from simulator.data.tables import read_table  # PyArrow is slow to import

    options = {key: getattr(data, key) for key in keys_of(data)}
    table = read_table(path, **options, shape=data.image_shape, progress=progress)
    return table.dataset(data.length)


def _check_sequence_keys(data: DataSettings) -> None:
    """Refuse a text or a forecast that the source cannot give."""
    if data.text and data.source != "text":
        raise StudioError(f'data.text gives a text, so data.source must be "text", not "{data.source}".')
    if data.task == "text" and data.source in BUILT_IN and data.source != "text":
        raise StudioError('data.task "text" needs a text file as data.source, or a text as data.text.')
    if data.task == "forecast" and data.source in BUILT_IN and data.source != "points":
        raise StudioError('data.task "forecast" needs a table as data.source, or a series as data.x.')
