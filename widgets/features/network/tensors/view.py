"""The widget that paints a tensor scene, with its mouse, keys and buttons."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QMenu, QWidget

from simulator.layers.tape import INPUTS
from simulator.run import Run
from widgets.controls import Button
from widgets.controls.theme import theme
from widgets.controls.wheel import notches
from widgets.features.network.round_buttons import RoundButtons
from widgets.features.network.tensors.filter_menu import add_filter_entries, filter_of, open_filter
from widgets.features.network.tensors.heading import LayerHeading
from widgets.features.network.tensors.pages import STEPS, Pages
from widgets.features.network.tensors.parts import ButtonPlace, DiagramPart, Outline, Pick
from widgets.features.network.tensors.shown_pass import TensorScene
from widgets.features.network.tensors.walking import walked_across, walked_along, walked_weights
from widgets.features.network.value_field import ValueField
from widgets.features.settings.layer_dialog import LayerDialog
from widgets.features.settings.layer_menu import layer_remover, offer_new_layers
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session
from widgets.session.tips import show_tip_at_once
from widgets.session.weight_editor import WeightEditor


class TensorDiagram(QWidget):
    """The diagram of a network with feature maps or sequences, in which any cell can be selected."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.scene: TensorScene | None = None
        self.parts: list[DiagramPart] = []
        self.pages = Pages()
        self._notches = 0.0
        self._places: list[ButtonPlace] = []
        self._buttons = RoundButtons(self, self._press)
        self.field = ValueField(self, session)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Network diagram")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        session.opened.connect(self._forget_pages)
        session.inspected.connect(self._follow_inspected_parameter)
        session.cell_inspected.connect(self._follow_inspected_cell)

    def _forget_pages(self) -> None:
        self.pages = Pages()

    def _follow_inspected_parameter(self, index: int | None) -> None:
        self._follow_inspected(replace(self.pages.inspected, parameter=index))

    def _follow_inspected_cell(self, unit: tuple[int, int] | None) -> None:
        self._follow_inspected(replace(self.pages.inspected, unit=unit))

    def _follow_inspected(self, pick: Pick) -> None:
        if pick != self.pages.inspected:
            self.pages.inspected = pick
            if self.scene and not self.scene.shown.network.inputs.sequence:  # only feature maps follow it
                self._arrange()

    def show_scene(self, scene: TensorScene) -> None:
        self.scene = scene
        self._arrange()

    def release(self) -> None:
        self.scene = None
        self.parts = []

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        if self.scene:
            self.parts = self.scene.arrange(QRectF(self.rect()), self.pages)
            self._place_buttons([place for part in self.parts for place in part.buttons()])
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours.card))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for part in self.parts:
                part.paint(painter)
            if self.scene and (box := self.box_of(self.scene.shown.selected)):
                Outline(box).paint(painter)

    def pick_at(self, point: QPointF) -> Pick | None:
        return next(filter(None, (part.pick_at(point) for part in reversed(self.parts))), None)

    def box_of(self, pick: Pick) -> QRectF | None:
        """Where a cell or a parameter is shown, if it is."""
        return next(filter(None, (part.box_of(pick) for part in self.parts)), None)

    # Buttons

    def button(self, label: str) -> Button:
        """The button with this label, such as "Make Hidden 1 wider"."""
        return self._buttons.named(label)

    def _place_buttons(self, places: list[ButtonPlace]) -> None:
        self._places = places
        self._buttons.arrange([(each.text, each.label, each.box.toRect()) for each in places])

    def _press(self, index: int) -> None:
        place = self._places[index]
        if place.edit:
            ExerciseEditor(self._session).edit(place.label, place.edit)
        elif place.action:
            place.action()
            self._arrange()

    # Selecting and editing

    @property
    def _selected(self) -> Pick:
        """The session's selection, which may be newer than the scene's."""
        selection = self._session.selection
        return Pick(selection.parameter, selection.unit, selection.stop)

    def select(self, pick: Pick | None) -> None:
        chosen = pick or Pick()
        self._session.select(chosen.parameter, chosen.unit, stop=chosen.stop)
        self.setAccessibleDescription(
            self.scene.shown.describe(chosen) if self.scene and chosen != Pick() else ""
        )

    def begin_typing(self) -> None:
        """Open a box for the selected weight, or the numbers of the filter whose map is selected."""
        if self.scene is None:
            return
        shown, pick = self.scene.shown, self._selected
        if pick.parameter is not None:
            box = self.box_of(pick) or QRectF(self.rect())
            self.field.open(shown.view_state, pick.parameter, box.center())
        elif found := filter_of(shown.model, pick):
            open_filter(self, self._session, shown.model, *found)

    def open_layer(self, layer: int) -> None:
        LayerDialog(self.window(), self._session, layer).show_beside(self)

    def _heading_at(self, point: QPointF) -> LayerHeading | None:
        headings = (part for part in self.parts if isinstance(part, LayerHeading))
        return next((each for each in headings if each.box.contains(point)), None)

    def menu_for(self, layer: int | None) -> QMenu:
        """What can be done to the selection, and to a layer. Layer −1 is the inputs."""
        assert self.scene
        session, model, pick = self._session, self.scene.shown.model, self._selected
        layers = model.network.layers
        found = filter_of(model, pick)
        of_filter = found and pick.unit  # its own entries say more than the unit's would
        selection = replace(session.selection, unit=None) if of_filter else session.selection
        menu = WeightEditor(session).menu(self, model, selection)
        if pick.parameter is not None:
            menu.addAction("Type a new value", self.begin_typing)
        if found:
            menu.addSeparator()
            add_filter_entries(menu, self, session, model, *found)
            if layers[found[0]].units > 1:
                remove = partial(Run.remove_unit, layer=found[0], unit=found[1])
                text = f"Remove filter {found[1] + 1}"
                menu.addAction(text, partial(ExerciseEditor(session).edit, text, remove))
        menu.addSeparator()
        output = len(layers) - 1
        if layer is not None and 0 <= layer < output:
            menu.addAction(f"Change {layers[layer].name}…", partial(self.open_layer, layer))
            menu.addAction(f"Remove {layers[layer].name}", layer_remover(session, model, layer))
        if layer is not None and layer >= 0:
            offer_new_layers(menu.addMenu(f"Add a layer before {layers[layer].name}"), session, model, layer)
        if layer is None or layer < output:
            place = output if layer is None else layer + 1
            after = layers[place - 1].name if place else "the input"
            offer_new_layers(menu.addMenu(f"Add a layer after {after}"), session, model, place)
        return menu

    def _selected_layer(self) -> int | None:
        pick, network = self._selected, self.scene and self.scene.shown.network
        if network and pick.parameter is not None and pick.parameter < network.parameter_count:
            return network.parameter(pick.parameter).layer
        return pick.unit[0] if pick.unit else None

    # Mouse and keys

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        pick = self.pick_at(point)
        if pick and self.scene:
            tip = self.scene.shown.describe(pick)
            if pick.unit is None and filter_of(self.scene.shown.model, pick):
                tip += "\nRight-click to edit, freeze or silence this filter."
        else:
            tip = next(filter(None, (part.tip_at(point) for part in self.parts)), "")
        is_live = pick or self._heading_at(point)
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_live else Qt.CursorShape.ArrowCursor)
        show_tip_at_once(self, event, tip)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not self._heading_at(event.position()):
            self.select(self.pick_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._heading_at(event.position()):
            self._open_menu(event.position(), event.globalPosition().toPoint())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if pick := self.pick_at(event.position()):
            self.select(pick)
            self.begin_typing()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._notches -= notches(event)  # a touchpad gives parts of a notch
        self.pages.scroll(STEPS, int(self._notches))
        self._notches -= int(self._notches)
        self._arrange()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        self._open_menu(QPointF(event.pos()) if by_mouse else None, event.globalPos())

    def _open_menu(self, point: QPointF | None, on_screen: QPoint) -> None:
        """The menu of what is at a point of the diagram, or else of the selection."""
        if self.scene is None:
            return
        heading = None if point is None else self._heading_at(point)
        if point is not None:
            self.select(self.pick_at(point))
        of_heading = heading.layer.index if heading and heading.layer else INPUTS
        self.menu_for(of_heading if heading else self._selected_layer()).popup(on_screen)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.scene is None:
            event.ignore()
            return
        key, modifiers = Qt.Key(event.key()), event.modifiers()
        shift = bool(modifiers & Qt.KeyboardModifier.ShiftModifier)
        shown, pick = self.scene.shown, self._selected
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            axis = 2 if modifiers & Qt.KeyboardModifier.ControlModifier else int(shift)
            self.select(walked_along(shown.network, pick, axis, 1 if key == Qt.Key.Key_Down else -1))
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.select(walked_across(shown.network, pick, 1 if key == Qt.Key.Key_Right else -1))
        elif key == Qt.Key.Key_W:
            self.select(walked_weights(shown.network, pick, -1 if shift else 1))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.begin_typing()
        elif key == Qt.Key.Key_F:
            WeightEditor(self._session).toggle_selected(shown.model)
        elif key == Qt.Key.Key_Escape:
            self._session.follow(None)
            self.select(None)
        else:
            event.ignore()
