"""Classes as the targets of output units. They depend on no parameter, so there is no backward step."""

from simulator.engine.operations.record import OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import matrix, vector


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """t is 1 for a yes, and `op.no` (0 or −1) for a no.

    Each output has a yes or a no of its own or, for one class of many, the class's output has the yes.
    """
    classes, t = matrix(trace, op.x, rows, op.inputs), matrix(trace, op.out, rows, op.units)
    vector(trace, op.out, t.size)[:] = op.no
    for i in range(rows):
        if not op.one_of_many:
            for j in range(op.units):
                t[i, j] = 1.0 if classes[i, j] == 1 else op.no
        elif 0 <= classes[i, 0] < op.units:
            t[i, int(classes[i, 0])] = 1.0
