"""Pooling: the largest or the mean of the numbers under a window, and where its error goes back to."""

from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    FunctionCall,
    Infix,
    NumberGrid,
    Phrase,
    Step,
    Term,
    abridged_sum,
    equation,
)
from simulator.analysis.inspector.operations.sliding import SlidingWording
from simulator.base.arrays import Integers
from simulator.layers.window import PADDING


class PoolWording(SlidingWording):
    """Words a max pool or an average pool."""

    @property
    def title(self) -> str:
        return "max pooling" if self._is_max else "average pooling"

    def forward(self, cell: int) -> list[Step]:
        reader = self.reader
        unit, row, column = self.place_of(self.out, cell)
        window = self.patch(unit, self.covered(row, column))
        cells = self._cells_under(cell).ravel()
        numbers = reader.row(self.x)[cells]

        def term(k: int) -> Term:
            at = int(cells[k])
            return Term("x", reader.unit_name(self.x, at), numbers[k], source=reader.link(self.x, at))

        result = reader.term(self.out, cell)
        if not self._is_max:
            total = abridged_sum(numbers, term, reader.most_terms, "cells")
            mean = Phrase(r"\Sigma_{u,v} \, x_{u,v} \, / \, n", total / self._count, (window, "mean"))
            sentence = f"The mean of the {len(cells):,} numbers under the window."
            return [equation("forward", sentence, result, mean, derivations.AVERAGE_POOLING)]

        shown = np.argsort(-numbers, kind="stable")
        others = []
        if len(shown) > reader.most_terms:
            shown, rest = np.split(shown, [reader.most_terms - 1])
            others = [Term(r"\max \cdots", f"largest of {len(rest):,} others", numbers[rest].max())]
        largest = FunctionCall("max(", np.max, Infix(",", (*map(term, np.sort(shown).tolist()), *others)))
        picture = (replace(window, marked=self._winner(cell)), "largest")
        sentence = "The largest number under the window is passed on."
        if np.count_nonzero(numbers == result.value) > 1:
            sentence += " Of several equal ones, the first counts."
        phrase = Phrase(r"\max_{u,v} \, x_{u,v}", largest, picture)
        return [equation("forward", sentence, result, phrase, derivations.MAX_POOLING)]

    def routing(self, cell: int) -> list[Step]:
        reader = self.reader
        if not reader.workspace.has_error(self.x):
            return []
        cells, error = self._cells_under(cell), reader.error(self.out, cell)
        slopes = np.full(cells.shape, 1 / cells.size)
        winner, sentence = (
            None,
            f"Its error goes back in equal shares to the {cells.size:,} cells of its window.",
        )
        result = Term(r"\delta_x", "to each cell", error.value / cells.size)
        phrase = Phrase(rf"{error.symbol} \, / \, n", error / self._count)
        if self._is_max:
            winner = self._winner(cell)
            at = int(cells[winner])
            slopes = (cells == at).astype(np.float64)
            sentence = "All its error goes back to the cell that was largest."
            result = Term(r"\delta_x", f"to {reader.unit_name(self.x, at)}", error.value)
            chosen = Term("1", "it was the largest", 1.0, source=reader.link(self.x, at))
            phrase = Phrase(rf"{error.symbol} \cdot 1", error * chosen)
        routed = NumberGrid("errors sent back", slopes * error.value, marked=winner)
        picture = (error, "×", NumberGrid("slopes", slopes, marked=winner), "=", routed, "→")
        return [equation("backward", sentence, result, replace(phrase, picture=picture), self._why_back)]

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        if self._is_max:
            return "It gets a window's error only if it was the largest in that window.", self._why_back
        return "It gets an equal share of the error of each window that covers it.", self._why_back

    def share(self, role: str, cell: int) -> Phrase:
        reader = self.reader
        unit, row, column = self.place_of(self.x, cell)
        places = self.covering(row, column)
        windows = unit * self.places + np.sort(places[places != PADDING])
        if not len(windows):
            return self.left_out("window")
        errors, slopes = reader.error_row(self.out)[windows], np.full(len(windows), 1 / places.size)
        latex = r"\delta \cdot \frac{1}{n}"
        if self._is_max:
            chosen = reader.row(self.operation.others["chosen"])[windows]
            slopes, latex = (chosen == cell % self.map_size).astype(np.float64), r"\delta \cdot [x = \max]"

        def term(k: int) -> Term:
            at = int(windows[k])
            name = f"to {reader.unit_name(self.out, at)}"
            return Term(latex, name, errors[k], slopes[k], reader.link(self.out, at))

        total = abridged_sum(errors * slopes, term, reader.most_terms, "windows")
        return Phrase(rf"\Sigma \, {latex}" if len(windows) > 1 else latex, total)

    @property
    def _is_max(self) -> bool:
        return self.operation.function == "max"

    @property
    def _why_back(self) -> derivations.Derivation:
        return derivations.MAX_POOLING_ERROR if self._is_max else derivations.AVERAGE_POOLING_ERROR

    @property
    def _count(self) -> Term:
        return Term("n", "cells", self.window.window_height * self.window.window_width)

    def _cells_under(self, cell: int) -> Integers:
        """The cells of `x` in the window of one cell of the result. A pool has no padding."""
        unit, row, column = self.place_of(self.out, cell)
        return unit * self.map_size + self.covered(row, column)

    def _winner(self, cell: int) -> tuple[int, int]:
        """Where in its window the engine found the largest number."""
        _, row, column = self.place_of(self.out, cell)
        top, left = self.window.corner(row, column)
        i, j = divmod(int(self.reader.row(self.operation.others["chosen"])[cell]), self.window.width)
        return i - top, j - left
