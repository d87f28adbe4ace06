def test_the_plots_follow_the_timeline_from_one_data_set_to_another(studio, start):
    run = start(data={"source": "moons", "keep_weights": True})
    run.train(20)
    student = studio(run)
    problems = []
    student.session.notice_posted.connect(problems.append)
    student.choose(student.window.panel("settings").field("data.source").choice, "XOR")
    assert (student.snapshot.update, len(student.snapshot.model.train)) == (20, 4)
    for panel in ("boundary", "surface"):
        student.panel(panel)
        for update, rows in ((10, 200), (30, 4)):
            student.session.seek(update)
            student.settle()
            assert len(student.snapshot.model.train) == rows
    assert [each.text for each in problems if each and each.error] == []
