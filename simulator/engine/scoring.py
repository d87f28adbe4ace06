"""The loss and the scores of many sets of weights, which the learning curves are made of."""

import math

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline
from simulator.engine.operations.loss import largest_in_row
from simulator.engine.operations.record import EVALUATION, Records
from simulator.engine.passes import forward
from simulator.engine.separate import CountMatrix, Matrix, RealMatrix, Reals, in_each_precision
from simulator.engine.speed import copy
from simulator.engine.views import matrix, vector

# The columns of a score. From OUTPUTS on, each output has two: its squared error, and whether it is right.
LOSS, ACCURACY, OUTPUTS = range(3)


@inline
def _add_scores(loss: Record, trace: Floats, batch: int, sums: Floats) -> None:
    """Add each row's scores to the sums. With a target at each step, they are means over the steps."""
    rows, of_a_row = batch * loss.positions, 1 / loss.positions
    z, a = matrix(trace, loss.x, rows, loss.units), matrix(trace, loss.y, rows, loss.units)
    t = matrix(trace, loss.targets, rows, loss.units)
    halfway = (loss.no + 1) / 2  # between a no and a yes
    total = right = 0.0
    for i in range(rows):
        total += trace[loss.out + i]
        all_right = True
        for j in range(loss.units):
            has_value = not math.isnan(z[i, j])  # a formula may have none, and that is never right
            is_right = has_value and (a[i, j] > halfway) == (t[i, j] > halfway)
            sums[OUTPUTS + 2 * j] += of_a_row * (a[i, j] - t[i, j]) ** 2
            sums[OUTPUTS + 2 * j + 1] += of_a_row * is_right
            all_right &= is_right
        if loss.one_of_many:
            top = largest_in_row(z, i)
            all_right = t[i, top] == 1 and not math.isnan(z[i, top])
        right += all_right
    sums[LOSS] += total
    sums[ACCURACY] += right / loss.positions


@in_each_precision
def score(
    steps: CountMatrix,
    tape: Records,
    value_sets: RealMatrix,
    trace: Reals,
    x: Matrix,
    y: Matrix,
    block_x: RealMatrix,
    block_y: RealMatrix,
    out: Matrix,
) -> None:
    """Score several sets of values, one in each row of `value_sets`, on the rows `x` and `y`.

    `out` has a row for each. It holds zeros, and receives the sums over the rows. These go through the
    trace's `block_x` and `block_y` a block at a time, which stays in the processor's cache.
    """
    for which in range(len(value_sets)):
        values = vector(value_sets, which * value_sets.shape[1], value_sets.shape[1])
        for start in range(0, len(x), len(block_x)):
            rows = min(len(block_x), len(x) - start)
            copy(vector(x, start * x.shape[1], rows * x.shape[1]), vector(block_x, 0, block_x.size))
            copy(vector(y, start * y.shape[1], rows * y.shape[1]), vector(block_y, 0, block_y.size))
            forward(steps, tape, values, trace, rows, EVALUATION)
            _add_scores(tape[len(tape) - 1], trace, rows, vector(out, which * out.shape[1], out.shape[1]))
