"""Rows as points: a class has a colour and a shape; training rows are filled, and others hollow."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QBrush, QColor, QPen
from PySide6.QtWidgets import QGraphicsItem

from simulator.analysis.drawing import shown_rows
from simulator.base.arrays import Floats, Integers
from simulator.data.dataset import Dataset
from simulator.data.split import Part, PartName
from simulator.model.model import Model
from simulator.model.shown_output import shown_output
from simulator.settings.display_names import PART_NAMES
from widgets.controls import plain_tip
from widgets.controls.shading import Scale
from widgets.controls.theme import Colours, theme
from widgets.plots.legend import Key
from widgets.plots.marks import ScatterMark
from widgets.plots.plot import Plot, pen

MOST_SHOWN = 1_500  # of each part's source rows; every drawn row is shown
_LAYER_ROWS = 500  # rows drawn by hand come in layers, so that a stroke redraws only those that it touches
MOST_CLASS_KEYS = 12
SHAPES = ("t1", "o", "s", "d", "t", "p", "star", "t2", "h", "t3", "+")  # one more than there are colours


@cache
def brush(colour: str) -> QBrush:
    """A shared brush, or an empty one for no colour. pyqtgraph caches symbols by their brush's identity."""
    return QBrush(QColor(colour)) if colour else QBrush()


def part_colour(name: str) -> str:
    return {"train": theme.colours.ink, "validation": theme.colours.validation}.get(
        name, theme.colours.held_out
    )


class RowTips:
    """The tooltip of the point under the pointer: its row's number, ids and names."""

    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        self._dataset: Dataset | None = None
        self._rows: list[Integers] = []
        self._places: list[Floats] = []
        plot.hovered.connect(lambda place: plot.setToolTip(self.at(place)))

    def clear(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._rows = []
        self._places = []

    def add(self, rows: Integers, places: Floats) -> None:
        """Note some rows of the data set, and the (rows, 2) places where they are drawn."""
        self._rows.append(rows)
        self._places.append(places)

    def at(self, place: tuple[float, float] | None) -> str:
        """The tooltip for a place. It is empty away from any point, and for rows with no names."""
        if place is None or self._dataset is None or not (self._dataset.row_names and self._rows):
            return ""
        nearest = self._plot.nearest(np.concatenate(self._places), *place)
        if nearest is None:
            return ""
        row = int(np.concatenate(self._rows)[nearest])
        names = [f"{column}: {cell[:200]}" for column, cell in self._dataset.names_of(row)]
        return plain_tip("\n".join([*names, f"Row {row + 1:,}"])) if names else ""


class MarkerStyle(NamedTuple):
    """How the rows of one part are drawn."""

    part: PartName
    size: int  # pixels
    colour: str  # where neither classes nor a scale give one
    classes: bool
    scale: Scale | None  # colours rows by their targets
    opacity: float = 1.0


@dataclass(frozen=True, slots=True, eq=False)
class RowLayer:
    """Rows of one part that are drawn together."""

    style: MarkerStyle
    places: Floats  # (rows, 2)
    targets: Floats  # classes, or targets in their own units

    def content(self) -> tuple[MarkerStyle, Colours, bytes, bytes]:
        """What its picture depends on, to tell whether it must be drawn again."""
        return self.style, theme.colours, self.places.tobytes(), self.targets.tobytes()

    def markers(self) -> tuple[list[str], list[QPen], list[QBrush]]:
        """Each row's symbol, pen and brush."""
        style = self.style
        targets = self.targets
        symbols = ["o"] * len(targets)
        colours = [style.colour] * len(targets)
        if style.classes:
            symbols = [SHAPES[int(each) % len(SHAPES)] for each in targets]
            colours = [theme.class_colour(int(each)) for each in targets]
        elif style.scale:  # without their low bits the colours are few, so their symbols stay cached
            colours = [f"#{pixel:06x}" for pixel in style.scale.pixels(targets) & 0xF8F8F8]
        looks = {colour: _pen_and_brush(style, colour) for colour in set(colours)}
        return symbols, [looks[colour][0] for colour in colours], [looks[colour][1] for colour in colours]


class PlottedRows:
    """Which rows of a model a plot shows, and how: their layers, legend keys and tooltips."""

    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        self._shown: tuple[object, ...] = ()
        self.layers: dict[tuple[PartName, int], RowLayer] = {}  # by part, and by number within it
        self.keys: list[Key] = []
        self.tips = RowTips(plot)

    def show(
        self,
        model: Model,
        where: Callable[[Part], Floats],
        identity: object,
        *,
        labelled: bool = True,
        scale: Scale | None = None,
        output: int = 0,
    ) -> None:
        """Lay the rows out, unless nothing has changed.

        `where` places a part's rows, and `identity` changes when it does. `scale` colours targets,
        and `output` picks among several.
        """
        target = shown_output(model, output)
        shown = (*model.parts.values(), target, identity, labelled, scale, theme.colours, theme.scale)
        if shown == self._shown:
            return
        self._shown = shown
        parts: Mapping[PartName, Part] = model.parts if labelled else {"train": model.train}
        classes = target.classes if labelled else ()
        total = sum(map(len, parts.values()))
        # A crowd of held-out rows must not bury the few that are trained on.
        crowded = len(parts.get("held_out", ())) > 3 * len(model.train)
        self.layers = {}
        self.tips.clear(model.dataset)
        for name, whole in parts.items():
            size = _size(len(model.train) if crowded and name != "held_out" else total, labelled)
            colour = part_colour(name) if labelled else theme.colours.faint
            style = MarkerStyle(name, size, colour, bool(classes), scale)
            if crowded and name == "held_out":
                style = style._replace(size=size - 1, opacity=0.45)
            given, drawn = shown_rows(model, whole, MOST_SHOWN)
            pieces = [(given, slice(None))]
            pieces += [
                (drawn, slice(first, first + _LAYER_ROWS)) for first in range(0, len(drawn), _LAYER_ROWS)
            ]
            for index, (rows, span) in enumerate(pieces):
                part = Part(rows.rows[span], rows.x[span], rows.y[span])
                places = where(part)
                self.tips.add(part.rows, places)
                self.layers[name, index] = RowLayer(style, places, target.targets(part.y))
        self.keys = _keys(list(parts), classes, plain=not classes and not scale) if labelled else []
        count = sum(len(layer.places) for layer in self.layers.values())
        if count < total:
            self.keys.append(Key(f"a sample: {count:,} of {total:,} rows"))
        self._layers_changed()

    def _layers_changed(self) -> None:
        """For a subclass that keeps a picture of the layers."""


class Points(PlottedRows):
    """A model's rows as scatter items, one for each layer. Only those that change are drawn again."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot)
        self._items: dict[tuple[PartName, int], tuple[ScatterMark, object]] = {}  # with its content

    def _layers_changed(self) -> None:
        earlier = self._items
        self._items = {}
        parts = list(dict.fromkeys(name for name, _ in self.layers))
        for key, layer in self.layers.items():
            name, index = key
            item, before = (
                earlier.pop(key) if key in earlier else (self._new_item(parts.index(name), index), ())
            )
            content = layer.content()
            self._items[key] = item, content
            if content != before:
                symbols, pens, brushes = layer.markers()
                item.setData(pos=layer.places, size=layer.style.size, symbol=symbols, pen=pens, brush=brushes)
                item.setOpacity(layer.style.opacity)
        for item, _ in earlier.values():
            self._plot.box.removeItem(item)

    def _new_item(self, depth: int, index: int) -> ScatterMark:
        """An empty layer: earlier parts lie on top and, within a part, later layers do."""
        item = self._plot.dots(z=5 - depth / 10 + index / 1000)
        item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        return item


def _pen_and_brush(style: MarkerStyle, colour: str) -> tuple[QPen, QBrush]:
    """A marker's outline and fill. One of them always differs from shading of the marker's own colour."""
    colours = theme.colours
    if style.part == "held_out":  # hollow, but the shading does not show through
        return pen(colour, 2.2 if style.scale else 1.3), brush(colours.card)
    if style.part == "validation":
        return pen(colours.validation, 1.5), brush(colour)
    if not (style.classes or style.scale):  # nothing is shaded in its colour
        return pen(colour, 0.6) if style.size <= 4 else pen(colours.card, 0.8), brush(colour)
    return pen(colours.ink, 0.8 if style.size > 5 else 0.5), brush(colour)


def _size(rows: int, labelled: bool) -> int:
    """The pixels across a marker, which are fewer in a crowd."""
    if rows <= 12:
        return theme.px(13)
    size = theme.px(8 - bisect_left((100, 250, 1200), rows))  # a pixel less past each of these counts
    return size if labelled else size - 2


def _keys(parts: Sequence[str], classes: tuple[str, ...], plain: bool) -> list[Key]:
    """The legend's keys for classes and parts. With `plain`, a row's colour shows only its part."""
    keys = [
        Key(name, theme.class_colour(i), SHAPES[i % len(SHAPES)])
        for i, name in enumerate(classes[:MOST_CLASS_KEYS])
    ]
    if len(classes) > MOST_CLASS_KEYS:
        keys.append(Key(f"and {len(classes) - MOST_CLASS_KEYS} more classes"))
    for name in parts:
        colour = part_colour(name) if plain or name == "validation" else theme.colours.muted
        keys.append(Key(PART_NAMES[name], colour, "o", hollow=name != "train"))
    return keys


def show_ring(item: ScatterMark, places: Floats, symbol: str = "o") -> None:
    """Mark (count, 2) places as current."""
    item.setVisible(len(places) > 0)
    item.setData(
        pos=np.reshape(places, (-1, 2)),
        symbol=symbol,
        size=theme.px(17),
        pen=pen(theme.colours.violet, 2.2),
        brush=brush(""),
    )
