"""The small networks that pictures start with."""

from typing import Any

from simulator.base.round_numbers import rounded
from simulator.data.dataset import Dataset
from simulator.model.recipes import Recipe

_SMALL_SIDE = 11  # up to this, pictures are pooled only once
_SHORTEST_POOLED = 4  # a shorter side leaves no room for pooling
_SIDE_AFTER_POOLING = 16  # of large pictures, so that the last filters see over half of one
_PICTURES_TO_SEE = 54_000  # in all epochs together
_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 100


def picture_recipe(dataset: Dataset, source: str = "") -> Recipe:
    """A network that learns pictures of this size, and enough epochs for this many."""
    assert dataset.image_shape
    if dataset.autoencoder:
        return Recipe((64, 16, 64), epochs=_epochs(dataset))  # bright pictures would saturate tanh units
    if source == "shifted_digits":  # early pooling would blur strokes that are one pixel wide
        wide = {"kind": "conv", "filters": 32, "size": 5}
        return Recipe(({"kind": "conv", "filters": 8}, wide, _pooling("all")), epochs=20)
    return Recipe(_layers(*sorted(dataset.image_shape[1:])), epochs=_epochs(dataset))


def _epochs(dataset: Dataset) -> int:
    return int(rounded(min(max(_PICTURES_TO_SEE / len(dataset.x), _FEWEST_EPOCHS), _MOST_EPOCHS), 1))


def _layers(shorter: int, longer: int) -> tuple[dict[str, Any], ...]:
    """Convolutions that keep the size of the maps, and pooling that shrinks them while there is room."""
    if shorter < _SHORTEST_POOLED:
        return (_convolution(16),)
    if longer <= _SMALL_SIDE:
        return _convolution(16), _pooling(2), _convolution(32)
    # Pooling whole maps at the end learns from far fewer pictures than a dense layer on them does.
    first_window = max(2, shorter // _SIDE_AFTER_POOLING)
    return (
        _convolution(8),
        _pooling(first_window),
        _convolution(16),
        _pooling(2),
        _convolution(32),
        _pooling("all"),
    )


def _convolution(filters: int) -> dict[str, Any]:
    return {"kind": "conv", "filters": filters, "padding": "same"}


def _pooling(size: int | str) -> dict[str, Any]:
    return {"kind": "max_pool", "size": size}
