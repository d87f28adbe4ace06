"""Choosing, adding and removing the example that an exercise's diagram shows."""

from PySide6.QtWidgets import QWidget

from widgets.controls import Button, Choice, row
from widgets.features.network.diagram.exercise_scene import shown_row
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class ExampleBar(QWidget):
    """A button that adds an example and, once there are several, a choice of them and one that removes."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._example = 0  # on show, as a row of the data
        editor = ExerciseEditor(session)
        self.choice = Choice("The example on show", (), session.follow, role="quiet")
        self.remove = Button(
            "− example", lambda: editor.remove_example(self._example), role="quiet", tip="Remove this example"
        )
        self.add = Button("+ example", editor.add_example, role="quiet", tip="Add a copy of the last example")
        self.setLayout(row(self.choice, self.remove, self.add, spacing=2))

    def show_examples(self, view_state: ViewState) -> None:
        rows = view_state.model.train.rows.tolist()
        shown = shown_row(view_state)
        self._example = rows[shown]
        self.choice.offer([(f"example {each + 1} of {rows[-1] + 1}", at) for at, each in enumerate(rows)])
        self.choice.show_value(shown)
        self.choice.setVisible(len(rows) > 1)
        self.remove.setVisible(len(rows) > 1)
        if view_state.selection.row not in (None, shown) and view_state.selection == self._session.selection:
            self._session.follow(None)  # stepping has begun on another example, so follow the updates
