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

_ROUTINE_PREFIX = {types.float64: "scipy_d", types.float32: "scipy_s"}  # as `separate.py` links them


class _BlasCall:
    """Emits a call to BLAS, which takes everything by address, and reads matrices by columns."""

    def __init__(self, context: Any, builder: Any) -> None:
        self._context = context
        self._builder = builder

    def number(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self._builder, value)

    def count(self, value: Any) -> Any:
        return self.number(self._builder.trunc(value, ir.IntType(32)))

    def transposed(self, answer: bool) -> Any:
        return self.number(ir.IntType(8)(ord("T" if answer else "N")))

    def matrix(self, kind: Any, value: Any) -> tuple[Any, Any, Any]:
        """Its numbers, and the length and number of its rows or, in a transposed view, its columns."""
        array = self._context.make_array(kind)(self._context, self._builder, value)
        rows, columns = map(self.count, cgutils.unpack_tuple(self._builder, array.shape))
        return (array.data, columns, rows) if kind.layout == "C" else (array.data, rows, columns)

    def emit(self, routine: str, real: Any, *given: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        function = cgutils.get_or_insert_function(self._builder.module, kind, _ROUTINE_PREFIX[real] + routine)
        self._builder.call(function, given)
        return self._context.get_dummy_value()


@instruction
def blas_product(typing: Any, factor: Any, a: Any, b: Any, kept: Any, out: Any) -> Any:
    """out = factor · a b + kept · out, whatever the size. Each of a and b may be a transposed view."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blas = _BlasCall(context, builder)
        a_data, a_line, a_lines = blas.matrix(a, arguments[1])
        b_data, b_line, _ = blas.matrix(b, arguments[2])
        out_data, columns, rows = blas.matrix(out, arguments[4])
        # By columns, each matrix reads as its transpose: outᵀ = bᵀ aᵀ.
        turned = blas.transposed(b.layout == "F"), blas.transposed(a.layout == "F")
        sizes = columns, rows, a_line if a.layout == "C" else a_lines
        factors = blas.number(arguments[0]), b_data, b_line, a_data, a_line
        return blas.emit(
            "gemm", out.dtype, *turned, *sizes, *factors, blas.number(arguments[3]), out_data, columns
        )

    return types.none(out.dtype, a, b, out.dtype, out), generate


@instruction
def _times_vector(typing: Any, a: Any, vector: Any, out: Any) -> Any:
    """out = a vector, where those two are matrices of one row or one column"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blas = _BlasCall(context, builder)
        data, line, lines = blas.matrix(a, arguments[0])
        given, result = blas.matrix(vector, arguments[1])[0], blas.matrix(out, arguments[2])[0]
        one, zero = (blas.number(context.get_constant(out.dtype, each)) for each in (1, 0))
        step = blas.number(ir.IntType(32)(1))
        turned = blas.transposed(a.layout == "C")
        return blas.emit(
            "gemv", out.dtype, turned, line, lines, one, data, line, given, step, zero, result, step
        )

    return types.none(a, vector, out), generate


@inline
def _large_product(a: Floats, b: Floats, out: Floats) -> None:
    """By the routine that NumPy would choose. Another rounds differently, and saved runs would drift."""
    if out.shape[1] == 1:
        _times_vector(a, b, out)
    elif len(out) == 1:
        _times_vector(b.T, a, out)
    else:
        blas_product(1, a, b, 0, out)


@inline
def product(a: Floats, b: Floats, out: Floats) -> None:
    """out = a b"""
    rows, inner, columns = a.shape[0], a.shape[1], b.shape[1]
    if rows * inner * columns >= BLAS_FROM:
        _large_product(a, b, out)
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
        _large_product(taken, b, matrix(out, start * out.shape[1], rows, out.shape[1]))


@inline
def product_with_transpose(a: Floats, b: Floats, spare: Floats, out: Floats) -> None:
    """out = a bᵀ. Where a is tall and b small, a transposed copy of b in `spare` makes it twice as quick."""
    if len(a) < 8 or len(b) < 8 or 64 * b.size > SMALL_PRODUCT:
        product(a, b.T, out)
        return
    transposed = matrix(spare, 0, b.shape[1], len(b))
    transpose(b, transposed)
    product_by_rows(a, transposed, out)
