"""Blocks of adjacent columns in which each row marks exactly one: a category, spelt out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pyarrow as pa

from simulator.data.tables.reading.columns import TypedColumn, varied_columns

_JOINERS = "_=.:-"
_MOST_BAD_ROWS = 0.01  # the share of rows that may mark none or several


def one_hot_blocks(columns: Sequence[TypedColumn]) -> list[tuple[int, ...]]:
    """The indices of each block's columns. Constant columns among them are passed over."""
    varied = varied_columns(columns)
    blocks = []
    for pair, group in groupby(varied, lambda index: _two_values(columns[index])):
        places = list(group)
        if pair is not None and len(places) > 1:
            blocks += [tuple(places[span]) for span in _spans([columns[index] for index in places])]
    return sorted(blocks)


def merged(members: Sequence[TypedColumn], taken: Sequence[str]) -> TypedColumn:
    """A block as one column of categories, with a gap where a row does not mark exactly one.

    Its name is none of those `taken`.
    """
    hot = _hot_cells(members)
    values = np.where(hot.sum(axis=0) == 1, hot.argmax(axis=0), np.nan)
    names = [member.name for member in members]
    # Such as "species" and "_" in species_tern and species_gull.
    ends = [mark.end() for mark in re.finditer(f"[{_JOINERS}]+", names[0])]
    end = max((at for at in ends if all(each[:-1].startswith(names[0][:at]) for each in names)), default=0)
    stem = names[0][:end].rstrip(_JOINERS)
    name = f"{names[0]} to {names[-1]}"
    labels = tuple(names)
    if stem and stem not in taken:
        name = stem
        labels = tuple(each[end:] for each in names)
    cells = pa.DictionaryArray.from_arrays(hot.argmax(axis=0), pa.array(labels), mask=np.isnan(values))
    return replace(
        members[-1],
        name=name,
        stored=pa.chunked_array([cells]),
        kind="category",
        values=values,
        labels=labels,
        missing=int(np.isnan(values).sum()),
        distinct=len(members),
        whole=False,
        note=None,
    )


def _two_values(column: TypedColumn) -> tuple[object, ...] | None:
    """A column's two values, if it has just two: such as 0 and 1, or False and True."""
    if column.distinct != 2 or column.values is None:
        return None
    return column.labels or (np.nanmin(column.values), np.nanmax(column.values))


def _hot_cells(columns: Sequence[TypedColumn]) -> np.ndarray:
    """(columns, rows) whether each cell has the higher of its column's two values."""
    return np.array([c.values == np.nanmax(c.values) for c in columns if c.values is not None])


def _spans(columns: Sequence[TypedColumn]) -> list[slice]:
    """The blocks among adjacent two-valued columns, sought from the right, where a target usually is."""
    hot = _hot_cells(columns)
    totals = np.append(0, hot.sum(axis=1).cumsum())
    spans = []
    stop = len(columns)
    while stop > 1:
        # A block has one mark for each row, which leaves one place where it can start.
        rows = hot.shape[1] - columns[stop - 1].missing
        start = int(np.abs(totals[stop] - totals[:stop] - rows).argmin())
        block = hot[start:stop]
        # The first rows rule most out cheaply.
        if len(block) > 1 and np.mean(block[:, :100].sum(axis=0) > 1) < 0.05:
            bad_rows = rows - np.count_nonzero(block.sum(axis=0) == 1)
            outside_largest_class = rows - np.diff(totals[start : stop + 1]).max()
            if bad_rows <= min(_MOST_BAD_ROWS * rows, outside_largest_class / 10):
                spans.append(slice(start, stop))
                stop = start
                continue
        stop -= 1
    return spans
