"""Randomness is a function of the seed and its purpose, so no draw disturbs another."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    """What a random stream is for. Saved runs replay only while these numbers stay as they are."""

    ROWS = 0
    SPLIT = 1
    VALIDATION = 2
    START = 3
    UNITS = 4
    SHUFFLE = 5
    DROPOUT = 6
    NOISE = 7
    SAMPLE = 9
    AUGMENTATION = 10


def generator(seed: int, purpose: Purpose) -> np.random.Generator:
    return np.random.default_rng([seed, int(purpose)])
