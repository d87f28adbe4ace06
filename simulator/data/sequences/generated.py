"""Made-up tasks on sequences of symbols. No sequence comes twice, so a held-out one was never trained on."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Integers
from simulator.base.errors import StudioError
from simulator.data.dataset import Dataset, Feature
from simulator.data.sequences import grammar_rules
from simulator.data.sequences.symbol_rows import symbol_rows
from simulator.layers.input_spec import SequenceSpec
from simulator.settings.data_section import DataSettings

MOST_SEQUENCES = 50_000
_LETTERS = tuple("ABCDEF")
_TO_REMEMBER, _NOISE = tuple("ABCD"), tuple("wxyz")
_DRAWS_FOR_EACH = 30  # after so many draws for each sequence found, one as likely is missed once in e³⁰
_DRAWS_AT_ONCE = 2_000


def recall(data: DataSettings, random: Generator) -> Dataset:
    """A capital letter, then noise. The target is that first letter."""
    length = _length(data, 20)
    first_index = np.where(np.arange(length) == 0, 0, len(_TO_REMEMBER))
    x, notes = _distinct(data, lambda rows: first_index + random.integers(len(_NOISE), size=(rows, length)))
    kinds = ("to remember",) * len(_TO_REMEMBER) + ("noise",) * len(_NOISE)
    sequence = SequenceSpec(length, (*_TO_REMEMBER, *_NOISE), symbol_classes=kinds)
    return symbol_rows(x, x[:, 0], sequence, Feature("first symbol", _TO_REMEMBER), notes)


def reverse(data: DataSettings, random: Generator) -> Dataset:
    """Some letters. The target is the same letters, backwards."""
    return _rearranged(data, random, "reversed letters", np.fliplr)


def sort(data: DataSettings, random: Generator) -> Dataset:
    """Some letters. The target is the same letters, in alphabetical order."""
    return _rearranged(data, random, "sorted letters", np.sort)


def grammar(data: DataSettings, random: Generator) -> Dataset:
    """Short sentences, one after another. The target at each step is the next word."""
    length = _length(data, 10)
    words, notes = _distinct(data, lambda rows: grammar_rules.draw(rows, length + 1, random), length)
    sequence = SequenceSpec(
        length, grammar_rules.WORDS, each_step=True, causal=True, symbol_classes=grammar_rules.CLASS_OF_EACH
    )
    return symbol_rows(words[:, :-1], words[:, 1:], sequence, Feature("next word", sequence.labels), notes)


def _rearranged(
    data: DataSettings, random: Generator, name: str, rearrange: Callable[[Integers], Integers]
) -> Dataset:
    length = _length(data, 6)
    x, notes = _distinct(data, lambda rows: random.integers(len(_LETTERS), size=(rows, length)))
    sequence = SequenceSpec(length, _LETTERS, each_step=True)
    return symbol_rows(x, rearrange(x), sequence, Feature(name, _LETTERS), notes)


def _length(data: DataSettings, usual: int) -> int:
    return usual if data.length == "auto" else data.length


def _distinct(
    data: DataSettings, draw: Callable[[int], Integers], inputs: int | None = None
) -> tuple[Integers, tuple[str, ...]]:
    """As many sequences as were asked for, which differ in their first `inputs` steps; or fewer, and a note.

    `draw` makes so many sequences at random.
    """
    wanted = data.row_count
    if wanted > MOST_SEQUENCES:
        raise StudioError(f"data.rows cannot be {wanted:,}. Sequences are limited to {MOST_SEQUENCES:,}.")
    found: dict[bytes, Integers] = {}
    draws = 0
    while len(found) < wanted and draws <= _DRAWS_FOR_EACH * len(found):
        for sequence in draw(_DRAWS_AT_ONCE).astype(np.uint8):
            found.setdefault(sequence[:inputs].tobytes(), sequence)
        draws += _DRAWS_AT_ONCE
    sequences = np.array(list(found.values())[:wanted], dtype=np.int64)
    if len(sequences) == wanted:
        return sequences, ()
    return sequences, (
        f"Only {len(sequences):,} different sequences of this length turned up, so there are not {wanted:,} "
        "rows. None is repeated, or a held-out one could be trained on.",
    )
