"""The window that a convolution or a pool slides over feature maps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.base.arrays import Integers
from simulator.engine.elementary import RUN_LENGTHS
from simulator.layers.tape import Operation

PADDING = -1  # in place of a cell, where the window hangs over the edge of its map


class ShapeError(ValueError):
    """A layer cannot work on what it receives. The message follows "Layer 2 cannot work:"."""


@dataclass(frozen=True, slots=True)
class SlidingWindow:
    """The sizes of the maps, of the window and of the result, under the names that the kernels use."""

    height: int
    width: int
    window_height: int
    window_width: int
    stride: int
    padding: int  # before the first row and column
    out_height: int
    out_width: int

    @classmethod
    def over(
        cls, maps: tuple[int, ...], window: tuple[int, int], stride: int, padding: tuple[int, int] = (0, 0)
    ) -> Self:
        """A window on maps of (channels, height, width), which are padded before and after with zeros."""
        _, height, width = maps
        spare_height, spare_width = height + sum(padding) - window[0], width + sum(padding) - window[1]
        if min(spare_height, spare_width) < 0:
            padded = ", even with their padding" if any(padding) else ""
            raise ShapeError(
                f"its window of {window[0]} × {window[1]} is larger than the {height} × {width} maps "
                f"that it receives{padded}"
            )
        return cls(
            height, width, *window, stride, padding[0], spare_height // stride + 1, spare_width // stride + 1
        )

    @classmethod
    def of(cls, operation: Operation) -> Self:
        """The window of a convolution or a pool on the tape."""
        return cls(*(int(operation.settings[name]) for name in cls.__match_args__))

    def corner(self, row: int, column: int) -> tuple[int, int]:
        """Where the window's top left is in the map, for one place of the result. It may be outside."""
        return row * self.stride - self.padding, column * self.stride - self.padding

    def moves(self) -> list[Integers]:
        """How one map fills its patches, as pairs of a cell of the map and a cell of the patches.

        There is a list for each of the `RUN_LENGTHS`, whose pairs each stand for so many neighbours.
        """
        cells = self.cells().transpose(2, 3, 0, 1).ravel()  # in the order of the patches
        pairs = np.column_stack([cells, np.arange(len(cells))])[cells != PADDING]
        starts_run = np.append(True, (np.diff(pairs, axis=0) != 1).any(axis=1))[: len(pairs)]
        run = np.cumsum(starts_run) - 1
        in_run = np.arange(len(pairs)) - np.flatnonzero(starts_run)[run]
        run_length = np.bincount(run)[run]
        lists = []
        done = 0  # of each run's cells, by longer moves
        for length in RUN_LENGTHS:
            covered = run_length // length * length
            lists.append(pairs[(done <= in_run) & (in_run < covered) & (in_run % length == 0)])
            done = covered
        return lists

    def cells(self) -> Integers:
        """(out height, out width, window height, window width): the cell of a flat map that each covers."""
        row, column, u, v = np.indices(
            (self.out_height, self.out_width, self.window_height, self.window_width)
        )
        i, j = row * self.stride - self.padding + u, column * self.stride - self.padding + v
        inside = (i >= 0) & (i < self.height) & (j >= 0) & (j < self.width)
        return np.where(inside, i * self.width + j, PADDING)
