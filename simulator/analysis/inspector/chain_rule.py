"""Backpropagation for one row, by two rules.

    An error is the sum over whatever used the value.
    A weight's gradient is the sum over its uses, and then the mean or the sum over the rows.

Where a sum has one term, its factors stay apart, so that the last step can show the whole chain.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    DerivativeClaim,
    NumberGrid,
    Phrase,
    Picture,
    Step,
    Subject,
    Term,
    abridged_sum,
    equation,
    in_line,
    partial_latex,
    summed,
)
from simulator.analysis.inspector.chain import Chain
from simulator.analysis.inspector.operations.wording import Wording
from simulator.analysis.inspector.parameter_uses import ParameterUses
from simulator.analysis.inspector.reader import block_symbol
from simulator.analysis.inspector.tape_index import is_plain
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.base.arrays import Floats
from simulator.base.wording import counted, sentence_case
from simulator.layers.tape import MAPS, Tensor
from simulator.model.architecture import PARAMETER_WORDS, Parameter
from simulator.training.outside_example import row_name
from simulator.training.trace import Trace

_PLAIN_LETTERS = {"weights": "w", "biases": "b", "scale": "γ", "shift": "β"}


def forward_steps(tape: WordedTape, tensor: Tensor, cell: int) -> list[Step]:
    """The steps that find one number, from the groups of units before its own."""
    return [step for wording, at in tape.leading_to_cell(tensor, cell) for step in wording.forward(at)]


def chain_to(tape: WordedTape, tensor: Tensor, cell: int) -> Chain:
    """The chain to the error of a tensor's cell: the sum over whatever used it.

    It starts at the nearest sum of several terms, whose errors are read from the pass. So its length does
    not grow with the paths through time.
    """
    reader, uses = tape.reader, tape.uses_of_cell(tensor, cell)
    if len(uses) == 1:
        [(wording, role, at)] = uses
        return wording.chain(role, at, partial(chain_to, tape))
    error, by = reader.error(tensor, cell), reader.symbol(tensor, cell)
    if not uses:
        nothing = Phrase.of(Term("0", "no use", 0.0))
        step = equation("backward", "Nothing uses this number.", error, nothing, derivations.UNUSED)
        return Chain(reader.sign).times(by, [error], [step])
    named, _ = reader.index.named(tensor, cell)
    shares = [wording.share(role, at) for wording, role, at in uses]
    steps: list[Step] = []
    if not is_plain(named):  # its shares are too long for one line, so each is found first
        for position, (wording, role, at) in enumerate(uses):
            if not isinstance(shares[position].expression, Term):
                steps += _arrival_steps(tape, named, (wording, role, at), shares[position], steps)
                shares[position] = Phrase.of(steps[-1].result)
    total = summed(shares)
    sentence = f"Its value is used in {len(uses)} places, so the unit gathers the error from each."
    steps.append(equation("backward", sentence, error, total, derivations.SUM_OVER_USES))
    return Chain(reader.sign).times(
        by, [replace(error, symbol=total.latex) if is_plain(named) else error], steps
    )


def _arrival_steps(
    tape: WordedTape, used: Tensor, use: tuple[Wording, str, int], share: Phrase, earlier: list[Step]
) -> list[Step]:
    """The steps that find one use's share of an error, which is named for where it comes from."""
    user, role, cell = use
    if used.step is None:
        letter, whence = user.out.name or "use", f"through {tape.reader.title(user.out)}"
    elif user.out.layer > used.layer:
        letter, whence = "above", "from the layer above"
    elif user.out.step == used.step:
        letter, whence = "now", "from this step"
    else:
        letter, whence = "next", "from the next step"
    primes = "'" * sum(step.result.name.startswith(whence) for step in earlier)
    whence += ", too" if primes else ""
    result = Term(rf"e{primes}_{{\mathrm{{{letter}}}}}", whence, share.expression.evaluate())
    sentence, why = user.gathering(role, cell)
    step = equation(
        "backward", f"{sentence_case(whence)}: {sentence[0].lower()}{sentence[1:]}", result, share, why
    )
    return [*user.groundwork(role, cell), step]


def error_chain(tape: WordedTape, tensor: Tensor, cell: int) -> Chain:
    """`chain_to`, with steps that end in the error itself."""
    tensor, cell = tape.reader.index.named(tensor, cell)
    whose = "The unit's error δ" if tensor is tape.reader.layer.sums else "This error"
    moves = "rises" if tape.reader.sign > 0 else "falls"
    sentence = f"{whose} is how fast the loss {moves} with its {tensor.name or 'result'}."
    if not is_plain(tensor):
        sentence = f"This error is how fast the loss {moves} with this {tape.reader.title(tensor)}."
    return chain_to(tape, tensor, cell).ending_in(tape.reader.error(tensor, cell), sentence)


def gradient_steps(tape: WordedTape, parameter: Parameter) -> list[Step]:
    """The steps to a parameter's gradient for the followed row: the sum over its uses."""
    reader = tape.reader
    letter = block_symbol(parameter.block)
    uses = tape.uses_of(parameter.block)
    if not is_plain(uses[0][0].out):
        return [_shared_gradient_step(tape, parameter)]
    result, sentence, claim = _row_gradient(tape, parameter, ParameterUses.of(tape, parameter))
    chains, shares = [], []
    for wording, role in uses:
        multiplier = wording.multiplier(role, parameter, parameter.unit)
        chains.append(error_chain(tape, wording.out, parameter.unit).times(letter, [multiplier]))
        shares.append(reader.error(wording.out, parameter.unit).value * multiplier.value)

    if len(uses) == 1:
        [chain] = chains
        *steps, error = chain.steps
        divisor = chain.terms[-1].value
        if claim and abs(divisor) > 1e-3:
            # The error is the gradient over the input, so it can be checked too, unless that is almost 0.
            vouched = replace(
                claim,
                value=float(error.result.value),
                divisor=claim.divisor * divisor,
                negative_of=_negated(reader.sign, "ℓ", uses[0][0].out.name or "result"),
            )
            error = replace(error, claim=vouched)
        product = chain.product_step(sentence, result, derivations.PARAMETER_GRADIENT)
        return [*steps, error, replace(product, claim=claim)]

    g = gradient_letter(reader.sign)
    terms = [
        Term(f"{g}_{{({count})}}", f"use in the {reader.title(wording.out)}", share)
        for count, ((wording, _), share) in enumerate(zip(uses, shares, strict=True), 1)
    ]
    steps = []
    for chain, term in zip(reversed(chains), reversed(terms), strict=True):
        about = f"The share from its {term.name}."
        steps += [*chain.steps, chain.product_step(about, term, derivations.PARAMETER_GRADIENT)]
    total = abridged_sum(np.array(shares), terms.__getitem__, reader.most_terms + 1, "uses")
    formula = rf"{in_line(result.symbol)} = \Sigma_u \, {g}_{{(u)}}"
    sentence = f"It is used {len(uses)} times, so its shares add up. {sentence}"
    return [*steps, Step("backward", sentence, formula, total, result, claim, why=derivations.SUM_OVER_USES)]


def _shared_gradient_step(tape: WordedTape, parameter: Parameter) -> Step:
    """The gradient of a parameter that serves every place of a map, or every step of a sequence."""
    reader, uses = tape.reader, ParameterUses.of(tape, parameter)
    errors, inputs = uses.errors[reader.slot], uses.inputs[reader.slot]
    first, role, _ = uses.places[0]
    noun, index = ("place", "ij") if first.out.axes == MAPS else ("step", "t")
    is_added = parameter.kind in ("biases", "shift")
    is_recurrent = first.out.step is not None  # such a weight meets the state of the step before
    met = "h_{t-1}" if is_recurrent else f"x_{{{index}}}"
    latex = rf"\delta_{{{index}}}" if is_added else rf"\delta_{{{index}}} \, {met}"

    def term(use: int) -> Term:
        wording, _, cell = uses.places[use]
        name = reader.unit_name(wording.out, cell) if noun == "place" else f"step {use + 1}"
        link = reader.link(*tape.end_of(wording.out, cell))
        return Term(latex, name, errors[use], None if is_added else inputs[use], link)

    picture: Picture = ()
    if noun == "place":
        shape = first.out.shape[1:]

        def source(row: int, column: int) -> Subject | None:
            return term(row * shape[1] + column).source

        picture = (NumberGrid("errors δ", errors.reshape(shape), source=source),)
        if grid := first.multiplier_grid(role, parameter):
            shares = NumberGrid(
                counted(len(errors), "share"), (errors * inputs).reshape(shape), source=source
            )
            picture += ("×", grid, "=", shares)
        picture += ("sum",)
    total = abridged_sum(errors * inputs, term, reader.most_terms, f"{noun}s")
    result, of_the_row, claim = _row_gradient(tape, parameter, uses)
    which = f"The shared {PARAMETER_WORDS[parameter.kind]}"
    if noun == "place" and parameter.source is not None:
        which = f"The weight at {reader.network.source_name(parameter.block, parameter.source)}"
    sentence = f"{which} adds up its shares from {counted(len(errors), noun)}."
    if claim is None:
        sentence += f" {of_the_row}"
    formula = rf"{in_line(result.symbol)} = \Sigma_{{{index}}} \, {latex}"
    why = derivations.SHARED_GRADIENT
    return Step("backward", sentence, formula, total, result, claim, why=why, picture=picture)


def share_step(tape: WordedTape, parameter: Parameter, use: tuple[Wording, str, int]) -> Step:
    """One place's or step's share of a shared parameter's gradient."""
    reader, (wording, role, cell) = tape.reader, use
    tensor, at = reader.index.whole_sum(wording.out, cell)
    error, multiplier = reader.error(tensor, at), wording.multiplier(role, parameter, cell)
    chain = Chain(reader.sign).times(reader.symbol(tensor), [error])
    chain = chain.times(block_symbol(parameter.block), [multiplier])
    result = Term(f"{gradient_letter(reader.sign)}_u", "this use's share", error.value * multiplier.value)
    sentence = f"Its share from {reader.unit_name(tensor, at)}: the error there times what it met."
    return chain.product_step(sentence, result, derivations.PARAMETER_GRADIENT)


def short_gradient_step(tape: WordedTape, parameter: Parameter) -> Step:
    """The last of `gradient_steps` in its short form, the unit's error times the input."""
    uses = tape.uses_of(parameter.block)
    if not is_plain(uses[0][0].out):
        return _shared_gradient_step(tape, parameter)
    result, sentence, claim = _row_gradient(tape, parameter, ParameterUses.of(tape, parameter))
    steps = []
    for wording, role in uses:
        error = tape.reader.error(wording.out, parameter.unit)
        chain = Chain(tape.reader.sign).times(tape.reader.symbol(wording.out), [error])
        chain = chain.times(
            block_symbol(parameter.block), [wording.multiplier(role, parameter, parameter.unit)]
        )
        steps.append(chain.product_step(sentence, result, derivations.PARAMETER_GRADIENT))
    if len(steps) == 1:
        return replace(steps[0], claim=claim)
    total = summed([Phrase(each.formula.partition(" = ")[2], each.expression) for each in steps])
    return replace(equation("backward", sentence, result, total, derivations.SUM_OVER_USES), claim=claim)


def gradient_letter(sign: int) -> str:
    """g is a gradient, and q its negative, which is what errors give where δ is −∂ℓ/∂z."""
    return "g" if sign > 0 else "q"


def _gradient_noun(sign: int) -> str:
    return "gradient" if sign > 0 else "negative gradient"


def _negated(sign: int, loss: str, by: str) -> str:
    """∂`loss`/∂`by` as plain text, if the notation shows its negative."""
    return "" if sign > 0 else f"∂{loss}/∂{by}"


def _claim(sign: int, parameter: Parameter, slot: int | None, value: float) -> DerivativeClaim:
    """That `value` is a parameter's gradient with the notation's sign, for one row or for the batch."""
    negative_of = _negated(sign, "L" if slot is None else "ℓ", _PLAIN_LETTERS[parameter.kind])
    return DerivativeClaim(parameter.index, slot, value, sign, negative_of)


def _row_gradient(
    tape: WordedTape, parameter: Parameter, uses: ParameterUses
) -> tuple[Term, str, DerivativeClaim | None]:
    """A parameter's gradient for the followed row, its sentence, and the claim that can be checked."""
    reader = tape.reader
    gradient = float(uses.shares[reader.slot].sum())
    row = reader.row_noun
    if _rows_are_coupled(tape, uses.places[0][0]):
        sentence = f"This {row}'s share. Batch norm couples the {row}s, so the check is under Batch."
        return Term(f"{gradient_letter(reader.sign)}_r", f"{row}'s share", gradient), sentence, None
    noun = _gradient_noun(reader.sign)
    sentence = f"The {noun} of this {row}'s loss ℓ."
    if reader.workspace.rows > 1:
        joins = "adds up" if reader.network.loss.sums_rows else "averages"
        sentence = f"For this {row}'s loss ℓ. The batch {joins} {reader.workspace.rows:,} {row}s."
    symbol = reader.loss_by(block_symbol(parameter.block))
    return (
        Term(symbol, f"{row}'s gradient" if reader.sign > 0 else noun, gradient, partial=symbol),
        sentence,
        _claim(reader.sign, parameter, reader.slot, gradient),
    )


def _rows_are_coupled(tape: WordedTape, first_use: Wording) -> bool:
    """Whether batch norm lies between an operation and the loss. No row then has a gradient of its own."""
    index = tape.reader.index
    later = list(index.sources.values())[index.positions[first_use.out] :]
    return tape.reader.workspace.rows > 1 and any(each.kind == "batch_norm" for each in later)


def batch_loss_step(tape: WordedTape, trace: Trace) -> Step:
    """L = the mean or the sum of the rows' losses."""
    joined = "sum" if tape.reader.network.loss.sums_rows else "mean"
    sentence = f"The batch's loss is the {joined} of its {tape.reader.row_noun}s' losses."
    total = _over_the_rows(tape, trace, trace.losses, r"\ell")
    return equation(
        "batch", sentence, Term("L", "batch loss", trace.batch_loss), total, derivations.BATCH_LOSS
    )


def batch_gradient(tape: WordedTape, trace: Trace, parameter: Parameter) -> Term:
    """A parameter's gradient for the whole batch, with the notation's sign."""
    sign = tape.reader.sign
    name = "batch gradient" if sign > 0 else _gradient_noun(sign)
    derivative = partial_latex("L", block_symbol(parameter.block), sign)
    return Term(gradient_letter(sign), name, sign * trace.gradient[parameter.index], partial=derivative)


def batch_step(tape: WordedTape, trace: Trace, parameter: Parameter) -> Step:
    """g = the mean or the sum of the rows' gradients."""
    reader = tape.reader
    result = batch_gradient(tape, trace, parameter)
    total = _over_the_rows(tape, trace, ParameterUses.of(tape, parameter).shares.sum(axis=1), result.symbol)
    sums = reader.network.loss.sums_rows
    noun = _gradient_noun(reader.sign)
    sentence = f"The batch's {noun} is the {'sum' if sums else 'mean'} of its {reader.row_noun}s' {noun}s."
    why = derivations.SUMMED_GRADIENT if sums else derivations.MEAN_GRADIENT
    claim = _claim(reader.sign, parameter, None, result.value)
    return replace(equation("batch", sentence, result, total, why), claim=claim)


def _over_the_rows(tape: WordedTape, trace: Trace, shares: Floats, letter: str) -> Phrase:
    """The mean or the sum of a number for each row, as the reduction says."""
    reader = tape.reader
    rows = len(shares)

    def term(slot: int) -> Term:
        train_index = int(trace.batch[slot])
        row = trace.model.train.rows[train_index]
        name = row_name(trace.model, row)
        if slot == reader.slot and rows > 1:
            name += ", followed"
        return Term(f"{letter}_{{{row + 1}}}", name, shares[slot], source=Subject(row=train_index))

    total = abridged_sum(shares, term, reader.most_terms + 1, f"{reader.row_noun}s", reader.slot)
    if reader.network.loss.sums_rows:
        return Phrase(rf"\Sigma_r \, {letter}_r", total)
    return Phrase(
        rf"\Sigma_r \, {letter}_r \, / \, m",
        total / Term("m", f"{reader.row_noun}s", rows),
    )
