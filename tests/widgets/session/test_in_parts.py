import threading

import pytest
from PySide6.QtCore import QObject

from simulator import StudioError
from widgets.session.in_parts import start_in_parts
from widgets.session.jobs import Jobs


@pytest.fixture
def jobs(qtbot):
    owner = QObject()
    jobs = Jobs(owner)
    yield jobs
    jobs.cancel_all()
    jobs.wait()


def on_gui_thread():
    return threading.current_thread() is threading.main_thread()


def test_parts_take_turns_on_the_gui_thread_and_the_rest_is_done_off_it(qtbot, jobs):
    seen, results = [], []

    def parts():
        for _ in range(3):
            seen.append(on_gui_thread())
            yield
        return "recorded"

    start_in_parts(jobs, parts(), lambda result: (result, on_gui_thread()), results.append)
    assert seen == [True]
    qtbot.waitUntil(lambda: bool(results), timeout=60_000)
    assert seen == [True] * 3 and results == [("recorded", False)]


def test_cancelled_parts_are_ended_on_the_gui_thread(qtbot, jobs):
    ended, results = [], []

    def endless():
        try:
            while True:
                yield
        finally:
            ended.append(on_gui_thread())

    start_in_parts(jobs, endless(), str, results.append).cancel()
    qtbot.waitUntil(lambda: bool(ended) and not jobs.running, timeout=60_000)
    assert ended == [True] and not results


def test_an_error_in_a_part_fails_the_job(qtbot, jobs):
    def failing():
        yield
        raise StudioError("No room.")

    with qtbot.waitSignal(jobs.failed, timeout=60_000) as failure:
        start_in_parts(jobs, failing(), str, None)
    assert failure.args == ["No room."]
