"""Two tensors of one shape, combined number by number: a sum, a product and the like."""

from simulator.engine.elementwise import elementwise
from simulator.engine.functions import COMBINATIONS
from simulator.engine.operations.record import ABSENT, OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import vector

_apply = elementwise({name: each.value for name, each in COMBINATIONS.items()})
_times_by_x = elementwise({f"{name}_by_x": each.by_x for name, each in COMBINATIONS.items()})
_times_by_y = elementwise({f"{name}_by_y": each.by_y for name, each in COMBINATIONS.items()})


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """C = f(X, Y)"""
    size = rows * op.units
    x, y = vector(trace, op.x, size), vector(trace, op.y, size)
    _apply(op.function, (x, y), None, vector(trace, op.out, size))


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """dX = ∂f/∂x ⊙ dC, and dY = ∂f/∂y ⊙ dC"""
    size = rows * op.units
    x, y, dc = vector(trace, op.x, size), vector(trace, op.y, size), vector(trace, op.d_out, size)
    if op.d_x != ABSENT:
        _times_by_x(op.function, (x, y), dc, vector(trace, op.d_x, size))
    if op.d_y != ABSENT:
        _times_by_y(op.function, (x, y), dc, vector(trace, op.d_y, size))
