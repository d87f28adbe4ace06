"""The forward and the backward pass: a tape of operations, run from first to last and then in reverse.

`operations/record.py` says what a record holds, and `model/tape_layout.py` makes the records of a network.
"""

from simulator.base.arrays import Floats
from simulator.engine.compiled import entry
from simulator.engine.operations import (
    accumulate,
    affine,
    batch_norm,
    combine,
    convolution,
    copy,
    encode,
    function,
    layer_norm,
    lookup,
    loss,
    mask,
    pool,
    product,
    record,
    softmax,
)
from simulator.engine.operations.record import Records


@entry
def forward(tape: Records, values: Floats, trace: Floats, batch: int, training: bool, key: int) -> None:
    """Compute each result for `batch` rows, whose inputs are in the trace. `key` seeds dropout."""
    for index in range(len(tape)):
        op = tape[index]
        rows = batch * op.positions
        if op.kind == record.AFFINE:
            affine.forward(op, values, trace, rows)
        elif op.kind == record.FUNCTION:
            function.forward(op, trace, rows)
        elif op.kind == record.COMBINE:
            combine.forward(op, trace, rows)
        elif op.kind == record.SOFTMAX:
            softmax.forward(op, trace, rows)
        elif op.kind == record.BATCH_NORM:
            batch_norm.forward(op, values, trace, rows, training)
        elif op.kind == record.MASK:
            mask.forward(op, trace, rows, training, key)
        elif op.kind == record.ENCODE:
            encode.forward(op, trace, rows)
        elif op.kind == record.LOSS:
            loss.forward(op, trace, rows)
        elif op.kind == record.COPY:
            copy.forward(op, trace, rows)
        elif op.kind == record.CONVOLUTION:
            convolution.forward(op, values, trace, rows)
        elif op.kind == record.POOL:
            pool.forward(op, trace, rows)
        elif op.kind == record.LOOKUP:
            lookup.forward(op, values, trace, rows)
        elif op.kind == record.LAYER_NORM:
            layer_norm.forward(op, values, trace, rows)
        elif op.kind == record.PRODUCT:
            product.forward(op, trace, batch)
        else:
            raise ValueError("this operation has no forward step")


@entry
def backward(reversed_tape: Records, values: Floats, trace: Floats, batch: int) -> None:
    """Have each operation turn its result's error into its operands' errors and its parameters' gradients.

    An error is the sum over whatever used the value, and a gradient is the sum over the weight's uses and
    over the rows.
    """
    for index in range(len(reversed_tape)):
        op = reversed_tape[index]
        rows = batch * op.positions
        if op.kind == record.AFFINE:
            affine.backward(op, values, trace, rows)
        elif op.kind == record.FUNCTION:
            function.backward(op, trace, rows)
        elif op.kind == record.LOSS:
            loss.backward(op, trace, rows)
        elif op.kind == record.COMBINE:
            combine.backward(op, trace, rows)
        elif op.kind == record.SOFTMAX:
            softmax.backward(op, trace, rows)
        elif op.kind == record.BATCH_NORM:
            batch_norm.backward(op, values, trace, rows)
        elif op.kind == record.ACCUMULATE:
            accumulate.backward(op, trace, rows)
        elif op.kind == record.COPY:
            copy.backward(op, trace, rows)
        elif op.kind == record.CONVOLUTION:
            convolution.backward(op, values, trace, rows)
        elif op.kind == record.POOL:
            pool.backward(op, trace, rows)
        elif op.kind == record.LOOKUP:
            lookup.backward(op, trace, rows)
        elif op.kind == record.LAYER_NORM:
            layer_norm.backward(op, values, trace, rows)
        elif op.kind == record.PRODUCT:
            product.backward(op, trace, batch)
        else:
            raise ValueError("this operation has no backward step")
