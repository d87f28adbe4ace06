"""Convolution: the same weighted sum at every place of a window that slides over feature maps.

For one row of the batch, X is (channels, height, width) and Z is (filters, places). The patches P are what
the window covers: a row for each weight of a filter, and a column for each place. Their last row is all
ones, and the biases follow the weights as the last row of W. The rows of the batch take turns, so that P
stays in the processor's cache.
"""

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline, inline_view, kernel
from simulator.engine.operations.record import ABSENT
from simulator.engine.speed import add_block, blas_product, copy_block, matrix, vector


@kernel
def forward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """Z = Wᵀ P"""
    patches = _patches(op, trace, op.patches)
    weights = matrix(values, op.weights, len(patches), op.units)
    places = patches.shape[1]
    for row in range(rows):
        _exchange(op, trace, op.x, row, op.patches, np.False_)
        blas_product(weights.T, patches, matrix(trace, op.out + row * op.units * places, op.units, places))


@kernel
def backward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """dW = P dZᵀ, which sums over the places. dP = W dZ, and each cell of X sums the patches that held it."""
    patches, patch_errors = _patches(op, trace, op.patches), _patches(op, trace, op.patch_errors)
    weights = matrix(values, op.weights, len(patches), op.units)
    places = patches.shape[1]
    vector(trace, op.d_weights, weights.size)[:] = 0.0
    if op.d_x != ABSENT:
        vector(trace, op.d_x, rows * op.inputs * op.height * op.width)[:] = 0.0
    gradient, share = vector(trace, op.d_weights, weights.size), vector(trace, op.row_gradient, weights.size)
    for row in range(rows):
        dz = matrix(trace, op.d_out + row * op.units * places, op.units, places)
        _exchange(op, trace, op.x, row, op.patches, np.False_)
        blas_product(patches, dz.T, matrix(trace, op.row_gradient, len(patches), op.units))
        for i in range(len(gradient)):
            gradient[i] += share[i]
        if op.d_x != ABSENT:
            blas_product(weights, dz, patch_errors)
            _exchange(op, trace, op.d_x, row, op.patch_errors, np.True_)


@inline_view
def _patches(op: Record, trace: Floats, start: int) -> Floats:
    weights = op.inputs * op.window_height * op.window_width + (op.biases != ABSENT)
    patches: Floats = matrix(trace, start, weights, op.out_height * op.out_width)
    return patches


@inline
def _places_inside(offset: int, stride: int, cells: int, places: int) -> tuple[int, int]:
    """The first place p at which cell p · stride + offset is in the map, and how many follow from it on."""
    if stride == 1:  # dividing is slow
        first, end = max(0, -offset), cells - offset
    else:
        first, end = max(0, -(offset // stride)), -((offset - cells) // stride)
    return first, max(0, min(places, end) - first)


@kernel
def _exchange(op: Record, trace: Floats, maps: int, row: int, patches: int, back: np.bool_) -> None:
    """Copy one row's maps into its patches or, going `back`, add the patches onto the maps.

    What lies over the padding is never touched, and so stays zero.
    """
    stride, width, out_width = op.stride, op.width, op.out_width
    area, places, window = op.height * width, op.out_height * out_width, op.window_height * op.window_width
    for u in range(op.window_height):
        top, lines = _places_inside(u - op.padding, stride, op.height, op.out_height)
        for v in range(op.window_width):
            left, length = _places_inside(v - op.padding, stride, width, out_width)
            in_map = (top * stride + u - op.padding) * width + left * stride + v - op.padding
            in_patch = (u * op.window_width + v) * places + top * out_width + left
            for channel in range(op.inputs):
                cells = maps + (row * op.inputs + channel) * area + in_map
                patch = patches + channel * window * places + in_patch
                if back:
                    add_block(trace, patch, out_width, 1, cells, stride * width, stride, lines, length)
                else:
                    copy_block(trace, cells, stride * width, stride, patch, out_width, 1, lines, length)
