import threading

import pytest


def wait_for_the_trainer(session):
    """Without an event loop, so that no result is delivered: until all commands so far have been reported."""
    reached = threading.Event()
    session.send(lambda run: reached.set())
    assert reached.wait(120)


@pytest.mark.parametrize("cancelled_late", [False, True])
def test_a_new_run_is_announced_after_earlier_results_and_before_its_first_frame(
    studio, start, cancelled_late
):
    student, heard = studio(), []
    session, run = student.session, start(data={"source": "xor"})
    session.opened.connect(lambda: heard.append("opened"))
    session.shown.connect(lambda shown: shown.model is run.model and heard.append("shown"))
    session.send(lambda run: None, lambda _: heard.append("earlier"))
    job = session.open(lambda progress: run, done=lambda: heard.append("done"))
    wait_for_the_trainer(session)
    if cancelled_late:
        job.cancel()
    assert session.newest() is None  # a frame that begins before the jobs are polled
    student.settle()
    assert heard[:4] == ["earlier", "opened", "done", "shown"]
    assert set(heard[4:]) <= {"shown"}


def test_cancelling_keeps_the_old_run_even_if_the_opener_reports_no_progress(studio, start):
    student, began, cancelled = studio(), threading.Event(), threading.Event()
    before, other = student.snapshot.identity, start(data={"source": "xor"})

    def opener(progress):
        began.set()
        cancelled.wait(120)
        return other

    job = student.session.open(opener)
    assert began.wait(120)
    job.cancel()
    cancelled.set()
    student.settle()
    assert student.snapshot.identity is before
