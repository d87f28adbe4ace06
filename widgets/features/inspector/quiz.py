"""Work it out myself: the student types the hidden number, and hears whether it is right."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from simulator.analysis.inspector.rounding import WrittenStep, is_right
from simulator.base.errors import StudioError
from simulator.base.wording import short_number
from simulator.settings.typed import typed_number
from widgets.controls import Button, Caption, row
from widgets.controls.theme import restyle, theme


class Quiz(QWidget):
    answered = Signal(bool)  # whether the typed number was right
    revealed = Signal()

    def __init__(self, go_on: Callable[[], object]) -> None:
        super().__init__()
        self.open = False  # the number is still hidden
        self._line: WrittenStep | None = None
        self._question: object = None
        self.entry = QLineEdit(placeholderText="Your answer")
        self.entry.setAccessibleName("Your answer")
        self.entry.setToolTip("Type the hidden number, to two figures or more, and press Enter")
        self.entry.setMaximumWidth(theme.px(130))
        self.entry.returnPressed.connect(self._judge)
        self.verdict = Caption()
        self.show_me = Button(
            "Show me", lambda: self._reveal("", "small"), role="quiet", tip="Show the number"
        )
        self.next = Button("Next", go_on, role="pill", tip="Go on to the next number")
        self.next.setAutoDefault(True)  # so that Enter presses it
        self.setLayout(row(self.entry, self.next, self.verdict, self.show_me))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def pose(self, line: WrittenStep | None, title: str = "") -> None:
        """The same question again keeps its answer."""
        question = line and (title, line.step.formula, line.step.result.value)
        if line and question != self._question:
            self.entry.clear()
            self._show(True, "Type it, then press Enter.", "small")
        self._line, self._question = line, question

    def _judge(self) -> None:
        try:
            typed = typed_number(self.entry.text())
        except StudioError as error:
            self._show(True, str(error), "bad")
            return
        if self._line:
            right = is_right(self._line, typed)
            slip = "Mind the sign" if is_right(self._line, -typed) else f"Not {short_number(typed)}"
            self._reveal("✓ Right: " if right else f"✗ {slip}: ", "good" if right else "bad")
            self.answered.emit(right)

    def _reveal(self, opening: str, role: str) -> None:
        if self._line:
            self._show(False, f"{opening}{self._line.working} = {self._line.result.text}", role)
            self.revealed.emit()

    def _show(self, still_open: bool, text: str, role: str) -> None:
        self.open, focused = still_open, self.entry.hasFocus() or self.next.hasFocus()
        wanted, other = (self.entry, self.next) if still_open else (self.next, self.entry)
        wanted.show()
        if focused:
            wanted.setFocus()
        other.hide()
        self.show_me.setVisible(still_open)
        self.verdict.setText(text)
        restyle(self.verdict, "role", role)
