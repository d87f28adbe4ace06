"""The rows that were typed in `data.x` and `data.y`, and what their targets mean."""

from dataclasses import replace

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.data.dataset import Dataset, Feature
from simulator.data.generators import numbered
from simulator.data.sequences.series import series_windows
from simulator.settings.data_section import DataSettings
from simulator.settings.frame import Frame

MOST_INLINE_CLASSES = 20
SIGNED_CLASSES = ("−1", "+1")


def typed_rows(data: DataSettings) -> Dataset:
    """The data set of inline rows. Targets are classes if they look like them, unless the task says not."""
    assert not isinstance(data.x, Frame) and not isinstance(data.y, Frame)
    if len({np.size(row) for row in data.x}) != 1 or not np.size(data.x[0]):
        raise StudioError("data.x must have at least one row, and the same number of inputs in every row.")
    x = np.array(data.x).reshape(len(data.x), -1)
    if data.task == "forecast":
        if data.y or x.shape[1] > 1:
            raise StudioError("To forecast, data.x must be one list of numbers, and there is no data.y.")
        return series_windows(x[:, 0], Feature("x"), data.length)
    if data.task == "clustering" or not (data.y or data.task):
        return numbered(x, None)
    if len(data.y) != len(x):
        raise StudioError(f"data.y has {len(data.y)} targets, but data.x has {len(x)} rows.")
    if len({np.size(row) for row in data.y}) != 1 or not np.size(data.y[0]):
        raise StudioError("data.y must have the same number of targets in every row.")
    y = np.array(data.y).reshape(len(x), -1)
    y = y[:, 0] if y.shape[1] == 1 else y
    classified = None if data.task == "regression" else _as_classes(x, y, asked=data.task is not None)
    if classified is None and data.task == "classification":
        raise StudioError(
            f"data.y must hold class indices from 0 to {MOST_INLINE_CLASSES - 1}, or −1 and 1. "
            "For several outputs, it must hold only 0 and 1, or only −1 and 1."
        )
    return classified or numbered(x, y)


def _as_classes(x: Floats, y: Floats, *, asked: bool) -> Dataset | None:
    """The rows with their targets as classes, or None if those are not classes."""
    if np.isin(y, (0, 1)).all():
        return replace(numbered(x, y, 2), typed_no=0)
    if np.isin(y, (-1, 1)).all():
        rows = numbered(x, (y + 1) / 2, 2)
        targets = tuple(replace(each, categories=SIGNED_CLASSES) for each in rows.targets)
        return replace(rows, targets=targets, typed_no=-1)
    if y.ndim > 1 or not np.isin(y, range(MOST_INLINE_CLASSES)).all():
        return None
    # Whole numbers that skip a class, such as 2, 4, 6, are measurements unless the task says otherwise.
    return numbered(x, y, int(y.max()) + 1) if asked or len(np.unique(y)) == y.max() + 1 else None
