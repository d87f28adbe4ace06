"""The widget that paints a scene, with zoom and pan."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from simulator.base.wording import number
from widgets.controls.theme import theme
from widgets.features.network.diagram import units
from widgets.features.network.diagram.edges import Edge, EdgePainter, active_edges
from widgets.features.network.diagram.layout import MOST_EDGES, DiagramLayout, shape_of
from widgets.features.network.diagram.scene import QUANTITY_NAMES, Scene
from widgets.session.view_state import ViewState

FOOTER = 20
MOST_ZOOM = 60.0
_SYMBOLS = {"weights": "{}", "gradients": "∂L/∂{}", "change": "Δ{}", "update": "Δ{}"}


class DiagramCanvas(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.scene: Scene | None = None
        self.view_state: ViewState | None = None
        self.zoom, self._pan = 1.0, QPointF()
        self._arranged: tuple[tuple[object, ...], DiagramLayout, EdgePainter] | None = None
        self._margins: tuple[tuple[object, ...], QPixmap] | None = None
        self._pulse = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=380)
        self._pulse.valueChanged.connect(self._repaint)
        self._pulse.finished.connect(self._repaint)

    def _repaint(self) -> None:
        self.update()

    def show_scene(self, view_state: ViewState, scene: Scene) -> None:
        before = self.view_state and (self.view_state.snapshot.update, self.view_state.snapshot.cursor)
        if self.scene and shape_of(scene) != shape_of(self.scene):
            self.zoom, self._pan = 1.0, QPointF()
        self.scene, self.view_state = scene, view_state
        if before != (view_state.snapshot.update, view_state.snapshot.cursor):
            self._pulse.stop()
            if any(link.active for link in scene.links):
                self._pulse.start()
        self.update()

    def release(self) -> None:
        """Let go of the moment. The zoom stays for the next scene of the same shape."""
        self.view_state = None

    # Geometry

    @property
    def frame(self) -> QRectF:
        """Between the headings and the footer."""
        return QRectF(self.rect()).adjusted(0, theme.px(units.HEADING + 4), 0, -theme.px(FOOTER))

    def _arrange(self, scene: Scene) -> tuple[DiagramLayout, EdgePainter]:
        # Wide layers need height; width is needed only until the columns have room for their numbers.
        across = min(self.zoom, max(2.0, theme.px(220) * len(scene.columns) / max(1, self.width())))
        frame = self.frame
        width, height = frame.width() * across, frame.height() * self.zoom
        self._pan = QPointF(
            min(0.0, max(frame.width() - width, self._pan.x())),
            min(0.0, max(frame.height() - height, self._pan.y())),
        )
        area = QRectF(frame.left() + self._pan.x(), frame.top() + self._pan.y(), width, max(1.0, height))
        if self._arranged is None or self._arranged[0] != (area, *shape_of(scene)):
            layout = DiagramLayout(scene, area)
            self._arranged = (area, *shape_of(scene)), layout, EdgePainter(layout)
        return self._arranged[1:]

    @property
    def places(self) -> DiagramLayout | None:
        return self._arrange(self.scene)[0] if self.scene else None

    def zoom_by(self, factor: float, around: QPointF) -> None:
        if self.scene:
            old = self._arrange(self.scene)[0].area
            self.zoom = min(MOST_ZOOM, max(1.0, self.zoom * factor))
            new, offset = self._arrange(self.scene)[0].area, around - self.frame.topLeft()
            inside = around - old.topLeft()
            self._pan = offset - QPointF(
                inside.x() * new.width() / old.width(), inside.y() * new.height() / old.height()
            )
            self.update()

    def pan_by(self, shift: QPointF) -> None:
        self._pan += shift
        self.update()

    @property
    def selected_unit(self) -> tuple[int, int] | None:
        """As (column, unit)."""
        if not (self.scene and self.view_state):
            return None
        selection = self.view_state.selection
        if self.scene.competitive and selection.competitor is not None:
            return 1, selection.competitor
        if selection.unit and (not self.scene.competitive or selection.unit[0] < 0):
            column, unit = selection.unit[0] + 1, selection.unit[1]
            return (column, unit) if unit < self.scene.columns[column].count else None
        return None

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours.card))
            if self.scene and self.view_state:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setFont(theme.font("tiny"))
                layout, edges = self._arrange(self.scene)
                self._paint_margins(painter, self.scene, layout, self.view_state.playing_fast)
                if self.zoom > 1:
                    painter.setClipRect(self.frame)
                self._paint_weights(painter, self.scene, self.view_state, layout, edges)
                for place in range(len(layout.stacks)):
                    units.paint_column(painter, self.scene, layout, place, self.frame)
                self._paint_marks(painter, self.scene, self.view_state, layout)

    def _paint_margins(
        self, painter: QPainter, scene: Scene, layout: DiagramLayout, playing_fast: bool
    ) -> None:
        """The headings and the footer. While racing they seldom change, and come from a copy."""
        if playing_fast:
            headings = [(each.title, each.detail, each.scale) for each in scene.columns]
            content = (layout, scene.quantity, scene.scale, theme.colours, self.devicePixelRatioF(), headings)
            if self._margins is None or self._margins[0] != content:
                copy = QPixmap(self.size() * self.devicePixelRatioF())
                copy.setDevicePixelRatio(self.devicePixelRatioF())
                copy.fill(theme.colours.card)
                with QPainter(copy) as copier:
                    copier.setFont(painter.font())
                    self._paint_margins(copier, scene, layout, playing_fast=False)
                self._margins = content, copy
            painter.drawPixmap(0, 0, self._margins[1])
            return
        for column, stack in zip(scene.columns, layout.stacks, strict=True):
            units.paint_heading(painter, column, stack, layout.spacing)
        self._paint_footer(painter, scene, layout)

    def _paint_weights(
        self,
        painter: QPainter,
        scene: Scene,
        view_state: ViewState,
        layout: DiagramLayout,
        edges: EdgePainter,
    ) -> None:
        chosen = (
            None if view_state.selection.parameter is None else layout.locate(view_state.selection.parameter)
        )
        if chosen and chosen[0] not in layout.maps:
            edges.glow(painter, [chosen], theme.px(16 if layout.curved else 9), 0.28)
        active = [active_edges(scene, link) for link in range(len(scene.links))]
        for link, running in enumerate(active):
            if link in layout.maps:
                fan = running or self._fan(scene, link)
                painter.setOpacity(0.45 if fan else 1)
                edges.paint_map(painter, scene, link)
                painter.setOpacity(1)
                edges.paint_edges(painter, scene, fan)
            elif running:
                edges.glow(painter, running, theme.px(9 if layout.curved else 5), 0.13)
        # Smoothing hundreds of lines takes longer than a frame, so it waits until they hold still.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, layout.curved or not view_state.playing_fast)
        edges.paint_edges(painter, scene)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for link, each in enumerate(scene.links):
            if each.skip:
                edges.skip(painter, link)
            if self._pulse.state() == QVariantAnimation.State.Running:
                share = float(self._pulse.currentValue())
                edges.signals(painter, active[link], share if each.flow == "forward" else 1 - share)

    def _fan(self, scene: Scene, link: int) -> list[Edge]:
        """The selected unit's edges in one link; of a great many, the strongest."""
        column, unit = self.selected_unit or (-2, 0)
        sources, targets = scene.links[link].indices.shape
        fan = [(link, source, unit) for source in range(sources)] if column == link + 1 else []
        fan += [(link, unit, target) for target in range(targets)] if column == link else []
        fan.sort(key=lambda edge: abs(scene.shown[scene.links[link].indices[edge[1:]]]))
        return fan[-MOST_EDGES // 2 :]

    def _paint_marks(
        self, painter: QPainter, scene: Scene, view_state: ViewState, layout: DiagramLayout
    ) -> None:
        if self.selected_unit:
            column, unit = self.selected_unit
            stack = layout.stacks[column]
            round_ = scene.columns[column].tiles is None and not stack.strip
            units.outline(painter, stack.boxes[unit], stack.size / 2 if round_ else 2, dashed=True)
        for index in scene.frozen:
            if point := layout.anchor(index):
                painter.setPen(QPen(QColor(theme.colours.ink), 1.3))
                for x, y in ((0, 5), (4.3, 2.5), (4.3, -2.5)):  # a snowflake
                    painter.drawLine(point + QPointF(x, y), point - QPointF(x, y))
        for place, (shown, stack) in enumerate(zip(scene.columns, layout.stacks, strict=True)):
            wanted = shown.current[:1] if len(shown.current) == 1 else range(0)
            chosen = self.selected_unit
            for unit in [chosen[1]] if chosen and chosen[0] == place else wanted:
                if not stack.lines and (place or stack.strip):
                    units.paint_close_up(painter, shown, stack, unit, self.frame)
        self._paint_edge_numbers(painter, scene, view_state.selection.parameter, layout)
        self._paint_selected_value(painter, scene, view_state.selection.parameter, layout)

    def _paint_edge_numbers(
        self, painter: QPainter, scene: Scene, selected: int | None, layout: DiagramLayout
    ) -> None:
        """Each goes to the first place along its edge that is free."""
        if not len(scene.labelled):
            return
        taken = [
            stack.room(unit, layout.spacing)
            for stack in layout.stacks
            if not stack.strip
            for unit in range(stack.count)
        ]
        if selected is not None and (point := layout.anchor(selected)):
            taken.append(
                QRectF(point - QPointF(theme.px(44), theme.px(27)), point + QPointF(theme.px(44), 0))
            )
        for index in scene.labelled.tolist():
            if index != selected and (edge := layout.locate(index)) and edge[0] not in layout.maps:
                text = number(scene.shown[index], 3 if scene.quantity == "weights" else 4, signed=True)
                boxes = (
                    _tag_box(painter, layout.along(*edge, share), text)
                    for share in layout.clear_shares(*edge)
                )
                if box := next((box for box in boxes if not any(map(box.intersects, taken))), None):
                    taken.append(box)
                    _paint_tag(
                        painter,
                        box,
                        text,
                        scene.scale.colour(np.sign(scene.shown[index]) * scene.scale.high / 2).name(),
                    )

    def _paint_selected_value(
        self, painter: QPainter, scene: Scene, index: int | None, layout: DiagramLayout
    ) -> None:
        if index is not None and (point := layout.anchor(index)):
            found = layout.locate(index)
            if found is None or found[0] in layout.maps:
                units.outline(
                    painter,
                    layout.cell(*found) if found else QRectF(point - QPointF(4, 4), point + QPointF(4, 4)),
                    4,
                )
            symbol = _SYMBOLS[scene.quantity].format("w" if found else "b")
            shift = QPointF(0 if found else -theme.px(26), -theme.px(18))
            text = f"{symbol} = {number(scene.shown[index], 4, signed=True)}"
            _paint_tag(painter, _tag_box(painter, point + shift, text), text, theme.colours.violet)

    def _paint_footer(self, painter: QPainter, scene: Scene, layout: DiagramLayout) -> None:
        y, metrics = self.height() - theme.px(FOOTER) / 2 + 2, painter.fontMetrics()
        bar, numbers = theme.px(90), metrics.horizontalAdvance(scene.scale.label(0)) + 6
        scene.scale.paint_between_numbers(painter, QPointF(self.width() - numbers - bar / 2, y), bar)
        name = QUANTITY_NAMES[scene.quantity]
        left = self.width() - 2 * numbers - bar - 4 - metrics.horizontalAdvance(name)
        painter.drawText(QPointF(left, y + theme.px(4)), name)
        notes = ["Dashed: negative."] * (len(layout.maps) < len(scene.links))
        notes += ["Dot: bias."] * (scene.columns[1].first_bias is not None)
        notes += ["Map: a row per source, a column per unit."] * bool(layout.maps)
        notes += ["Tile: a unit's output across the plane."] * (scene.columns[0].tiles is not None)
        notes += ["Scroll to zoom."] * any(stack.strip for stack in layout.stacks)
        while metrics.horizontalAdvance(" ".join(notes)) > left - 12 and notes:
            notes.pop()
        painter.drawText(QPointF(0, y + theme.px(4)), " ".join(notes))


def _tag_box(painter: QPainter, centre: QPointF, text: str) -> QRectF:
    box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 8, theme.px(16))
    box.moveCenter(centre)
    return box


def _paint_tag(painter: QPainter, box: QRectF, text: str, border: str) -> None:
    painter.setPen(QPen(QColor(border), 1.2))
    painter.setBrush(QColor(theme.colours.card))
    painter.drawRoundedRect(box, 4, 4)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(theme.colours.ink)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
