"""What a student has done in a lesson: ticks, a committed prediction, and every answer that they gave."""

import hashlib
import json
from typing import Any, Self

from pydantic import BaseModel

from simulator.lessons import course
from simulator.lessons.checks import Situation, holds, is_right
from simulator.lessons.lesson import Check, Lesson, LessonTask, key_from_title

# Keys that came with format 2. A lesson that does not use them is known by the digest that it always had.
_LATER_TASK_KEYS = {"key", "then", "hints", "solution"}
_LATER_CHECK_KEYS = {"by_hand", "untrained", "measures"}
_LATER_CLAIM_KEYS = {"when", "general"}


class AnswerGiven(BaseModel):
    """One attempt at a task's question."""

    text: str
    right: bool
    after_experiment: bool = False  # a prediction that was made with its outcome already seen


class TaskRecord(BaseModel):
    """A student's work on one task. Its methods apply the rules of marking."""

    done: bool = False
    committed: AnswerGiven | None = None  # a prediction that waits for its experiment
    marked: bool = False  # the last of the attempts is the present answer
    attempts: list[AnswerGiven] = []

    @property
    def verdict(self) -> AnswerGiven | None:
        """The present answer, once it has been marked."""
        return self.attempts[-1] if self.marked and self.attempts else None

    def answer(self, task: LessonTask, text: str, experiment_holds: bool) -> None:
        """Commit a prediction, or mark any other answer. Raises if a wanted number is none."""
        given = AnswerGiven(text=text.strip(), right=is_right(task.check, text))
        if self.done or self.committed:
            return
        if task.is_prediction and task.check.experiment != Check():
            given.after_experiment = experiment_holds or self.marked
        if task.is_prediction:
            self.committed = given
        else:
            self._mark(given)

    def judge(self, task: LessonTask, lesson: Lesson, situation: Situation) -> bool:
        """Mark a prediction whose experiment has run, and tick a finished task. Returns whether it did."""
        if self.done:
            return False
        has_news = False
        if self.committed and holds(task.check.experiment, lesson, situation):
            self._mark(self.committed)
            has_news = True
        answered = task.check.answer is None or (self.verdict is not None and self.verdict.right)
        self.done = answered and (task.is_prediction or holds(task.check.experiment, lesson, situation))
        return has_news or self.done

    def _mark(self, given: AnswerGiven) -> None:
        self.attempts.append(given)
        self.committed = None
        self.marked = True


class LessonRecord(BaseModel):
    """A student's work on a lesson's tasks, by their keys."""

    tasks: dict[str, TaskRecord] = {}

    @classmethod
    def from_numbers(cls, ticks: str, keys: list[str]) -> Self:
        """Read ticks as they were once stored, such as "0 2". `keys` are those of the tasks as they were."""
        return cls(
            tasks={key: TaskRecord(done=True) for n, key in enumerate(keys) if str(n) in ticks.split()}
        )

    def of(self, key: str) -> TaskRecord:
        return self.tasks.setdefault(key, TaskRecord())

    def retired_tasks_done(self, lesson: Lesson) -> list[str]:
        """The titles of the ticked tasks that a lesson of the course no longer has."""
        return [
            title
            for key, title in numbered_tasks(lesson.name).items()
            if key not in lesson.plan.task_keys and self.tasks.get(key, TaskRecord()).done
        ]

    def start_again(self) -> None:
        """Untick every task. The attempts stay, for the report."""
        self.tasks = {key: TaskRecord(attempts=task.attempts) for key, task in self.tasks.items()}


def numbered_tasks(name: str) -> dict[str, str]:
    """The titles of a course lesson's tasks by their keys, as they were while ticks were stored by number."""
    titles = json.loads((course.FOLDER / "numbered_tasks.json").read_text(encoding="utf-8")).get(name, [])
    return {key_from_title(title): title for title in titles}


def storage_name(lesson: Lesson) -> str:
    """What a lesson's record is stored under.

    A teacher's lesson is known by its title and tasks, so a changed one starts afresh.
    """
    if lesson.name in course.names():
        return lesson.name
    later = dict.fromkeys(_LATER_TASK_KEYS, True) | {
        "check": _LATER_CHECK_KEYS,
        "claims": {"__all__": _LATER_CLAIM_KEYS},
    }
    left_out: Any = {"tasks": {"__all__": later}} if lesson.plan.format == 1 else None
    described = lesson.plan.model_dump_json(include={"title", "tasks"}, exclude=left_out)
    return hashlib.sha256(described.encode()).hexdigest()[:16]
