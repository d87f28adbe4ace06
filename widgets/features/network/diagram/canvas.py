"""The widget that paints a scene, with zoom and pan."""

from functools import partial

from PySide6.QtCore import QPointF, QRect, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QWidget

from widgets.controls.shading import image_of
from widgets.controls.theme import faded, theme
from widgets.features.network.diagram import units
from widgets.features.network.diagram.edges import Edge, EdgePainter, active_edges, paths_to_loss
from widgets.features.network.diagram.exercise_boxes import paint_box_labels
from widgets.features.network.diagram.exercise_layout import ExerciseLayout, box_width
from widgets.features.network.diagram.headings import HEADING_HEIGHT, paint_headings, word_headings
from widgets.features.network.diagram.labelling import Labelling
from widgets.features.network.diagram.layout import LEAST_NAMED_PITCH, MOST_EDGES, DiagramLayout
from widgets.features.network.diagram.scene import Scene
from widgets.features.network.diagram.size_buttons import BAR_HEIGHT
from widgets.features.network.quantities import QUANTITY_NAMES
from widgets.features.network.tensors.parts import LINE, Links, Outline, ScaleLegend, Text
from widgets.plots.pixmap_cache import PixmapCache
from widgets.session.view_state import ViewState

FOOTER_HEIGHT = 20
MOST_ZOOM = 60.0
_WRAPPED = Qt.TextFlag.TextWrapAnywhere | Qt.TextFlag.TextWordWrap


class DiagramCanvas(QWidget):
    """Paints a `Scene`, and animates the signals along its edges whenever the cursor moves."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.scene: Scene | None = None
        self.view_state: ViewState | None = None
        self.inspected: int | None = None  # the parameter that the inspector is showing
        self.zoom, self._pan = 1.0, QPointF()
        self._note_height = 0  # of the note above the footer, which has the details too long for headings
        self._note_measured_for: tuple[object, ...] = ()
        # It starts with the key that it was made for.
        self._cached_layout: tuple[tuple[object, ...], DiagramLayout, EdgePainter] | None = None
        self._top_margin, self._bottom_margin = PixmapCache(), PixmapCache()
        # While signals run, the rest of a scene holds still, and is painted once.
        self._under_signals, self._over_signals = PixmapCache(), PixmapCache()
        self._scenes_shown = 0
        self._signal_animation = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=380)
        self._signal_animation.valueChanged.connect(self._repaint)
        self._signal_animation.finished.connect(self._repaint)

    def _repaint(self) -> None:
        self.update()

    def show_scene(self, view_state: ViewState, scene: Scene) -> None:
        before = self.view_state and (self.view_state.snapshot.update, self.view_state.snapshot.cursor)
        same_layout = self.scene is not None and scene.layout_key == self.scene.layout_key
        if not same_layout:
            self.zoom, self._pan = 1.0, QPointF()
        self.scene, self.view_state = scene, view_state
        self._scenes_shown += 1
        if before != (view_state.snapshot.update, view_state.snapshot.cursor):
            self._signal_animation.stop()
            if before and any(link.active for link in scene.links):  # a first scene, as in a figure, is still
                self._signal_animation.start()
        changing = QRegion(self.rect())
        if same_layout and view_state.playing_fast:  # or the buttons there would be painted in every frame
            changing -= self.button_strip
        self.update(changing)

    def mark_inspected(self, index: int | None) -> None:
        if index != self.inspected:
            self.inspected = index
            self.update()

    def release(self) -> None:
        """Let go of the view state. The zoom stays for the next scene of the same shape."""
        self.view_state = None

    # Geometry

    @property
    def frame(self) -> QRectF:
        """The part of the widget between the headings and the footer."""
        top = theme.px(HEADING_HEIGHT + BAR_HEIGHT)
        return QRectF(self.rect()).adjusted(0, top, 0, -theme.px(FOOTER_HEIGHT) - self._note_height)

    @property
    def button_strip(self) -> QRect:
        """The room for the + and − buttons, between the headings and the frame."""
        height = theme.px(BAR_HEIGHT)
        return QRect(0, round(self.frame.top()) - height - 2, self.width(), height)

    def _arrange(self, scene: Scene) -> tuple[DiagramLayout, EdgePainter]:
        """The layout at the present size, zoom and pan, and its edge painter. It keeps the pan in bounds."""
        layout, edges = self._arrange_in_frame(scene)
        wording_key = (layout, [(each.title, each.detail) for each in scene.columns])
        if wording_key == self._note_measured_for:
            return layout, edges
        self._note_measured_for = wording_key
        note = word_headings(scene, layout)[1]
        height = (
            QFontMetrics(theme.font("tiny")).boundingRect(self.rect(), _WRAPPED, note).height() if note else 0
        )
        if height != self._note_height:
            self._note_height = height
            return self._arrange_in_frame(scene)
        return layout, edges

    def _arrange_in_frame(self, scene: Scene) -> tuple[DiagramLayout, EdgePainter]:
        # Wide layers need height; width is needed only until the columns have room for their numbers.
        horizontal_zoom = min(self.zoom, max(2.0, theme.px(220) * len(scene.columns) / max(1, self.width())))
        frame = self.frame
        width, height = frame.width() * horizontal_zoom, frame.height() * self.zoom
        self._pan = QPointF(
            min(0.0, max(frame.width() - width, self._pan.x())),
            min(0.0, max(frame.height() - height, self._pan.y())),
        )
        area = QRectF(frame.left() + self._pan.x(), frame.top() + self._pan.y(), width, max(1.0, height))
        stepping = bool(self.view_state and self.view_state.snapshot.cursor)
        key = (area, theme.scale, scene.layout_key, scene.numbers and (box_width(scene), stepping))
        if self._cached_layout is None or self._cached_layout[0] != key:
            boxed = (
                ExerciseLayout.fitting(scene, area, stepping) if scene.numbers and self.zoom == 1 else None
            )
            layout = boxed or DiagramLayout(scene, area)
            self._cached_layout = key, layout, EdgePainter(layout)
        return self._cached_layout[1:]

    @property
    def places(self) -> DiagramLayout | None:
        """Where the scene's parts are now."""
        return self._arrange(self.scene)[0] if self.scene else None

    def zoom_by(self, factor: float, around: QPointF) -> None:
        """Zoom, keeping the point `around` still. A factor of 0 zooms out to fit."""
        if self.scene and not isinstance(self.places, ExerciseLayout):  # that shows every number already
            old = self._arrange(self.scene)[0].area
            self.zoom = min(MOST_ZOOM, max(1.0, self.zoom * factor))
            new = self._arrange(self.scene)[0].area
            offset = around - self.frame.topLeft()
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
        """The selected unit as (column, unit), if this scene shows it."""
        if not (self.scene and self.view_state):
            return None
        selection = self.view_state.selection
        if self.scene.competitive and selection.competitor is not None:
            return 1, selection.competitor
        if selection.unit:
            layer, unit = selection.unit
            column = self.scene.column_of(layer, selection.stop)
            if column is not None and unit < self.scene.columns[column].count:
                return column, unit
        return None

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not (self.scene and self.view_state):
                painter.fillRect(self.rect(), QColor(theme.colours.card))
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font("tiny"))
            layout, edges = self._arrange(self.scene)
            under = partial(self._paint_under_signals, self.scene, self.view_state, layout, edges)
            over = partial(self._paint_over_signals, self.scene, self.view_state, layout)
            if self._signal_animation.state() != QVariantAnimation.State.Running:
                under(painter)
                over(painter)
                return
            box, content = QRectF(self.rect()), (self._scenes_shown, self.inspected, layout, theme.colours)
            self._under_signals.paint(painter, box, content, under, theme.colours.card)
            self._paint_signals(painter, self.scene, edges)
            self._over_signals.paint(painter, box, content, over)

    def _clip_to_frame(self, painter: QPainter) -> None:
        if self.zoom > 1:
            painter.setClipRect(self.frame)

    def _paint_under_signals(
        self,
        scene: Scene,
        view_state: ViewState,
        layout: DiagramLayout,
        edges: EdgePainter,
        painter: QPainter,
    ) -> None:
        self._paint_background(painter, scene, layout)
        self._clip_to_frame(painter)
        self._paint_weights(painter, scene, view_state, layout, edges)

    def _paint_signals(self, painter: QPainter, scene: Scene, edges: EdgePainter) -> None:
        self._clip_to_frame(painter)
        share = float(self._signal_animation.currentValue())
        for link, each in enumerate(scene.links):
            edges.paint_signals(
                painter, active_edges(scene, link), share if each.flow == "forward" else 1 - share
            )

    def _paint_over_signals(
        self, scene: Scene, view_state: ViewState, layout: DiagramLayout, painter: QPainter
    ) -> None:
        self._clip_to_frame(painter)
        for place in range(len(layout.stacks)):
            if isinstance(layout, ExerciseLayout):
                units.paint_exercise_column(painter, scene, layout, place)
            else:
                units.paint_column(painter, scene, layout, place, self.frame)
        self._paint_picture(painter, scene, layout)
        self._paint_overlays(painter, scene, view_state, layout)

    def _paint_background(self, painter: QPainter, scene: Scene, layout: DiagramLayout) -> None:
        """The card with its margins, which seldom change."""
        columns = [(each.title, each.detail, each.scale) for each in scene.columns]
        content = (layout, scene.fixed_biases, scene.quantity, scene.scale, theme.colours, columns)
        frame, card = self.frame, theme.colours.card
        painter.fillRect(frame.toAlignedRect(), card)
        above = QRectF(0, 0, frame.width(), frame.top())
        below = QRectF(0, frame.bottom(), frame.width(), self.height() - frame.bottom())
        self._top_margin.paint(painter, above, content, partial(self._paint_top, scene, layout), card)
        self._bottom_margin.paint(painter, below, content, partial(self._paint_bottom, scene, layout), card)

    def _paint_top(self, scene: Scene, layout: DiagramLayout, painter: QPainter) -> None:
        headings, _ = word_headings(scene, layout)
        paint_headings(painter, scene, layout, headings, self.width())

    def _paint_bottom(self, scene: Scene, layout: DiagramLayout, painter: QPainter) -> None:
        """What the headings have no room for, and the footer."""
        _, note = word_headings(scene, layout)
        painter.setPen(theme.colours.muted)
        painter.drawText(QRectF(0, self.frame.bottom(), self.width(), self._note_height), _WRAPPED, note)
        self._paint_footer(painter, scene, layout)

    def _paint_weights(
        self,
        painter: QPainter,
        scene: Scene,
        view_state: ViewState,
        layout: DiagramLayout,
        edges: EdgePainter,
    ) -> None:
        """The edges and heat maps, with the selected edge and the active ones highlighted."""
        selected = view_state.selection.parameter
        if selected is not None and not scene.competitive:
            self._paint_paths(painter, scene, layout, edges, selected)
        uses = [
            edge for index in {selected, self.inspected} if index is not None for edge in layout.uses(index)
        ]
        if chosen := [edge for edge in uses if edge[0] not in layout.heat_maps]:
            edges.paint_glow(painter, chosen, theme.px(16 if layout.curved else 9), 0.28)
        active = [active_edges(scene, link) for link in range(len(scene.links))]
        for link, running in enumerate(active):
            if link in layout.heat_maps:
                unit_edges = running or self._selected_unit_edges(scene, link)
                painter.setOpacity(0.45 if unit_edges else 1)
                edges.paint_heat_map(painter, scene, link)
                painter.setOpacity(1)
                edges.paint_edges(painter, scene, unit_edges)
            elif running:
                edges.paint_glow(painter, running, theme.px(9 if layout.curved else 5), 0.13)
        if layout.curved and self.zoom == 1:
            edges.paint_curves_from_cache(painter, scene)
        elif layout.curved or view_state.playing_fast:
            # Smoothing hundreds of lines takes longer than a frame, so it waits until they hold still.
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, layout.curved)
            edges.paint_edges(painter, scene)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        else:
            edges.paint_lines_from_cache(painter, scene, QRectF(self.rect()))
        for source, target in scene.skips:
            edges.paint_skip(painter, source, target)

    def _paint_paths(
        self, painter: QPainter, scene: Scene, layout: DiagramLayout, edges: EdgePainter, index: int
    ) -> None:
        """Light the edges and the units through which a parameter reaches the loss."""
        on_the_way, reached = paths_to_loss(scene, index)
        edges.paint_glow(painter, on_the_way, theme.px(12 if layout.curved else 9), 0.16)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(theme.colours.violet, 0.22))
        for column, unit in reached:
            stack = layout.stacks[column]
            margin = 0 if stack.strip else theme.px(5)
            radius = margin + (stack.size / 2 if scene.columns[column].tiles is None else 0)
            halo = stack.boxes[unit].adjusted(-theme.px(5), -margin, theme.px(5), margin)
            painter.drawRoundedRect(halo, radius if margin else 0, radius if margin else 0)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _selected_unit_edges(self, scene: Scene, link: int) -> list[Edge]:
        """The selected unit's edges in one link; of a great many, the strongest."""
        if not self.selected_unit:
            return []
        column, unit = self.selected_unit
        sources, targets = scene.links[link].indices.shape
        if column == scene.links[link].target:
            unit_edges = [(link, source, unit) for source in range(sources)]
        elif column == scene.links[link].source:
            unit_edges = [(link, unit, target) for target in range(targets)]
        else:
            return []
        unit_edges.sort(key=lambda edge: abs(scene.shown[scene.links[link].indices[edge[1:]]]))
        return unit_edges[-MOST_EDGES // 2 :]

    def _paint_picture(self, painter: QPainter, scene: Scene, layout: DiagramLayout) -> None:
        """The inputs as a picture, with its caption and its scale, and the way to their column."""
        if not (scene.picture and (box := layout.picture)):
            return
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.drawImage(box, image_of(scene.picture.pixels[0]))
        Outline(box, 1, colour="border").paint(painter)
        inputs = layout.stacks[0]
        if inputs.strip and inputs.pitch < theme.px(LEAST_NAMED_PITCH):  # or else names stand in between
            start = QPointF(box.right() + 1, box.center().y())
            Links([(start, inputs.bounds.topLeft()), (start, inputs.bounds.bottomLeft())]).paint(painter)
        line = QRectF(box.left() - 4, box.bottom() + 2, box.width() + 12, theme.px(LINE))
        if self.frame.contains(line.united(line.translated(0, line.height()))):
            Text(line, scene.caption, size="tiny").paint(painter)
            ScaleLegend(line.translated(0, line.height()), "", scene.picture.scale).paint(painter)
        column, unit = self.selected_unit or (None, 0)
        if column == 0:
            Outline(layout.pixel_box(unit)).paint(painter)
        painter.restore()

    def _paint_overlays(
        self, painter: QPainter, scene: Scene, view_state: ViewState, layout: DiagramLayout
    ) -> None:
        """What lies on top: the selection, frozen weights' snowflakes, and the labels."""
        selected = self.selected_unit
        if selected:
            column, unit = selected
            stack = layout.stacks[column]
            is_disc = scene.columns[column].tiles is None and not stack.strip
            units.paint_outline(painter, stack.boxes[unit], stack.size / 2 if is_disc else 2, dashed=True)
        for index in scene.frozen:
            if point := layout.anchor(index):
                if isinstance(layout, ExerciseLayout):  # beside the box, which would hide it
                    point += QPointF(box_width(scene) / 2 + theme.px(7), 0)
                units.paint_snowflake(painter, point)
        parameter = view_state.selection.parameter
        tagged = self.inspected if parameter is None else parameter
        if isinstance(layout, ExerciseLayout):
            paint_box_labels(painter, scene, layout, {parameter, self.inspected})
        elif tagged is not None and (point := layout.anchor(tagged)):
            edge = layout.locate(tagged)
            if edge is None:
                units.paint_outline(painter, QRectF(point - QPointF(4, 4), point + QPointF(4, 4)), 4)
            elif edge[0] in layout.heat_maps:
                units.paint_outline(painter, layout.cell(*edge), 4)
        Labelling(painter, scene, layout, self.frame).paint(selected, tagged)

    def _paint_footer(self, painter: QPainter, scene: Scene, layout: DiagramLayout) -> None:
        """The colour scale on the right, and as many notes as fit on the left."""
        metrics = painter.fontMetrics()
        y = self.height() - theme.px(FOOTER_HEIGHT) / 2 + 2
        bar_width = theme.px(90)
        number_width = metrics.horizontalAdvance(scene.scale.label(0)) + 6
        scene.scale.paint_between_numbers(
            painter, QPointF(self.width() - number_width - bar_width / 2, y), bar_width
        )
        name = QUANTITY_NAMES[scene.quantity]
        left = self.width() - 2 * number_width - bar_width - 4 - metrics.horizontalAdvance(name)
        painter.drawText(QPointF(left, y + theme.px(4)), name)
        has_biases = any(column.first_bias is not None for column in scene.columns)
        applies = {
            "Steps between columns are not drawn.": not all(link.direct for link in scene.links),
            "Dashed: negative.": len(layout.heat_maps) < len(scene.links),
            "Dot: bias.": has_biases and not isinstance(layout, ExerciseLayout),
            "The biases are fixed.": has_biases and scene.fixed_biases,
            "Map: a row per source, a column per unit.": bool(layout.heat_maps),
            "Tile: a unit's output across the plane.": scene.columns[0].tiles is not None,
            "Scroll to zoom.": any(stack.strip for stack in layout.stacks),
        }
        notes = [note for note in applies if applies[note]]
        while metrics.horizontalAdvance(" ".join(notes)) > left - 12 and notes:
            notes.pop()
        painter.drawText(QPointF(0, y + theme.px(4)), " ".join(notes))
