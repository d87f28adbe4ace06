"""What a row of inputs is to a network: plain numbers, a picture or a sequence."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats

ImageShape = tuple[int, int, int]  # channels, height, width; a row holds its pixels in that order
RARE_CHARACTER = "\N{REPLACEMENT CHARACTER}"  # the symbol that a text's rarest characters share
_SIGNS = {" ": "␣", "\n": "↵", "\t": "⇥"}


def visible_symbol(symbol: str) -> str:
    """A symbol as a label: ␣ for a space, ↵ for a new line, ⇥ for a tab, and else U+00A0 if unseen."""
    if len(symbol) != 1:
        return symbol
    is_unseen = unicodedata.category(symbol)[0] in "CMZ"  # controls, combining marks and spaces
    return _SIGNS.get(symbol, f"U+{ord(symbol):04X}" if is_unseen or symbol in _SIGNS.values() else symbol)


@dataclass(frozen=True, slots=True)
class SequenceSpec:
    """Rows that are sequences. A row holds a symbol's index for each step, or each step's numbers in turn."""

    length: int
    symbols: tuple[str, ...] = ()  # none where the steps are numbers
    each_step: bool = False  # there is a target for each step, and not one for the whole sequence
    causal: bool = False  # the task is to predict what comes next, so no step may look at a later one
    # For windows on one text or series, in order: how many rows on either side share a step with a row.
    overlap: int | None = None
    symbol_classes: tuple[str, ...] = ()  # what sort each symbol is, such as "noun". No network is told

    @property
    def labels(self) -> tuple[str, ...]:
        """The symbols as they are shown."""
        return tuple(map(visible_symbol, self.symbols))

    @property
    def predicts_symbols(self) -> bool:
        """Whether each step's target is the next symbol. A prompt may then be shorter than a row."""
        return self.causal and self.each_step and bool(self.symbols)

    def padded(self, prompt: Floats) -> Floats:
        """A whole row that begins with a prompt. No step of the prompt can see what fills the rest."""
        return np.append(prompt, np.zeros(self.length - len(prompt)))

    def indices(self, symbols: Iterable[str]) -> list[int]:
        """Each symbol's index. An unknown one is the rare character's, or a KeyError if there is no such."""
        places = {symbol: index for index, symbol in enumerate(self.symbols)}
        rare = places.get(RARE_CHARACTER)
        return [places[each] if rare is None else places.get(each, rare) for each in symbols]


@dataclass(frozen=True, slots=True)
class InputSpec:
    """A network's inputs: the name of each number of a row, and how those numbers are arranged."""

    names: tuple[str, ...]
    image_shape: ImageShape | None = None
    sequence: SequenceSpec | None = None
