"""What the wordings of a convolution and a pool share: which cells a window covers, and the reverse."""

from functools import cached_property

import numpy as np

from simulator.analysis.inspector.arithmetic import NumberGrid, Phrase, Subject, Term
from simulator.analysis.inspector.operations.wording import Wording
from simulator.base.arrays import Integers
from simulator.layers.tape import INPUTS, Tensor
from simulator.layers.window import PADDING, SlidingWindow


class SlidingWording(Wording):
    """An operation that slides a window over the maps `x`. Each position of the window is a "place"."""

    @property
    def x(self) -> Tensor:
        return self.operation.inputs["x"]

    @property
    def aligned_inputs(self) -> list[Tensor]:
        return []

    @cached_property
    def window(self) -> SlidingWindow:
        return SlidingWindow.of(self.operation)

    @property
    def map_size(self) -> int:
        return self.x.size // self.x.units

    @property
    def places(self) -> int:
        return self.out.size // self.out.units

    @property
    def shades(self) -> tuple[float, float] | None:
        """The lowest and the highest pixel, if `x` is the picture itself."""
        pixels = self.reader.row(self.x)
        return (float(pixels.min()), float(pixels.max())) if self.x.layer == INPUTS else None

    @staticmethod
    def place_of(maps: Tensor, cell: int) -> tuple[int, int, int]:
        """A cell's map, row and column."""
        unit, row, column = map(int, np.unravel_index(cell, maps.shape))
        return unit, row, column

    def cells_at(self, rows: Integers, columns: Integers) -> Integers:
        """The cells of one flat map of `x` at these rows and columns, or PADDING outside it."""
        inside = (rows >= 0) & (rows < self.window.height) & (columns >= 0) & (columns < self.window.width)
        return np.where(inside, rows * self.window.width + columns, PADDING)

    def covered(self, row: int, column: int) -> Integers:
        """(window height, window width): the cells under the window at one place."""
        top, left = self.window.corner(row, column)
        u, v = np.indices((self.window.window_height, self.window.window_width))
        return self.cells_at(top + u, left + v)

    def covering(self, row: int, column: int) -> Integers:
        """For each cell of the window, the place at which it lies on one cell of `x`; PADDING for none."""
        window = self.window
        u, v = np.indices((window.window_height, window.window_width))
        i, rows_off = np.divmod(row + window.padding - u, window.stride)
        j, columns_off = np.divmod(column + window.padding - v, window.stride)
        inside = (i >= 0) & (i < window.out_height) & (j >= 0) & (j < window.out_width)
        return np.where(inside & (rows_off == 0) & (columns_off == 0), i * window.out_width + j, PADDING)

    def patch(self, channel: int, covered: Integers) -> NumberGrid:
        """What the window covers in one map."""
        first, outside = channel * self.map_size, covered == PADDING
        name = f"map {channel + 1}"
        if self.x.layer == INPUTS:
            name = "pixels" if self.x.units == 1 else f"channel {channel + 1}"

        def source(u: int, v: int) -> Subject | None:
            return None if outside[u, v] else self.reader.link(self.x, first + int(covered[u, v]))

        numbers = np.where(outside, 0.0, self.reader.row(self.x)[first + covered])
        return NumberGrid(name, numbers, absent=outside, shades=self.shades, source=source)

    def left_out(self, window: str) -> Phrase:
        """The share of the error of a cell that the window never covers."""
        return Phrase.of(Term("0", f"no {window} covers it", 0.0))
