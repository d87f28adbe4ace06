"""A function of one number, such as an activation, applied to every number of a tensor."""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline
from simulator.engine.functions import FUNCTIONS
from simulator.engine.speed import elementwise, vector

_apply = elementwise({name: each.value for name, each in FUNCTIONS.items()})
_times_slope = elementwise({f"{name}_slope": each.slope for name, each in FUNCTIONS.items()})


@inline
def forward(op: Record, trace: Floats, rows: int) -> None:
    """A = f(Z)"""
    size = rows * op.units
    z, a = vector(trace, op.x, size), vector(trace, op.out, size)
    _apply(op.function, (z,), None, a)
    if op.jumps:
        for i in range(size):
            if z[i] == 0:
                a[i] = op.at_zero


@inline
def backward(op: Record, trace: Floats, rows: int) -> None:
    """dZ = f′(Z) ⊙ dA"""
    size = rows * op.units
    z, a = vector(trace, op.x, size), vector(trace, op.out, size)
    _times_slope(op.function, (z, a), vector(trace, op.d_out, size), vector(trace, op.d_x, size))
