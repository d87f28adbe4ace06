def test_a_long_earlier_run_unrolls_ahead_of_the_present_one(studio, start):
    run = start(data={"source": "xor"})
    run.train(1000)
    run.reset()
    student = studio(run)
    panel = student.panel("loss")

    def ends():
        curves = panel.prepare(student.session.view_state).chart.curves
        return {each.faint: each.x[-1] for each in curves}

    assert ends()[True] == 1000
    student.session.move(lambda run: run.train(20))
    student.settle()
    assert ends() == {True: 80, False: 20}
