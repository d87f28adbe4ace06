"""The lessons that come with the program, in order."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from simulator.lessons.files import lesson_from
from simulator.lessons.lesson import Lesson

FOLDER = files("resources") / "lessons"


@dataclass(frozen=True, slots=True)
class CourseEntry:
    """What the gallery and the command show of a lesson, without building its experiment."""

    name: str
    number: int  # from 1
    group: str
    title: str
    summary: str
    tasks: int  # how many


def file_of(name: str) -> Traversable:
    return FOLDER / f"{name}.toml"


def _keys(name: str) -> dict[str, Any]:
    return tomllib.loads(file_of(name).read_text(encoding="utf-8"))


@cache
def groups() -> dict[str, list[str]]:
    """Each group's lessons, by name."""
    return _keys("course")


@cache
def names() -> tuple[str, ...]:
    return tuple(name for members in groups().values() for name in members)


@cache
def contents() -> tuple[CourseEntry, ...]:
    """An entry for each lesson, in the course's order."""
    plans = [(group, name, _keys(name)["lesson"]) for group, members in groups().items() for name in members]
    return tuple(
        CourseEntry(name, number, group, plan["title"], plan["summary"], len(plan["tasks"]))
        for number, (group, name, plan) in enumerate(plans, 1)
    )


def bundled(name: str) -> Lesson:
    """The course's lesson of this name."""
    return lesson_from(_keys(name), name)
