"""Editing an exercise, the same way from the diagram, the tables and the form."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from simulator.analysis import exercise_numbers
from simulator.analysis.exercise import Edit, edit_at_start, examples_of
from simulator.analysis.exercise_conventions import follow_book
from simulator.analysis.exercise_numbers import NumberPlace
from simulator.analysis.pasted_matrix import read_matrix
from simulator.model.changing import Conflict, describe
from simulator.run import Run
from simulator.settings.typed import typed_number
from widgets.session.jobs import Callback
from widgets.session.session import Notice, Session


class ExerciseEditor:
    """Turns typing, pasting and choices into edits of an exercise's start, or of any other run as it is."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def edit(
        self, label: str, edit: Edit, failed: Callback = None, then: Callable[[Run], int] | None = None
    ) -> None:
        """Pause, make an edit that one Undo takes back, and show its remark. `then` gives a row to follow."""
        session = self._session

        def attempt(run: Run) -> tuple[str, int | None] | Conflict:
            try:
                return edit_at_start(run, label, edit), then(run) if then else None
            except Conflict as conflict:
                return conflict

        def report(outcome: tuple[str, int | None] | Conflict) -> None:
            if isinstance(outcome, Conflict):
                offer = ("Change both", partial(self.choose, outcome.remedy))
                session.notice_posted.emit(Notice(str(outcome), error=True, offer=offer))
                return
            remark, row = outcome
            session.edited.emit()
            if row is not None:
                session.follow(row)
            if remark:
                session.notify(remark)

        session.pause()
        session.notice_posted.emit(None)
        session.send(attempt, report, failed=failed)

    def type_in(self, place: NumberPlace, name: str, text: str, failed: Callback = None) -> None:
        """Set the number called `name` to what the user typed, or say why not."""
        self.edit(
            f"Edit {name}", lambda run: exercise_numbers.type_number(run, place, typed_number(text)), failed
        )

    def paste(self, place: NumberPlace, text: str) -> None:
        """Fill the matrix that a place is in, from copied text."""
        self.edit("Paste", lambda run: exercise_numbers.paste_numbers(run, place, read_matrix(text)))

    def choose(self, changes: Mapping[str, Any], failed: Callback = None) -> None:
        """Change an exercise's settings."""
        if all(key.startswith("notation.") for key in changes):
            self._session.change(changes)
        else:
            self.edit(describe(changes), lambda run: follow_book(run, changes), failed)

    def add_example(self) -> None:
        """Add an example, and follow it."""
        self.edit(
            "Add an example",
            exercise_numbers.add_example,
            then=lambda run: len(examples_of(run.model)[0]) - 1,
        )

    def remove_example(self, example: int) -> None:
        self.edit("Remove an example", lambda run: exercise_numbers.remove_example(run, example))
