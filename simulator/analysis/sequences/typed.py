"""From what a user types to a network's inputs, and from inputs back to text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.wording import counted, quoted, short_number
from simulator.data.sequences import grammar_rules
from simulator.data.sequences.text import plain_text
from simulator.data.split import LARGEST_VALUE
from simulator.layers.input_spec import RARE_CHARACTER, SequenceSpec, visible_symbol
from simulator.model.model import Model
from simulator.predictions import is_far_outside

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True, slots=True, eq=False)
class TypedSequence:
    """A sequence of the user's own, as a network reads it."""

    x: Floats  # (steps,) symbols' indices, or scaled numbers. A prompt may have fewer steps than a row
    notes: tuple[str, ...] = ()  # how it differs from what was typed, and what makes its answer doubtful


def sequence_of(model: Model) -> SequenceSpec:
    """What a model's rows are, for callers that need a network on sequences."""
    if model.network.inputs.sequence is None:
        raise StudioError("This run's rows are not sequences. Use `predict` for a table or for pictures.")
    return model.network.inputs.sequence


def step_noun(model: Model) -> str:
    """What one step holds: a "character", a "word", a "letter" or a "number"."""
    symbols = sequence_of(model).symbols
    if model.dataset.is_text:
        return "character"
    if not symbols:
        return "number"
    return "word" if any(len(each) > 1 for each in symbols) else "letter"


def as_typed(model: Model, x: Floats) -> str:
    """A row's inputs as they would be typed."""
    symbols = sequence_of(model).symbols
    if not symbols:
        numbers = model.preprocessing.inputs_in_data_units(x)
        rounding = 1e-12 * model.preprocessing.deviation[0]  # or a 0 would come back as 1e-15
        return " ".join(f"{each:.12g}" for each in np.where(np.abs(numbers) < rounding, 0.0, numbers))
    return ("" if model.dataset.is_text else " ").join(symbols[int(each)] for each in x)


def read_typed(model: Model, text: str, *, still_typing: bool = False) -> TypedSequence:
    """The inputs that a text stands for. A network that predicts what comes next reads only its end.

    While the user is `still_typing`, a last word that is only begun is left out.
    """
    sequence, noun = sequence_of(model), step_noun(model)
    steps = _split(model, text)
    if still_typing and len(steps) > 1 and text[-1].isalpha() and _is_only_begun(steps[-1], sequence):
        steps.pop()
    notes = []
    if sequence.causal and len(steps) > sequence.length:
        read = steps_to_read(sequence, steps)
        notes.append(f"It reads only the last {read} of these {counted(len(steps), noun)}.")
        steps = steps[-read:]
    if model.dataset.is_text:
        x = _characters(steps, sequence, notes)
    else:
        x = _symbols(steps, sequence, noun) if sequence.symbols else np.array([*map(_number, steps)])
    if not steps and sequence.predicts_symbols:
        raise StudioError(f"Type at least one {noun}.")
    if len(steps) != sequence.length and not sequence.predicts_symbols:
        difference = sequence.length - len(steps)
        remedy = f"Add {difference:,} more" if difference > 0 else f"Take {-difference:,} away"
        raise StudioError(
            f"The network reads {counted(sequence.length, noun)}, not {len(steps):,}. {remedy}."
        )
    return TypedSequence(x if sequence.symbols else _scaled(model, x, notes), tuple(notes))


def steps_to_read(sequence: SequenceSpec, steps: Sequence[str]) -> int:
    """How many of the last steps make a row.

    The grammar's rows all begin with a sentence, so a network would take the first word of any other window
    for the start of one.
    """
    most = min(sequence.length, len(steps))
    if most == len(steps) or sequence.symbols != grammar_rules.WORDS:
        return most
    return next((count for count in range(most, 0, -1) if steps[-count - 1] == grammar_rules.FULL_STOP), most)


def _split(model: Model, text: str) -> list[str]:
    """The text of each step."""
    match step_noun(model):
        case "character":
            return list(plain_text(text))
        case "word":
            return re.findall(r"\w+|\S", text)
        case "letter":
            return re.findall(r"[^\s,]", text)
    # Where spaces or semicolons part the numbers, the comma of 1,500 or 1,5 must not part them too.
    separator = r",?[\s;]+" if re.search(r"[\s;]", text.strip()) else ","
    return [each for each in re.split(separator, text.strip().rstrip(",")) if each]


def _is_only_begun(word: str, sequence: SequenceSpec) -> bool:
    word = word.casefold()
    known = [each.casefold() for each in sequence.symbols]
    return word not in known and any(each.startswith(word) for each in known)


def _characters(characters: list[str], sequence: SequenceSpec, notes: list[str]) -> Floats:
    """A text's indices. The signs that show a space, a tab or a new line can be typed for them."""
    known = set(sequence.symbols)
    meant = {visible_symbol(each): each for each in known} | {each: each for each in known}
    characters = [meant.get(each, each) for each in characters]
    if unknown := next((each for each in characters if each not in known), None):
        shown = quoted(visible_symbol(unknown))
        if RARE_CHARACTER not in known:
            raise StudioError(f"{shown} is nowhere in the text, so the network has no input for it.")
        notes.append(f"Rare characters, such as {shown}, are all read as {RARE_CHARACTER}.")
    return np.array(sequence.indices(characters), np.float64)


def _symbols(typed: list[str], sequence: SequenceSpec, noun: str) -> Floats:
    """The indices of words or letters, in either case."""
    places = {symbol.casefold(): index for index, symbol in enumerate(sequence.symbols)}
    if unknown := next((each for each in typed if each.casefold() not in places), None):
        raise StudioError(
            f"The network does not know {quoted(unknown)}. Its {noun}s are: {' '.join(sequence.labels)}"
        )
    return np.array([places[each.casefold()] for each in typed], np.float64)


def _number(typed: str) -> float:
    plain = typed.replace("−", "-")
    if not _NUMBER.fullmatch(plain):
        raise StudioError(
            f"{quoted(typed)} is not a number. Write them like 1500 or 2.5, with spaces between."
        )
    return float(plain)


def _scaled(model: Model, numbers: Floats, notes: list[str]) -> Floats:
    """A window of a series, from the data's units to the network's."""
    with np.errstate(over="ignore"):
        x: Floats = model.preprocessing.inputs(numbers[None])[0]
    if not (np.abs(x) <= LARGEST_VALUE).all():
        raise StudioError("A number is too large to forecast from.")
    trained = model.dataset.y[model.train.rows]
    if len(far := numbers[is_far_outside(numbers, trained.min(), trained.max())]):
        notes.append(f"{short_number(far[0])} is far outside the training range, so this is only a guess.")
    return x
