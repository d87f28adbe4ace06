"""The weighted sum: z = Σ wᵢxᵢ + b, or Z = X W + b."""

from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    MatrixTerm,
    Phrase,
    Step,
    Subject,
    Term,
    abridged_sum,
    equation,
    partial_latex,
    subscripted,
    summed,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.wording import ChainFinder, Wording
from simulator.analysis.inspector.reader import block_symbol, capital
from simulator.analysis.inspector.tape_index import is_plain
from simulator.base.arrays import Floats
from simulator.layers.tape import Block, Tensor
from simulator.model.architecture import Parameter


def weight_index(weights: Block, source: int, unit: int) -> int:
    """Where the weight from `source` to `unit` is, in the flat values."""
    return weights.start + source * weights.shape[-1] + unit


class AffineWording(Wording):
    """Words a weighted sum. Every weight matrix of an explanation is written here."""

    @property
    def title(self) -> str:
        return "a weighted sum"

    @property
    def x(self) -> Tensor:
        return self.operation.inputs["x"]

    @property
    def block(self) -> Block:
        return self.operation.blocks["weights"]

    @property
    def weights(self) -> Floats:
        return self.block.of(self.reader.values)

    @property
    def _numbers_terms(self) -> bool:
        """Whether each term's symbols have its number. Among maps and steps, its name says more."""
        return self.reader.network.is_flat

    def forward(self, cell: int) -> list[Step]:
        reader = self.reader
        position, unit = divmod(cell, self.out.units)
        first = position * self.x.units
        weights, inputs = self.weights[:, unit], self._inputs_at(position)
        w, x = block_symbol(self.block), reader.symbol(self.x, first)

        def term(i: int) -> Term:
            name = f"from {reader.unit_name(self.x, first + i)}"
            index = str(i + 1) if self._numbers_terms else "i"
            symbol = f"{w}_{{{index}}} {subscripted(x, index)}"
            return Term(symbol, name, weights[i], inputs[i], reader.link(self.x, first + i))

        total = abridged_sum(weights * inputs, term, reader.most_terms, "inputs")
        any_input = subscripted(x, "i") if "_" in x else f"{x}_i"
        phrases = [Phrase(rf"\Sigma_i \, {w}_i {any_input}", total)]
        biases = self.operation.blocks.get("biases")
        if biases:
            phrases.append(Phrase.of(reader.parameter(biases, "bias", unit)))
        each = "input" if self.out.step is None else "unit of the previous state"
        sentence = f"Each {each} times its weight, added up" + (", plus the bias." if biases else ".")
        result = reader.term(self.out, cell)
        return [equation("forward", sentence, result, summed(phrases), derivations.WEIGHTED_SUM)]

    def _inputs_at(self, position: int) -> Floats:
        """What it sums at one step of a sequence. A vector is all at position 0."""
        inputs: Floats = self.reader.row(self.x).reshape(-1, self.x.units)[position]
        return inputs

    def forward_matrices(self, unit: int) -> list[Step]:
        reader = self.reader
        inputs = replace(reader.matrix(self.x, unit), marked=(reader.slot, None), axes=("examples", "inputs"))
        symbol = capital(block_symbol(self.block))
        weights = MatrixTerm(symbol, self.block.name, self.weights, (None, unit), ("inputs", "units"))
        phrases = [reader.matrix_product(inputs, weights)]
        if biases := self.operation.blocks.get("biases"):
            row = reader.by_unit(block_symbol(biases), biases.name, biases.of(reader.values), unit)
            phrases.append(Phrase.of(row))
        sides = f"a {reader.example_side} for each example, a {reader.unit_side} for each unit"
        sentence = f"{reader.layer.name}, forward: {sides}."
        result = reader.matrix(self.out, unit)
        return [equation("matrices", sentence, result, summed(phrases), derivations.MATRIX_SUMS)]

    def chain(self, role: str, cell: int, chain_to: ChainFinder) -> Chain:
        reader = self.reader
        if self.out.size > 1 or not is_plain(self.out):
            return super().chain(role, cell, chain_to)
        # A sum of one product: its two factors go into the chain.
        error = Term(
            r"\delta_{out}", "error above", reader.error_row(self.out)[0], source=reader.link(self.out, 0)
        )
        if self.out is reader.network.layers[-1].sums:
            terms = chain_to(self.out, 0).terms
            error = replace(
                error, name="output error", symbol=terms[0].symbol if len(terms) == 1 else error.symbol
            )
        outgoing = Subject(parameter=weight_index(self.block, cell, 0))
        weight = Term("w_{out}", "outgoing weight", self.weights[cell, 0], source=outgoing)
        far_end = f"{{{reader.symbol(self.out)}}}_{{out}}"
        return Chain(reader.sign).times(far_end, [error]).times(reader.symbol(self.x, cell), [weight])

    def gathered(self, error: Term, share: Phrase) -> Term:
        return replace(error, symbol=share.latex)

    def gathering(self, role: str, cell: int) -> tuple[str, derivations.Derivation]:
        sentence = "The unit gathers each outgoing weight times the error at its far end."
        return sentence, derivations.SUM_OVER_PATHS

    def share(self, role: str, cell: int) -> Phrase:
        reader = self.reader
        position, source = divmod(cell, self.x.units)
        first = position * self.out.units
        weights, errors = self.weights[source], reader.error_row(self.out)[first : first + self.out.units]
        w = block_symbol(self.block)

        def term(k: int) -> Term:
            far_end, at = reader.index.whole_sum(self.out, first + k)
            name, link = f"to {reader.unit_name(far_end, at)}", reader.link(far_end, at)
            if not self._numbers_terms:
                return Term(rf"{w}_k \delta_k", name, weights[k], errors[k], link)
            z = f"{{{reader.symbol(self.out)}}}_{{{k + 1}}}"
            error = reader.loss_by(z) if reader.sign > 0 else rf"\left( {reader.loss_by(z)} \right)"
            path = rf"{partial_latex(z, reader.symbol(self.x, cell))} \cdot {error}"
            return Term(rf"{w}_{{{k + 1}}} \delta_{{{k + 1}}}", name, weights[k], errors[k], link, path)

        total = abridged_sum(weights * errors, term, reader.most_terms, "units")
        return Phrase(rf"\Sigma_k \, {w}_k \delta_k", total)

    def matrix_share(self, role: str, unit: int) -> Phrase:
        reader = self.reader
        errors = reader.error_matrix(self.out, unit)
        far_end = f"units of {errors.symbol}"
        errors = replace(errors, marked=(reader.slot, None), axes=("examples", far_end))
        symbol, name = capital(block_symbol(self.block)), self.block.name
        if self.block.layer > reader.layer.index:
            symbol, name = f"{{{symbol}}}'" if "^" in symbol else f"{symbol}'", f"{name} above"
        weights = MatrixTerm(
            rf"{{{symbol}}}^{{\top}}", name, self.weights.T, (None, unit), (far_end, "units")
        )
        return reader.matrix_product(errors, weights)

    def leading_parameter(self, cell: int) -> int:
        """A plain unit's bias, whose gradient is its δ; or else the weight with the largest input."""
        biases = self.operation.blocks.get("biases")
        return biases.start + cell if biases and is_plain(self.out) else self.weight_of_largest_input(cell)

    def weight_of_largest_input(self, cell: int) -> int:
        position, unit = divmod(cell, self.out.units)
        return weight_index(self.block, int(np.abs(self._inputs_at(position)).argmax()), unit)

    def multipliers(self, role: str, parameter: Parameter) -> Floats:
        if parameter.source is None:
            return super().multipliers(role, parameter)
        return self.reader.values_at(self.x, np.arange(parameter.source, self.x.size, self.x.units))

    def multiplier(self, role: str, parameter: Parameter, cell: int) -> Term:
        if parameter.source is None:
            return super().multiplier(role, parameter, cell)
        return self.reader.term(self.x, cell // self.out.units * self.x.units + parameter.source)

    def matrix_gradient(self, unit: int, source: int | None) -> Phrase:
        inputs = self.reader.matrix(self.x, unit)
        symbol = rf"{inputs.symbol}^{{\top}}"
        inputs = MatrixTerm(symbol, inputs.name, inputs.value.T, (source, None), ("inputs", "examples"))
        errors = replace(self.reader.error_matrix(self.out, unit), marked=(None, unit))
        return self.reader.matrix_product(inputs, errors)
