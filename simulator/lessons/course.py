"""The lessons that come with the program: a core path, and branches from it."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, cast

from simulator.lessons.files import lesson_from, plan_from
from simulator.lessons.lesson import Lesson

FOLDER = files("resources") / "lessons"
CORE = "The core path"


@dataclass(frozen=True, slots=True)
class CourseEntry:
    """What the gallery and the command show of a lesson, without building its experiment."""

    name: str
    number: int  # from 1
    group: str
    title: str
    summary: str
    tasks: int  # how many
    task_keys: tuple[str, ...]


def file_of(name: str) -> Traversable:
    return FOLDER / f"{name}.toml"


def _keys(name: str) -> dict[str, Any]:
    return tomllib.loads(file_of(name).read_text(encoding="utf-8"))


@cache
def _branches() -> dict[str, dict[str, Any]]:
    """The core path and then each branch: its `lessons`, and the lesson that it comes `after`."""
    keys = _keys("course")
    return {CORE: {"lessons": keys["core"], "after": None}, **keys["branches"]}


@cache
def groups() -> dict[str, list[str]]:
    """The lessons of the core path and of each branch, by name."""
    return {group: branch["lessons"] for group, branch in _branches().items()}


@cache
def names() -> tuple[str, ...]:
    return tuple(name for members in groups().values() for name in members)


def path_to(name: str) -> list[str]:
    """The lessons that a student takes to reach this one, ending with it."""
    branch = next(each for each in _branches().values() if name in each["lessons"])
    before = path_to(branch["after"]) if branch["after"] else []
    return [*before, *branch["lessons"][: branch["lessons"].index(name) + 1]]


def group_of(name: str) -> list[str]:
    """The lessons of the core path or the branch that a lesson is on."""
    return next(members for members in groups().values() if name in members)


def comes_after(group: str) -> str | None:
    """The lesson that a branch leaves from."""
    return cast(str | None, _branches()[group]["after"])


def neighbour(name: str, step: int) -> str | None:
    """The next lesson (+1) on a lesson's own path, or the one before it (−1), which may be off its branch."""
    members = group_of(name)
    path = [each for each in path_to(members[-1]) if each in names()]
    place = path.index(name) + step
    return path[place] if 0 <= place < len(path) else None


def title_of(name: str) -> str:
    return entry_of(name).title if name in names() else name


@cache
def entry_of(name: str) -> CourseEntry:
    plan = plan_from(_keys(name)["lesson"])
    number = names().index(name) + 1
    group = next(group for group, members in groups().items() if name in members)
    return CourseEntry(name, number, group, plan.title, plan.summary, len(plan.tasks), tuple(plan.task_keys))


def contents() -> tuple[CourseEntry, ...]:
    """An entry for each lesson, in the course's order."""
    return tuple(map(entry_of, names()))


def bundled(name: str) -> Lesson:
    """The course's lesson of this name."""
    return lesson_from(_keys(name), name)
