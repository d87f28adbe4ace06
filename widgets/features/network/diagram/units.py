"""Painting a column's units and their biases."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from widgets.controls.shading import image_of, ink_on
from widgets.controls.theme import faded, theme
from widgets.features.network.diagram.layout import DiagramLayout, UnitStack
from widgets.features.network.diagram.scene import Scene, UnitColumn


def paint_column(painter: QPainter, scene: Scene, layout: DiagramLayout, index: int, visible: QRectF) -> None:
    """A column's units, with their biases, as far as they are `visible`."""
    column, stack = scene.columns[index], layout.stacks[index]
    units = stack.units_within(visible)
    biases = scene.bias_colours[index]
    if stack.strip:
        _paint_strip(painter, column, stack)
        if biases is not None:
            painter.drawImage(
                stack.bias_boxes[0].united(stack.bias_boxes[column.count - 1]),
                image_of(biases[:, None]),
            )
    else:
        _paint_units(painter, column, stack, units)
        if biases is not None:
            painter.setPen(theme.colours.muted)
            for box, tint in zip(stack.bias_boxes, biases.tolist(), strict=True):
                painter.setBrush(QColor.fromRgba(tint))
                painter.drawEllipse(box)
            painter.setBrush(Qt.BrushStyle.NoBrush)


def paint_exercise_column(painter: QPainter, scene: Scene, layout: DiagramLayout, index: int) -> None:
    """A column whose inputs, biases and targets are in boxes: its units, named inside."""
    column, stack = scene.columns[index], layout.stacks[index]
    units = range(column.count)
    _paint_units(painter, column, stack, units)
    painter.setFont(theme.font())
    for unit, text in enumerate(column.labels):
        painter.setPen(ink_on(_fill_of(column, unit)))
        painter.drawText(stack.boxes[unit], Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
    painter.setFont(theme.font("tiny"))


def _fill_of(column: UnitColumn, unit: int) -> QColor:
    if column.scale and column.fill and unit < column.fill.known:
        return column.scale.colour(column.fill.values[unit])
    return QColor(theme.colours.well)


def _paint_strip(painter: QPainter, column: UnitColumn, stack: UnitStack) -> None:
    """A crowded column as one bar, with a cell for each unit."""
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, stack.pitch < 1)
    painter.fillRect(stack.bounds, QColor(theme.colours.well))
    if column.fill and column.fill.known and column.scale:
        done = stack.boxes[0].united(stack.boxes[column.fill.known - 1])
        painter.drawImage(done, column.scale.image(column.fill.values[: column.fill.known, None]))
    painter.setPen(faded(theme.colours.faint, 0.5))
    cells = stack.boxes[1:] if stack.pitch >= 3 else []
    painter.drawLines([QLineF(cell.topLeft(), cell.topRight()) for cell in cells])
    for unit in column.quiet:
        painter.fillRect(stack.boxes[unit], QColor(theme.colours.faint))
    painter.setPen(QPen(QColor(theme.colours.muted), 1))
    painter.drawRect(stack.bounds)
    if column.current:
        paint_outline(painter, stack.boxes[column.current[0]].united(stack.boxes[column.current[-1]]))


def _paint_units(painter: QPainter, column: UnitColumn, stack: UnitStack, units: range) -> None:
    """Tiles where there is a plane to show, and otherwise discs."""
    colours = theme.colours
    radius = stack.size / 2 if column.tiles is None else 0
    if column.tiles is not None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for unit in units:
            paint_tile(painter, stack.boxes[unit], column.tiles, unit)
        painter.setPen(colours.ink)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawRects(stack.boxes)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    else:
        painter.setPen(colours.ink)
        for unit in units:
            painter.setBrush(_fill_of(column, unit))
            painter.drawEllipse(stack.boxes[unit])
    painter.setPen(colours.faint)
    painter.setBrush(faded(colours.border, 0.9))
    for unit in column.quiet:
        inset = stack.boxes[unit].adjusted(*(stack.size * share for share in (0.2, 0.2, -0.2, -0.2)))
        painter.drawRoundedRect(stack.boxes[unit], radius, radius)
        painter.drawLine(inset.bottomLeft(), inset.topRight())
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for unit in column.current:
        paint_outline(painter, stack.boxes[unit], max(2, radius))


def paint_tile(painter: QPainter, box: QRectF, tiles: QImage, unit: int) -> None:
    side = tiles.width()
    painter.drawImage(box, tiles, QRectF(0, unit * side, side, side))


def paint_snowflake(painter: QPainter, centre: QPointF) -> None:
    """Mark something as frozen."""
    painter.setPen(QPen(QColor(theme.colours.ink), 1.3))
    for x, y in ((0, 5), (4.3, 2.5), (4.3, -2.5)):
        painter.drawLine(centre + QPointF(x, y), centre - QPointF(x, y))


def paint_outline(painter: QPainter, box: QRectF, radius: float = 2, dashed: bool = False) -> None:
    """Mark something as current or, dashed, as selected."""
    gap = 4 if dashed else 1
    painter.setPen(
        QPen(
            QColor(theme.colours.violet),
            1.6 if dashed else 3,
            Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine,
        )
    )
    painter.drawRoundedRect(box.adjusted(-gap, -gap, gap, gap), radius + gap, radius + gap)
