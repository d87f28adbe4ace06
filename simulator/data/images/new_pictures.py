"""Pictures to predict for, brought to the size and the units of a run's own."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simulator.base.arrays import Floats, Integers, channels_first
from simulator.base.errors import Progress, StudioError
from simulator.base.wording import counted
from simulator.data.dataset import Dataset
from simulator.data.images.listing import ListedFile, listed_files
from simulator.data.images.pixels import check_size, shape_text
from simulator.data.images.source import FILE_COLUMN, holds_pictures, read_idx

_WHITE = 255
_SAMPLE = 500  # training pictures that their background is judged by


@dataclass(frozen=True, slots=True, eq=False)
class NewPictures:
    """Pictures to predict for."""

    x: Floats  # (pictures, pixels), in the units of the run's data
    columns: dict[str, Sequence[str]]  # what is known of each: its file, or its class
    notes: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()  # what they were read from


def read_new_pictures(given: Any, trained: Dataset, rows: Integers, progress: Progress) -> NewPictures | None:
    """Read files, a folder or an array of pictures for the run that trained on these `rows` of `trained`.

    It is None for anything else, which may be a table.
    """
    names = given if isinstance(given, list | tuple) else [given]
    if names and all(isinstance(name, str | PathLike) for name in names):
        paths = tuple(Path(name).expanduser().absolute() for name in names)
        return _from_files(paths, trained, rows, progress) if any(map(holds_pictures, paths)) else None
    return _from_array(given, trained) if trained.image_shape else None


def _from_array(given: Any, trained: Dataset) -> NewPictures | None:
    """One picture or several, which are taken to be in the data's own units."""
    assert trained.image_shape
    try:
        array = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        return None
    channels, height, width = trained.image_shape
    one_picture = [(channels, height, width), (height, width, channels)]
    if array.shape in one_picture or (channels, *array.shape) == trained.image_shape:
        array = array[None]
    if array.ndim not in (3, 4):
        return None
    if array.shape[1:] != trained.image_shape:
        array = channels_first(array)
    if array.shape[1:] != trained.image_shape or not len(array):
        raise StudioError(
            f"The array has the shape {np.shape(given)}, but the run takes pictures of "
            f"{shape_text(trained.image_shape)}."
        )
    return NewPictures(array.reshape(len(array), -1), {})


def _from_files(paths: tuple[Path, ...], trained: Dataset, rows: Integers, progress: Progress) -> NewPictures:
    from simulator.data.images import decoding, folder  # Pillow is slow to import

    shape = trained.image_shape
    if shape is None or shape[0] not in (1, 3):
        raise StudioError(f"This run did not learn from grey or colour pictures, as {paths[0].name} holds.")
    with ExitStack() as opened:
        files: list[ListedFile] = []
        for path in paths:
            files += opened.enter_context(listed_files(path, progress))
        if len(paths) == 1 and (found := read_idx(paths[0], files, shape, False, progress)):
            return NewPictures(found.x, {"class": found.labels} if found.labels else {}, (), paths)
        pictures, others = folder.sort_out_pictures(files, progress)
        check_size(len(pictures), shape, paths[0].name)
        decoded, damaged = folder.decode_all(pictures, shape[1:], progress)
    if not decoded:
        raise folder.no_pictures(paths[0].name)
    x = decoding.as_rows(list(decoded.values()), shape).astype(np.float64)
    notes = [f"Read at {shape_text(shape)}.", *folder.skipping_notes(others, damaged)]
    lowest, highest = trained.channel_ranges(rows)
    if all(names.column != FILE_COLUMN for names in trained.row_names):  # the run's units are its own
        channels = x.reshape(len(x), shape[0], -1)
        channels *= (highest - lowest)[:, None] / _WHITE
        channels += lowest[:, None]
    if inverted := _match_background(x, trained, rows, lowest[0], highest[0]):
        notes.append(f"Inverted {counted(inverted, 'picture')}, for the training pictures' background.")
    return NewPictures(x, {FILE_COLUMN: [file.path for file in decoded]}, tuple(notes), paths)


def _match_background(x: Floats, trained: Dataset, rows: Integers, lowest: float, highest: float) -> int:
    """Invert, in place, the pictures on the opposite background to the run's. Returns how many there are.

    This applies only where the run's are grey and all on black, as MNIST's are, or all on white.
    """
    assert trained.image_shape
    channels, height, width = trained.image_shape
    if channels != 1:
        return 0
    border = np.ones((height, width), bool)
    border[1:-1, 1:-1] = False
    sample = trained.x[rows[:: max(1, len(rows) // _SAMPLE)]]
    usual, new = (np.median(pictures[:, border.ravel()], axis=1) for pictures in (sample, x))
    is_light = (np.append(usual, new) > (lowest + highest) / 2).tolist()
    if np.median(usual) not in (lowest, highest) or len(set(is_light[: len(usual)])) > 1:
        return 0
    opposite = np.not_equal(is_light[len(usual) :], is_light[0])
    x[opposite] = lowest + highest - x[opposite]
    return int(opposite.sum())
