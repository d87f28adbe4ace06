"""Paints a `CentroidScene`: its cells under the rows, and everything else above them."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from simulator.base.arrays import Floats
from widgets.controls.shading import Scale
from widgets.controls.static_text import static_text
from widgets.controls.theme import faded, theme
from widgets.features.competition.centroid_scene import MOST_TRAILS, CentroidScene
from widgets.plots.canvas import PlotCanvas
from widgets.plots.plot import pen

CRAMPED = 130  # pixels of height, below which stars are small and have no numbers


def paint_cells(canvas: PlotCanvas, scene: CentroidScene) -> None:
    """Fill each unit's Voronoi cell with a wash of its colour."""
    canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    canvas.painter.setPen(pen(theme.colours.card))
    for unit, cell in enumerate(scene.cells):
        canvas.painter.setBrush(faded(theme.series_colour(unit), 0.15))
        canvas.painter.drawPolygon(canvas.to_pixels.map(cell))


def paint_units(canvas: PlotCanvas, scene: CentroidScene, centres: Floats) -> None:
    """Paint all that lies above the rows. `centres` are those of k-means, as (count, 2) places."""
    colours = theme.colours
    painter = canvas.painter
    places = scene.places
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    shades = len(colours.others)
    for shade in range(shades if len(scene.rows) else 0):
        paler = Scale.rising(0, 1, colours.others[shade]).colour(0.55).name()  # than the unit's own star
        canvas.stamp(scene.rows[scene.nearest % shades == shade], "o", 4, paler)
    canvas.segments(scene.component, pen(colours.ink, 1.2, "dashed"))
    canvas.segments(scene.links, pen(colours.ink, 1))
    for unit, trail in scene.trails.items():
        painter.setPen(pen(theme.series_colour(unit), 1))
        painter.drawPolyline(canvas.polygon(trail))
    canvas.segments(
        scene.distances, pen(colours.muted if scene.winner is None else colours.violet, 1.4, "dotted")
    )
    if scene.origin is not None:
        for unit, place in enumerate(places):
            canvas.arrow(
                scene.origin, place, colours.violet if unit == scene.selected else theme.series_colour(unit)
            )
    else:
        _paint_stars(canvas, scene)
    canvas.stamp(centres, "+", 13, colours.ink, colours.card)
    for start, end in scene.moves:
        canvas.arrow(start, end, colours.violet)


def _star_size(units: int) -> int:
    """In pixels: the more units, the smaller their stars."""
    if units <= MOST_TRAILS:
        return 19
    return 15 if units <= 150 else 9


def _paint_stars(canvas: PlotCanvas, scene: CentroidScene) -> None:
    """Paint each unit as a star, with its number where there is room, and mark the special ones."""
    colours, places = theme.colours, scene.places
    cramped = canvas.area.height() < theme.px(CRAMPED)
    size = _star_size(len(places)) * (0.75 if cramped else 1)
    if scene.winner is not None:
        canvas.stamp(places[[scene.winner]], "o", size + 4, colours.violet)
    if scene.selected is not None:
        canvas.stamp(places[[scene.selected]], "s", size + 6, "", colours.violet, 2)
    for shade, colour in enumerate(colours.others[: len(places)]):
        canvas.stamp(places[shade :: len(colours.others)], "star", size, colour, colours.ink)
    if scene.starved:
        canvas.stamp(places[scene.starved], "o", size + 6, "", colours.bad, 1.6)

    named = range(len(places)) if len(places) <= MOST_TRAILS and not cramped else [scene.selected]
    canvas.painter.setFont(theme.font("tiny", bold=True))
    gap = theme.px(size / 2 + 4)
    ascent = canvas.painter.fontMetrics().ascent()
    pixels = canvas.pixels(places).tolist()
    taken: list[QRectF] = []
    for unit in (each for each in named if each is not None):
        starved = unit in scene.starved
        text = f"{unit + 1} starved" if starved else f"{unit + 1}"
        laid_out, width, height = static_text(text, "tiny", True, theme.scale)
        x, y = pixels[unit]
        boxes = (
            QRectF(left, top, width, ascent)
            for top in (y - ascent - 2, y + 2)
            for left in (x + gap, x - gap - width)
        )
        free = (box for box in boxes if canvas.area.contains(box) and not any(map(box.intersects, taken)))
        if box := next(free, None):
            taken.append(box)
            canvas.painter.setPen(colours.bad if starved else colours.ink)
            canvas.painter.drawStaticText(
                round(box.left()), round(box.top() + (ascent - height) / 2), laid_out
            )
