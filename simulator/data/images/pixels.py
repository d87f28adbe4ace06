"""Pictures as the columns of a data set."""

from itertools import product

from simulator.base.errors import StudioError
from simulator.data.dataset import Feature
from simulator.data.preprocessing import MOST_CELLS
from simulator.layers.input_spec import ImageShape

LONGEST_SIDE = 128  # of the pictures that a network learns from
_COLOURS = ("red", "green", "blue")


def pixel_features(shape: ImageShape) -> tuple[Feature, ...]:
    """A column for each pixel: by channel, then row, then column."""
    channels, height, width = shape
    words = {1: ("pixel",), 3: _COLOURS}.get(channels) or [f"channel {n + 1}" for n in range(channels)]
    return tuple(
        Feature(f"{word} at row {row + 1}, column {column + 1}")
        for word, row, column in product(words, range(height), range(width))
    )


def check_size(count: int, shape: ImageShape, name: str) -> None:
    """Refuse the pictures of the file or folder `name`, if they are too large to learn from or too many."""
    channels, height, width = shape
    if max(height, width) > LONGEST_SIDE:
        raise StudioError(
            f"{name}: pictures of {height:,} × {width:,} pass the limit of {LONGEST_SIDE} pixels a side. "
            "Set data.shape to a smaller size, such as [32, 32]."
        )
    if count * channels * height * width > MOST_CELLS:
        raise StudioError(
            f"{name}: {count:,} pictures of {shape_text(shape)} pass the limit of {MOST_CELLS:,} pixel "
            "values. Use fewer, or set data.shape to a smaller size."
        )


def shape_text(shape: ImageShape) -> str:
    """Such as "28 × 28", or "32 × 32 in colour"."""
    channels, height, width = shape
    return f"{height} × {width}" + {1: "", 3: " in colour"}.get(channels, f" in {channels} channels")
