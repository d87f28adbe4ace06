"""The student's records of lessons, remembered between launches."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from simulator.lessons import course
from simulator.lessons.lesson import Lesson
from simulator.lessons.record import LessonRecord, numbered_tasks, storage_name
from widgets.controls.preferences import preferences

_RECORDS = "records"
_NUMBERED_TICKS = "course"  # what earlier versions stored; it counts until a lesson has a record


def record_of(lesson: Lesson) -> LessonRecord:
    is_bundled = lesson.name in course.names()
    return _read(storage_name(lesson), None if is_bundled else lesson.plan.task_keys)


def _read(name: str, teachers_keys: list[str] | None = None) -> LessonRecord:
    stored = preferences()
    with suppress(ValidationError):  # there is none, or it is damaged
        return LessonRecord.model_validate_json(str(stored.value(f"{_RECORDS}/{name}", "")))
    if ticks := str(stored.value(f"{_NUMBERED_TICKS}/{name}", "")):
        return LessonRecord.from_numbers(ticks, teachers_keys or list(numbered_tasks(name)))
    return LessonRecord()


def remember(lesson: Lesson, record: LessonRecord) -> None:
    preferences().setValue(
        f"{_RECORDS}/{storage_name(lesson)}", record.model_dump_json(exclude_defaults=True)
    )


def forget_all() -> None:
    for group in (_RECORDS, _NUMBERED_TICKS):
        preferences().remove(group)


def has_begun() -> bool:
    """Whether any task of the course is ticked."""
    return any(task.done for name in course.names() for task in _read(name).tasks.values())


def tasks_done(entry: course.CourseEntry) -> int:
    record = _read(entry.name)
    return sum(record.of(key).done for key in entry.task_keys)


def unfinished() -> Iterator[course.CourseEntry]:
    """The lessons with a task left, those of the core path first. Each is read only when it is asked for."""
    entries = map(course.entry_of, course.names())
    return (entry for entry in entries if tasks_done(entry) < entry.tasks)


def first_unfinished() -> course.CourseEntry | None:
    return next(unfinished(), None)
