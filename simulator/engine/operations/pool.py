"""Pooling: the largest or the mean of what a sliding window covers, in each feature map on its own."""

import numpy as np

from simulator.engine.compiled import inline
from simulator.engine.operations.record import OperationRecord
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.views import like, matrix, vector

NAMES = ("max", "average")
MAX, AVERAGE = range(len(NAMES))


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """`chosen` receives the cell of its map that each largest number came from: the first, in a tie."""
    if op.function == MAX and op.window_height == op.window_width == 2:
        _slide(op, trace, rows, MAX, 2, 2)  # the usual pool is much quicker where these are constants
    else:
        _slide(op, trace, rows, op.function, op.window_height, op.window_width)


@inline
def _slide(
    op: OperationRecord, trace: Buffer, rows: int, function: int, window_height: int, window_width: int
) -> None:
    maps, width, stride, out_width = rows * op.units, op.width, op.stride, op.out_width
    for m in range(maps):
        x = vector(trace, op.x + m * op.height * width, op.height * width)
        for i in range(op.out_height):
            line = (m * op.out_height + i) * out_width
            out, chosen = vector(trace, op.out + line, out_width), vector(trace, op.chosen + line, out_width)
            for j in range(out_width):
                corner = (i * width + j) * stride
                total, largest, largest_cell = like(x, 0), like(x, -np.inf), corner
                for u in range(window_height):
                    for v in range(window_width):
                        cell = corner + u * width + v
                        number = x[np.uintp(cell)]
                        total += number
                        largest_cell += (number > largest) * (cell - largest_cell)  # a branch would be slow
                        largest = number if number > largest else largest
                if function == MAX:
                    out[j] = largest if total == total else total  # a NaN must not be hidden
                    chosen[j] = largest_cell
                else:
                    out[j] = total / (window_height * window_width)


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """A largest number's error goes to the cell that it came from. A mean's is shared equally."""
    maps, places = rows * op.units, op.out_height * op.out_width
    dx, d_out = matrix(trace, op.d_x, maps, op.height * op.width), matrix(trace, op.d_out, maps, places)
    chosen = matrix(trace, op.chosen, maps, places)
    for m in range(maps):
        for cell in range(dx.shape[1]):
            dx[m, cell] = 0.0
        if op.function == MAX:
            for place in range(places):
                dx[m, np.uintp(chosen[m, place])] += d_out[m, place]
            continue
        for i in range(op.out_height):
            for j in range(op.out_width):
                corner = (i * op.width + j) * op.stride
                share = d_out[m, np.uintp(i * op.out_width + j)] / (op.window_height * op.window_width)
                for u in range(op.window_height):
                    for v in range(op.window_width):
                        dx[m, np.uintp(corner + u * op.width + v)] += share
