"""The widget that paints a tensor scene, with its mouse, keys and buttons."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from widgets.controls import Button, plain_tip
from widgets.controls.theme import theme
from widgets.features.network.tensors.pages import Pages
from widgets.features.network.tensors.parts import ButtonPlace, DiagramPart, Outline, Pick
from widgets.features.network.tensors.shown_pass import TensorScene
from widgets.features.network.value_field import ValueField
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session
from widgets.session.tips import show_tip_at_once


class TensorDiagram(QWidget):
    """The diagram of a network with feature maps or sequences, in which any cell can be selected."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.scene: TensorScene | None = None
        self.parts: list[DiagramPart] = []
        self._pages = Pages()
        self._places: list[ButtonPlace] = []
        self._buttons: list[Button] = []
        self.field = ValueField(self, session)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Network diagram")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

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
            self.parts = self.scene.arrange(QRectF(self.rect()), self._pages)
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
        return self._buttons[[each.label for each in self._places].index(label)]

    def _place_buttons(self, places: list[ButtonPlace]) -> None:
        self._places = places
        while len(self._buttons) < len(places):
            button = Button("", partial(self._press, len(self._buttons)), role="pill")
            button.setParent(self)
            button.setStyleSheet("QPushButton { padding: 0; border-radius: 8px; }")
            self._buttons.append(button)
        for button, place in zip(self._buttons, places, strict=False):
            if button.accessibleName() != place.label:
                button.setAccessibleName(place.label)
                button.setToolTip(plain_tip(place.label))
            button.setText(place.text)
            button.setGeometry(place.box.toRect())
        for index, button in enumerate(self._buttons):
            button.setVisible(index < len(places))

    def _press(self, index: int) -> None:
        place = self._places[index]
        if place.edit:
            ExerciseEditor(self._session).edit(place.label, place.edit)
        elif place.action:
            place.action()
            self._arrange()

    # Mouse and keys

    def select(self, pick: Pick | None) -> None:
        self._session.select(*(pick.parameter, pick.unit) if pick else (), stop=pick.stop if pick else -1)
        self.setAccessibleDescription(self.scene.shown.describe(pick) if pick and self.scene else "")

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pick = self.pick_at(event.position())
        if pick and self.scene:
            tip = self.scene.shown.describe(pick)
        else:
            tip = next(filter(None, (part.tip_at(event.position()) for part in self.parts)), "")
        self.setCursor(Qt.CursorShape.PointingHandCursor if pick else Qt.CursorShape.ArrowCursor)
        show_tip_at_once(self, event, tip)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.select(self.pick_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()
