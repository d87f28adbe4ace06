"""A data set whose rows are sequences of symbols."""

import numpy as np

from simulator.base.arrays import Integers
from simulator.data.dataset import Dataset, Feature
from simulator.layers.input_spec import SequenceSpec
from simulator.layers.tape import numbered


def symbol_rows(
    x: Integers, y: Integers, sequence: SequenceSpec, target: Feature, notes: tuple[str, ...]
) -> Dataset:
    """`x` has (rows, steps) indices into the symbols, and `y` a class for each row or for each step."""
    return Dataset(
        np.ascontiguousarray(x, dtype=np.float64),
        np.ascontiguousarray(y, dtype=np.float64),
        tuple(map(Feature, numbered("step", sequence.length))),
        (target,),
        notes=notes,
        sequence=sequence,
    )
