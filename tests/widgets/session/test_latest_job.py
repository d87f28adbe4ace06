import time

from widgets.session.latest_job import Errand


def endless(job):
    while True:
        job.progress(0.5)
        time.sleep(0.002)


def test_only_the_latest_work_answers_and_replacing_it_is_no_interruption(studio):
    student, heard = studio(), []
    errand = Errand(student.session, student.window)
    errand.interrupted.connect(lambda: heard.append("interrupted"))
    errand.start(lambda job: "first", heard.append)
    errand.start(lambda job: "second", lambda result: heard.append((result, errand.running)))
    assert errand.running
    student.settle()
    assert heard == [("second", False)]


def test_a_cancel_from_elsewhere_is_announced(studio, qtbot):
    student = studio()
    errand = Errand(student.session, student.window)
    errand.start(endless, title="Waiting")
    with qtbot.waitSignal(errand.interrupted):
        student.session.jobs.running[-1].cancel()
    assert not errand.running
