"""Neighbouring numbers moved or added in one vector instruction, where a loop is too short to vectorize.

Each of these takes flat places in arrays or buffers, and checks no bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from simulator.engine.compiled import instruction
from simulator.engine.views import data_of

TILE = 8  # the side of the square that `transpose_tile` takes
STRIP = 16  # the columns that `sum_strip` takes


def _lanes(context: Any, builder: Any, kind: Any, buffer: Any, place: Any, count: int) -> Any:
    """A pointer to `count` numbers from a place on, as one vector."""
    start = builder.gep(data_of(context, builder, kind, buffer), [place])
    return builder.bitcast(start, ir.VectorType(context.get_value_type(kind.dtype), count).as_pointer())


def mover(count: int, *, adds: bool) -> Callable[..., None]:
    """Make `move(buffer, source, destination)`, which copies or adds `count` numbers."""

    @instruction
    def move(typing: Any, buffer: Any, source: Any, destination: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            given, taken = (_lanes(context, builder, buffer, arguments[0], at, count) for at in arguments[1:])
            numbers = builder.load(given, align=1)
            if adds:
                numbers = builder.fadd(builder.load(taken, align=1), numbers)
            builder.store(numbers, taken, align=1)
            return context.get_dummy_value()

        return types.none(buffer, types.intp, types.intp), generate

    return move


@instruction
def sum_strip(typing: Any, rows: Any, column: Any, out: Any) -> Any:
    """Add up some columns of a matrix, from its first row to its last, into the same places of `out`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        matrix, first, sums = arguments
        height, width = cgutils.unpack_tuple(
            builder, context.make_array(rows)(context, builder, matrix).shape
        )

        def row(number: Any) -> Any:
            place = builder.add(builder.mul(number, width), first)
            return builder.load(_lanes(context, builder, rows, matrix, place, STRIP), align=1)

        total = cgutils.alloca_once_value(builder, row(height.type(0)))
        with cgutils.for_range(builder, height, start=height.type(1)) as loop:
            builder.store(builder.fadd(builder.load(total), row(loop.index)), total)
        builder.store(builder.load(total), _lanes(context, builder, out, sums, first, STRIP), align=1)
        return context.get_dummy_value()

    return types.none(rows, types.intp, out), generate


@instruction
def transpose_tile(typing: Any, source: Any, row: Any, column: Any, out: Any) -> Any:
    """out[column + j, row + i] = source[row + i, column + j], for a square of i and j."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def lines(kind: Any, matrix: Any, top: Any, left: Any) -> list[Any]:
            width = builder.extract_value(context.make_array(kind)(context, builder, matrix).shape, 1)
            starts = (builder.mul(builder.add(top, top.type(line)), width) for line in range(TILE))
            return [_lanes(context, builder, kind, matrix, builder.add(at, left), TILE) for at in starts]

        def interleaved(a: Any, b: Any, first: int) -> Any:
            order = [first + lane // 2 + lane % 2 * TILE for lane in range(TILE)]
            return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), TILE)(order))

        given, top, left, taken = arguments
        tile = [builder.load(line, align=1) for line in lines(source, given, top, left)]
        half = TILE // 2
        for _ in range(half.bit_length()):  # so many perfect shuffles of its two halves transpose a square
            tile = [interleaved(tile[i], tile[i + half], first) for i in range(half) for first in (0, half)]
        for numbers, line in zip(tile, lines(out, taken, left, top), strict=True):
            builder.store(numbers, line, align=1)
        return context.get_dummy_value()

    return types.none(source, types.intp, types.intp, out), generate
