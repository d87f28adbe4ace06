"""Classes as the targets of output units. They depend on no parameter, so there is no backward step."""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline
from simulator.engine.speed import matrix


@inline
def forward(op: Record, trace: Floats, rows: int) -> None:
    """t is 1 for a yes, and `op.no` (0 or −1) for a no.

    Each output has a yes or a no of its own or, for one class of many, the class's output has the yes.
    """
    classes, t = matrix(trace, op.x, rows, op.inputs), matrix(trace, op.out, rows, op.units)
    for i in range(rows):
        for j in range(op.units):
            yes = classes[i, 0] == j if op.one_of_many else classes[i, j] == 1
            t[i, j] = 1.0 if yes else op.no
