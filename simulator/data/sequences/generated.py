"""Made-up tasks on sequences of symbols. No sequence comes twice, so a held-out one was never trained on."""

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Integers
from simulator.data.dataset import Dataset, Feature
from simulator.layers.input_spec import SequenceSpec
from simulator.layers.tape import numbered
from simulator.settings.data_section import DataSettings

_LETTERS = tuple("ABCDEF")
_TO_REMEMBER, _NOISE = tuple("ABCD"), tuple("wxyz")


def recall(data: DataSettings, random: Generator) -> Dataset:
    """A capital letter, then noise. The target is that first letter."""
    x = random.integers(len(_NOISE), size=(data.rows, _length(data, 20)))
    x[:, 1:] += len(_TO_REMEMBER)
    x = _distinct(x)
    return _of_symbols(x, x[:, 0], (*_TO_REMEMBER, *_NOISE), Feature("first symbol", _TO_REMEMBER))


def reverse(data: DataSettings, random: Generator) -> Dataset:
    x = _distinct(random.integers(len(_LETTERS), size=(data.rows, _length(data, 6))))
    return _of_symbols(x, x[:, ::-1], _LETTERS, Feature("reversed", _LETTERS))


def sort(data: DataSettings, random: Generator) -> Dataset:
    x = _distinct(random.integers(len(_LETTERS), size=(data.rows, _length(data, 6))))
    return _of_symbols(x, np.sort(x), _LETTERS, Feature("sorted", _LETTERS))


def _length(data: DataSettings, usual: int) -> int:
    return usual if data.length == "auto" else data.length


def _distinct(x: Integers) -> Integers:
    return x[np.sort(np.unique(x, axis=0, return_index=True)[1])]


def _of_symbols(x: Integers, y: Integers, symbols: tuple[str, ...], target: Feature) -> Dataset:
    return Dataset(
        x.astype(np.float64),
        y.astype(np.float64),
        tuple(map(Feature, numbered("step", x.shape[1]))),
        (target,),
        sequence=SequenceSpec(x.shape[1], symbols, each_step=y.ndim > 1),
    )
