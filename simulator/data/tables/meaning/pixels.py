"""Whether a table's inputs are the pixels of square pictures."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import quoted
from simulator.data.tables.names import name_key
from simulator.data.tables.reading.columns import TypedColumn
from simulator.layers.input_spec import ImageShape

_SHORTEST_SIDE = 5  # tables of 4, 9 or 16 measurements are far more common than such pictures
_SAMPLE_ROWS = 500
_FEWEST_ROWS = 10  # fewer look like anything
_PIXEL_NAME = re.compile(r"(pixel|pix|px)\d+|\d+x\d+")
_CLEAR_LEAD = 0.15  # in `_unlikeness`, of the end that is taken for the label
# How much more a pixel must correlate with the one beside it, and the one below it, than with a far one.
_LEAD_BESIDE, _LEAD_BELOW = 0.05, 0.15


def picture_shape(columns: Sequence[TypedColumn], told: ImageShape | None) -> ImageShape | None:
    """The shape of the pictures that these columns hold: the one that is `told`, if it fits, or a square."""
    if any(column.kind != "number" for column in columns):
        return None
    if told:
        return told if math.prod(told) == len(columns) else None
    side = math.isqrt(len(columns))
    if side < _SHORTEST_SIDE or side * side != len(columns):
        return None
    if all(_PIXEL_NAME.fullmatch(name_key(column.name)) for column in columns):
        return 1, side, side
    sample = _sample(columns)
    pictures = sample[np.isfinite(sample).all(axis=1)].reshape(-1, side, side)
    if len(pictures) < _FEWEST_ROWS or not _are_brightnesses(pictures):
        return None
    return (1, side, side) if _has_blank_frame(pictures) or _neighbours_are_alike(pictures) else None


def order_notes(columns: Sequence[TypedColumn]) -> list[str]:
    """A note if pixels are named in another order than they come in, as after sorting by name."""
    if not all(_PIXEL_NAME.fullmatch(name_key(column.name)) for column in columns):
        return []
    numbered = [([*map(int, re.findall(r"\d+", column.name))], column.name) for column in columns]
    for (place, name), (next_place, next_name) in pairwise(numbered):
        if next_place < place:
            return [
                f"{quoted(name)} comes before {quoted(next_name)}, so the pictures may be scrambled: their "
                "pixels are taken in the table's order."
            ]
    return []


def label_place(columns: Sequence[TypedColumn], told: ImageShape | None) -> int | None:
    """Of pictures with one more column, which end that is: 0 or −1. None if it is in doubt, or they are not.

    A corner pixel is mostly blank, or else like its neighbour. A label is neither.
    """
    ends = [end for end, rest in ((0, columns[1:]), (-1, columns[:-1])) if picture_shape(rest, told)]
    if not ends or len(columns) < 3:
        return None
    if any(column.kind != "number" for column in columns):
        return ends[0]
    first, last = _unlikeness(columns[0], columns[1]), _unlikeness(columns[-1], columns[-2])
    end = 0 if first > last else -1
    return end if abs(first - last) > _CLEAR_LEAD and end in ends else None


def _unlikeness(end: TypedColumn, neighbour: TypedColumn) -> float:
    """From 0, for a column that is constant or follows its neighbour, to 1."""
    pair = np.nan_to_num(_sample([end, neighbour]))
    commonest = np.unique(pair[:, 0], return_counts=True)[1].max() / len(pair)
    likeness = abs(np.ravel(np.corrcoef(pair.T))[1]) if np.ptp(pair, axis=0).all() else 0.0
    return float((1 - commonest) * (1 - likeness))


def _sample(columns: Sequence[TypedColumn]) -> Floats:
    """(rows, columns) of evenly spaced rows."""
    step = max(1, len(columns[0].stored) // _SAMPLE_ROWS) | 1  # odd, so that alternating rows are both seen
    return np.column_stack([column.values[::step] for column in columns if column.values is not None])


def _are_brightnesses(pictures: Floats) -> bool:
    """Whether all values lie in a range that pictures are stored in: 0 to 255, or −1 to 1."""
    return bool(np.abs(pictures).max() <= 1 or (pictures.min() >= 0 and pictures.max() <= 255))


def _has_blank_frame(pictures: Floats) -> bool:
    """Whether two opposite edges are mostly background, beside the middle."""
    inked = pictures != np.median(pictures[:, 0])
    top, bottom, left, right = (e.mean() for e in (inked[:, 0], inked[:, -1], inked[..., 0], inked[..., -1]))
    return bool(4 * min(max(top, bottom), max(left, right)) < inked[:, 1:-1, 1:-1].mean())


def _neighbours_are_alike(pictures: Floats) -> bool:
    """Whether a pixel goes with those beside and below it.

    In a spectrum or a questionnaire, columns that are half a line apart are at least as alike as those a
    whole line apart. In a picture, the latter are neighbours.
    """
    side = pictures.shape[1]
    rows = (pictures - pictures.mean(axis=0)).reshape(len(pictures), -1)
    variance = np.mean(rows**2)
    beside, apart, below = (np.mean(rows[:, lag:] * rows[:, :-lag]) for lag in (1, side // 2, side))
    return bool(beside > apart + _LEAD_BESIDE * variance and below > apart + _LEAD_BELOW * variance)
