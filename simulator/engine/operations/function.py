"""A function of one number, such as an activation, applied to every number of a tensor."""

from simulator.engine.elementwise import elementwise
from simulator.engine.functions import FUNCTIONS
from simulator.engine.operations.record import OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import vector

_apply = elementwise({name: each.value for name, each in FUNCTIONS.items()})
_times_slope = elementwise({f"{name}_slope": each.slope for name, each in FUNCTIONS.items()})


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """A = f(Z)"""
    size = rows * op.units
    z, a = vector(trace, op.x, size), vector(trace, op.out, size)
    _apply(op.function, (z,), None, a)
    if op.jumps:
        for i in range(size):
            if z[i] == 0:
                a[i] = op.at_zero


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """dZ = f′(Z) ⊙ dA"""
    size = rows * op.units
    z, a = vector(trace, op.x, size), vector(trace, op.out, size)
    _times_slope(op.function, (z, a), vector(trace, op.d_out, size), vector(trace, op.d_x, size))
