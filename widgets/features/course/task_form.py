"""The editor's form for one task: its words, and the conditions that tick it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from simulator.lessons.drafting import FORMS, Condition, check_from, conditions_of
from simulator.lessons.lesson import KINDS, LessonTask
from simulator.lessons.markup import unwrapped
from simulator.settings.display_names import metric_name
from widgets.controls import STRETCH, Button, Choice, column, plain_tip, row
from widgets.controls.forms import entry
from widgets.controls.theme import theme
from widgets.panel.kinds import PANELS


def line_box(name: str, text: str, tip: str) -> QLineEdit:
    """A box for one line of a lesson. `name` is for screen readers."""
    box = entry(name, tip, text)
    box.setMaxLength(200)
    return box


def text_box(name: str, text: str, tip: str) -> QPlainTextEdit:
    """A box for a passage of marked-up text. `name` is for screen readers."""
    box = QPlainTextEdit(unwrapped(text), placeholderText=tip, tabChangesFocus=True)
    box.setAccessibleName(name)
    box.setToolTip(plain_tip(tip))
    box.setMinimumHeight(theme.px(44))
    return box


class ConditionRow(QWidget):
    """Edits one condition: its kind, what it is about, and its value."""

    def __init__(self, condition: Condition, remove: Callable[["ConditionRow"], None]) -> None:
        super().__init__()
        self.form = Choice(
            "The kind of condition", [(each.words, key) for key, each in FORMS.items()], self._adapt
        )
        self.subject = Choice("What the condition is about")
        self.value = line_box("The condition's value", condition.value, "The value to compare with")
        drop = Button("", lambda: remove(self), role="quiet", icon="close", tip="Remove this condition")
        self.setLayout(row(self.form, self.subject, self.value, drop))
        self.form.show_value(condition.form)
        self._adapt(condition.form)
        self.subject.show_value(condition.subject)

    def _adapt(self, key: str) -> None:
        """Offer the subjects and the value box that this kind of condition needs."""
        form = FORMS[key]
        subjects = list(PANELS) if form.subjects is None else form.subjects
        self.subject.offer([(each if "." in each else metric_name(each), each) for each in subjects])
        self.subject.setVisible(bool(subjects))
        self.value.setVisible(bool(form.example))
        self.value.setPlaceholderText(form.example)

    @property
    def condition(self) -> Condition:
        return Condition(self.form.value, self.subject.value or "", self.value.text())


class TaskForm(QWidget):
    """The editor's tab for one task. What it does not show, such as the claims, is kept."""

    def __init__(self, task: LessonTask) -> None:
        super().__init__()
        self._task = task
        self.kind = Choice("The kind of task", [(words, kind) for kind, words in KINDS.items()])
        self.kind.show_value(task.kind)
        self.title = line_box("The task's title", task.title, "A few words, shown beside its tick")
        self.texts = {
            "text": text_box("The task's text", task.text, "What to do"),
            "then": text_box("The task's experiment", task.then, "Shown once a prediction is committed"),
            "hint": text_box("The task's hint", task.hint, "Shown after a wrong answer"),
            "result": text_box("The task's result", task.result, "Shown once it is ticked"),
        }
        self.conditions: list[ConditionRow] = []
        self._rows = column(spacing=4)
        self.more = Button(
            "+ condition", lambda: self._add(Condition("above")), role="quiet", tip="All must hold at once"
        )
        form = QFormLayout(self)
        form.addRow("Title", row(self.title, self.kind))
        for name, box in self.texts.items():
            form.addRow(name.capitalize(), box)
        form.addRow("Ticks when", column(self._rows, row(self.more, STRETCH), spacing=2))
        for condition in conditions_of(task.check):
            self._add(condition)

    def _add(self, condition: Condition) -> None:
        self.conditions.append(ConditionRow(condition, self._remove))
        self._rows.addWidget(self.conditions[-1])

    def _remove(self, line: ConditionRow) -> None:
        self.conditions.remove(line)
        line.hide()
        line.deleteLater()

    def keys(self) -> dict[str, Any]:
        """The keys of a `LessonTask`, as they are typed now."""
        check = check_from(line.condition for line in self.conditions)
        return {
            **self._task.model_dump(exclude_defaults=True),
            "kind": self.kind.value,
            "title": self.title.text().strip(),
            **{name: box.toPlainText().strip() for name, box in self.texts.items()},
            "check": check,
            "hints": {key: hint for key, hint in self._task.hints.items() if key in check.get("choices", ())},
        }
