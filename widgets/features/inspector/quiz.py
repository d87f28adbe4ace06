"""Work it out myself: the student types the hidden number, and is told whether it is right."""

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
    """The answer box of "Work it out myself", with its verdict. `go_on` is called for the next question."""

    answered = Signal(bool)  # whether the typed number was right
    revealed = Signal()

    def __init__(self, go_on: Callable[[], object]) -> None:
        super().__init__()
        self.unanswered = False  # the number is still hidden
        self._line: WrittenStep | None = None
        self._question: object = None
        self.entry = QLineEdit(placeholderText="Your answer")
        self.entry.setAccessibleName("Your answer")
        self.entry.setToolTip("Type the hidden number, to two figures or more, and press Enter")
        self.entry.setMaximumWidth(theme.px(130))
        self.entry.returnPressed.connect(self._check_answer)
        self.verdict = Caption()
        self.show_me = Button(
            "Show me", lambda: self._reveal("", "small"), role="quiet", tip="Show the number"
        )
        self.next = Button("Next", go_on, role="pill", tip="Go on to the next number")
        self.next.setAutoDefault(True)  # so that Enter presses it
        self.setLayout(row(self.entry, self.next, self.verdict, self.show_me))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def ask(self, line: WrittenStep | None, title: str = "") -> None:
        """Ask for a step's result, or with None for nothing. The same question again keeps its answer."""
        question = line and (title, line.step.formula, line.step.result.value)
        if line and question != self._question:
            self.entry.clear()
            self._show(True, "Type it, then press Enter.", "small")
        self._line = line
        self._question = question

    def _check_answer(self) -> None:
        try:
            typed = typed_number(self.entry.text())
        except StudioError as error:
            self._show(True, str(error), "bad")
            return
        if self._line:
            right = is_right(self._line, typed)
            mistake = "Mind the sign" if is_right(self._line, -typed) else f"Not {short_number(typed)}"
            self._reveal("✓ Right: " if right else f"✗ {mistake}: ", "good" if right else "bad")
            self.answered.emit(right)

    def _reveal(self, prefix: str, role: str) -> None:
        if self._line:
            self._show(False, f"{prefix}{self._line.working} = {self._line.result.text}", role)
            self.revealed.emit()

    def _show(self, unanswered: bool, text: str, role: str) -> None:
        """Offer the answer box or the Next button, handing the focus from one to the other."""
        self.unanswered = unanswered
        focused = self.entry.hasFocus() or self.next.hasFocus()
        wanted, other = (self.entry, self.next) if unanswered else (self.next, self.entry)
        wanted.show()
        if focused:
            wanted.setFocus()
        other.hide()
        self.show_me.setVisible(unanswered)
        self.verdict.setText(text)
        restyle(self.verdict, "role", role)
