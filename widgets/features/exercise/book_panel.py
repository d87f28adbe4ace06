"""The short form of an exercise: what books differ on."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from simulator.analysis.exercise import is_exercise
from simulator.analysis.exercise_conventions import CONVENTIONS, BookConvention
from simulator.base.errors import StudioError
from simulator.model.model import Model
from simulator.settings.typed import as_text, typed_number
from widgets.controls import STRETCH, Button, Choice, column, label, plain_tip
from widgets.controls.forms import scrolled
from widgets.controls.number_box import NumberBox
from widgets.panel import Panel
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_COLUMNS = (("activation", "output", "loss", "rate"), ("biases", "reduction", "delta", "weights"))


class BookPanel(Panel):
    """A choice for each of `CONVENTIONS`, and the learning rate."""

    name = "book"
    title = "As your book writes it"
    area = "bottom"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._editor = ExerciseEditor(session)
        self.choices = {name: self._choice(each) for name, each in CONVENTIONS.items()}
        self.rate = NumberBox()
        self.rate.setAccessibleName("Learning rate")
        self.rate.typed.connect(self._type_rate)
        self.rate.matrix_pasted.connect(self._type_rate)
        fields: dict[str, QWidget] = {**self.choices, "rate": self.rate}
        grid = QGridLayout()
        grid.setVerticalSpacing(4)
        grid.setHorizontalSpacing(10)
        for side, names in enumerate(_COLUMNS):
            grid.setColumnStretch(2 * side + 1, 2 + side)
            for line, name in enumerate(names):
                grid.addWidget(label(fields[name].accessibleName(), "muted"), line, 2 * side)
                grid.addWidget(fields[name], line, 2 * side + 1)
        self.setLayout(column(scrolled(column(grid, STRETCH, spacing=0))))
        show_settings = partial(session.panel_wanted.emit, "settings")
        self.corner.addWidget(
            Button("All settings", show_settings, role="quiet", tip="Momentum, weight decay and the rest")
        )

    @classmethod
    def applies(cls, model: Model) -> bool:
        return is_exercise(model)

    def _choice(self, convention: BookConvention) -> Choice:
        def choose(words: str) -> None:
            if words in convention.choices:
                self._editor.choose(convention.choices[words])

        choice = Choice(convention.title, on_choice=choose)
        choice.setToolTip(plain_tip(convention.tip))
        choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        return choice

    def _type_rate(self, text: str) -> None:
        def refuse(reason: str) -> None:
            self.rate.refuse(text, reason)
            self.session.show_error(reason)

        try:
            self._editor.choose({"training.learning_rate": typed_number(text)}, refuse)
        except StudioError as error:
            refuse(str(error))

    def draw(self, view_state: ViewState, prepared: None) -> None:
        caught_up = self.session.caught_up
        self.rate.show_number(as_text(view_state.model.settings.training.learning_rate), caught_up=caught_up)
        for name, choice in self.choices.items():
            if caught_up or not choice.count():
                chosen = CONVENTIONS[name].chosen(view_state.snapshot)
                choice.offer(
                    [(words, words) for words in dict.fromkeys([*CONVENTIONS[name].choices, chosen])]
                )
                choice.show_value(chosen)
