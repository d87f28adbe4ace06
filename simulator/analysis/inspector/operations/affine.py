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
    summed,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.wording import ChainFinder, Wording
from simulator.analysis.inspector.reader import block_symbol, capital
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

    def forward(self, unit: int) -> list[Step]:
        reader = self.reader
        weights, inputs = self.weights[:, unit], reader.row(self.x)
        w, x = block_symbol(self.block), reader.symbol(self.x)
        if "_" in x:
            x = f"{{{x}}}"  # it is about to get a second subscript

        def term(i: int) -> Term:
            name = f"from {reader.unit_name(self.x, i)}"
            symbol = f"{w}_{{{i + 1}}} {x}_{{{i + 1}}}"
            return Term(symbol, name, weights[i], inputs[i], reader.link(self.x, i))

        total = abridged_sum(weights * inputs, term, reader.most_terms, "inputs")
        phrases = [Phrase(rf"\Sigma_i \, {w}_i {x}_i", total)]
        biases = self.operation.blocks.get("biases")
        if biases:
            phrases.append(Phrase.of(reader.parameter(biases, "bias", unit)))
        sentence = "Each input times its weight, added up" + (", plus the bias." if biases else ".")
        result = reader.term(self.out, unit)
        return [equation("forward", sentence, result, summed(phrases), derivations.WEIGHTED_SUM)]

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

    def chain(self, role: str, unit: int, chain_to: ChainFinder) -> Chain:
        reader = self.reader
        if self.out.size > 1:
            share, error = self.share(role, unit), reader.error(self.x, unit)
            sentence = "The unit gathers each outgoing weight times the error at its far end."
            gathered = replace(error, symbol=share.latex)
            step = equation("backward", sentence, error, share, derivations.SUM_OVER_PATHS)
            return Chain(reader.sign).times(reader.symbol(self.x), [gathered], [step])
        # A sum of one product: its two factors go into the chain.
        error = Term(
            r"\delta_{out}", "error above", reader.error_row(self.out)[0], source=reader.link(self.out, 0)
        )
        if self.out is reader.network.layers[-1].sums:
            terms = chain_to(self.out, 0).terms
            error = replace(
                error, name="output error", symbol=terms[0].symbol if len(terms) == 1 else error.symbol
            )
        outgoing = Subject(parameter=weight_index(self.block, unit, 0))
        weight = Term("w_{out}", "outgoing weight", self.weights[unit, 0], source=outgoing)
        far_end = f"{{{reader.symbol(self.out)}}}_{{out}}"
        return Chain(reader.sign).times(far_end, [error]).times(reader.symbol(self.x), [weight])

    def share(self, role: str, unit: int) -> Phrase:
        reader = self.reader
        weights, errors = self.weights[unit], reader.error_row(self.out)
        w = block_symbol(self.block)

        def term(k: int) -> Term:
            symbol = rf"{w}_{{{k + 1}}} \delta_{{{k + 1}}}"
            name = f"to {reader.unit_name(self.out, k)}"
            far_end = f"{{{reader.symbol(self.out)}}}_{{{k + 1}}}"
            error = (
                reader.loss_by(far_end) if reader.sign > 0 else rf"\left( {reader.loss_by(far_end)} \right)"
            )
            path = rf"{partial_latex(far_end, reader.symbol(self.x))} \cdot {error}"
            return Term(symbol, name, weights[k], errors[k], reader.link(self.out, k), path)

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

    def leading_parameter(self, unit: int) -> int:
        """The unit's bias, or else its weight with the largest input."""
        biases = self.operation.blocks.get("biases")
        return biases.start + unit if biases else self.weight_of_largest_input(unit)

    def weight_of_largest_input(self, unit: int) -> int:
        return weight_index(self.block, int(np.abs(self.reader.row(self.x)).argmax()), unit)

    def multiplier(self, role: str, parameter: Parameter) -> tuple[Term, Floats]:
        if parameter.source is None:
            return Term("1", "constant input", 1.0), np.ones(self.reader.workspace.rows)
        inputs = self.reader.workspace.value(self.x)[:, parameter.source]
        return self.reader.term(self.x, parameter.source), inputs

    def matrix_gradient(self, unit: int, source: int | None) -> Phrase:
        inputs = self.reader.matrix(self.x, unit)
        symbol = rf"{inputs.symbol}^{{\top}}"
        inputs = MatrixTerm(symbol, inputs.name, inputs.value.T, (source, None), ("inputs", "examples"))
        errors = replace(self.reader.error_matrix(self.out, unit), marked=(None, unit))
        return self.reader.matrix_product(inputs, errors)
