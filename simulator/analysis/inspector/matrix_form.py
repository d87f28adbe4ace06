"""Both passes for the whole batch, as matrices. The two rules are those of `chain_rule`."""

from collections.abc import Sequence

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    MatrixTerm,
    Phrase,
    Step,
    Term,
    bracketed,
    equation,
    summed,
)
from simulator.analysis.inspector.operations.affine import AffineWording
from simulator.analysis.inspector.operations.wording import ElementwiseWording, Wording
from simulator.analysis.inspector.reader import block_symbol, capital
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.base.arrays import Floats
from simulator.layers.tape import Block, Tensor
from simulator.model.architecture import Parameter


def matrix_steps(
    tape: WordedTape, wordings: Sequence[Wording], gradient: Floats, unit: int, selected: Parameter | None
) -> list[Step]:
    """Forward through some operations, back through them, and then the gradients of their weights."""
    steps = [step for wording in wordings for step in wording.forward_matrices(unit)]
    for wording in reversed(wordings):
        # An elementwise operation's errors are written inside those of the operation before it.
        if not isinstance(wording, ElementwiseWording) and tape.reader.workspace.has_error(wording.out):
            sentence = tape.uses_of(wording.out)[0][0].matrix_sentence()
            result = tape.reader.error_matrix(wording.out, unit)
            errors = _errors(tape, wording.out, unit)
            steps.append(equation("matrices", sentence, result, errors, derivations.MATRIX_ERRORS))
    for block in dict.fromkeys(each.block for each in wordings if isinstance(each, AffineWording)):
        source = selected.source if selected and selected.block is block else None
        steps.append(_gradient_step(tape, block, gradient, unit, source))
    return [tape.reader.as_written(step) for step in steps]


def _errors(tape: WordedTape, tensor: Tensor, unit: int) -> Phrase:
    """A tensor's errors: the sum over whatever used it."""
    uses = tape.uses_of(tensor)
    wording, role = uses[0]
    if len(uses) == 1 and isinstance(wording, ElementwiseWording):
        return wording.times_slopes(_errors(tape, wording.out, unit), role, unit)
    return summed([wording.matrix_share(role, unit) for wording, role in uses])


def _gradient_step(tape: WordedTape, block: Block, gradient: Floats, unit: int, source: int | None) -> Step:
    """The gradient of a block of weights: the sum over its uses, and the mean or sum over the rows."""
    uses = tape.uses_of(block)
    total = summed([wording.matrix_gradient(unit, source) for wording, _ in uses])
    reader = tape.reader
    if not reader.network.loss.sums_rows:
        rows = Term("m", "examples", reader.workspace.rows)
        total = Phrase(rf"{bracketed(total.latex)} \, / \, m", total.expression / rows)
    symbol, name = f"d{capital(block_symbol(block))}", "gradients"
    if reader.sign < 0:
        symbol, name = f"-{symbol}", "negative gradients"
    result = MatrixTerm(symbol, name, reader.sign * block.of(gradient), (source, unit), ("inputs", "units"))
    products = "one product" if len(uses) == 1 else "a product for each use"
    sentence = f"{reader.layer.name}'s {name}: {products} sums over the examples."
    return equation("matrices", sentence, result, total, derivations.MATRIX_GRADIENT)
