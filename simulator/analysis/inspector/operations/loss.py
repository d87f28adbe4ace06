"""A row's loss ℓ, and the derivative that starts every chain. What every kind of loss has in common."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    Expression,
    MatrixTerm,
    Phrase,
    Step,
    Term,
    abridged_sum,
    bracketed,
    equation,
    product,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.function import FunctionWording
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
