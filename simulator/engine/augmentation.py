"""Shifting and flipping the pictures of a batch, afresh for each update and repeatably from the seed."""

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.engine.compiled import Record, kernel
from simulator.engine.kernel_random import uniform
from simulator.engine.views import matrix

_PICTURE = ("channels", "height", "width")
# `shift` is the furthest move in pixels. `of_targets` says that the targets are the pictures themselves.
_CHOICES = ("shift", "horizontal_flip", "vertical_flip", "of_targets")
SETTINGS = np.dtype([(name, np.int64) for name in (*_PICTURE, *_CHOICES)], align=True)


@kernel
def take_pictures(how: Record, source: Floats, batch: Integers, trace: Floats, start: int, key: int) -> None:
    """Copy the batch's rows of `source` into the trace, each moved and mirrored at random.

    Where a shift uncovers the frame, the picture's edge is repeated.
    """
    height, width = how.height, how.width
    taken = matrix(trace, start, len(batch), source.shape[1])
    for row in range(len(batch)):
        down = int(uniform(key, 4 * row) * (2 * how.shift + 1)) - how.shift
        right = int(uniform(key, 4 * row + 1) * (2 * how.shift + 1)) - how.shift
        mirrored = how.horizontal_flip and uniform(key, 4 * row + 2) < 0.5
        upside_down = how.vertical_flip and uniform(key, 4 * row + 3) < 0.5
        for channel in range(how.channels):
            for i in range(height):
                from_i = min(max(i - down, 0), height - 1)
                from_line = channel * height + (height - 1 - from_i if upside_down else from_i)
                for j in range(width):
                    from_j = min(max(j - right, 0), width - 1)
                    pixel = from_line * width + (width - 1 - from_j if mirrored else from_j)
                    taken[row, (channel * height + i) * width + j] = source[batch[row], pixel]
