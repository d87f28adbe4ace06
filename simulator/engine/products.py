"""Matrix products: by BLAS, or in plain loops where calling it would take longer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from simulator.base.arrays import Floats
from simulator.engine.compiled import inline, instruction
from simulator.engine.speed import transpose
from simulator.engine.views import like, matrix

BLAS_FROM = 600  # multiply-adds in a product; below this, plain loops beat the cost of calling BLAS
SMALL_PRODUCT = 1_000_000  # multiply-adds; up to here, OpenBLAS has quicker code that copies nothing

_GEMM = {types.float64: "scipy_dgemm", types.float32: "scipy_sgemm"}  # as `separate.py` links them


@instruction
def blas_product(typing: Any, factor: Any, a: Any, b: Any, kept: Any, out: Any) -> Any:
    """out = factor · a b + kept · out, whatever the size. Each of a and b may be a transposed view."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def whole(number: Any) -> Any:
            return cgutils.alloca_once_value(builder, builder.trunc(number, ir.IntType(32)))

        def operand(kind: Any, value: Any) -> tuple[Any, Any, Any, Any]:
            """Its shape, and what BLAS takes: whether it is transposed, its numbers, and a line's length."""
            array = context.make_array(kind)(context, builder, value)
            shape = cgutils.unpack_tuple(builder, array.shape)
            letter, line = {"C": ("N", shape[1]), "F": ("T", shape[0])}[kind.layout]
            return (
                shape,
                cgutils.alloca_once_value(builder, ir.IntType(8)(ord(letter))),
                array.data,
                whole(line),
            )

        (rows, inner), a_letter, *of_a = operand(a, arguments[1])
        (_, columns), b_letter, *of_b = operand(b, arguments[2])
        of_out = operand(out, arguments[4])[2:]
        alpha, beta = (cgutils.alloca_once_value(builder, arguments[at]) for at in (0, 3))
        # BLAS reads by columns, and so sees each matrix transposed: outᵀ = bᵀ aᵀ.
        given = [b_letter, a_letter, *map(whole, (columns, rows, inner)), alpha, *of_b, *of_a, beta, *of_out]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, _GEMM[out.dtype]), given)
        return context.get_dummy_value()

    return types.none(out.dtype, a, b, out.dtype, out), generate


@inline
def product(a: Floats, b: Floats, out: Floats) -> None:
    """out = a b"""
    rows, inner, columns = a.shape[0], a.shape[1], b.shape[1]
    if rows * inner * columns >= BLAS_FROM:
        blas_product(1, a, b, 0, out)
        return
    for i in range(rows):
        for j in range(columns):
            total = like(out, 0)
            for k in range(inner):
                total += a[i, k] * b[k, j]
            out[i, j] = total


@inline
def product_by_rows(a: Floats, b: Floats, out: Floats) -> None:
    """out = a b, for a tall a whose rows are contiguous. Where b is small, they go a block at a time."""
    if len(a) * b.size <= SMALL_PRODUCT or 64 * b.size > SMALL_PRODUCT:
        product(a, b, out)
        return
    block = SMALL_PRODUCT // b.size // 32 * 32
    for start in range(0, len(a), block):
        rows = min(block, len(a) - start)
        taken = matrix(a, start * a.shape[1], rows, a.shape[1])
        blas_product(1, taken, b, 0, matrix(out, start * out.shape[1], rows, out.shape[1]))


@inline
def product_with_transpose(a: Floats, b: Floats, spare: Floats, out: Floats) -> None:
    """out = a bᵀ. Where a is tall and b small, a transposed copy of b in `spare` makes it twice as quick."""
    if len(a) < 8 or len(b) < 8 or 64 * b.size > SMALL_PRODUCT:
        product(a, b.T, out)
        return
    transposed = matrix(spare, 0, b.shape[1], len(b))
    transpose(b, transposed)
    product_by_rows(a, transposed, out)
