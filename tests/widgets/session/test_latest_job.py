import time

from widgets.session.latest_job import LatestJob


def endless(job):
    while True:
        job.progress(0.5)
        time.sleep(0.002)


def test_only_the_latest_work_answers_and_replacing_it_is_no_interruption(studio):
    student, heard = studio(), []
    latest_job = LatestJob(student.session, student.window)
    latest_job.interrupted.connect(lambda: heard.append("interrupted"))
    latest_job.start(lambda job: "first", heard.append)
    latest_job.start(lambda job: "second", lambda result: heard.append((result, latest_job.running)))
    assert latest_job.running
    student.settle()
    assert heard == [("second", False)]


def test_a_cancel_from_elsewhere_is_announced(studio, qtbot):
    student = studio()
    latest_job = LatestJob(student.session, student.window)
    latest_job.start(endless, title="Waiting")
    with qtbot.waitSignal(latest_job.interrupted):
        student.session.jobs.running[-1].cancel()
    assert not latest_job.running
