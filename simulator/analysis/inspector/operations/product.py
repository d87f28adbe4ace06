"""The product of two sequences: attention's scores Q Kᵀ / √d, and its mixture of values A V."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import Phrase, Step, Term, abridged_sum, equation
from simulator.analysis.inspector.operations.wording import Wording
from simulator.base.arrays import Floats, Integers
from simulator.layers.tape import Tensor


class ProductWording(Wording):
    """Words factor · x y, or factor · x yᵀ. Cell i, j of the result sums xᵢₖ yₖⱼ over k."""

    @property
    def title(self) -> str:
        return "a product"

    @property
    def aligned_inputs(self) -> list[Tensor]:
        return []

    def forward(self, cell: int) -> list[Step]:
        reader = self.reader
        x, y = self.operation.inputs["x"], self.operation.inputs["y"]
        i, j = divmod(cell, self.out.units)
        x_cells, y_cells = self._cells(x)[i], self._cells(y)[:, j]
        firsts, seconds = reader.row(x)[x_cells], reader.row(y)[y_cells]
        latex = rf"{self._symbol('x')} \, {self._symbol('y')}"
        noun = "unit" if self._transposed else "step"

        def term(k: int) -> Term:
            link = reader.link(y, int(y_cells[k])) if self._transposed else reader.link(x, int(x_cells[k]))
            return Term(latex, f"{noun} {k + 1}", firsts[k], seconds[k], link)

        sentence = f"Each step's {y.title} times the {x.title} that step {i + 1} gives it, added up."
        why = derivations.MIXING
        if self._transposed:
            sentence = f"The {x.title} of step {i + 1} times the {y.title} of step {j + 1}, unit by unit."
            why = derivations.SCORING
        total = self._scaled("k", latex, firsts * seconds, term, f"{noun}s")
        result = reader.term(self.out, cell)
        return [equation("forward", sentence, replace(result, symbol=f"{result.symbol}_{{ij}}"), total, why)]

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        other = self.operation.inputs["y" if role == "x" else "x"]
        sentence = (
            f"It gathers the error of each {self.out.title} that used it, times the {other.title} it met."
        )
        return sentence, derivations.PRODUCT_ERROR

    def share(self, role: str, cell: int) -> Phrase:
        reader = self.reader
        x, y = self.operation.inputs["x"], self.operation.inputs["y"]
        [[row], [column]] = np.nonzero(self._cells(self.operation.inputs[role]) == cell)
        if role == "x":  # xᵢₖ went into all of row i, and met row k of y
            used_by, partners, over = self._cells(self.out)[row], reader.row(y)[self._cells(y)[column]], "j"
        else:  # yₖⱼ went into all of column j, and met column k of x
            used_by, partners, over = (
                self._cells(self.out)[:, column],
                reader.row(x)[self._cells(x)[:, row]],
                "i",
            )
        errors = reader.error_row(self.out)[used_by]
        latex = rf"\delta_{{{self.out.symbol}_{{ij}}}} \, {self._symbol('y' if role == 'x' else 'x')}"

        def term(k: int) -> Term:
            at = int(used_by[k])
            return Term(
                latex, reader.unit_name(self.out, at), errors[k], partners[k], reader.link(self.out, at)
            )

        noun = "units" if role == "x" and not self._transposed else "steps"
        return self._scaled(over, latex, errors * partners, term, noun)

    @property
    def _transposed(self) -> bool:
        return bool(self.operation.settings["transposed"])

    def _cells(self, tensor: Tensor) -> Integers:
        """A tensor's cells, turned as the product takes them."""
        cells = np.arange(tensor.size).reshape(tensor.shape)
        return cells.T if self._transposed and tensor is self.operation.inputs["y"] else cells

    def _symbol(self, role: str) -> str:
        indices = "ik" if role == "x" else "jk" if self._transposed else "kj"
        return f"{self.reader.symbol(self.operation.inputs[role])}_{{{indices}}}"

    def _scaled(
        self, over: str, latex: str, products: Floats, term: Callable[[int], Term], noun: str
    ) -> Phrase:
        """The sum of the products, times the factor."""
        factor = self.operation.settings["factor"]
        total = abridged_sum(products, term, self.reader.most_terms, noun)
        if factor == 1:
            return Phrase(rf"\Sigma_{over} \, {latex}", total)
        scale = Term(r"1 / \sqrt{d}", "scale", factor)
        return Phrase(rf"\Sigma_{over} \, {latex} \, / \sqrt{{d}}", total * scale)
