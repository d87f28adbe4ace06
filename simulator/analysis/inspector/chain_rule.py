"""Backpropagation for one row, by two rules.

    An error is the sum over whatever used the value.
    A weight's gradient is the sum over its uses, and then the mean over the rows.

Where a sum has one term, its factors stay apart, so that the last step can show the whole chain.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from simulator.analysis.inspector.arithmetic import (
    DerivativeClaim,
    Step,
    Subject,
    Term,
    abridged_sum,
    equation,
    in_line,
    summed,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.batch_norm import BatchNormWording
from simulator.analysis.inspector.operations.wording import Wording
from simulator.analysis.inspector.reader import block_symbol
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.base.arrays import Floats
from simulator.layers.tape import Tensor
from simulator.model.architecture import Parameter
from simulator.training.trace import Trace


def chain_to(tape: WordedTape, tensor: Tensor, unit: int) -> Chain:
    """The chain to the error of a tensor's unit: the sum over whatever used it."""
    uses = tape.uses_of(tensor)
    if len(uses) == 1:
        [(wording, role)] = uses
        return wording.chain(role, unit, partial(chain_to, tape))
    total = summed([wording.share(role, unit) for wording, role in uses])
    error = tape.reader.error(tensor, unit)
    sentence = f"Its value is used in {len(uses)} places, so the unit gathers the error from each."
    step = equation("backward", sentence, error, total)
    return Chain().times(tape.reader.symbol(tensor), [replace(error, symbol=total.latex)], [step])


def error_chain(tape: WordedTape, tensor: Tensor, unit: int) -> Chain:
    """`chain_to`, with steps that end in the error itself."""
    whose = "The unit's error δ" if tensor is tape.reader.layer.sums else "This error"
    sentence = f"{whose} is how fast the loss rises with its {tensor.name or 'result'}."
    return chain_to(tape, tensor, unit).ending_in(tape.reader.error(tensor, unit), sentence)


def gradient_steps(tape: WordedTape, parameter: Parameter) -> list[Step]:
    """The steps to a parameter's gradient for the followed row: the sum over its uses."""
    reader = tape.reader
    letter = block_symbol(parameter.block)
    uses = tape.uses_of(parameter.block)
    result, sentence, claim = _row_gradient(tape, parameter)
    chains, shares = [], []
    for wording, role in uses:
        multiplier, _ = wording.multiplier(role, parameter)
        chains.append(error_chain(tape, wording.out, parameter.unit).times(letter, [multiplier]))
        shares.append(reader.error(wording.out, parameter.unit).value * multiplier.value)

    if len(uses) == 1:
        [chain] = chains
        *steps, error = chain.steps
        divisor = chain.terms[-1].value
        if claim and abs(divisor) > 1e-3:
            # The error is the gradient over the input, so it can be checked too, unless that is almost 0.
            error = replace(error, claim=replace(claim, value=float(error.result.value), divisor=divisor))
        return [*steps, error, replace(chain.product_step(sentence, result), claim=claim)]

    terms = [
        Term(f"g_{{({count})}}", f"use in the {reader.title(wording.out)}", share)
        for count, ((wording, _), share) in enumerate(zip(uses, shares, strict=True), 1)
    ]
    steps = []
    for chain, term in zip(reversed(chains), reversed(terms), strict=True):
        steps += [*chain.steps, chain.product_step(f"The share of the gradient from its {term.name}.", term)]
    total = abridged_sum(np.array(shares), terms.__getitem__, reader.most_terms + 1, "uses")
    formula = rf"{in_line(result.symbol)} = \Sigma_u \, g_{{(u)}}"
    sentence = f"It is used {len(uses)} times, so its shares add up. {sentence}"
    return [*steps, Step("backward", sentence, formula, total, result, claim)]


def _row_gradient(tape: WordedTape, parameter: Parameter) -> tuple[Term, str, DerivativeClaim | None]:
    """A parameter's gradient for the followed row, its sentence, and the claim that can be checked."""
    reader = tape.reader
    gradient = float(_gradients_by_row(tape, parameter)[reader.slot])
    if _rows_are_coupled(tape, tape.uses_of(parameter.block)[0][0]):
        sentence = "This row's share. Batch norm couples the rows, so the check is under Batch."
        return Term("g_r", "row's share", gradient), sentence, None
    sentence = "The gradient of this row's loss ℓ."
    if reader.workspace.rows > 1:
        sentence = f"For this row's loss ℓ. The batch averages {reader.workspace.rows:,} rows."
    symbol = rf"\frac{{\partial \! \ell}}{{\partial \! {block_symbol(parameter.block)}}}"
    return (
        Term(symbol, "row's gradient", gradient),
        sentence,
        DerivativeClaim(parameter.index, reader.slot, gradient),
    )


def _rows_are_coupled(tape: WordedTape, first_use: Wording) -> bool:
    """Whether batch norm lies between an operation and the loss. No row then has a gradient of its own."""
    wordings = list(tape.sources.values())
    later = wordings[wordings.index(first_use) :]
    return any(isinstance(each, BatchNormWording) and each.couples_rows for each in later)


def _gradients_by_row(tape: WordedTape, parameter: Parameter) -> Floats:
    """Each row's share of a parameter's gradient. The engine keeps only their sum."""
    workspace = tape.reader.workspace
    shares = np.zeros(workspace.rows)
    for wording, role in tape.uses_of(parameter.block):
        shares += workspace.error(wording.out)[:, parameter.unit] * wording.multiplier(role, parameter)[1]
    return shares


def batch_step(tape: WordedTape, trace: Trace, parameter: Parameter) -> Step:
    """g = the mean of the rows' gradients."""
    reader = tape.reader
    shares = _gradients_by_row(tape, parameter)
    rows = len(shares)

    def term(slot: int) -> Term:
        train_index = int(trace.batch[slot])
        row = trace.model.train.rows[train_index] + 1
        name = f"row {row}, followed" if slot == reader.slot and rows > 1 else f"row {row}"
        return Term(f"g_{{{row}}}", name, shares[slot], source=Subject(row=train_index))

    mean = abridged_sum(shares, term, reader.most_terms + 1, "rows", reader.slot) / Term("m", "rows", rows)
    result = Term("g", "batch gradient", trace.gradient[parameter.index])
    sentence = "The batch's gradient is the mean of its rows' gradients."
    claim = DerivativeClaim(parameter.index, None, result.value)
    return Step("batch", sentence, r"g = \Sigma_r \, g_r \, / \, m", mean, result, claim)
