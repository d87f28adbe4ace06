"""The tricks that make the kernels fast. Nothing here is about neural networks."""

import math
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from simulator.base.arrays import Floats
from simulator.engine import elementary
from simulator.engine.compiled import F, compiled_form_of, inline, kernel
from simulator.engine.elementary import LARGEST_EXPONENT

BLAS_FROM = 600  # multiply-adds in a product; below this, plain loops beat the cost of calling BLAS
SMALL_PRODUCT = 1_000_000  # multiply-adds; up to here, OpenBLAS has quicker code that copies nothing
FEW_COLUMNS = 4  # up to this many, loops go down the columns: starting one along each row would cost more

_LOG2_HIGH, _LOG2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10  # ln 2, in two parts
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest whole number in a float's low bits
_TAYLOR = tuple(1 / math.factorial(n) for n in range(14))


def _instruction(typing: Callable[..., Any]) -> Callable[..., Any]:
    """Declare a function that emits LLVM instructions into the kernel that calls it."""
    return cast(Callable[..., Any], intrinsic(typing))


def _view(buffer: Any, dimensions: int) -> Any:
    """The signature and code of a view of `buffer`, from a start and a shape, with no checks."""
    kind = types.Array(buffer.dtype, dimensions, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, start, *shape = arguments
        data = builder.gep(context.make_array(buffer)(context, builder, whole).data, [start])
        size = context.get_constant(types.intp, buffer.dtype.bitwidth // 8)
        strides = [*(builder.mul(size, columns) for columns in shape[1:]), size]
        view = context.make_array(kind)(context, builder)
        context.populate_array(view, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return view._getvalue()

    return kind(buffer, *[types.intp] * (1 + dimensions)), generate


@_instruction
def vector(typing: Any, buffer: Any, start: Any, length: Any) -> Any:
    """A 1-D view into a flat buffer, which is cheaper than a slice."""
    return _view(buffer, 1)


@_instruction
def matrix(typing: Any, buffer: Any, start: Any, rows: Any, columns: Any) -> Any:
    """A (rows, columns) view into a flat buffer, which is cheaper than a slice and a reshape."""
    return _view(buffer, 2)


@_instruction
def _power_of_two(typing: Any, rounded: Any) -> Any:
    """2ᵏ from k + _ROUNDER, by moving k into the exponent's bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integer = context.get_value_type(types.int64)
        biased = builder.add(builder.bitcast(arguments[0], integer), integer(1023))
        return builder.bitcast(builder.shl(biased, integer(52)), arguments[0].type)

    return types.float64(types.float64), generate


@inline
def _exp_parts(x: float) -> tuple[float, float]:
    """2ᵏ and eʳ − 1, where x = k·ln 2 + r. No call and no branch, so loops over it vectorize."""
    x = -LARGEST_EXPONENT if x < -LARGEST_EXPONENT else LARGEST_EXPONENT if x > LARGEST_EXPONENT else x
    rounded = x * (1 / math.log(2)) + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LOG2_HIGH - k * _LOG2_LOW
    c, r2 = _TAYLOR, r * r
    r4 = r2 * r2  # pairing the terms shortens the chain of dependent operations
    low = c[2] + c[3] * r + r2 * (c[4] + c[5] * r)
    middle = c[6] + c[7] * r + r2 * (c[8] + c[9] * r)
    high = c[10] + c[11] * r + r2 * (c[12] + c[13] * r)
    return _power_of_two(rounded), r + r2 * (low + r4 * (middle + r4 * high))


@compiled_form_of(elementary.exp)
def _exp(x: float) -> float:
    scale, rest = _exp_parts(x)
    return scale * rest + scale


@compiled_form_of(elementary.expm1)
def _expm1(x: float) -> float:
    scale, rest = _exp_parts(x)
    return scale * rest + (scale - 1.0)


@compiled_form_of(elementary.normal_cdf)
def _normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))


@compiled_form_of(elementary.where)
def _where(condition: bool, if_true: float, if_false: float) -> float:
    return if_true if condition else if_false


def elementwise(functions: Mapping[str, Callable[..., Any]]) -> Callable[..., None]:
    """Make `apply(which, inputs, factor, out)` for kernels, from named functions of single numbers.

    It sets out[i] = factor[i] · f(inputs[0][i], …), where f is function number `which`, and `factor` may be
    None. Each function gets a loop of its own, which can vectorize. Any other number raises.
    """
    kernels = []
    for name, function in functions.items():
        function.__qualname__ = name  # machine code is linked by name, so no two lambdas may share one
        kernels.append(inline(function))

    def emit_loop(context: Any, builder: Any, each: Any, inputs: list[Any], factor: Any, out: Any) -> None:
        number_types = (types.float64,) * len(inputs)
        kind = types.Dispatcher(each)
        call = context.get_function(kind, kind.get_call_type(context.typing_context, number_types, {}))
        with cgutils.for_range(builder, out.nitems) as loop:
            result = call(builder, [builder.load(builder.gep(array.data, [loop.index])) for array in inputs])
            if factor is not None:
                result = builder.fmul(builder.load(builder.gep(factor.data, [loop.index])), result)
            builder.store(result, builder.gep(out.data, [loop.index]))

    @_instruction
    def apply(typing: Any, which: Any, inputs: Any, factor: Any, out: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def array(value: Any) -> Any:
                return context.make_array(out)(context, builder, value)

            input_arrays = [array(each) for each in cgutils.unpack_tuple(builder, arguments[1])]
            factor_array = None if factor == types.none else array(arguments[2])
            out_array = array(arguments[3])
            unknown, done = builder.append_basic_block(), builder.append_basic_block()
            switch = builder.switch(arguments[0], unknown)
            for number, each in enumerate(kernels):
                case = builder.append_basic_block()
                switch.add_case(number, case)
                builder.position_at_end(case)
                emit_loop(context, builder, each, input_arrays, factor_array, out_array)
                builder.branch(done)
            builder.position_at_end(unknown)
            context.call_conv.return_user_exc(builder, ValueError, ("there is no such function",))
            builder.position_at_end(done)
            return context.get_dummy_value()

        return types.none(which, inputs, factor, out), generate

    return apply


@inline
def copy(source: Floats, destination: Floats) -> None:
    for i in range(len(source)):
        destination[i] = source[i]


@inline
def squared_distance(a: Floats, i: int, b: Floats, j: int) -> float:
    """Between row i of a and row j of b. With four sums, no addition waits for the one before."""
    p = q = r = s = 0.0
    fours = a.shape[1] // 4
    for k in range(fours):
        p += (b[j, 4 * k] - a[i, 4 * k]) ** 2
        q += (b[j, 4 * k + 1] - a[i, 4 * k + 1]) ** 2
        r += (b[j, 4 * k + 2] - a[i, 4 * k + 2]) ** 2
        s += (b[j, 4 * k + 3] - a[i, 4 * k + 3]) ** 2
    for k in range(a.shape[1] % 4):
        p += (b[j, 4 * fours + k] - a[i, 4 * fours + k]) ** 2
    return (p + q) + (r + s)


@inline
def flushed(x: float) -> float:
    """Zero in place of a number so small that further decay would make it subnormal, and slow."""
    return 0.0 if abs(x) < 1e-290 else x


def _blas(function: F) -> F:
    return kernel(function, _nrt=True)  # np.dot only compiles with reference counting on


@_blas
def blas_product(a: Floats, b: Floats, out: Floats) -> None:
    """out = a b, by BLAS whatever the size"""
    np.dot(a, b, out)


@inline
def product(a: Floats, b: Floats, out: Floats) -> None:
    """out = a b"""
    rows, inner, columns = a.shape[0], a.shape[1], b.shape[1]
    if rows * inner * columns >= BLAS_FROM:
        blas_product(a, b, out)
        return
    for i in range(rows):
        for j in range(columns):
            total = 0.0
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
        blas_product(taken, b, matrix(out, start * out.shape[1], rows, out.shape[1]))


@inline
def product_with_transpose(a: Floats, b: Floats, spare: Floats, out: Floats) -> None:
    """out = a bᵀ. Where a is tall and b small, a transposed copy of b in `spare` makes it twice as quick."""
    if len(a) < 32 or len(b) < 8 or 64 * b.size > SMALL_PRODUCT:
        product(a, b.T, out)
        return
    transposed = matrix(spare, 0, b.shape[1], len(b))
    for i in range(len(b)):
        for j in range(b.shape[1]):
            transposed[j, i] = b[i, j]
    product_by_rows(a, transposed, out)


@inline
def add_to_rows(row: Floats, out: Floats) -> None:
    """Add `row` to each row of `out`."""
    if len(row) <= FEW_COLUMNS:
        for j in range(len(row)):
            number = row[j]
            for i in range(len(out)):
                out[i, j] += number
        return
    for i in range(len(out)):
        for j in range(len(row)):
            out[i, j] += row[j]


@inline
def sum_rows(rows: Floats, out: Floats) -> None:
    """out = the sum of the rows, added from first to last"""
    if len(out) <= FEW_COLUMNS:
        for j in range(len(out)):
            total = rows[0, j]
            for i in range(1, len(rows)):
                total += rows[i, j]
            out[j] = total
        return
    for j in range(len(out)):
        out[j] = rows[0, j]
    for i in range(1, len(rows)):
        for j in range(len(out)):
            out[j] += rows[i, j]


def _mover(adds: bool) -> Callable[..., None]:
    """Make a kernel that copies, or adds, numbers from some places of a buffer to others.

    `fours` and `singles` list the moves as pairs of offsets, of which `side` is the one from `source` and the
    other the one from `destination`. Each of `fours` moves four neighbouring numbers in one instruction.
    """

    @_instruction
    def move_four(typing: Any, buffer: Any, source: Any, destination: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(buffer)(context, builder, arguments[0]).data
            four = ir.VectorType(context.get_value_type(buffer.dtype), 4).as_pointer()
            given, taken = (builder.bitcast(builder.gep(data, [at]), four) for at in arguments[1:])
            numbers = builder.load(given, align=1)
            if adds:
                numbers = builder.fadd(numbers, builder.load(taken, align=1))
            builder.store(numbers, taken, align=1)
            return context.get_dummy_value()

        return types.none(buffer, types.intp, types.intp), generate

    def move(
        buffer: Floats, fours: Floats, singles: Floats, side: int, source: int, destination: int
    ) -> None:
        for i in range(len(fours)):
            move_four(buffer, source + int(fours[i, side]), destination + int(fours[i, 1 - side]))
        for i in range(len(singles)):
            number = buffer[np.uintp(source + int(singles[i, side]))]
            place = np.uintp(destination + int(singles[i, 1 - side]))
            buffer[place] = buffer[place] + number if adds else number

    move.__qualname__ = "add_listed" if adds else "copy_listed"  # machine code is linked by name
    return inline(move)


copy_listed, add_listed = _mover(adds=False), _mover(adds=True)


def _in_any_order(function: F) -> F:
    """A kernel whose sum may be regrouped so that it vectorizes. On one machine, it always rounds alike."""
    return kernel(function, forceinline=True, fastmath={"contract", "reassoc"})


@_in_any_order
def sum_of(a: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i]
    return total


@_in_any_order
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
