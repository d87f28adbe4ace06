"""Rows as points: a class has a colour and a shape; training rows are filled, and others hollow."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QBrush, QColor, QPen
from PySide6.QtWidgets import QGraphicsItem

from simulator.analysis.drawing import shown_rows
from simulator.base.arrays import Floats, Integers
from simulator.base.wording import PART_NAMES
from simulator.data.dataset import Dataset
from simulator.data.split import Part, PartName
from simulator.model.model import Model
from widgets.controls import plain_tip
from widgets.controls.shading import Scale
from widgets.controls.theme import theme
from widgets.plots.legend import Key
from widgets.plots.plot import Plot, pen

MOST_SHOWN = 1_500  # of each part's source rows; every drawn row is shown
_LAYER = 500
SHAPES = ("t1", "o", "s", "d", "t", "p", "star", "t2", "h", "t3", "+")  # one more than there are colours


@cache
def brush(colour: str) -> QBrush:
    return QBrush(QColor(colour)) if colour else QBrush()


def part_colour(name: str) -> str:
    return {"train": theme.colours.ink, "validation": theme.colours.validation}.get(
        name, theme.colours.held_out
    )


def _look(part: PartName, colour: str, outlined: bool) -> tuple[QPen, QBrush]:
    """An outline sets a point off from shading of its own colour."""
    if part == "train":
        return pen(theme.colours.ink if outlined else theme.colours.card, 0.8), brush(colour)
    if part == "validation":
        return pen(theme.colours.validation, 1.5), brush(colour)
    return pen(colour, 2.2 if outlined else 1.2), brush("")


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
        """Rows of the data set, and the (rows, 2) places where they are drawn."""
        self._rows.append(rows)
        self._places.append(places)

    def at(self, place: tuple[float, float] | None) -> str:
        """Empty away from any point, and for rows with no names."""
        if place is None or self._dataset is None or not (self._dataset.row_names and self._rows):
            return ""
        nearest = self._plot.nearest(np.concatenate(self._places), *place)
        if nearest is None:
            return ""
        row = int(np.concatenate(self._rows)[nearest])
        names = [f"{column}: {cell[:200]}" for column, cell in self._dataset.names_of(row)]
        return plain_tip("\n".join([*names, f"Row {row + 1:,}"])) if names else ""


class Points:
    """The rows of a model on one plot. They are drawn again only when they change."""

    def __init__(self, plot: Plot) -> None:
        self._plot = plot
        self._layers: dict[tuple[PartName, int], tuple[pg.ScatterPlotItem, object]] = {}  # and what it shows
        self._shown: tuple[object, ...] = ()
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
    ) -> None:
        """`where` places a part's rows, and `identity` changes when it does. `scale` colours targets."""
        shown = (*model.parts.values(), identity, labelled, scale, theme.colours, theme.scale)
        if shown == self._shown:
            return
        self._shown = shown
        parts: Mapping[PartName, Part] = model.parts if labelled else {"train": model.train}
        classes = model.dataset.classes if labelled else ()
        total = sum(map(len, parts.values()))
        count = 0
        earlier, self._layers = self._layers, {}
        self.tips.clear(model.dataset)
        for depth, (name, whole) in enumerate(parts.items()):
            given, drawn = shown_rows(model, whole, MOST_SHOWN)
            count += len(given) + len(drawn)
            # A crowd of held-out rows must not bury the few that are trained on.
            crowded = len(parts.get("held_out", ())) > 3 * len(model.train)
            size = _size(len(model.train) if crowded and name != "held_out" else total, labelled)
            faint = crowded and name == "held_out"
            style = (size - faint, faint, bool(classes), *shown[-4:])
            # Drawn rows come in layers, so that a stroke costs only the layers that it touches.
            pieces = [(given, slice(None))]
            pieces += [(drawn, slice(first, first + _LAYER)) for first in range(0, len(drawn), _LAYER)]
            for index, (rows, span) in enumerate(pieces):
                part = Part(rows.rows[span], rows.x[span], rows.y[span])
                places, y = where(part), model.preprocessing.own_targets(part.y)
                self.tips.add(part.rows, places)
                key = name, index
                item, content = earlier.pop(key) if key in earlier else (self._layer(depth, index), ())
                self._layers[key] = item, (style, places.tobytes(), y.tobytes())
                if content != self._layers[key][1]:
                    item.setData(pos=places, **_looks(name, y, bool(classes), labelled, scale, size - faint))
                    item.setOpacity(0.45 if faint else 1)
        for item, _ in earlier.values():
            self._plot.box.removeItem(item)
        self.keys = _keys(list(parts), classes, plain=not classes and not scale) if labelled else []
        if count < total:
            self.keys.append(Key(f"a sample: {count:,} of {total:,} rows"))

    def _layer(self, depth: int, index: int) -> pg.ScatterPlotItem:
        item = self._plot.dots(z=5 - depth / 10 + index / 1000)
        item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        return item


def _size(rows: int, labelled: bool) -> int:
    if rows <= 12:
        return theme.px(13)
    return theme.px(8 if rows <= 100 else 7 if rows <= 250 else 6 if rows <= 1200 else 5) - 2 * (not labelled)


def _looks(
    name: PartName, y: Floats, classes: bool, labelled: bool, scale: Scale | None, size: int
) -> dict[str, object]:
    """Each row's size, symbol, pen and brush."""
    colours = [part_colour(name) if labelled else theme.colours.faint] * len(y)
    if classes:
        colours = [theme.class_colour(int(each)) for each in y]
    elif scale:
        colours = [f"#{pixel:06x}" for pixel in scale.pixels(y) & 0xF8F8F8]  # few, so cached
    looks = {colour: _look(name, colour, scale is not None) for colour in set(colours)}
    if size <= 4 and name == "train":  # an outline would leave little of them
        looks = {colour: (pen(colour, 0.6), brush(colour)) for colour in looks}
    return {
        "size": size,
        "symbol": [SHAPES[int(each) % len(SHAPES)] for each in y] if classes else "o",
        "pen": [looks[colour][0] for colour in colours],
        "brush": [looks[colour][1] for colour in colours],
    }


def _keys(parts: Sequence[str], classes: tuple[str, ...], plain: bool) -> list[Key]:
    keys = [
        Key(_shortened(name), theme.class_colour(i), SHAPES[i % len(SHAPES)])
        for i, name in enumerate(classes[:12])
    ]
    keys += [Key(f"and {len(classes) - 12} more classes")] if len(classes) > 12 else []
    for name in parts:
        colour = part_colour(name) if plain or name == "validation" else theme.colours.muted
        keys.append(Key(PART_NAMES[name], colour, "o", hollow=name != "train"))
    return keys


def _shortened(name: str) -> str:
    """Labels that begin alike often differ at their ends."""
    return name if len(name) <= 19 else f"{name[:11]}…{name[-7:]}"


def show_ring(item: pg.ScatterPlotItem, places: Floats, symbol: str = "o") -> None:
    """Mark (count, 2) places as current."""
    item.setVisible(len(places) > 0)
    if not len(places):  # even an empty item costs much of a frame
        return
    item.setData(
        pos=np.reshape(places, (-1, 2)),
        symbol=symbol,
        size=theme.px(17),
        pen=pen(theme.colours.violet, 2.2),
        brush=brush(""),
    )
