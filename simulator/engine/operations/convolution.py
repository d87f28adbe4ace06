"""Convolution: the same weighted sum at every place of a window that slides over feature maps.

For one row of the batch, X is (channels, height, width) and Z is (filters, places). The patches P are what
the window covers: a row for each weight of a filter, and a column for each place. Their last row is all
ones, and the biases follow the weights as the last row of W. The rows of the batch take turns, so that P
stays in the processor's cache.
"""

from simulator.base.arrays import Floats
from simulator.engine.compiled import inline, inline_view
from simulator.engine.operations.record import ABSENT, OperationRecord
from simulator.engine.products import blas_product
from simulator.engine.separate import Buffer, in_each_precision
from simulator.engine.speed import add_listed, copy_listed, transpose
from simulator.engine.views import matrix, vector


@in_each_precision
def forward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int, key: int) -> None:
    """Z = Wᵀ P"""
    patches = _patches(op, trace, op.patches)
    weights = matrix(values, op.weights, len(patches), op.units)
    places = patches.shape[1]
    for row in range(rows):
        _exchange(op, trace, op.x, row, op.patches, False)
        z = matrix(trace, op.out + row * op.units * places, op.units, places)
        blas_product(1, weights.T, patches, 0, z)


@in_each_precision
def backward(op: OperationRecord, values: Buffer, trace: Buffer, rows: int) -> None:
    """dW = P dZᵀ, which sums over the places. dP = W dZ, and each cell of X sums the patches that held it."""
    patches, patch_errors = _patches(op, trace, op.patches), _patches(op, trace, op.patch_errors)
    weights = matrix(values, op.weights, len(patches), op.units)
    places = patches.shape[1]
    vector(trace, op.d_weights, weights.size)[:] = 0.0
    if op.d_x != ABSENT:
        vector(trace, op.d_x, rows * op.inputs * op.height * op.width)[:] = 0.0
    gradient = matrix(trace, op.d_weights, len(patches), op.units)
    spare = matrix(trace, op.spare, places, op.units)
    for row in range(rows):
        dz = matrix(trace, op.d_out + row * op.units * places, op.units, places)
        _exchange(op, trace, op.x, row, op.patches, False)
        transpose(dz, spare)
        blas_product(1, patches, spare, 1, gradient)
        if op.d_x != ABSENT:
            blas_product(1, weights, dz, 0, patch_errors)
            _exchange(op, trace, op.d_x, row, op.patch_errors, True)


@inline_view
def _patches(op: OperationRecord, trace: Buffer, start: int) -> Floats:
    weights = op.inputs * op.window_height * op.window_width + (op.biases != ABSENT)
    patches: Floats = matrix(trace, start, weights, op.out_height * op.out_width)
    return patches


@inline
def _exchange(op: OperationRecord, trace: Buffer, maps: int, row: int, patches: int, back: bool) -> None:
    """Copy one row's maps into its patches or, going `back`, add the patches onto the maps.

    `op.moves` pairs each cell of one map with its cells in that map's patches. What lies over the padding is
    never touched, and so stays zero.
    """
    moves = matrix(trace, op.moves, op.move_ends[-1], 2)
    of_a_map = op.window_height * op.window_width * op.out_height * op.out_width
    for channel in range(op.inputs):
        cells, own_patches = (
            maps + (row * op.inputs + channel) * op.height * op.width,
            patches + channel * of_a_map,
        )
        if back:
            add_listed(trace, moves, op.move_ends, 1, own_patches, cells)
        else:
            copy_listed(trace, moves, op.move_ends, 0, cells, own_patches)
