"""Work it out myself: the student types the hidden number, and is told whether it is right."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from simulator.analysis.inspector.rounding import WrittenStep, is_right, written
from simulator.analysis.inspector.typed_answer import typed_answer
from simulator.base.errors import StudioError
from widgets.controls import Button, label, row
from widgets.controls.theme import restyle, theme

TRIES = 2


class Quiz(QWidget):
    """The answer box of "Work it out myself", with its verdict. `go_on` is called for the next question."""

    answered = Signal(bool)  # whether the typed number was right
    revealed = Signal()

    def __init__(self, go_on: Callable[[], object]) -> None:
        super().__init__()
        self.unanswered = False  # the number is still hidden
        self._line: WrittenStep | None = None
        self._question: object = None
        self._tries_left = TRIES
        self.entry = QLineEdit(placeholderText="Your answer")
        self.entry.setAccessibleName("Your answer")
        self.entry.setToolTip("Type the hidden number, to two figures or more, or arithmetic that gives it")
        self.entry.setFixedWidth(theme.px(170))
        self.entry.returnPressed.connect(self._check_answer)
        self.verdict = label(role="small", wrap=True)
        self.show_me = Button(
            "Show me", lambda: self._reveal("It is", "small"), role="quiet", tip="Show the number"
        )
        self.next = Button("Next", go_on, role="pill", tip="Go on to the next number")
        self.next.setAutoDefault(True)  # so that Enter presses it
        layout = row(self.entry, self.next, self.verdict, self.show_me)
        layout.setStretchFactor(self.verdict, 1)
        self.setLayout(layout)

    def ask(self, line: WrittenStep | None, title: str = "") -> None:
        """Ask for a step's result, or with None for nothing. The same question again keeps its answer."""
        question = line and (title, line.step.formula, line.step.result.value)
        if line and question != self._question:
            self.entry.clear()
            self._tries_left = TRIES
            self._show(True, "Type it or its arithmetic, then Enter.", "small")
        self._line = line
        self._question = question

    def _check_answer(self) -> None:
        try:
            typed = typed_answer(self.entry.text())
        except StudioError as error:
            self._show(True, str(error), "bad")
            return
        if not self._line:
            return
        right = is_right(self._line, typed)
        mistake = "Mind the sign" if is_right(self._line, -typed) else f"Not {written(typed)}"
        self._tries_left -= 1
        if right or not self._tries_left:
            self._reveal("✓ Right: it is" if right else f"✗ {mistake}: it is", "good" if right else "bad")
            self.answered.emit(right)
        else:
            self._show(True, f"✗ {mistake}. Try once more.", "bad")
            self.entry.selectAll()

    def _reveal(self, lead: str, role: str) -> None:
        if self._line:
            self._show(False, f"{lead} {self._line.result.text}.", role)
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
