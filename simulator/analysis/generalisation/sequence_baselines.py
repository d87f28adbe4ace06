"""The baselines that only sequences have: repeating a series' last value, and tables of counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.model.model import Model


def last_value(model: Model, x: Floats) -> Floats:
    """The forecast that nothing changes, as (rows, 1) in the units of the network's output."""
    scaling = model.preprocessing
    return scaling.targets(scaling.inputs_in_data_units(x)[:, -1:])


@dataclass(frozen=True, slots=True, eq=False)
class CountTable:
    """Predicts each step's target from how often it went with the last few symbols in the training rows.

    With one symbol it is a table of pairs (a bigram model), and with two a table of triples. What was seldom
    seen leans on the table with one symbol less, by Witten and Bell's rule, so nothing is ever impossible.
    """

    context: int  # how many symbols it looks at
    symbol_count: int
    probabilities: Floats  # (contexts, classes)

    @classmethod
    def fit(cls, model: Model, context: int) -> Self:
        symbols, classes = len(model.dataset.symbols), len(model.dataset.classes)
        targets = model.train.y.astype(np.int64)
        repeats = model.dataset.overlap or 1  # how many windows hold each step of a text
        probabilities = np.full((1, classes), 1 / classes)
        for known in range(context + 1):
            contexts = (symbols + 1) ** known
            cells = _contexts(model.train.x, known, symbols) * classes + targets
            counts = np.bincount(cells.ravel(), minlength=contexts * classes).reshape(contexts, -1) / repeats
            shorter = np.tile(probabilities, (contexts // len(probabilities), 1))
            weight = np.maximum(1, np.count_nonzero(counts, axis=1))[:, None]
            probabilities = (counts + weight * shorter) / (counts.sum(axis=1, keepdims=True) + weight)
        return cls(context, symbols, probabilities)

    def predict(self, x: Floats) -> Floats:
        """(rows, steps) symbols to (rows, steps, classes) probabilities."""
        return self.probabilities[_contexts(x, self.context, self.symbol_count)]


def _contexts(x: Floats, known: int, symbols: int) -> Integers:
    """Each step's last `known` symbols as the digits of one number, with its own symbol the lowest.

    One more digit than there are symbols stands for what is before a row's start.
    """
    padded = np.pad(x.astype(np.int64), ((0, 0), (known, 0)), constant_values=symbols)
    contexts = np.zeros(x.shape, np.int64)
    for first in range(1, known + 1):
        contexts = contexts * (symbols + 1) + padded[:, first : first + x.shape[1]]
    return contexts
