"""Which rows and columns of an equation's matrices to show, where there is no room for all."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from simulator.analysis.inspector.arithmetic import Dimension, MatrixTerm
from simulator.base.arrays import Floats


class Crop:
    """Keeps the selection in view, and then a cell that is not zero from each matrix, the result first.

    Matrices that share an axis keep the same places on it, so that their numbers line up.
    """

    def __init__(self, matrices: Sequence[MatrixTerm], rows: int, columns: int) -> None:
        """The first matrix is the result. `rows` and `columns` are three or more."""
        self._room = (rows, columns)
        self._kept: dict[Dimension, list[int]] = defaultdict(list)
        for matrix in matrices:
            self._keep(matrix, matrix.marked)
        sparsest_first = sorted(matrices[1:], key=lambda each: np.mean(each.value != 0))
        for matrix in (*matrices[:1], *sparsest_first):
            if matrix.value.any():
                costs = self._costs(matrix, 0)[:, None] + self._costs(matrix, 1)
                nearest = int(np.where(matrix.value != 0, costs, np.inf).argmin())
                self._keep(matrix, divmod(nearest, matrix.value.shape[1]))

    def of(self, matrix: MatrixTerm) -> tuple[list[int | None], list[int | None]]:
        """The rows and the columns to show. None is a gap."""
        return self._places(matrix, 0), self._places(matrix, 1)

    def _keep(self, matrix: MatrixTerm, cell: tuple[int | None, int | None]) -> None:
        for axis, place in zip(matrix.axes, cell, strict=True):
            if place is not None and place not in self._kept[axis]:
                self._kept[axis].append(place)

    def _costs(self, matrix: MatrixTerm, side: int) -> Floats:
        """How much the view would have to change to show each row (side 0) or column (side 1)."""
        costs = np.full(matrix.value.shape[side], 4.0)
        shown = [place for place in self._places(matrix, side) if place is not None]
        costs[shown] = [2.0 if place in self._kept[matrix.axes[side]] else 3.0 for place in shown]
        if matrix.marked[side] is not None:
            costs[matrix.marked[side]] = 0.0
        return costs

    def _places(self, matrix: MatrixTerm, side: int) -> list[int | None]:
        size, room = matrix.value.shape[side], self._room[side]
        if size <= room:
            return list(range(size))
        count = room - 1  # the gaps share the room of one
        kept = self._kept[matrix.axes[side]][:count]
        anchor = kept[0] if kept and kept[0] >= count else 0
        first = min(anchor, size - count)
        neighbours = [place for place in range(first, first + count) if place not in kept]
        shown = sorted([*kept, *neighbours][:count])
        places: list[int | None] = []
        for previous, place in zip([-1, *shown], shown, strict=False):
            places += [place] if place == previous + 1 else [None, place]
        return places if shown[-1] == size - 1 else [*places, None]
