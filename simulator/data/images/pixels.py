"""Pictures as the columns of a data set."""

from itertools import product

from simulator.data.dataset import Feature
from simulator.layers.input_spec import ImageShape

_COLOURS = ("red", "green", "blue")


def pixel_features(shape: ImageShape) -> tuple[Feature, ...]:
    """A column for each pixel: by channel, then row, then column."""
    channels, height, width = shape
    words = {1: ("pixel",), 3: _COLOURS}.get(channels) or [f"channel {n + 1}" for n in range(channels)]
    return tuple(
        Feature(f"{word} at row {row + 1}, column {column + 1}")
        for word, row, column in product(words, range(height), range(width))
    )
