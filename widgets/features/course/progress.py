"""Which tasks the student has ticked, remembered between launches."""

import hashlib
from collections.abc import Collection

from simulator.lessons import course
from simulator.lessons.lesson import Lesson
from widgets.controls.preferences import preferences


def key_of(lesson: Lesson) -> str:
    """The key that a lesson's ticks are stored under.

    A teacher's lesson is known by its title and tasks, so a changed one starts afresh.
    """
    if lesson.name in course.names():
        return lesson.name
    return hashlib.sha256(lesson.plan.model_dump_json(include={"title", "tasks"}).encode()).hexdigest()[:16]


def ticked(key: str) -> set[int]:
    """The indices of a lesson's ticked tasks."""
    return {int(each) for each in str(preferences().value(f"course/{key}", "")).split() if each.isdecimal()}


def remember(key: str, tasks: Collection[int]) -> None:
    """Store these tasks, and no others, as a lesson's ticked ones."""
    preferences().setValue(f"course/{key}", " ".join(map(str, sorted(tasks))))


def forget_all() -> None:
    preferences().remove("course")


def tasks_done(entry: course.CourseEntry) -> int:
    return len(ticked(entry.name) & set(range(entry.tasks)))


def unfinished() -> list[course.CourseEntry]:
    return [entry for entry in course.contents() if tasks_done(entry) < entry.tasks]
