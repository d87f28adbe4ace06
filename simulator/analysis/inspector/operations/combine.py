"""Two tensors combined number by number, such as a mask's product or a skip connection's sum."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    BinaryCall,
    Infix,
    MatrixTerm,
    Phrase,
    Step,
    Term,
    bracketed,
    equation,
)
from simulator.analysis.inspector.operations.mask import MaskWording
from simulator.analysis.inspector.operations.wording import ElementwiseWording
from simulator.engine.functions import COMBINATIONS
from simulator.layers.tape import SEQUENCE


@dataclass(frozen=True, slots=True)
class _Words:
    """A combination in words and in LaTeX. #x is an operand, and #X the same in any needed brackets."""

    sign: str  # between its operands, or a name to go before them
    noun: str
    effect: str  # on x, with {} for y
    latex: str
    by_x: str
    by_y: str


_WORDS = {
    "add": _Words("+", "a sum", "has the {} added", "#x + #y", "1", "1"),
    "subtract": _Words("−", "a difference", "has the {} subtracted", "#x - #Y", "1", "-1"),
    "multiply": _Words("×", "a product", "is multiplied by the {}", r"#X \cdot #Y", "#y", "#x"),
    "divide": _Words(
        "÷", "a division", "is divided by the {}", r"\frac{#x}{#y}", r"\frac{1}{#y}", r"-\frac{#x}{(#y)^2}"
    ),
    "power": _Words(
        "pow", "a power", "is raised to the {}", "(#x)^{#y}", r"#Y \, (#x)^{#y - 1}", r"(#x)^{#y} \ln #X"
    ),
    "max": _Words(
        "max", "a maximum", "gives way if the {} is larger", r"\max(#x, #y)", "[#x > #y]", "[#y > #x]"
    ),
    "min": _Words(
        "min", "a minimum", "gives way if the {} is smaller", r"\min(#x, #y)", "[#x < #y]", "[#y < #x]"
    ),
}


def combination_latex(combination: str, x: str, y: str) -> str:
    return _filled(_WORDS[combination].latex, x, y)


def combination_slope_latex(combination: str, role: str, x: str, y: str) -> str:
    """A combination's derivative by the operand in `role`."""
    words = _WORDS[combination]
    return _filled(words.by_x if role == "x" else words.by_y, x, y)


def _filled(latex: str, x: str, y: str) -> str:
    operands = {"#x": x, "#y": y, "#X": bracketed(x), "#Y": bracketed(y)}
    return re.sub("#[xyXY]", lambda found: operands[found[0]], latex)


class CombineWording(ElementwiseWording):
    """Words one of `COMBINATIONS`. A result without a name is written inside the combination that uses it."""

    @property
    def title(self) -> str:
        if self._is_masking:
            return ""  # the mask speaks for both
        return "the skip connection" if self._is_skip else self._words.noun

    def forward(self, cell: int) -> list[Step]:
        if self.is_inlined:
            return []
        result = self.reader.term(self.out, cell)
        sentence = self._sentence
        if self.out.step is not None:
            title = self.reader.title(self.reader.index.named(self.out, cell)[0])
            sentence = f"The {title} is: {self._in_words(cell)}."
        return [equation("forward", sentence, result, self._phrase(cell), self._why)]

    def forward_matrices(self, unit: int) -> list[Step]:
        if self.is_inlined:
            return []
        result = self.reader.matrix(self.out, unit)
        return [equation("matrices", self._sentence, result, self._matrix_phrase(unit), self._why)]

    def as_operand(self, cell: int) -> Phrase:
        return self._phrase(cell) if self.is_inlined else super().as_operand(cell)

    def as_matrix_operand(self, unit: int) -> Phrase:
        return self._matrix_phrase(unit) if self.is_inlined else super().as_matrix_operand(unit)

    def slope(self, role: str, cell: int) -> tuple[Term | None, list[Step]]:
        operands = [self._operand(each, cell) for each in "xy"]
        latex = self._slope_latex(role, *operands)
        if latex == "1":
            return None, []
        for operand in operands:  # a product's slope is its other operand, which has a name already
            if operand.latex == latex and isinstance(operand.expression, Term):
                return operand.expression, []
        slopes = self._slopes(role)[self.reader.slot]
        return Term(latex, f"slope of {self._words.noun}", slopes.flat[cell]), []

    def matrix_slope(self, role: str, unit: int) -> MatrixTerm | None:
        operands = [self._matrix_operand(each, unit) for each in "xy"]
        latex = self._slope_latex(role, *operands)
        if latex == "1":
            return None
        for operand in operands:
            if operand.latex == latex and isinstance(operand.expression, MatrixTerm):
                return operand.expression
        return self.reader.by_row(latex, "slopes", self._slopes(role), unit)

    @property
    def _words(self) -> _Words:
        return _WORDS[self.operation.function]

    @property
    def _why(self) -> derivations.Derivation:
        if self._is_masking:
            return derivations.MASKING
        return derivations.SKIPPING if self._is_skip else derivations.COMBINING

    @property
    def _is_masking(self) -> bool:
        return isinstance(self.sources.get(self.operation.inputs["x"]), MaskWording)

    @property
    def _is_skip(self) -> bool:
        y = self.operation.inputs["y"]
        is_a_stop = y.axes == SEQUENCE and self.reader.index.group_of(y) is not None
        return self.operation.function == "add" and (y.layer < self.operation.layer or is_a_stop)

    @property
    def _sentence(self) -> str:
        return self._clause() + (" on its way out." if self.out is self.reader.layer.output else ".")

    def _in_words(self, cell: int) -> str:
        """Its formula with names for symbols, such as "output gate × tanh(cell)"."""
        words = ""
        for part in self._phrase(cell).expression.parts():
            if isinstance(part, str):
                words += part if "(" in part or ")" in part else f" {part} "
            else:
                name, _, step = part.name.partition(" at step ")
                words += f"previous {name}" if step and int(step) - 1 != self.out.step else name
        return words

    def _clause(self) -> str:
        """What is done to the first operand, or to what a mask multiplies."""
        x, y = self.operation.inputs["x"], self.operation.inputs["y"]
        if self._is_masking:
            subject, effect = y, "is masked"
        else:
            other = self.reader.title(y)
            if self._is_skip:
                other = "layer's input" if y.layer < self.operation.layer else "skip connection"
            subject, effect = x, self._words.effect.format(other)
        source = self.sources.get(subject)
        if isinstance(source, CombineWording) and source.is_inlined:
            return f"{source._clause()} and {effect}"
        return f"The {self.reader.title(subject)} {effect}"

    def _operand(self, role: str, cell: int) -> Phrase:
        tensor = self.operation.inputs[role]
        if role == "y" and self._is_skip:
            return Phrase.of(replace(self.reader.term(tensor, cell), name="skip connection"))
        source = self.sources.get(tensor)
        return source.as_operand(cell) if source else Phrase.of(self.reader.term(tensor, cell))

    def _matrix_operand(self, role: str, unit: int) -> Phrase:
        tensor = self.operation.inputs[role]
        source = self.sources.get(tensor)
        return source.as_matrix_operand(unit) if source else Phrase.of(self.reader.matrix(tensor, unit))

    def _phrase(self, cell: int) -> Phrase:
        return self._combined(self._words.sign, self._operand("x", cell), self._operand("y", cell))

    def _matrix_phrase(self, unit: int) -> Phrase:
        x, y = self._matrix_operand("x", unit), self._matrix_operand("y", unit)
        if self.operation.function != "multiply":
            return self._combined(self._words.sign, x, y)
        return replace(self._combined("⊙", x, y), latex=_filled(r"#X \odot #Y", x.latex, y.latex))

    def _combined(self, sign: str, x: Phrase, y: Phrase) -> Phrase:
        name = self.operation.function
        latex = combination_latex(name, x.latex, y.latex)
        if not sign.isalpha():
            return Phrase(latex, Infix(sign, (x.expression, y.expression)))

        def value(first: Any, second: Any) -> Any:
            return COMBINATIONS[name].value(np.asarray(first), np.asarray(second))

        return Phrase(latex, BinaryCall(sign, value, x.expression, y.expression))

    def _slope_latex(self, role: str, x: Phrase, y: Phrase) -> str:
        return combination_slope_latex(self.operation.function, role, x.latex, y.latex)

    def _slopes(self, role: str) -> Any:
        """The derivative by an operand, for every row."""
        combination = COMBINATIONS[self.operation.function]
        x, y = (self.reader.workspace.value(self.operation.inputs[each]) for each in "xy")
        return np.broadcast_to((combination.by_x if role == "x" else combination.by_y)(x, y), x.shape)
