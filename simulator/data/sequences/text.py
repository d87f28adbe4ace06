"""A text as windows of characters, each with the next character as its target at every step."""

import unicodedata
from collections import Counter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simulator.base.errors import StudioError
from simulator.base.wording import counted
from simulator.data.dataset import Dataset, Feature
from simulator.data.sequences.symbol_rows import symbol_rows
from simulator.data.sequences.windows import Length, window_length
from simulator.layers.input_spec import RARE_CHARACTER, SequenceSpec

MOST_CHARACTERS = 2_000_000
MOST_SYMBOLS = 128
_MOST_RARE = 0.2  # the share of a text that may lose its own symbol
_USUAL_LENGTH = 32
_FEWEST_WINDOWS = 1_000  # a short text's windows overlap, to make about this many


def text_windows(text: str, asked: Length, name: str = "The text", notes: tuple[str, ...] = ()) -> Dataset:
    """The data set of a text. `name` is for errors, and `notes` say how it was read."""
    text = plain_text(text)
    if len(text) > MOST_CHARACTERS:
        raise too_long(name)
    length = window_length(asked, min(_USUAL_LENGTH, len(text) // 16), len(text), name, "character")
    symbols, rare_notes = _alphabet(text, name)
    stride = min(length, max(1, len(text) // _FEWEST_WINDOWS))
    sequence = SequenceSpec(
        length,
        symbols,
        each_step=True,
        causal=True,
        overlap=length // stride,
        symbol_classes=tuple(map(_character_class, symbols)),
    )
    windows = sliding_window_view(np.array(sequence.indices(text)), length + 1)[::stride]
    cut = (
        f"{counted(len(text), 'character')} of {len(symbols)} kinds make {counted(len(windows), 'window')} "
        f"of {length}"
    )
    left_over = (len(text) - length - 1) % stride
    cut += f", with {left_over} left over." if left_over else "."
    target = Feature("next character", sequence.labels)
    return symbol_rows(windows[:, :-1], windows[:, 1:], sequence, target, (*notes, *rare_notes, cut))


def plain_text(text: str) -> str:
    """The text with one kind of line break, and with each accented letter as one character."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def too_long(name: str) -> StudioError:
    return StudioError(f"{name} is too long: the limit is {MOST_CHARACTERS:,} characters. Use a part of it.")


def _alphabet(text: str, name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The symbols in Unicode's order, and a note if the rarest characters have to share one."""
    counts = Counter(text)
    if len(counts) < 2:
        raise StudioError(f"{name} repeats one character, so there is nothing to predict.")
    if len(counts) <= MOST_SYMBOLS:
        return tuple(sorted(counts)), ()
    different = len(counts)
    del counts[RARE_CHARACTER]
    common = dict(counts.most_common(MOST_SYMBOLS - 1))
    rare = len(text) - sum(common.values())
    if rare > _MOST_RARE * len(text):
        raise StudioError(
            f"{name} has {different:,} different characters, and the limit is {MOST_SYMBOLS}. The rarest "
            f"cannot share a symbol, since they are {rare / len(text):.0%} of it."
        )
    note = (
        f"The {different - len(common):,} rarest characters, which stand in {counted(rare, 'place')}, share "
        f"the symbol {RARE_CHARACTER}: the limit is {MOST_SYMBOLS} symbols."
    )
    return (*sorted(common), RARE_CHARACTER), (note,)


def _character_class(character: str) -> str:
    if character.isspace():
        return "space"
    if character.isdigit():
        return "digit"
    if not character.isalpha():
        return "other"
    unaccented = unicodedata.normalize("NFD", character)[0].lower()
    if not unaccented.isascii():
        return "letter"
    return "vowel" if unaccented in "aeiou" else "consonant"
