"""One weight or bias in a diagram: the tip that gives its numbers, and the box for typing a new value."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from widgets.controls.theme import theme
from widgets.session.session import Session
from widgets.session.view_state import ViewState
from widgets.session.weight_editor import WeightEditor


def describe_value(view_state: ViewState, index: int) -> str:
    """The name and the exact numbers of one of the values."""
    snapshot, model = view_state.snapshot, view_state.model
    name = model.value_name(index)
    if model.architecture and index in model.settings.value("network.frozen"):
        name += " (frozen)"
    value = snapshot.values[index]
    numbers = {"value": value, "last change": value - snapshot.state.previous[index]}
    remarks = []
    if view_state.playing_fast:  # the pending update is too slow to compute on the GUI thread
        remarks.append("Pause to see the next update.")
    else:
        trace = snapshot.trace
        if model.architecture:
            numbers["gradient"] = trace.gradient[index]
        after = trace.network_after if model.architecture else trace.after  # which would train once more
        numbers["next change"] = after.values[index] - value
    return "\n".join([name, *(f"{what} = {value:.12g}" for what, value in numbers.items()), *remarks])


class ValueField(QLineEdit):
    """The box for typing a weight. Enter or losing the focus finishes the edit, and Escape discards it."""

    def __init__(self, diagram: QWidget, session: Session) -> None:
        super().__init__(diagram)
        self._diagram = diagram
        self._session = session
        self._index: int | None = None  # of the value that is being typed
        self.setAccessibleName("New value")
        self.hide()

    def open(self, view_state: ViewState, index: int, above: QPointF) -> None:
        """Pause, and open over a point of the diagram with one of the values."""
        self._session.pause()
        self._index = index
        self.setText(f"{view_state.snapshot.values[index]:.6g}")
        self.resize(theme.px(104), theme.px(26))
        left = min(round(above.x()) - self.width() // 2, self._diagram.width() - self.width())
        self.move(max(0, left), max(0, round(above.y()) - theme.px(31)))
        self.show()
        self.raise_()
        self.selectAll()
        self.setFocus()

    def _finish(self) -> None:
        index, self._index = self._index, None
        if index is not None:
            if self.isModified():
                WeightEditor(self._session).type_in(index, self.text())
            self._diagram.setFocus()
            self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setModified(False)
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        else:
            super().keyPressEvent(event)
        event.accept()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._finish()
