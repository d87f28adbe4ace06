"""A derivative of the loss, kept as a product of partial derivatives so that one line can show them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import LOSS, Factor, Step, Term, bracketed, in_line, product


@dataclass(frozen=True, eq=False)
class Chain:
    """∂ℓ/∂a · ∂a/∂z · …, and the steps that found those factors. An empty one starts at the loss."""

    sign: int  # the notation's: with −1, this is minus the derivative
    steps: tuple[Step, ...] = ()
    factors: tuple[Factor, ...] = ()

    @property
    def terms(self) -> list[Term]:
        return [term for factor in self.factors for term in factor.terms]

    def times(self, by: str, terms: Sequence[Term], steps: Sequence[Step] = ()) -> "Chain":
        """The chain with one more factor: the derivative of what it had reached, by the symbol `by`."""
        if self.factors:
            factor = Factor(self.factors[-1].by, by, tuple(terms))
        else:
            factor = Factor(LOSS, by, tuple(terms), self.sign)
        return Chain(self.sign, (*self.steps, *steps), (*self.factors, factor))

    def reaching(self, by: str, terms: Sequence[Term] = (), steps: Sequence[Step] = ()) -> "Chain":
        """The chain whose last factor goes on to be by `by`, times `terms`. A derivative of 1 needs none."""
        *earlier, last = self.factors
        last = replace(last, by=by, terms=(*last.terms, *terms))
        return Chain(self.sign, (*self.steps, *steps), (*earlier, last))

    def after(self, steps: Sequence[Step]) -> Self:
        """The same chain, with earlier steps before its own."""
        return replace(self, steps=(*steps, *self.steps))

    def product_step(self, sentence: str, result: Term, why: derivations.Derivation) -> Step:
        """The step that multiplies the factors out."""
        formula = r" \cdot ".join(bracketed(term.symbol) for term in self.terms)
        formula = f"{in_line(result.symbol)} = {formula}"
        return Step(
            "backward", sentence, formula, product(*self.terms), result, factors=self.factors, why=why
        )

    def ending_in(self, error: Term, sentence: str) -> Self:
        """The same factors, with steps that end in their product, `error`."""
        if len(self.terms) > 1 or not self.steps:
            return replace(
                self, steps=(*self.steps, self.product_step(sentence, error, derivations.CHAIN_RULE))
            )
        *earlier, last = self.steps  # the last step found the only term, and so found the error
        formula = f"{error.symbol} = {last.formula.partition(' = ')[2]}"
        return replace(self, steps=(*earlier, replace(last, formula=formula, result=error)))
