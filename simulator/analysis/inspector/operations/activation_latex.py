"""An activation and its derivative in LaTeX, from the operations that compute it."""

import math
import re
from dataclasses import dataclass

from simulator.analysis.inspector.arithmetic import bracketed
from simulator.analysis.inspector.operations.combine import combination_latex, combination_slope_latex
from simulator.engine.functions import FUNCTIONS
from simulator.layers.tape import Operation, Tensor

_NAMED_NUMBERS = {math.e: "e", math.pi: r"\pi"}


@dataclass(frozen=True, eq=False)
class ActivationLatex:
    """Writes any tensor inside an activation as a function of its input `z`, whose symbol is `letter`."""

    operations: tuple[Operation, ...]
    z: Tensor
    letter: str

    def value(self, tensor: Tensor) -> str:
        if tensor is self.z:
            return self.letter
        operation = self._source(tensor)
        if operation is None:
            assert isinstance(tensor.constant, int | float)
            return _NAMED_NUMBERS.get(tensor.constant, f"{tensor.constant:g}")
        operands = [self.value(each) for each in operation.inputs.values()]
        if operation.function == "multiply" and operands[0] == "-1":
            return _product(*operands)
        if operation.function == "power":
            return _power(*operands)
        if operation.kind == "combine":
            return combination_latex(operation.function, *operands)
        if operation.function == "sigmoid" and len(self.operations) > 1:
            return rf"\sigma({operands[0]})"
        return _applied(FUNCTIONS[operation.function].latex, operands[0])

    def slope(self, tensor: Tensor) -> str:
        """The derivative by z: the sum over the operands, of its slope by each times that one's own."""
        if tensor is self.z:
            return "1"
        operation = self._source(tensor)
        if operation is None:
            return "0"
        inner = {role: self.slope(each) for role, each in operation.inputs.items()}
        terms = [
            _product(self._outer_slope(operation, role), each) for role, each in inner.items() if each != "0"
        ]
        return " + ".join(terms).replace("+ -", "- ") or "0"

    def _outer_slope(self, operation: Operation, role: str) -> str:
        operands = [self.value(each) for each in operation.inputs.values()]
        if operation.kind != "combine":
            latex = _applied(FUNCTIONS[operation.function].slope_latex, operands[0])
            return latex.replace("#a", self.value(operation.out))
        if operation.function == "power":
            base, exponent = operands
            number = operation.inputs["y"].constant
            if role == "x" and isinstance(number, int | float):
                return _product(exponent, _power(base, f"{number - 1:g}"))
            if role == "y" and base == "e":
                return _power(base, exponent)
        return combination_slope_latex(operation.function, role, *operands)

    def _source(self, tensor: Tensor) -> Operation | None:
        return next((each for each in self.operations if each.out is tensor), None)


def _enclosed(latex: str) -> str:
    """In brackets, unless it is one letter or number."""
    return latex if re.fullmatch(r"[\w.]+|\\\w+", latex) else f"({latex})"


def _applied(template: str, argument: str) -> str:
    """A function's LaTeX with its argument in place of #z."""
    return template.replace("(#z)", f"({argument})").replace("#z", _enclosed(argument))


def _power(base: str, exponent: str) -> str:
    return base if exponent == "1" else f"{_enclosed(base)}^{{{exponent}}}"


def _product(first: str, second: str) -> str:
    if "1" in (first, second):
        return second if first == "1" else first
    if "-1" in (first, second):
        return f"-{bracketed(second if first == '-1' else first)}"
    return rf"{bracketed(first)} \cdot {bracketed(second)}"
