"""The diagram's mouse and keys: hover, select, walk, edit, zoom and pan."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QEnterEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QMenu

from simulator.analysis.exercise import is_exercise
from simulator.analysis.exercise_numbers import NumberPlace, place_of
from simulator.model.model import Model
from simulator.model.resizing import kinds_that_fit
from widgets.controls.wheel import notches
from widgets.features.network.diagram.canvas import DiagramCanvas
from widgets.features.network.diagram.exercise_boxes import ExerciseBoxes
from widgets.features.network.diagram.exercise_layout import ExerciseLayout
from widgets.features.network.diagram.layout import Hit
from widgets.features.network.diagram.scene import Scene
from widgets.features.network.diagram.size_buttons import SizeButtons
from widgets.features.network.diagram.unit_labels import known
from widgets.features.network.value_field import ValueField, describe_value
from widgets.features.settings.layer_dialog import LayerDialog
from widgets.features.settings.layer_menu import offer_new_layers
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session
from widgets.session.tips import show_tip_at_once
from widgets.session.view_state import ViewState
from widgets.session.weight_editor import WeightEditor

KEYS = (
    ("Click", "Select a weight, a bias or a unit"),
    ("Up, Down", "Walk the units of a layer"),
    ("Shift+Up, Down", "In feature maps, walk by rows; with Ctrl, by maps"),
    ("Shift+Left, Right", "Walk from layer to layer"),
    ("W, Shift+W", "Walk a unit's weights and bias"),
    ("Enter, double-click", "Type a new value"),
    ("Scroll", "Change the selected value; elsewhere, zoom"),
    ("F", "Freeze a weight, or silence a unit"),
    ("+, −, 0, drag", "Zoom in, out and to fit; pan"),
    ("Esc", "Select nothing, and follow the batch again"),
)


class Diagram(DiagramCanvas):
    """The network diagram, in which weights and units can be selected and edited."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._editor = WeightEditor(session)
        self._drag_from: QPointF | None = None
        self._dragged = False
        self.field = ValueField(self, session)
        self.boxes = ExerciseBoxes(self, session)
        self.size_buttons = SizeButtons(self, session)
        self.size_buttons.hide()
        session.inspected.connect(self.mark_inspected)
        self.setAccessibleName("Network diagram")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_scene(self, view_state: ViewState, scene: Scene) -> None:
        super().show_scene(view_state, scene)
        self._place_controls(caught_up=self._session.caught_up)

    def _place_controls(self, *, caught_up: bool = False) -> None:
        """Put the boxes and the buttons where the layout has them. Outside an exercise, the buttons show
        only under the pointer."""
        layout = self.places
        if not (self.scene and self.view_state and layout):
            return
        if isinstance(layout, ExerciseLayout):
            self.boxes.arrange(self.scene.numbers, layout.boxes, caught_up=caught_up)
        else:
            self.boxes.arrange((), [], caught_up=caught_up)
        model = self.view_state.model
        wanted = model.architecture is not None and (is_exercise(model) or self.underMouse())
        if wanted:
            self.size_buttons.setGeometry(self.button_strip)
            self.size_buttons.arrange(model, self.scene, layout)
        self.size_buttons.setVisible(wanted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_controls()

    def enterEvent(self, event: QEnterEvent) -> None:
        self._place_controls()

    def leaveEvent(self, event: QEvent) -> None:
        self._place_controls()

    def zoom_by(self, factor: float, around: QPointF) -> None:
        super().zoom_by(factor, around)
        self._place_controls()

    def pan_by(self, shift: QPointF) -> None:
        super().pan_by(shift)
        self._place_controls()

    def _hit(self, point: QPointF) -> Hit | None:
        """What is at a point. Until a hidden diagram is drawn again, its layout may be another network's."""
        layout = self.places if self.view_state else None
        return layout.hit(point) if layout and self.frame.contains(point) else None

    def _select(self, hit: Hit | None) -> None:
        if hit is None or hit.unit is None:
            self._session.select(hit.parameter if hit else None)
        elif self.scene:
            column, unit = self.scene.columns[hit.unit[0]], hit.unit[1]
            if column.layer is None:
                self._session.select(competitor=unit)
            else:
                self._session.select(unit=(column.layer, unit), stop=-1 if column.is_last else column.stop)
        self.setAccessibleDescription(self.describe(hit) if hit and self.view_state else "")

    def describe(self, hit: Hit) -> str:
        """The exact numbers of what is under the pointer."""
        assert self.scene and self.view_state
        if hit.unit is None:
            return describe_value(self.view_state, hit.parameter or 0)
        column, unit = self.scene.columns[hit.unit[0]], hit.unit[1]
        name = column.names[unit] if hit.unit[0] == 0 else f"{column.title}: unit {unit + 1}"
        numbers = {reading.symbol or "value": reading.values[unit] for reading in known(column, unit)}
        if column.targets is not None:
            name = f"{column.title}: {column.names[unit]}"
            numbers["target"] = column.targets[unit]
        return "\n".join([name, *(f"{what} = {value:.12g}" for what, value in numbers.items())])

    # Mouse

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag_from, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_from is not None:
            shift = event.position() - self._drag_from
            if self._dragged or shift.manhattanLength() > 4:
                self._drag_from, self._dragged = event.position(), True
                self.pan_by(shift)
            return
        hit = self._hit(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if hit else Qt.CursorShape.ArrowCursor)
        show_tip_at_once(self, event, self.describe(hit) if hit else "")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag_from is not None and not self._dragged:
            self._select(self._hit(event.position()))
            if self.boxes.shown:  # a click on an edge is as good as one on its box
                self.begin_typing()
        self._drag_from = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self._hit(event.position())
        self._select(hit)
        if hit is None:
            self.zoom_by(0, event.position())
        self.begin_typing()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not (turned := notches(event)):
            return
        chosen = self._session.selection.parameter
        if chosen is not None and not self._session.playing and self._hit(event.position()) == Hit(chosen):
            self._editor.scroll(chosen, event)
        else:
            self.zoom_by(1.25**turned, event.position())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.view_state:
            if event.reason() == QContextMenuEvent.Reason.Mouse:
                self._select(self._hit(QPointF(event.pos())))
            selection = self._session.selection
            menu = self._editor.menu(self, self.view_state.model, selection)
            if selection.parameter is not None:
                menu.addAction("Type a new value", self.begin_typing)
            if selection.unit and self.view_state.model.architecture:
                model = self.view_state.model
                for text, entry in self.size_buttons.entries_for(model, *selection.unit).items():
                    menu.addAction(text.replace("&", "&&"), entry)
                self._add_layer_entries(menu, model, selection.unit[0])
            menu.addAction("Zoom to fit", lambda: self.zoom_by(0, QPointF()))
            menu.popup(event.globalPos())

    def _add_layer_entries(self, menu: QMenu, model: Model, layer: int) -> None:
        """A hidden layer's settings, and any other kinds of layer than dense that can follow it."""
        layers = model.network.layers
        if 0 <= layer < len(layers) - 1:
            menu.addAction(
                f"Change {layers[layer].name}…",
                lambda: LayerDialog(self.window(), self._session, layer).show_beside(self),
            )
        if layer < len(layers) - 1 and len(kinds_that_fit(model, layer + 1)) > 1:
            offer_new_layers(menu.addMenu("Add a layer of a kind"), self._session, model, layer + 1)

    # Keys

    def _selected_place(self) -> NumberPlace | None:
        index = self._session.selection.parameter
        network = self.view_state and self.view_state.model.architecture
        return place_of(network, index) if network and index is not None else None

    def event(self, event: QEvent) -> bool:
        is_shortcut = event.type() == QEvent.Type.ShortcutOverride
        is_paste = (
            is_shortcut and isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Paste)
        )
        if is_paste and self._selected_place():
            event.accept()  # or else the window would open the text as a table
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        moves = {
            Qt.Key.Key_Up: (0, -1),
            Qt.Key.Key_Down: (0, 1),
            Qt.Key.Key_Left: (-1, 0),
            Qt.Key.Key_Right: (1, 0),
        }
        zooms = {Qt.Key.Key_Plus: 1.5, Qt.Key.Key_Equal: 1.5, Qt.Key.Key_Minus: 1 / 1.5, Qt.Key.Key_0: 0}
        if event.matches(QKeySequence.StandardKey.Paste) and (place := self._selected_place()):
            ExerciseEditor(self._session).paste(place, QGuiApplication.clipboard().text())
        elif key in moves:
            self._walk(*moves[key])
        elif key in zooms:
            self.zoom_by(zooms[key], self.frame.center())
        elif key == Qt.Key.Key_W:
            self._walk_weights(-1 if shift else 1)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.begin_typing()
        elif key == Qt.Key.Key_F and self.view_state:
            self._editor.toggle_selected(self.view_state.model)
        elif key == Qt.Key.Key_Escape:
            self._session.follow(None)
            self._select(None)
        else:
            event.ignore()

    def _current_unit(self) -> tuple[int, int] | None:
        """The (column, unit) that is selected, or that the selected weight or bias belongs to."""
        index = self._session.selection.parameter
        if index is None or not (self.scene and self.places):
            return self.selected_unit
        if found := self.places.locate(index):
            return self.scene.links[found[0]].target, found[2]
        for place, column in enumerate(self.scene.columns):
            if column.first_bias is not None and 0 <= index - column.first_bias < column.count:
                return place, index - column.first_bias
        return None

    def _walk(self, across: int, down: int) -> None:
        """Select a neighbouring unit, and pan to it. With no selection, start at the top of column 1."""
        if self.scene and self.places:
            column, unit = self._current_unit() or (1 - across, -down)
            column = min(len(self.scene.columns) - 1, max(0, column + across))
            unit = min(self.scene.columns[column].count - 1, max(0, unit + down))
            self._select(Hit(unit=(column, unit)))
            centre = self.places.stacks[column].boxes[unit].center()
            if not self.frame.contains(centre):
                self.pan_by(self.frame.center() - centre)

    def _walk_weights(self, direction: int) -> None:
        """Select the next or the previous of the current unit's incoming weights and bias."""
        column, unit = self._current_unit() or (1, 0)
        if self.scene and column > 0:
            first_bias = self.scene.columns[column].first_bias
            chosen = self._session.selection.parameter
            incoming = [link.indices[:, unit] for link in self.scene.links if link.target == column]
            indices = [int(index) for weights in incoming for index in weights]
            if first_bias is not None:
                indices.append(first_bias + unit)
            if not indices:
                return
            place = indices.index(chosen) + direction if chosen in indices else min(0, direction)
            self._select(Hit(indices[place % len(indices)]))

    # Editing

    def begin_typing(self) -> None:
        """Pause, and open a box over the selected weight or bias for its new value."""
        index = self._session.selection.parameter
        if self.scene and self.boxes.shown:
            for number, box in zip(self.scene.numbers, self.boxes.shown, strict=True):
                if index is not None and number.index == index:
                    box.setFocus()
        elif index is not None and self.view_state and self.places and (point := self.places.anchor(index)):
            self.field.open(self.view_state, index, point)
