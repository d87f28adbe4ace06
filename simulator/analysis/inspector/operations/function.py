"""A function of one number, a = f(z). An activation is one such step, however many operations compute it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    Expression,
    FunctionCall,
    MatrixTerm,
    Phrase,
    Step,
    Term,
    bracketed,
    equation,
    partial_latex,
)
from simulator.analysis.inspector.operations.activation_latex import ActivationLatex
from simulator.analysis.inspector.operations.wording import ElementwiseWording
from simulator.analysis.inspector.tangent import Tangent
from simulator.base.wording import short_number
from simulator.engine.functions import FUNCTIONS
from simulator.layers.tape import Tensor
from simulator.model.activation_curve import values_and_slopes
from simulator.settings.display_names import name_of

_LONGEST_DERIVATIVE = 300  # characters of LaTeX. A longer one would not fit a line


class FunctionWording(ElementwiseWording):
    """Words a function from its row of `FUNCTIONS`, or an activation from the operations inside it."""

    @property
    def title(self) -> str:
        return name_of(self.operation.function)

    @property
    def z(self) -> Tensor:
        return self.operation.inputs["x"]

    def forward(self, cell: int) -> list[Step]:
        if self.is_inlined:
            return []
        sentence = f"The unit applies {self.title} to it."
        if self._jumps:
            below, at_zero = map(short_number, self._value(np.array([-1.0, 0.0])))
            sentence = f"It gives 1 above zero, {below} below, and {at_zero} at exactly zero."
        return [
            equation("forward", sentence, self.reader.term(self.out, cell), self._phrase(cell), self._why)
        ]

    def as_operand(self, cell: int) -> Phrase:
        return self._phrase(cell) if self.is_inlined else super().as_operand(cell)

    def _phrase(self, cell: int) -> Phrase:
        z = self.reader.term(self.z, cell)
        latex = rf"\mathrm{{{self.title}}}({z.symbol})" if self._jumps else self._latex.value(self.out)
        return Phrase(latex, FunctionCall(f"{self._name}(", self._value, z))

    def forward_matrices(self, unit: int) -> list[Step]:
        layer, z = self.reader.layer, self.reader.matrix(self.z, unit)
        phrase = Phrase(f"f({z.symbol})", FunctionCall(f"{self._name}(", self._value, z))
        sentence = f"{layer.name}'s {'outputs' if self.out is layer.output else 'activations'}"
        sentence += ", for the whole batch."
        return [equation("matrices", sentence, self.reader.matrix(self.out, unit), phrase, self._why)]

    def slope(self, role: str, cell: int) -> tuple[Term | None, list[Step]]:
        if self.goes_unsaid:
            return None, []
        z, a = self.reader.term(self.z, cell), self.reader.term(self.out, cell)
        if self.is_inlined:
            a = replace(a, symbol=bracketed(self._phrase(cell).latex), name=f"{self._name} of the {z.name}")
        name = self.operation.function
        letter = self.z.name if self.z.name.isalpha() else "z"
        tangent = Tangent(name, z.value, a.value, float(self._slope_used(z.value, a.value)), letter)
        slope = factor = Term(
            f"f'({z.symbol})",
            f"slope of {self._name}",
            tangent.slope,
            partial=partial_latex(a.symbol, z.symbol),
            tangent=tangent,
        )
        expression: Expression = FunctionCall(f"{self._name}′(", self._slope, z)
        if function := FUNCTIONS.get(name):
            latex = function.slope_latex.replace("#z", z.symbol).replace("#a", a.symbol)
            if "#a" in function.slope_latex and "#z" not in function.slope_latex:
                factor = replace(slope, symbol=latex)
                with suppress(TypeError):  # it is more than the + − × ÷ that an expression can hold
                    expression = function.slope(z, a)
        else:
            latex = self._latex.slope(self.out)
            if len(latex) > _LONGEST_DERIVATIVE:
                latex = rf"\frac{{d}}{{d{z.symbol}}} \, f({z.symbol})"
        sentence = "The slope says how much the activation moves when its input does."
        why = derivations.SLOPES.get(name, derivations.ANY_SLOPE)
        return factor, [equation("backward", sentence, slope, Phrase(latex, expression), why)]

    def matrix_slope(self, role: str, unit: int) -> MatrixTerm | None:
        if self.goes_unsaid:
            return None
        z, a = (self.reader.matrix(each, unit) for each in (self.z, self.out))
        return self.reader.by_row(f"f'({z.symbol})", "slopes", self._slope_used(z.value, a.value), unit)

    @property
    def _name(self) -> str:
        """What stands before its argument. A typed formula has no name but f."""
        return self.title if self.operation.function in FUNCTIONS else "f"

    @property
    def goes_unsaid(self) -> bool:
        """Whether it is an output that is left as it is, whose slope of 1 textbooks do not write."""
        function = FUNCTIONS.get(self.operation.function)
        return self.out is self.reader.network.layers[-1].output and bool(function and function.latex == "#z")

    def _value(self, z: Any) -> Any:
        values = values_and_slopes(self.operation.function, z)[0]
        at_zero = self.operation.settings.get("at_zero")
        return values if at_zero is None else np.where(z == 0, at_zero, values)

    def _slope(self, z: Any) -> Any:
        return values_and_slopes(self.operation.function, z)[1]

    def _slope_used(self, z: Any, a: Any) -> Any:
        """The backward pass's slope. In float32 it comes from a rounded a, which matters near 1."""
        function = FUNCTIONS.get(self.operation.function)
        if function and self.reader.workspace.precision == "float32":
            return np.broadcast_to(function.slope(z, a), np.shape(z)).astype(np.float64)
        return self._slope(z)

    @property
    def _latex(self) -> ActivationLatex:
        inside = self.reader.index.formulas.get(self.out, (self.operation,))
        return ActivationLatex(inside, self.z, self.reader.symbol(self.z))

    @property
    def _jumps(self) -> bool:
        return self.operation.function in FUNCTIONS and FUNCTIONS[self.operation.function].jumps

    @property
    def _why(self) -> derivations.Derivation:
        if self._jumps:
            return derivations.THRESHOLD
        return derivations.LINEAR if self.operation.function == "linear" else derivations.ACTIVATION
