"""A row's loss ℓ, and the derivative that starts every chain. Each loss of the engine has a class here."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    BinaryCall,
    Constant,
    Expression,
    FunctionCall,
    MatrixTerm,
    Phrase,
    Step,
    Term,
    abridged_sum,
    bracketed,
    elementwise,
    equation,
    product,
    squared,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.function import FunctionWording
from simulator.analysis.inspector.operations.softmax import log_sum_exp
from simulator.analysis.inspector.operations.wording import ChainFinder, Wording
from simulator.base.arrays import Floats
from simulator.base.wording import number, sentence_case, short_number
from simulator.layers.tape import Tensor


@dataclass(frozen=True, eq=False)
class LossWording(Wording):
    """Words a loss that is a share of the sum of each output's own loss.

    Its derivative is a constant times the output's miss, ŷ − t, unless a subclass says otherwise.
    Where δ is −∂ℓ/∂z, the miss is t − ŷ. With a target at each step, a row's loss is the steps' mean.
    """

    exponent: ClassVar[float] = 1.0  # what differentiating brings down, beside the share
    why: ClassVar[derivations.Derivation]  # for the loss
    why_miss: ClassVar[derivations.Derivation]  # for its derivative
    step: int = 0  # whose outputs it reads

    @property
    def outputs(self) -> int:
        return self._tensor("targets").units

    @property
    def aligned_inputs(self) -> list[Tensor]:
        return []

    def forward(self, cell: int) -> list[Step]:
        """The row's loss. With a target at each step, that of the step `cell` comes first."""
        own = replace(self, step=cell)
        loss, phrase = self.reader.term(self.out, 0), own._shared(own._total())
        if not self.reader.network.loss.steps:
            return [equation("loss", self._sentence(), loss, phrase, self.why)]
        shares = self.reader.row(self.out)  # the engine has divided them already
        losses = shares * self._steps

        def term(step: int) -> Term:
            return Term(r"\ell_t", f"loss at step {step + 1}", losses[step])

        total = abridged_sum(losses, term, self.reader.most_terms + 1, "steps", cell)
        mean = Phrase(r"\Sigma_t \, \ell_t \, / \, T", total / Term("T", "steps", self._steps))
        loss = Term(loss.symbol, self.out.title, shares.sum())
        return [
            equation("loss", f"Step {cell + 1}: {own._sentence()}", term(cell), phrase, self.why),
            equation(
                "loss", "The row's loss is the mean over its steps.", loss, mean, derivations.STEPS_LOSS
            ),
        ]

    def reason(self, row: str, classes: tuple[str, ...]) -> str:
        """The words that lead up to "ℓ = …". They cover every output that the loss depends on."""
        if self.reader.network.loss.steps:
            return f"{sentence_case(row)} has a loss at each of its {self._steps} steps; their mean is"
        if self.outputs > 1:
            return self._reason_of_many(row, classes)
        _, _, t = self._terms(0)
        return f"The {self._compared()} and the target is t = {short_number(t.value)}, so {row}'s loss is"

    def chain(self, role: str, cell: int, chain_to: ChainFinder) -> Chain:
        constants = self._constants()
        miss = self._miss_at(cell)
        activation = self.sources[self._tensor("y")]
        skips_slope = role == "x" or (isinstance(activation, FunctionWording) and activation.goes_unsaid)
        is_delta = skips_slope and not constants
        error = Term(miss.latex, "output error" if is_delta else "miss", miss.expression.evaluate())
        sentence = self._miss_sentence(is_delta)
        by = self.reader.symbol(self._tensor(role))
        found = replace(error, symbol="e", partial="" if constants else self.reader.loss_by(by))
        step = equation("backward", sentence, found, miss, self.why_miss)
        return Chain(self.reader.sign).times(by, [*constants, error], [step])

    def share(self, role: str, cell: int) -> Phrase:
        return self._times_constants(self._miss_at(cell))

    def matrix_share(self, role: str, unit: int) -> Phrase:
        return self._times_constants(self._matrix_miss(unit))

    # What a subclass says

    def _sentence(self) -> str:
        raise NotImplementedError

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        raise NotImplementedError

    def _compared(self) -> str:
        """What a lone output compares with its target."""
        _, a, _ = self._terms(0)
        return f"output is ŷ = {number(a.value, 4)}"

    def _reason_of_many(self, row: str, classes: tuple[str, ...]) -> str:
        total = number(self._total().expression.evaluate(), 4)
        return f"{sentence_case(row)}'s {self.outputs} losses sum to {total}; {self._portion()} is"

    def _miss(self, unit: int) -> Phrase:
        _, a, t = self._terms(unit)
        return self._difference(a, t)

    def _matrix_miss(self, unit: int) -> Phrase:
        return self._difference(self._matrix("y", unit), self._matrix("targets", unit))

    def _miss_sentence(self, is_delta: bool) -> str:
        return (
            "The output's error δ is just its miss." if is_delta else "How far the output is from its target."
        )

    # What they have in common

    def _difference(self, a: Term | MatrixTerm, t: Term | MatrixTerm) -> Phrase:
        """ŷ − t or t − ŷ, as the notation has it."""
        first, second = (a, t) if self.reader.sign > 0 else (t, a)
        return Phrase(f"{first.symbol} - {second.symbol}", first - second)

    @property
    def _share(self) -> float:
        """What each output's own loss is multiplied by, within its step."""
        return replace(self.reader.network.loss, steps=0).share

    @property
    def _steps(self) -> int:
        return self.out.size

    def _row(self, role: str) -> Floats:
        """The followed row's z, ŷ or t, at its step."""
        numbers: Floats = self.reader.row(self._tensor(role)).reshape(-1, self.outputs)[self.step]
        return numbers

    def _miss_at(self, cell: int) -> Phrase:
        step, unit = divmod(cell, self.outputs)
        return replace(self, step=step)._miss(unit)

    @property
    def _is_mean(self) -> bool:
        return self.outputs > 1 and self._share == 1 / self.outputs

    def _portion(self) -> str:
        """What the loss is of the outputs' own losses."""
        if self._is_mean:
            return "their mean"
        return "their sum" if self._share == 1 else f"{short_number(self._share)} × their sum"

    def _tensor(self, role: str) -> Tensor:
        return {**self.operation.inputs, **self.operation.others}[role]

    def _matrix(self, role: str, unit: int) -> MatrixTerm:
        return self.reader.matrix(self._tensor(role), unit)

    def _terms(self, unit: int) -> list[Term]:
        """An output's z, ŷ and t."""
        tensors = {role: self._tensor(role) for role in ("x", "y", "targets")}
        return [Term(each.symbol, each.title, self._row(role)[unit]) for role, each in tensors.items()]

    def _total(self) -> Phrase:
        """The sum of the outputs' own losses."""
        first = self._of_one_output(*self._terms(0))
        if self.outputs == 1:
            return first

        def term(k: int) -> Expression:
            numbered = (
                replace(each, symbol=f"{each.symbol}_{{{k + 1}}}", name=f"{each.name} {k + 1}")
                for each in self._terms(k)
            )
            return self._of_one_output(*numbered).expression

        losses = np.array([term(k).evaluate() for k in range(self.outputs)])
        most_terms = max(2, self.reader.most_terms - 1)  # each of these terms holds two numbers or more
        return Phrase(
            rf"\Sigma \, {self._latex_of_any(first)}", abridged_sum(losses, term, most_terms, "outputs")
        )

    def _latex_of_any(self, first: Phrase) -> str:
        """The formula that holds for every output, given how the first is written."""
        return first.latex

    def _shared(self, total: Phrase) -> Phrase:
        if self._is_mean:
            return Phrase(rf"{total.latex} \, / \, n", total.expression / Term("n", "outputs", self.outputs))
        if self._share == 1:
            return total
        return Phrase(
            rf"c \, {bracketed(total.latex)}",
            Term("c", "each output's share", self._share) * total.expression,
        )

    def _constants(self) -> list[Term]:
        """The constants before the miss in the derivative, but for any that is 1."""
        of_steps = [Term("1/T", "from the steps' mean", 1 / self._steps)] if self._steps > 1 else []
        constant = self.exponent * self._share
        if constant == 1:
            return of_steps
        symbol = f"{self.exponent:g}/{self.outputs}" if self._is_mean else f"{constant:g}"
        return [*of_steps, Term(symbol, self._constant_name(), constant)]

    def _constant_name(self) -> str:
        return "from the mean" if self._is_mean else "each output's share"

    def _times_constants(self, miss: Phrase) -> Phrase:
        constants = self._constants()
        if not constants:
            return miss
        latex = r" \cdot ".join((*(each.symbol for each in constants), bracketed(miss.latex)))
        return Phrase(latex, product(*constants, miss.expression))


class SquaredErrorWording(LossWording):
    """(ŷ − t)²"""

    exponent = 2.0
    why = derivations.SQUARED_ERROR
    why_miss = derivations.SQUARE_SLOPE

    def _sentence(self) -> str:
        return f"The loss is {self._what()}."

    def _what(self) -> str:
        if self.outputs == 1:
            return "the squared error"
        return f"the {'mean' if self._is_mean else 'sum'} of the {self.outputs} outputs' squared errors"

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        miss = self._difference(a, t)
        return Phrase(f"({miss.latex})^2", squared(miss.expression))

    def _reason_of_many(self, row: str, classes: tuple[str, ...]) -> str:
        misses = self._row("y") - self._row("targets")
        total = number(float(misses @ misses), 4)
        return f"{sentence_case(row)}'s {self.outputs} squared errors sum to {total}; {self._portion()} is"

    def _constant_name(self) -> str:
        return "from the mean square" if self._is_mean else "from the square"


class HalfSquaredErrorWording(SquaredErrorWording):
    """½ (ŷ − t)²"""

    exponent = 1.0

    def _what(self) -> str:
        return f"half {super()._what()}"

    def _portion(self) -> str:
        return f"half {super()._portion()}"

    def _total(self) -> Phrase:
        total, half = super()._total(), Term(r"\frac{1}{2}", "by convention", 0.5)
        return Phrase(f"{half.symbol} {total.latex}", half * total.expression)


class PerceptronWording(LossWording):
    """(ŷ − t) z"""

    why = derivations.PERCEPTRON
    why_miss = derivations.PERCEPTRON_SLOPE

    def _sentence(self) -> str:
        return "The loss is how far the sum lies on the wrong side of zero."

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        return Phrase(rf"({a.symbol} - {t.symbol}) \, {z.symbol}", (a - t) * z)

    def _reason_of_many(self, row: str, classes: tuple[str, ...]) -> str:
        wrong = np.count_nonzero(self._row("y") != self._row("targets"))
        if not wrong:
            return f"All {self.outputs} outputs are right, so {row}'s loss is"
        is_plain = self._share == 1 and self.operation.settings["no"] == 0
        what = "the sum of their |z|" if is_plain else "its loss"
        return f"{sentence_case(row)} gets {wrong} of {self.outputs} outputs wrong; {what} is"


class HingeWording(LossWording):
    """max(0, 1 − t z)"""

    why = derivations.HINGE
    why_miss = derivations.HINGE_SLOPE

    def _compared(self) -> str:
        z, _, _ = self._terms(0)
        return f"sum is z = {number(z.value, 4)}"

    def _sentence(self) -> str:
        return "The loss is how far the sum falls short of a margin of 1, on the target's side."

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        return Phrase(rf"\max(0, 1 - {t.symbol} {z.symbol})", BinaryCall("max", max, Constant(0), 1 - t * z))

    def _miss(self, unit: int) -> Phrase:
        z, _, t = self._terms(unit)
        is_short = t.value * z.value < 1
        short = Term(
            f"[{t.symbol} {z.symbol} < 1]", "short of the margin" if is_short else "past the margin", is_short
        )
        if self.reader.sign > 0:
            t = Term(f"-{t.symbol}", "minus the target", -t.value)
        return Phrase(rf"{t.symbol} \, {short.symbol}", t * short)

    def _matrix_miss(self, unit: int) -> Phrase:
        z, t = self._matrix("x", unit), self._matrix("targets", unit)
        is_short = (t.value * z.value < 1).astype(np.float64)
        short = self.reader.by_row(
            rf"[{t.symbol} \odot {z.symbol} < 1]", "short of the margin", is_short, unit
        )
        if self.reader.sign > 0:
            t = self.reader.by_row(f"-{t.symbol}", "minus the targets", -t.value, unit)
        return Phrase(rf"{t.symbol} \odot {short.symbol}", elementwise(t, short))

    def _miss_sentence(self, is_delta: bool) -> str:
        return "Only a sum that falls short of the margin has an error."


def _minus_log(probability: Expression) -> Expression:
    return FunctionCall("−ln(", lambda each: -np.log(each), probability)


def _softplus(z: Term, sign: str) -> Expression:
    """ln(1 + exp(z)), or with the `sign` "−", ln(1 + exp(−z))."""
    return FunctionCall(f"ln(1 + exp({sign}", lambda each: np.logaddexp(0, -each if sign else each), z, "))")


class CrossEntropyWording(LossWording):
    """−t ln ŷ − (1 − t) ln(1 − ŷ), for each sigmoid output."""

    _LATEX = r"-t \ln \hat{y} - (1 - t) \ln(1 - \hat{y})"
    cancelled = "sigmoid"
    why = derivations.CROSS_ENTROPY
    why_miss = derivations.SIGMOID_CANCELS

    def _sentence(self) -> str:
        if not np.isin(self._row("targets"), (0, 1)).all():
            return "The loss is least when the output equals its target."
        if self.outputs > 1 and self.cancelled == "sigmoid":
            return f"Each output is a yes or no with a loss of its own; this is {self._portion()}."
        return "The loss is large when the true class gets a small share."

    def _of_one_output(self, z: Term, a: Term, t: Term) -> Phrase:
        is_saturated = abs(z.value) > 9  # ŷ is within about 0.0001 of 0 or 1, so the loss is found from z
        if t.value not in (0, 1):
            if is_saturated:
                return Phrase(r"\ln(1 + e^{z}) - t z", _softplus(z, "") - t * z)
            return Phrase(self._LATEX, t * _minus_log(a) + (1 - t) * _minus_log(1 - a))
        target = rf", \quad t = {t.value:g}" if self.outputs == 1 and self._share == 1 else ""
        if is_saturated and t.value:
            return Phrase(r"\ln(1 + e^{-z})" + target, _softplus(z, "−"))
        if is_saturated:
            return Phrase(r"\ln(1 + e^{z})" + target, _softplus(z, ""))
        return Phrase(self._LATEX + target, _minus_log(a if t.value else 1 - a))

    def _latex_of_any(self, first: Phrase) -> str:
        return f"({self._LATEX})"

    def _miss_sentence(self, is_delta: bool) -> str:
        lead = super()._miss_sentence(is_delta).removesuffix(".")
        return f"{lead}: the loss cancels {self.cancelled}'s slope."


class SoftmaxCrossEntropyWording(CrossEntropyWording):
    """−ln ŷ of the true class."""

    cancelled = "softmax"
    why = derivations.SOFTMAX_LOSS
    why_miss = derivations.SOFTMAX_CANCELS

    @property
    def _true_class(self) -> int:
        return int(self._row("targets").argmax())

    def _total(self) -> Phrase:
        z, a, _ = self._terms(self._true_class)
        true = r"{\mathrm{true}}" if self._steps > 1 else "t"  # among steps, t is the step
        if a.value < 1e-12:  # it has all but rounded to 0, so the loss is found from z
            total = log_sum_exp(self._row("x"), z.symbol)
            true_sum = Term(f"{z.symbol}_{true}", "true class's sum", z.value)
            return Phrase(f"{total.symbol} - {true_sum.symbol}", total - true_sum)
        link = self.reader.link(self._tensor("y"), self.step * self.outputs + self._true_class)
        probability = Term(f"{a.symbol}_{true}", "true class's output", a.value, source=link)
        return Phrase(rf"-\ln {probability.symbol}", _minus_log(probability))

    def _reason_of_many(self, row: str, classes: tuple[str, ...]) -> str:
        _, a, _ = self._terms(self._true_class)
        return (
            f"The true class, {classes[self._true_class]}, gets ŷ = {number(a.value, 4)}, so {row}'s loss is"
        )


LOSS_WORDINGS: dict[str, type[LossWording]] = {
    "softmax_cross_entropy": SoftmaxCrossEntropyWording,
    "cross_entropy": CrossEntropyWording,
    "squared_error": SquaredErrorWording,
    "half_squared_error": HalfSquaredErrorWording,
    "perceptron": PerceptronWording,
    "hinge": HingeWording,
}
