"""A row of small decision boundaries or fitted curves, side by side."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from simulator.analysis.generalisation.boundary_previews import BoundaryPreview, boundary_preview
from simulator.base.round_numbers import reach
from simulator.data.split import Part, PartName
from simulator.model.model import Model
from simulator.model.plane import PlaneGrid, Predictor, affordable_side, plane_of
from simulator.model.shown_output import ShownOutput, shown_output
from simulator.settings.display_names import PART_NAMES
from widgets.controls import column, row
from widgets.controls.geometry import update_geometry_soon
from widgets.controls.shading import ColourBar, Scale
from widgets.controls.theme import theme
from widgets.controls.wrapping import widest_word, wrapped
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import WASH, class_scale, shading
from widgets.plots.output_chooser import OutputChooser
from widgets.plots.plot import pen
from widgets.plots.points import MarkerStyle, RowLayer
from widgets.plots.tiles import TilePicture, TileRenderer
from widgets.session.session import Session

MOST_ROWS = 80  # of each part, on one tile
NARROWEST_TILE = 56  # pixels


@dataclass(frozen=True, slots=True, eq=False)
class Tile:
    """One place in the strip. It is blank until it has a preview."""

    title: str
    caption: str = ""
    preview: BoundaryPreview | None = None
    current: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class PreparedTiles:
    """Tiles with their pictures, and the colour scale and legend that they share."""

    tiles: Sequence[Tile]
    pictures: Sequence[TilePicture | None]
    scale: Scale | None
    scale_title: str
    keys: Sequence[Key]


def tile_preview(model: Model, predictor: Predictor, scored: Part | None, output: int) -> BoundaryPreview:
    """Sample a predictor and its rows as finely as a tile can show them."""
    return boundary_preview(model, predictor, scored, affordable_side(model, 56, 2e7), MOST_ROWS, output)


def prepare_tiles(tiles: Sequence[Tile], model: Model, scored: PartName | None, output: int) -> PreparedTiles:
    """Colour the tiles on one scale. `scored` is the part that scores them. Safe off the GUI thread."""
    shown = shown_output(model, output)
    classes = bool(shown.classes)
    grids = [tile.preview.grid for tile in tiles if tile.preview and tile.preview.grid]
    scale = None
    if grids:
        scale = class_scale(grids) if classes else _number_scale(grids)
    pictures = [_picture(tile.preview, scale, classes, scored) if tile.preview else None for tile in tiles]
    title = "top ŷ" if grids and grids[0].classes is not None else "ŷ"
    return PreparedTiles(tiles, pictures, scale, title, _keys(model, scored, shown))


def _number_scale(grids: Sequence[PlaneGrid]) -> Scale:
    levels = [grid.level for grid in grids]
    if any(level.min() < 0 for level in levels):
        return Scale.signed(reach(*levels), WASH)
    return Scale.rising(0, reach(*levels), "", WASH)


def _picture(
    preview: BoundaryPreview, scale: Scale | None, classes: bool, scored: PartName | None
) -> TilePicture:
    count = len(preview.trained) + len(preview.scored)
    target_scale = None if classes else scale
    size = 5 if count <= 100 or target_scale else 4  # at 4 a marker has no outline to set it off from shading
    size = theme.px(9 if count <= 12 else size)
    style = MarkerStyle("train", size, theme.colours.muted, classes, target_scale)
    layers = [RowLayer(style, preview.trained[:, :2], preview.trained[:, 2])]
    if scored:
        ring = 2 if scored == "validation" else 0  # so that the row's own colour still shows inside it
        style = style._replace(part=scored, size=size + ring)
        layers.append(RowLayer(style, preview.scored[:, :2], preview.scored[:, 2]))
    pixels = shading(preview.grid, scale) if preview.grid and scale else None
    return TilePicture(layers, preview.bounds, pixels, preview.line, line_width=1.0)


def _keys(model: Model, scored: PartName | None, shown: ShownOutput) -> list[Key]:
    keys = [Key("training", theme.colours.muted, "o")]
    if scored:
        ring = theme.colours.validation if scored == "validation" else theme.colours.muted
        keys.append(Key(PART_NAMES[scored], ring, "o", hollow=True))
    inputs = model.preprocessing.base_inputs
    if inputs > 2:
        keys.append(Key(f"a slice of {inputs} inputs, along two principal components"))
    else:
        across, up = (name.removesuffix(" (standardized)") for name in plane_of(model).labels)
        keys.append(Key(f"across: {across}; up: {up or shown.name}"))
    if max(len(part) for name, part in model.parts.items() if name in ("train", scored)) > MOST_ROWS:
        keys.append(Key("a sample of the rows"))
    return keys


class TileRow(QWidget):
    """The tiles themselves, each with a title and a caption, on as many rows as their words need."""

    picked = Signal(int)  # a tile's place

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.tiles: Sequence[Tile] = ()
        self._pictures: Sequence[TilePicture | None] = ()
        self._renderers = defaultdict[int, TileRenderer](TileRenderer)  # by place
        self._columns = 1
        self._titles: list[list[str]] = []  # each tile's, in lines
        self._text_lines = 2  # above and below a picture
        self._least_height = 0

    def show_tiles(self, prepared: PreparedTiles) -> None:
        self.tiles = prepared.tiles
        self._pictures = prepared.pictures
        self.setAccessibleDescription("; ".join(f"{tile.title}: {tile.caption}" for tile in self.tiles))
        self._arrange()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Choose how many tiles stand side by side, and wrap their titles."""
        if not self.tiles:
            return
        metrics = QFontMetrics(theme.font("tiny"))
        words = [widest_word(tile.title, metrics) for tile in self.tiles]
        captions = [metrics.horizontalAdvance(tile.caption) for tile in self.tiles]
        most = max(1, self.width() // (max(theme.px(NARROWEST_TILE), *words, *captions) + 4))
        rows = math.ceil(len(self.tiles) / most)
        self._columns = math.ceil(len(self.tiles) / rows)
        room = self.width() // self._columns
        self._titles = [wrapped(tile.title, metrics, room - 4) for tile in self.tiles]
        self._text_lines = 1 + max(map(len, self._titles))
        height = rows * (self._text_lines * theme.px(15) + 4 + min(room - 6, theme.px(NARROWEST_TILE)))
        if height != self._least_height:
            self._least_height = height
            update_geometry_soon(self)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self._least_height)

    sizeHint = minimumSizeHint

    def box(self, place: int) -> QRectF:
        """Where a tile's picture goes: its title is above it, and its caption below."""
        line = theme.px(15)
        down, across = divmod(place, self._columns)
        room = self.width() / self._columns
        pitch = self.height() / math.ceil(len(self.tiles) / self._columns)
        height = max(1.0, min(pitch - self._text_lines * line - 4, room - 6))
        width = min(room - 6, 1.5 * height)
        top = down * pitch + (pitch - height + (self._text_lines - 2) * line) / 2
        return QRectF(across * room + (room - width) / 2, top, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(theme.font("tiny"))
            colours = theme.colours
            line = theme.px(15)
            metrics = painter.fontMetrics()
            for place, (tile, picture) in enumerate(zip(self.tiles, self._pictures, strict=True)):
                box = self.box(place)
                painter.fillRect(box, QColor(colours.well))
                if picture and picture.bounds:
                    self._renderers[place].paint_in_box(painter, box, picture.bounds, picture)
                painter.setPen(pen(colours.violet, 2) if tile.current else pen(colours.line))
                painter.drawRect(box)
                painter.setPen(colours.violet if tile.current else colours.muted)
                lines = [(tile.caption, box.bottom() + line - 2)]
                lines += [
                    (text, box.top() - 5 - up * line) for up, text in enumerate(self._titles[place][::-1])
                ]
                for text, y in lines:
                    painter.drawText(QPointF(box.center().x() - metrics.horizontalAdvance(text) / 2, y), text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for place in range(len(self.tiles)):
            if self.box(place).contains(event.position()):
                self.picked.emit(place)


class TileStrip(QWidget):
    """A row of tiles, with their legend, their colour bar and the choice among several outputs."""

    def __init__(self, name: str, session: Session) -> None:
        super().__init__()
        self.strip = TileRow(name)
        self.legend = Legend()
        self.colour_bar = ColourBar()
        self.output = OutputChooser(session)
        tiles = row(self.strip, self.colour_bar, spacing=2)
        self.setLayout(column(row(self.legend, self.output), tiles, spacing=0))

    def show_tiles(self, prepared: PreparedTiles | None) -> None:
        """None hides the strip, for inputs that have no plane to draw."""
        self.setVisible(prepared is not None)
        if prepared is None:
            return
        self.strip.show_tiles(prepared)
        self.legend.show_keys(prepared.keys)
        self.colour_bar.show_or_hide(prepared.scale, prepared.scale_title)
