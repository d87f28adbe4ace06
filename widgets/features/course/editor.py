"""Writing a lesson's text and tasks, and saving it as one file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QFormLayout,
    QTabWidget,
    QWidget,
)

from simulator.base.errors import StudioError
from simulator.lessons.files import at, plan_from, save_lesson
from simulator.lessons.lesson import MOST_TASKS, Check, Lesson, LessonTask
from simulator.lessons.markup import spans
from widgets.controls import STRETCH, Button, column, holder, label, row
from widgets.controls.forms import Dialog, scrolled
from widgets.controls.theme import theme
from widgets.controls.wheel import accept_only_turns
from widgets.features.course.checking import check_for_the_window
from widgets.features.course.prose import Prose, lay_out
from widgets.features.course.task_form import TaskForm, line_box, text_box
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.window.file_dialogs import Answer, ask, file_to_write, remember

NEW_TASK = LessonTask(
    kind="try", title="Train it", text="Press [Play](do:play).", check=Check(above={"epoch": 10})
)
MARKUP = """**bold**    *italics*    $w x + b$
$$a formula on its own line$$
- an item    1. a numbered item
[Faster](try:training.learning_rate = 1)
[Decay](set:training.weight_decay = 0.01)
[Weights](show:weights)    [Play](do:play)"""


class LessonEditor(Dialog):
    """The dialog for writing a lesson: a tab for its text, one for each task, and a preview."""

    saved = Signal(str)  # the file's path

    def __init__(self, window: QWidget, session: Session, lesson: Lesson) -> None:
        super().__init__(window, "Write a lesson")
        self._lesson = lesson
        plan = lesson.plan
        self._previewing = LatestJob(session, self)
        self._saving = LatestJob(session, self)
        self.title = line_box("The lesson's title", plan.title, "Shown above the text")
        self.text = text_box(
            "The lesson's text", plan.text, "A short explanation. An empty line starts a paragraph."
        )
        self.closing = text_box("The lesson's closing words", plan.closing, "Shown once every task is ticked")
        self.closing.setMaximumHeight(theme.px(90))
        self.why = text_box(
            "Why it works", plan.why.text if plan.why else "", "A longer explanation, on a page of its own"
        )
        form = QFormLayout()
        for name, box in (
            ("Title", self.title),
            ("Text", self.text),
            ("Why", self.why),
            ("Closing", self.closing),
        ):
            form.addRow(name, box)
        self.tabs = QTabWidget()
        accept_only_turns(self.tabs.tabBar())
        self.tabs.addTab(holder(form), "Lesson")
        self.tabs.currentChanged.connect(self._after_tab_change)
        self.add = Button("Add a task", self._add_new, tip="To predict, try, see or do by hand")
        self.remove = Button("Remove this task", self._remove, tip="Take the task in front out of the lesson")
        self.save = Button("Save…", self._save, role="primary", tip="As one file that needs no other")
        self.preview = Prose("Preview")
        self.fault = label(role="bad", wrap=True)
        scroller = scrolled(column(self.preview, STRETCH))
        side = holder(
            column(
                label("Preview", "muted"), scroller, label("You can write", "muted"), label(MARKUP, "small")
            )
        )
        side.setFixedWidth(theme.px(300))
        buttons = row(self.add, self.remove, STRETCH, Button("Cancel", self.reject), self.save)
        self.lay_out(column(row(self.tabs, side, spacing=16), self.fault, buttons, spacing=10), (1020, 540))
        self._preview_timer = QTimer(self, singleShot=True, interval=250)
        self._preview_timer.timeout.connect(self._preview)
        for each in (self.text, self.why, self.closing):
            each.textChanged.connect(self._preview_timer.start)
        for task in plan.tasks:
            self._add(task)
        self._after_tab_change()
        self._initial_keys = self._keys()  # to tell whether closing would lose anything

    @property
    def tasks(self) -> list[TaskForm]:
        return [cast(TaskForm, self.tabs.widget(index)) for index in range(1, self.tabs.count())]

    def _add(self, task: LessonTask) -> None:
        form = TaskForm(task)
        self.tabs.addTab(form, f"Task {self.tabs.count()}")
        for box in form.texts.values():
            box.textChanged.connect(self._preview_timer.start)

    def _add_new(self) -> None:
        self._add(NEW_TASK)
        self.tabs.setCurrentIndex(self.tabs.count() - 1)

    def _remove(self) -> None:
        form = self.tabs.currentWidget()
        self.tabs.removeTab(self.tabs.currentIndex())
        form.deleteLater()
        for index in range(1, self.tabs.count()):
            self.tabs.setTabText(index, f"Task {index}")

    def _after_tab_change(self) -> None:
        self.add.setEnabled(len(self.tasks) < MOST_TASKS)
        self.remove.setEnabled(self.tabs.currentIndex() > 0)
        self._preview_timer.start()

    def _preview(self) -> None:
        """Show the texts of the tab in front as a student would see them."""
        tab = self.tabs.currentWidget()
        boxes = tab.texts.values() if isinstance(tab, TaskForm) else (self.text, self.why, self.closing)
        text = "\n\n".join(box.toPlainText() for box in boxes)

        def show(_: None) -> None:
            self.fault.clear()
            self.preview.show_text(text)

        self._previewing.start(lambda job: lay_out(spans(text)), show, failed=self.fault.setText)

    def _keys(self) -> dict[str, Any]:
        """The `[lesson]` table as it is typed now, not yet validated."""
        tasks = []
        for number, form in enumerate(self.tasks, 1):
            with at(f"task {number}"):
                tasks.append(form.keys())
        words = {"text": self.text.toPlainText().strip(), "closing": self.closing.toPlainText().strip()}
        kept = self._lesson.plan.model_dump(exclude_defaults=True)
        why = kept.get("why", {}) | {"text": self.why.toPlainText().strip()}
        return {
            **kept,
            "why": why if any(why.values()) else None,
            **words,
            "title": self.title.text().strip(),
            "tasks": tasks,
        }

    def _save(self) -> None:
        """Check the lesson in the background, and go on to `_write` if it has no fault."""
        self._preview_timer.stop()
        try:
            lesson = replace(self._lesson, plan=plan_from(self._keys()))
        except StudioError as error:
            self.fault.setText(str(error))
            return
        self._saving.start(
            lambda job: check_for_the_window(lesson, job.progress),
            lambda _: self._write(lesson),
            failed=self.fault.setText,
        )

    def _write(self, lesson: Lesson) -> None:
        """Ask for a file, and save a checked lesson to it."""
        stem = "-".join(re.findall(r"\w+", lesson.plan.title.lower())) or "lesson"
        if path := file_to_write(self, "Save the lesson", "Lessons", f"{stem}.toml"):
            self._saving.start(
                lambda job: save_lesson(lesson, path), lambda _: self._finish(path), failed=self.fault.setText
            )

    def _finish(self, path: Path) -> None:
        remember(path)
        self.saved.emit(str(path))
        self.accept()

    def reject(self) -> None:
        """Close, but ask first if anything was changed."""
        try:
            untouched = self._keys() == self._initial_keys
        except StudioError:
            untouched = False
        answers = {Answer.Discard: "Close", Answer.Cancel: "Keep writing"}
        question = ("Write a lesson", "Close without saving?", "What you wrote will be lost.")
        if untouched or ask(self, *question, answers, Answer.Cancel) == Answer.Discard:
            super().reject()

    def done(self, result: int) -> None:
        self._preview_timer.stop()
        self._previewing.cancel()
        self._saving.cancel()
        super().done(result)
