"""The boxes that an exercise's numbers are typed in, on top of the diagram."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from widgets.controls import plain_tip
from widgets.controls.number_box import NumberBox
from widgets.controls.theme import faded, theme
from widgets.features.network.diagram.exercise_layout import ExerciseLayout
from widgets.features.network.diagram.exercise_scene import box_text
from widgets.features.network.diagram.layout import LINE_HEIGHT
from widgets.features.network.diagram.scene import Scene, SceneNumber
from widgets.features.network.diagram.units import paint_outline
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session

BoxKey = tuple[str, int, int, int]


def _key(number: SceneNumber) -> BoxKey:
    """Which box shows a number. The examples share theirs."""
    place = number.place
    return place.kind, place.matrix, place.row if place.kind == "weight" else 0, place.column


class ExerciseBoxes:
    """Keeps a `NumberBox` over each of a scene's numbers. A box lasts, so typing never waits for a frame."""

    def __init__(self, diagram: QWidget, session: Session) -> None:
        self._diagram = diagram
        self._session = session
        self._editor = ExerciseEditor(session)
        self._boxes: dict[BoxKey, NumberBox] = {}
        self._numbers: dict[BoxKey, SceneNumber] = {}  # those on show, in the order of Tab
        self._rectangles: dict[BoxKey, QRectF] = {}
        self._wants_focus = False
        session.opened.connect(self._discard_typing)

    def _discard_typing(self) -> None:
        for box in self._boxes.values():
            box.discard()

    @property
    def shown(self) -> list[NumberBox]:
        """The boxes on show, in the order of Tab."""
        return [self._boxes[key] for key in self._numbers]

    def focus_first(self) -> None:
        """Put the keys in the first box, once the run's newest numbers are on show."""
        self._wants_focus = True
        self._session.stale.emit()
        self._focus_if_wanted()

    def _focus_if_wanted(self) -> None:
        if self._wants_focus and self._numbers and self._session.caught_up:
            self._wants_focus = False
            self.shown[0].setFocus(Qt.FocusReason.TabFocusReason)
            self.shown[0].selectAll()  # while a menu is still closing, the focus only arrives later

    def arrange(self, numbers: tuple[SceneNumber, ...], rectangles: list[QRectF], *, caught_up: bool) -> None:
        """Show these numbers at these places, and no others. `caught_up`: they reflect every edit so far."""
        before = self._numbers
        keys = list(map(_key, numbers))
        for key in before.keys() - set(keys):
            self._boxes[key].commit()
            if self._boxes[key].hasFocus():
                self._diagram.setFocus()
            self._boxes[key].hide()
            self._boxes[key].discard()
        self._numbers = dict(zip(keys, numbers, strict=True))
        self._rectangles = dict(zip(keys, rectangles, strict=True))
        for key, number in self._numbers.items():
            box = self._boxes.get(key) or self._add_box(key)
            if key in before and before[key].place != number.place and box.refused:
                box.discard()
            box.show_number(box_text(number.value), caught_up=caught_up)
            box.setAccessibleName(number.name)
            if not box.refused:
                box.setToolTip(plain_tip(f"{number.name} = {number.value:.12g}"))
            self._fit(key)
            box.show()
        if list(before) != keys:
            for earlier, later in zip([self._diagram, *self.shown], self.shown, strict=False):
                QWidget.setTabOrder(earlier, later)
        self._focus_if_wanted()

    def _add_box(self, key: BoxKey) -> NumberBox:
        box = self._boxes[key] = NumberBox(self._diagram)
        box.typed.connect(partial(self._type, key))
        box.matrix_pasted.connect(lambda text: self._editor.paste(self._numbers[key].place, text))
        box.entered.connect(partial(self._enter, key))
        box.textChanged.connect(lambda: self._fit(key))
        return box

    def _fit(self, key: BoxKey) -> None:
        """Put a box in its place. It grows with a long text that is being typed."""
        if key in self._rectangles:
            box, place = self._boxes[key], self._rectangles[key]
            more = max(0, box.fontMetrics().horizontalAdvance(box.text()) + theme.px(8) - place.width())
            grown = place.adjusted(-more / 2, 0, more / 2, 0)
            grown.moveLeft(max(0, min(grown.left(), self._diagram.width() - grown.width())))
            box.setGeometry(grown.toRect())

    def _enter(self, key: BoxKey) -> None:
        self._boxes[key].raise_()
        if key in self._numbers:
            self._session.select(self._numbers[key].index)

    def _type(self, key: BoxKey, text: str) -> None:
        number = self._numbers[key]

        def refuse(reason: str) -> None:
            if key in self._numbers and self._numbers[key].place == number.place:
                self._boxes[key].refuse(text, reason)
            self._session.show_error(f"{number.name} was not changed. {reason}")

        self._editor.type_in(number.place, number.name, text, refuse)


def paint_box_labels(
    painter: QPainter, scene: Scene, layout: ExerciseLayout, marked: set[int | None]
) -> None:
    """What goes round the boxes: "b", "target", a weight's note, and a ring on the `marked` parameters."""
    colours = theme.colours
    line = theme.px(LINE_HEIGHT)
    metrics = painter.fontMetrics()
    for number, box in zip(scene.numbers, layout.boxes, strict=True):
        painter.setPen(colours.muted)
        if number.place.kind == "bias":
            painter.drawText(QPointF(box.left() - theme.px(10), box.center().y() + theme.px(4)), "b")
        elif number.place.kind == "target":
            painter.drawText(
                QRectF(box.left(), box.top() - line - 1, box.width(), line),
                Qt.AlignmentFlag.AlignCenter,
                "target",
            )
        elif number.note and layout.has_notes:
            width = metrics.horizontalAdvance(number.note) + 2
            note = QRectF(box.center().x() - width / 2, box.bottom() + 1, width, line - 1)
            painter.fillRect(note, faded(colours.card, 0.9))
            painter.setPen(colours.violet)
            painter.drawText(note, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, number.note)
        if number.index is not None and number.index in marked:
            paint_outline(painter, box.adjusted(1, 1, -1, -1), 5)
