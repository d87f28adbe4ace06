"""An activation's values and slopes at any numbers, found by running it alone on a tape."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from simulator.base.arrays import Floats
from simulator.layers.recorder import Recorder
from simulator.layers.tape import INPUTS, Tape, Tensor
from simulator.model.workspace import TapeWorkspace


def values_and_slopes(activation: str, z: ArrayLike) -> tuple[Floats, Floats]:
    """f(z) and f′(z), each shaped like z. Softmax has neither, since it is no function of one number."""
    numbers = np.asarray(z, np.float64)
    tape = _tape_of(activation)
    workspace = TapeWorkspace(tape, numbers.size, to_inputs=True)
    no_parameters = np.zeros(0)
    workspace.run_forward(no_parameters, numbers.reshape(-1, 1))
    workspace.run_backward(no_parameters)
    values, slopes = workspace.value(tape.operations[-1].out), workspace.error(tape.x)
    return values.reshape(numbers.shape), slopes.reshape(numbers.shape)


@lru_cache(maxsize=32)
def _tape_of(activation: str) -> Tape:
    recorder = Recorder(layer=0, next_parameter=0)
    z = Tensor(INPUTS, (1,))
    recorder.activate(activation, z)
    return Tape(tuple(recorder.operations), z, Tensor(INPUTS, (1,)))
