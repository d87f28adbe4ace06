"""Paints a territory: its cells under the rows, and everything else above them."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from simulator.base.arrays import Floats
from widgets.controls.shading import Scale
from widgets.controls.theme import faded, theme
from widgets.features.competition.centroid_scene import MOST_TRAILS, CentroidScene
from widgets.plots.canvas import PlotCanvas
from widgets.plots.plot import pen

CRAMPED = 130  # pixels of height, below which stars are small and have no numbers


def paint_cells(canvas: PlotCanvas, found: CentroidScene) -> None:
    canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    canvas.painter.setPen(pen(theme.colours.card))
    for unit, cell in enumerate(found.cells):
        canvas.painter.setBrush(faded(theme.series_colour(unit), 0.15))
        canvas.painter.drawPolygon(canvas.polygon(cell))


def paint_units(canvas: PlotCanvas, found: CentroidScene, centres: Floats) -> None:
    colours, painter, places = theme.colours, canvas.painter, found.places
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    shades = len(colours.others)
    for shade in range(shades if len(found.rows) else 0):
        paler = Scale.rising(0, 1, colours.others[shade]).colour(0.55).name()  # than the unit's own star
        canvas.stamp(found.rows[found.nearest % shades == shade], "o", 4, paler)
    canvas.segments(found.component, pen(colours.ink, 1.2, "dashed"))
    canvas.segments(found.links, pen(colours.ink, 1))
    for unit, trail in found.trails.items():
        painter.setPen(pen(theme.series_colour(unit), 1))
        painter.drawPolyline(canvas.polygon(trail))
    canvas.segments(
        found.distances, pen(colours.muted if found.winner is None else colours.violet, 1.4, "dotted")
    )
    if found.origin is not None:
        for unit, place in enumerate(places):
            canvas.arrow(
                found.origin, place, colours.violet if unit == found.selected else theme.series_colour(unit)
            )
    else:
        _paint_stars(canvas, found)
    canvas.stamp(centres, "+", 13, colours.ink, colours.card)
    for start, end in found.moves:
        canvas.arrow(start, end, colours.violet)


def _paint_stars(canvas: PlotCanvas, found: CentroidScene) -> None:
    colours, places = theme.colours, found.places
    cramped = canvas.area.height() < theme.px(CRAMPED)
    size = (19 if len(places) <= MOST_TRAILS else 15 if len(places) <= 150 else 9) * (0.75 if cramped else 1)
    if found.winner is not None:
        canvas.stamp(places[[found.winner]], "o", size + 4, colours.violet)
    if found.selected is not None:
        canvas.stamp(places[[found.selected]], "s", size + 6, "", colours.violet, 2)
    for shade, colour in enumerate(colours.others):
        canvas.stamp(places[shade :: len(colours.others)], "star", size, colour, colours.ink)
    canvas.stamp(places[found.starved], "o", size + 6, "", colours.bad, 1.6)

    named = range(len(places)) if len(places) <= MOST_TRAILS and not cramped else [found.selected]
    canvas.painter.setFont(theme.font("tiny", bold=True))
    for unit in (each for each in named if each is not None):
        hungry = unit in found.starved
        text, (x, y) = f"{unit + 1}{' starved' * hungry}", canvas.pixels(places[unit]).tolist()
        gap, width = theme.px(size / 2 + 4), canvas.painter.fontMetrics().horizontalAdvance(text)
        left = x + gap if x + gap + width < canvas.area.right() else x - gap - width
        canvas.painter.setPen(colours.bad if hungry else colours.ink)
        canvas.painter.drawText(QPointF(left, max(y - 4, canvas.area.top() + theme.px(11))), text)
