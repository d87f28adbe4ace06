"""A box that shows a number, for the user to type over."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
)
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QWidget

from simulator.base.errors import StudioError
from simulator.settings.typed import typed_number
from widgets.controls import plain_tip
from widgets.controls.theme import theme


class NumberBox(QLineEdit):
    """A number that is typed over. What was typed stays on show until the run has taken it.

    An edit ends with Tab, Enter, a click elsewhere or a shortcut, and Escape discards it. A number that was
    refused stays in red, so that it is not missed while the next ones are typed.
    """

    typed = Signal(str)
    matrix_pasted = Signal(str)  # any pasted text that is not one number
    entered = Signal()  # it has got the focus

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.refused = False
        self._number = ""  # the run's own
        self._waiting = False  # for the run to take what was typed
        self._first_click = True  # since it got the focus: that one leaves the whole number selected
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.textEdited.connect(self._begin_edit)
        theme.changed.connect(self._colour)
        self._colour()

    def show_number(self, text: str, *, caught_up: bool) -> None:
        """Show the run's number, unless what was typed is newer. `caught_up`: the run has had every edit."""
        if self._waiting and not caught_up:
            return
        if text != self._number:
            self._set_refused(False)
        self._number = text
        self._waiting = False
        if not (self.isModified() or self.refused):
            self._show_own()

    def refuse(self, typed: str, reason: str) -> None:
        """Keep a typed text on show in red, with the reason that the run did not take it."""
        if not self.isModified():
            self.setText(typed)
            self.setToolTip(plain_tip(reason))
            self._set_refused(True)

    def discard(self) -> None:
        """Go back to the run's number."""
        self._set_refused(False)
        self.setModified(False)
        self._show_own()

    def commit(self) -> None:
        """Pass on what has been typed. An emptied box goes back to its number."""
        if application := QApplication.instance():
            application.removeEventFilter(self)
        if self.isModified() and self.text().strip():
            self.setModified(False)
            self._waiting = True
            self.typed.emit(self.text())
        elif self.isModified():
            self.discard()

    def _show_own(self) -> None:
        if self.text() != self._number:
            self.setText(self._number)
            if self.hasFocus():
                self.selectAll()

    def _set_refused(self, refused: bool) -> None:
        if refused != self.refused:
            self.refused = refused
            self._colour()

    def _colour(self) -> None:
        colours = theme.colours
        alarm = f"color: {colours.bad}; background: {colours.bad_wash};" if self.refused else ""
        self.setStyleSheet(f"QLineEdit {{ padding: 1px 0; {alarm} }}")

    def _begin_edit(self) -> None:
        self._set_refused(False)
        if application := QApplication.instance():
            application.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """End the edit before a click or a shortcut acts. Buttons and menus do not take the focus."""
        if event.type() == QEvent.Type.Shortcut or (
            event.type() == QEvent.Type.MouseButtonPress
            and isinstance(watched, QWidget)
            and watched is not self
        ):
            self.commit()
            self.selectAll()  # it may keep the focus, and the next number must not join this one
        return False

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            is_undo = event.matches(QKeySequence.StandardKey.Undo)
            is_redo = event.matches(QKeySequence.StandardKey.Redo)
            is_arrow = event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and not event.modifiers()
            steps = is_arrow and self.selectedText() == self.text()
            if (steps or is_undo or is_redo or event.key() == Qt.Key.Key_Space) and not self.isModified():
                event.ignore()  # with no edit under way, these keys are the window's
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            self._paste()
        elif event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if event.key() == Qt.Key.Key_Escape:
                self.discard()
            self.clearFocus()  # so that the arrows step again
        else:
            super().keyPressEvent(event)
        event.accept()

    def _paste(self) -> None:
        text = QGuiApplication.clipboard().text()
        try:
            typed_number(text)
            is_one_number = len(text.split()) == 1
        except StudioError:
            is_one_number = False
        if is_one_number:
            self.insert(text.strip())
        else:
            self.discard()
            self.matrix_pasted.emit(text)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy", lambda: QGuiApplication.clipboard().setText(self.text().replace("−", "-")))
        menu.addAction("Paste a number or a matrix", self._paste)
        menu.popup(event.globalPos())

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._first_click = True
        if event.reason() not in (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason):
            self.selectAll()
            self.entered.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.isModified() or not self._first_click:
            super().mousePressEvent(event)
        else:
            self.selectAll()  # focus that came back from a menu or another window selected nothing

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isModified() or not self._first_click:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._first_click = False
        super().mouseReleaseEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.commit()
