"""The release wrote `preferences.ini` itself: every task of its course is ticked but the tour's last, and
the first and third of each lesson opened as a file."""

import shutil
import tomllib
from pathlib import Path

import pytest

from simulator.base.folders import user_folder
from simulator.lessons import course
from simulator.lessons.files import read_lesson
from widgets.features.course import progress
from widgets.features.course.checking import check_for_the_window

RELEASED = Path(__file__).parents[3] / "simulator" / "lessons" / "samples" / "released"
RETITLED = {"Be bolder": "Zig-zag", "Learn XOR": "Watch it struggle"}


@pytest.fixture(autouse=True)
def released_progress(home):
    user_folder().mkdir(parents=True, exist_ok=True)
    shutil.copy(RELEASED / "preferences.ini", user_folder())


def test_every_tick_stays_with_its_own_task_or_is_credited_by_name():
    for path in RELEASED.glob("*.toml"):
        ticked = [task["title"] for task in tomllib.loads(path.read_text("utf-8"))["lesson"]["tasks"]]
        if path.stem == "tour":
            ticked.pop()
        lesson = course.bundled(path.stem)
        progress.remember(lesson, progress.record_of(lesson))  # as the student's next answer would
        record = progress.record_of(lesson)
        tasks = zip(lesson.plan.tasks, lesson.plan.task_keys, strict=True)
        done = [RETITLED.get(task.title, task.title) for task, key in tasks if record.of(key).done]
        assert sorted(done + record.retired_tasks_done(lesson)) == sorted(ticked), path.stem


def test_every_released_lesson_file_opens_with_its_ticks():
    paths = list(RELEASED.glob("*.toml"))
    assert len(paths) == 23
    for path in paths:
        lesson = read_lesson(path)
        check_for_the_window(lesson)
        record = progress.record_of(lesson)
        assert [n for n, key in enumerate(lesson.plan.task_keys) if record.of(key).done] == [0, 2], path.stem


def test_the_card_shows_the_ticks_and_names_a_task_that_has_gone(studio):
    student = studio()
    card = student.window.panel("lesson")
    assert card.begin.text() == "Continue"
    student.click(card.begin)
    assert [task.heading.done for task in card.page.tasks] == [True, True, False, False]
    assert card.page.retired_ticks.isVisible() and card.page.retired_ticks.text().endswith(": Look inside.")
    student.trigger("restart_lesson")
    assert not card.page.retired_ticks.isVisible()
