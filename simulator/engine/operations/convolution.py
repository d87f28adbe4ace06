"""Convolution: the same weighted sum at every place of a window that slides over feature maps.

For one row of the batch, X is (channels, height, width) and Z is (filters, places). The patches P are what
the window covers: a row for each weight of a filter, and a column for each place. Their last row is all
ones, and the biases follow the weights as the last row of W. The rows of the batch take turns, so that P
stays in the processor's cache.
"""

from simulator.base.arrays import Floats
from simulator.engine.compiled import Record, inline, inline_view, kernel
from simulator.engine.operations.record import ABSENT
from simulator.engine.speed import (
    add_listed,
    blas_product,
    copy_listed,
    matrix,
    product_with_transpose,
    vector,
)


@kernel
def forward(op: Record, values: Floats, trace: Floats, rows: int) -> None:
    """Z = Wᵀ P"""
    patches = _patches(op, trace, op.patches)
    weights = matrix(values, op.weights, len(patches), op.units)
    places = patches.shape[1]
    for row in range(rows):
        _exchange(op, trace, op.x, row, op.patches, False)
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
    spare = matrix(trace, op.spare, places, op.units)
    for row in range(rows):
        dz = matrix(trace, op.d_out + row * op.units * places, op.units, places)
        _exchange(op, trace, op.x, row, op.patches, False)
        product_with_transpose(patches, dz, spare, matrix(trace, op.row_gradient, len(patches), op.units))
        for i in range(len(gradient)):
            gradient[i] += share[i]
        if op.d_x != ABSENT:
            blas_product(weights, dz, patch_errors)
            _exchange(op, trace, op.d_x, row, op.patch_errors, True)


@inline_view
def _patches(op: Record, trace: Floats, start: int) -> Floats:
    weights = op.inputs * op.window_height * op.window_width + (op.biases != ABSENT)
    patches: Floats = matrix(trace, start, weights, op.out_height * op.out_width)
    return patches


@inline
def _exchange(op: Record, trace: Floats, maps: int, row: int, patches: int, back: bool) -> None:
    """Copy one row's maps into its patches or, going `back`, add the patches onto the maps.

    `op.moves` pairs each cell of one map with its cells in that map's patches. What lies over the padding is
    never touched, and so stays zero.
    """
    fours = matrix(trace, op.moves, op.fours, 2)
    singles = matrix(trace, op.moves + fours.size, op.singles, 2)
    of_a_map = op.window_height * op.window_width * op.out_height * op.out_width
    for channel in range(op.inputs):
        cells, own_patches = (
            maps + (row * op.inputs + channel) * op.height * op.width,
            patches + channel * of_a_map,
        )
        if back:
            add_listed(trace, fours, singles, 1, own_patches, cells)
        else:
            copy_listed(trace, fours, singles, 0, cells, own_patches)
