"""The networks that sequences start with. `benchmarks/sequence_learning.py` measures them."""

import math

import numpy as np

from simulator.data.dataset import Dataset
from simulator.model.recipes import Recipe

_FEWEST_FOR_MEMORY = 200  # windows of a series
_TRAINING_SHARE = 0.75  # of a text or a series, as a rule


def sequence_recipe(dataset: Dataset) -> Recipe:
    """A network that learns these sequences."""
    assert dataset.sequence
    if dataset.is_series:
        return _for_series(dataset)
    if dataset.is_text:
        return _for_text(dataset)
    if not dataset.each_step:
        return Recipe(({"kind": "lstm", "units": 16},), epochs=15)
    if dataset.sequence.causal:  # a plain RNN is enough for a short grammar, and the simplest to follow
        return Recipe(({"kind": "embedding", "size": 8}, {"kind": "rnn", "units": 16}), epochs=20)
    embedding = {"kind": "embedding", "size": 16, "positions": True}
    return Recipe((embedding, {"kind": "transformer", "units": 32}), epochs=20)


def _for_text(dataset: Dataset) -> Recipe:
    """A short text is soon learnt by heart, so it gets fewer updates."""
    characters = dataset.y.size / (dataset.overlap or 1)
    # The next character depends most on the last few, so the gates need not start open for a whole window.
    hidden = ({"kind": "embedding", "size": 16}, {"kind": "lstm", "units": 48, "gate_bias": 0})
    return Recipe(hidden, epochs=_epochs(dataset, updates=max(50, 2 * math.sqrt(characters)), batch_size=32))


def _for_series(dataset: Dataset) -> Recipe:
    """An LSTM's output is bounded, so it cannot follow a trend beyond what it has seen. A linear one can."""
    if len(dataset.y) < _FEWEST_FOR_MEMORY or _drifts(dataset):
        return Recipe((), epochs=_epochs(dataset, updates=3000, batch_size=256), batch_size=256)
    return Recipe(({"kind": "lstm", "units": 16},), epochs=_epochs(dataset, updates=800, batch_size=32))


def _drifts(dataset: Dataset) -> bool:
    """Whether a series' level moves, judged from its first half, since its end is held out."""
    first_half = dataset.y[: len(dataset.y) // 2]
    first_half = first_half / (np.abs(first_half).max() or 1.0)  # so that squares cannot overflow
    levels = [quarter.mean() for quarter in np.array_split(first_half, 4)]
    return bool(np.ptp(levels) > first_half.std() / 2)


def _epochs(dataset: Dataset, updates: float, batch_size: int) -> int:
    """The epochs that make about so many updates."""
    return max(1, round(updates / math.ceil(_TRAINING_SHARE * len(dataset.y) / batch_size)))
