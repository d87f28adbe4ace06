"""The short form of an exercise: what books differ on."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from simulator.analysis.exercise_conventions import CONVENTIONS, BookConvention
from simulator.base.errors import StudioError
from simulator.model.relevance import is_relevant
from simulator.settings.typed import as_text, typed_number
from widgets.controls import STRETCH, Button, Choice, column, label, plain_tip
from widgets.controls.forms import scrolled
from widgets.controls.number_box import NumberBox
from widgets.panel import Panel
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_COLUMNS = (("activation", "output", "at_zero", "loss", "rate"), ("biases", "reduction", "delta", "weights"))
_ONLY_IF_RELEVANT = {"activation": "network.activation", "at_zero": "network.step_at_zero"}


class BookPanel(Panel):
    """A choice for each of `CONVENTIONS`, the learning rate, and what a step gives at 0."""

    name = "book"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._editor = ExerciseEditor(session)
        self.choices = {name: self._choice(each) for name, each in CONVENTIONS.items()}
        self.rate = self._number_box("Learning rate", "training.learning_rate")
        self.at_zero = self._number_box("Step at 0", "network.step_at_zero")
        self.at_zero.setToolTip("What the output gives when its weighted sum is exactly 0")
        fields: dict[str, QWidget] = {**self.choices, "rate": self.rate, "at_zero": self.at_zero}
        self._rows = {name: (label(each.accessibleName(), "muted"), each) for name, each in fields.items()}
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(4)
        self._grid.setHorizontalSpacing(10)
        self.setLayout(column(scrolled(column(self._grid, STRETCH, spacing=0))))
        self._left_out = {"at_zero"}
        self._arrange()
        show_settings = partial(session.panel_wanted.emit, "settings")
        self.corner.addWidget(
            Button("All settings", show_settings, role="quiet", tip="Momentum, weight decay and the rest")
        )

    def _arrange(self) -> None:
        """Put the rows in two columns, with no gap for those that are left out."""
        for name, widgets in self._rows.items():
            for widget in widgets:
                self._grid.removeWidget(widget)
                if name in self._left_out:
                    widget.hide()
        for side, names in enumerate(_COLUMNS):
            self._grid.setColumnStretch(2 * side + 1, 2 + side)
            for line, name in enumerate(each for each in names if each not in self._left_out):
                for position, widget in enumerate(self._rows[name]):
                    self._grid.addWidget(widget, line, 2 * side + position)
                    widget.show()

    def _choice(self, convention: BookConvention) -> Choice:
        def choose(words: str) -> None:
            if words in convention.choices:
                self._editor.choose(convention.choices[words])

        choice = Choice(convention.title, on_choice=choose)
        choice.setToolTip(plain_tip(convention.tip))
        choice.ask_for_little_width()
        return choice

    def _number_box(self, title: str, key: str) -> NumberBox:
        def refuse(text: str, reason: str) -> None:
            box.refuse(text, reason)
            self.session.show_error(reason)

        def type_in(text: str) -> None:
            try:
                self._editor.choose({key: typed_number(text)}, partial(refuse, text))
            except StudioError as error:
                refuse(text, str(error))

        box = NumberBox()
        box.setAccessibleName(title)
        box.typed.connect(type_in)
        box.matrix_pasted.connect(type_in)
        return box

    def draw(self, view_state: ViewState, prepared: None) -> None:
        caught_up = self.session.caught_up
        self.rate.show_number(as_text(view_state.model.settings.training.learning_rate), caught_up=caught_up)
        loss = view_state.model.network.loss
        at_zero = loss.no if loss.at_zero is None else loss.at_zero
        self.at_zero.show_number(as_text(at_zero), caught_up=caught_up)
        left_out = {name for name, key in _ONLY_IF_RELEVANT.items() if not is_relevant(key, view_state.model)}
        if left_out != self._left_out:
            self._left_out = left_out
            self._arrange()
        for name, choice in self.choices.items():
            if caught_up or not choice.count():
                chosen = CONVENTIONS[name].chosen(view_state.snapshot)
                choice.offer(
                    [(words, words) for words in dict.fromkeys([*CONVENTIONS[name].choices, chosen])]
                )
                choice.show_value(chosen)
