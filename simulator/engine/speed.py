"""Copies and sums, written so as to be fast. Nothing here is about neural networks."""

from collections.abc import Callable

from simulator.base.arrays import Floats, Integers
from simulator.engine.compiled import F, inline, kernel
from simulator.engine.elementary import RUN_LENGTHS
from simulator.engine.lanes import STRIP, TILE, mover, sum_strip, transpose_tile
from simulator.engine.views import is_float32, like

FEW_COLUMNS = 4  # up to this many, loops go down the columns: starting one along each row would cost more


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
    """Zero in place of a number so small that further decay would make it subnormal, and slow.

    An infinity becomes NaN, which spreads to the weights, so that an overflow cannot go unnoticed.
    """
    tiny = like(x, 1e-32 if is_float32(x) else 1e-290)
    kept: float = like(x, 0) if abs(x) < tiny else x
    return kept + (x - x)


@inline
def bounded(numbers: Floats, largest: float) -> bool:
    """Whether every number is smaller than `largest`."""
    limit, all_within = like(numbers, largest), True
    for i in range(len(numbers)):
        all_within &= abs(numbers[i]) < limit  # NaN fails every comparison
    return all_within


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
    if len(out) >= STRIP:
        for j in range(0, len(out), STRIP):
            sum_strip(rows, min(j, len(out) - STRIP), out)  # the last may overlap
        return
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


@inline
def transpose(source: Floats, out: Floats) -> None:
    """out = sourceᵀ"""
    rows, columns = source.shape
    if min(rows, columns) < TILE:
        for i in range(rows):
            for j in range(columns):
                out[j, i] = source[i, j]
        return
    for i in range(0, rows, TILE):
        for j in range(0, columns, TILE):
            transpose_tile(source, min(i, rows - TILE), min(j, columns - TILE), out)  # the last ones overlap


def _listed_mover(*, adds: bool) -> Callable[..., None]:
    """Make a kernel that copies, or adds, runs of numbers from some places of a buffer to others.

    `moves` lists them as pairs of offsets, of which `side` is the one from `source` and the other the one
    from `destination`. `ends` says where the pairs for each of the `RUN_LENGTHS` end.
    """
    eight, four, two, one = (mover(length, adds=adds) for length in RUN_LENGTHS)

    def move(buffer: Floats, moves: Floats, ends: Integers, side: int, source: int, destination: int) -> None:
        for i in range(ends[0]):
            eight(buffer, source + int(moves[i, side]), destination + int(moves[i, 1 - side]))
        for i in range(ends[0], ends[1]):
            four(buffer, source + int(moves[i, side]), destination + int(moves[i, 1 - side]))
        for i in range(ends[1], ends[2]):
            two(buffer, source + int(moves[i, side]), destination + int(moves[i, 1 - side]))
        for i in range(ends[2], ends[3]):
            one(buffer, source + int(moves[i, side]), destination + int(moves[i, 1 - side]))

    move.__qualname__ = "add_listed" if adds else "copy_listed"  # machine code is linked by name
    return inline(move)


copy_listed, add_listed = _listed_mover(adds=False), _listed_mover(adds=True)


def _in_any_order(function: F) -> F:
    """A kernel whose sum may be regrouped so that it vectorizes. On one machine, it always rounds alike."""
    return kernel(function, forceinline=True, fastmath={"contract", "reassoc"})


@_in_any_order
def sum_of(a: Floats) -> float:
    total: float = like(a, 0)
    for i in range(len(a)):
        total += a[i]
    return total


@_in_any_order
def dot(a: Floats, b: Floats) -> float:
    total: float = like(a, 0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
