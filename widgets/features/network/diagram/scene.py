"""What the diagram shows for one view state, before anything has a position."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from simulator.base.arrays import Floats, Integers
from widgets.controls.shading import Pixels, Scale

Quantity = Literal["weights", "gradients", "change", "update"]  # change: the last; update: the pending one
QUANTITIES: tuple[tuple[str, Quantity], ...] = (
    ("weights", "weights"),
    ("gradients", "gradients"),
    ("last change", "change"),
)  # to choose from
QUANTITY_NAMES: dict[Quantity, str] = {
    "weights": "weight",
    "gradients": "gradient",
    "change": "last change",
    "update": "change Δw",
}


@dataclass(frozen=True, slots=True, eq=False)
class UnitReading:
    """One number for each of a column's units, known so far for the first `known` of them."""

    symbol: str
    values: Floats
    known: int  # the cursor has not reached the rest
    signed: bool = False
    decimals: int = 2


@dataclass(frozen=True, slots=True, eq=False)
class UnitColumn:
    """The inputs, or the units of one layer, with their numbers and shading."""

    title: str
    detail: str  # follows the title: the activation, for example
    count: int
    names: tuple[str, ...] = ()  # of inputs or classes
    readings: tuple[UnitReading, ...] = ()  # the most important last
    scale: Scale | None = None  # of the tiles, or else of `fill`
    tiles: Pixels | None = None  # (units, side, side), row 0 at the top
    fill: UnitReading | None = None  # shades the units where there are no tiles
    first_bias: int | None = None  # in the values
    quiet: frozenset[int] = frozenset()  # the units that are dropped or silenced
    current: range = range(0)  # the units that the cursor has just passed


@dataclass(frozen=True, slots=True, eq=False)
class LayerEdges:
    """The weights between two columns."""

    indices: Integers  # (sources, units), in the values
    flow: Literal["forward", "backward"] | None = None
    active: range = range(0)  # the units that signals have just reached or, going backward, the sources
    skip: bool = False  # a residual connection


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """All that the diagram paints: columns of units, and the weights that link them."""

    columns: tuple[UnitColumn, ...]
    links: tuple[LayerEdges, ...]
    quantity: Quantity
    shown: Floats  # that quantity, laid out like the values
    scale: Scale  # of `shown`
    competitive: bool  # it shows the competitive layer and not the network
    sentence: str  # the narration under the diagram
    frozen: frozenset[int] = frozenset()  # indices in the values
    labelled: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # edges that show their number
