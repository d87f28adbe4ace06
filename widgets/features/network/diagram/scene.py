"""What the diagram shows for one view state, before anything has a position."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from PySide6.QtGui import QImage

from simulator.analysis.exercise_numbers import NumberPlace
from simulator.base.arrays import Floats, Integers
from widgets.controls.shading import Pixels, Scale
from widgets.features.network.quantities import Quantity
from widgets.plots.picture import InputPicture

Flow = Literal["forward", "backward"]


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
    """The inputs, or the units of one stepping stop, with their numbers and shading."""

    title: str
    detail: str  # follows the title: the activation, for example
    count: int
    names: tuple[str, ...] = ()  # of inputs or classes
    readings: tuple[UnitReading, ...] = ()  # the most important last
    scale: Scale | None = None  # of the tiles, or else of `fill`
    tiles: QImage | None = None  # a square for each unit, one under another
    fill: UnitReading | None = None  # shades the units where there are no tiles
    first_bias: int | None = None  # in the values
    quiet: frozenset[int] = frozenset()  # the units that are dropped or silenced
    current: range = range(0)  # the units that the cursor has just passed
    layer: int | None = None  # None for competitive units
    stop: int = 0  # which of the layer's stops it is
    is_last: bool = True  # of its layer's stops
    labels: tuple[str, ...] = ()  # short names, to write inside the units of an exercise
    targets: Floats | None = None  # to write beside several outputs


@dataclass(frozen=True, slots=True, eq=False)
class SceneNumber:
    """An input, a target, a weight or a bias of an exercise, which has a box to type in."""

    place: NumberPlace
    name: str
    value: float
    column: int  # of the scene: the one that it belongs to or leads into
    index: int | None = None  # in the values
    note: str = ""  # a weight's gradient, change or next value, when the edges show those


@dataclass(frozen=True, slots=True, eq=False)
class LayerEdges:
    """The weights between two columns."""

    source: int  # a column
    target: int
    indices: Integers  # (sources, units), in the values
    flow: Flow | None = None
    active: range = range(0)  # the units that signals have just reached or, going backward, the sources
    direct: bool = True  # False where other steps, which have no column, lie on the way


@dataclass(frozen=True, eq=False)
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
    skips: tuple[tuple[int, int], ...] = ()  # the first column's outputs are added to the second's
    fixed_biases: bool = False  # an update leaves them as they are
    numbers: tuple[SceneNumber, ...] = ()  # of an exercise that is small enough, in the order of Tab
    picture: InputPicture | None = None  # where the inputs are pixels
    caption: tuple[str, ...] = ()  # the picture's wordings, the longest first

    @cached_property
    def layout_key(self) -> tuple[object, ...]:
        """All of it that a layout depends on, so that one can be kept while this stays equal."""
        return (
            *((each.count, each.names, each.first_bias, each.tiles is None) for each in self.columns),
            # Batch norm moves the weights' indices, in the same columns.
            *((link.source, link.target, int(link.indices[0, 0])) for link in self.links),
            tuple((each.place.kind, each.place.column, each.index) for each in self.numbers),
            self.picture and self.picture.values.shape,
        )

    @cached_property
    def bias_colours(self) -> list[Pixels | None]:
        """For each column, the colours of its biases, if it has any."""
        return [
            None
            if each.first_bias is None
            else self.scale.pixels(self.shown[each.first_bias :][: each.count])
            for each in self.columns
        ]

    def column_of(self, layer: int, stop: int) -> int | None:
        """The column that shows one of a layer's stops, if any. Stop −1 is its last."""
        for place, column in enumerate(self.columns):
            if column.layer == layer and (column.stop == stop or (stop == -1 and column.is_last)):
                return place
        return None
