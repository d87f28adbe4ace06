"""Which rows and columns of an equation's matrices to show, where there is no room for all."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from simulator.analysis.inspector.arithmetic import Dimension, MatrixTerm
from simulator.base.arrays import Floats

# What it costs to show a row or a column, by how much the view would have to change.
_SELECTED, _KEPT, _VISIBLE, _HIDDEN = 0.0, 2.0, 3.0, 4.0


class Crop:
    """Chooses the rows and columns to show of each matrix in an equation.

    It keeps the selection in view, and then a cell that is not zero from each matrix, the result first.
    Matrices that share a dimension keep the same indices along it, so that their numbers line up.
    """

    def __init__(self, matrices: Sequence[MatrixTerm], rows: int, columns: int) -> None:
        """The first matrix is the result. `rows` and `columns` are two or more."""
        self._most = (rows, columns)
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
        return self._visible(matrix, 0), self._visible(matrix, 1)

    def _keep(self, matrix: MatrixTerm, cell: tuple[int | None, int | None]) -> None:
        """Ask for a cell's row and column to be shown. Earlier requests come first."""
        for dimension, index in zip(matrix.axes, cell, strict=True):
            if index is not None and index not in self._kept[dimension]:
                self._kept[dimension].append(index)

    def _costs(self, matrix: MatrixTerm, axis: int) -> Floats:
        """How much the view would have to change to show each row (axis 0) or column (axis 1)."""
        costs = np.full(matrix.value.shape[axis], _HIDDEN)
        shown = [index for index in self._visible(matrix, axis) if index is not None]
        costs[shown] = [_KEPT if index in self._kept[matrix.axes[axis]] else _VISIBLE for index in shown]
        if matrix.marked[axis] is not None:
            costs[matrix.marked[axis]] = _SELECTED
        return costs

    def _visible(self, matrix: MatrixTerm, axis: int) -> list[int | None]:
        """The indices to show along one axis: the kept ones, filled up with neighbours. None is a gap."""
        size = matrix.value.shape[axis]
        room = self._most[axis]
        if size <= room:
            return list(range(size))
        count = room - 1  # one row or column is set aside for all the gaps
        kept = self._kept[matrix.axes[axis]][:count]
        anchor = kept[0] if kept and kept[0] >= count else 0  # start from 0, unless the first is far down
        first = min(anchor, size - count)
        neighbours = [index for index in range(first, first + count) if index not in kept]
        shown = sorted([*kept, *neighbours][:count])
        indices: list[int | None] = []
        for previous, index in zip([-1, *shown], shown, strict=False):
            indices += [index] if index == previous + 1 else [None, index]
        return indices if shown[-1] == size - 1 else [*indices, None]
