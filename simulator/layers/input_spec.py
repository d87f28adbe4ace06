"""What a row of inputs is to a network: plain numbers, a picture or a sequence."""

from dataclasses import dataclass

ImageShape = tuple[int, int, int]  # channels, height, width; a row holds its pixels in that order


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


@dataclass(frozen=True, slots=True)
class InputSpec:
    """A network's inputs: the name of each number of a row, and how those numbers are arranged."""

    names: tuple[str, ...]
    image_shape: ImageShape | None = None
    sequence: SequenceSpec | None = None
