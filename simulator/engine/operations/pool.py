"""Pooling: the largest or the mean of what a sliding window covers, in each feature map on its own."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, kernel
from simulator.engine.speed import matrix

NAMES = ("max", "average")
MAX, AVERAGE = range(len(NAMES))


@kernel
def forward(op: Record, trace: Floats, rows: int) -> None:
    """`chosen` receives the cell of its map that each largest number came from: the first, in a tie."""
    maps, places = rows * op.units, op.out_height * op.out_width
    x, out = matrix(trace, op.x, maps, op.height * op.width), matrix(trace, op.out, maps, places)
    chosen = matrix(trace, op.chosen, maps, places)
    width, stride, window_height, window_width = op.width, op.stride, op.window_height, op.window_width
    for m in range(maps):
        for i in range(op.out_height):
            for j in range(op.out_width):
                corner, place = (i * width + j) * stride, np.uintp(i * op.out_width + j)
                total, largest, largest_cell = 0.0, -np.inf, corner
                for u in range(window_height):
                    for v in range(window_width):
                        cell = corner + u * width + v
                        number = x[m, np.uintp(cell)]
                        total += number
                        largest_cell = cell if number > largest else largest_cell
                        largest = number if number > largest else largest
                if op.function == MAX:
                    out[m, place] = largest if total == total else total  # a NaN must not be hidden
                    chosen[m, place] = largest_cell
                else:
                    out[m, place] = total / (window_height * window_width)


@kernel
def backward(op: Record, trace: Floats, rows: int) -> None:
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
