"""Where the cells of feature maps come from: windows, receptive fields and the choices of max pooling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.layers.tape import MAPS, Operation
from simulator.layers.window import PADDING, SlidingWindow
from simulator.layers.wiring import UnitGroup, Wiring


@dataclass(frozen=True, slots=True)
class Region:
    """Some rows and columns of some of a group's maps. They come in runs, since a stride may skip some."""

    channels: tuple[int, ...]
    rows: tuple[range, ...]
    columns: tuple[range, ...]

    @classmethod
    def of(cls, covered: NDArray[np.bool_]) -> "Region":
        """From a mask of (channels, rows, columns)."""
        channels = tuple(np.flatnonzero(covered.any(axis=(1, 2))).tolist())
        return cls(channels, _runs(covered.max(axis=(0, 2))), _runs(covered.max(axis=(0, 1))))


def _runs(covered: NDArray[np.bool_]) -> tuple[range, ...]:
    edges = np.flatnonzero(np.diff(covered, prepend=False, append=False)).tolist()
    return tuple(map(range, edges[::2], edges[1::2]))


def sliding_operation(group: UnitGroup) -> Operation | None:
    """The convolution or the pool that makes a group's maps, if it has any."""
    return next(iter(group.own("convolution") + group.own("pool")), None)


def as_filters(convolution: Operation, weights: NDArray[Any]) -> NDArray[Any]:
    """Anything in the shape of a convolution's block of weights, as (filters, channels, rows, columns)."""
    window = SlidingWindow.of(convolution)
    return weights.T.reshape(convolution.out.units, -1, window.window_height, window.window_width)


def patches(operation: Operation, maps: Floats) -> Floats:
    """What the window covers of (rows, channels, height, width), at each place of each channel.

    The result is (rows, channels, out height, out width, window height, window width).
    """
    flat = maps.reshape(*maps.shape[:2], -1)
    with_zero = np.pad(flat, [(0, 0), (0, 0), (0, 1)])  # `PADDING` indexes this last cell
    covered: Floats = with_zero[..., SlidingWindow.of(operation).cells()]
    return covered


def place_of_cell(group: UnitGroup, cell: int) -> tuple[int, int, int]:
    """The (channel, row, column) of a cell of feature maps."""
    channel, row, column = map(int, np.unravel_index(cell, group.outputs.shape))
    return channel, row, column


def receptive_field(wiring: Wiring, group: UnitGroup, cell: int) -> dict[UnitGroup, Region]:
    """What one cell depends on in each earlier group of maps, from the nearest back to the input.

    A dense unit depends on the whole of the last maps. Batch norm's statistics are not counted.
    """
    covered = np.arange(group.size).reshape(group.outputs.shape) == cell
    fields = {}
    for source in reversed(wiring.groups[: wiring.groups.index(group)]):
        if operation := sliding_operation(group):
            covered = _under_windows(operation, covered)
        else:
            covered = np.ones(source.outputs.shape, np.bool_)
        if source.outputs.axes == MAPS:
            fields[source] = Region.of(covered)
        group = source
    return fields


def _under_windows(operation: Operation, covered: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The cells of an operation's input that lie under the windows of some cells of its result."""
    shape = operation.inputs["x"].shape
    cells = SlidingWindow.of(operation).cells()[covered.any(axis=0)]
    in_a_map = np.zeros(shape[1] * shape[2], np.bool_)
    in_a_map[cells[cells != PADDING]] = True
    # A pool keeps to its own channel, and a filter reads them all.
    channels = covered.any(axis=(1, 2)) if operation.kind == "pool" else np.full(shape[0], covered.any())
    return np.outer(channels, in_a_map).reshape(shape)
