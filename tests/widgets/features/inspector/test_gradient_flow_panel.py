def test_relu_with_he_is_seen_to_close_the_gap(studio):
    student = studio(network={"hidden": [8] * 10, "activation": "sigmoid"})
    panel = student.panel("gradient_flow")
    now, earlier, earliest = panel.gradients.lines
    fading = now.yData.copy()
    assert fading[-1] - fading[0] > 3 and panel.verdict.text().startswith("Vanishing gradients")
    assert not earlier.isVisible()

    for change in ({"network.activation": "relu"}, {"network.init": "he"}):
        student.session.change(change)
        student.settle()
    assert abs(now.yData[-1] - now.yData[0]) < 1 and "Vanishing" not in panel.verdict.text()
    assert earliest.isVisible() and (earliest.yData == fading).all()
    assert "earlier: sigmoid, Xavier, update 0" in [key.text for key in panel.legend.keys]
    dots = map(panel.gradients.pixel_of, now.xData, now.yData)
    shown = panel.gradients.grab().toImage()
    assert min(shown.pixelColor(at.toPoint()).lightness() for at in dots) < 100

    student.session.change({"network.hidden": [4, 4]})
    student.settle()
    assert len(now.yData) == 3 and not earlier.isVisible()


def test_gradients_of_zero_are_marked(studio):
    panel = studio(network={"init": "zeros"}).panel("gradient_flow")
    assert panel.verdict.text().startswith("Identical units")
    assert "zero" in [key.text for key in panel.legend.keys]


def test_the_error_is_seen_to_vanish_on_a_plateau_where_every_gradient_is_small(studio):
    student = studio(network={"hidden": [8] * 10, "activation": "sigmoid"}, training={"learning_rate": 0.1})
    panel = student.panel("gradient_flow")
    student.session.seek(300)
    student.settle()
    errors, gradients = panel.errors.lines[0].yData, panel.gradients.lines[0].yData
    assert errors[-1] - errors[0] > 5 and gradients[-1] - gradients[0] < 3
    assert "times smaller than the last's" in panel.verdict.text()


def test_an_lstm_is_seen_to_carry_the_error_further_back_than_an_rnn(studio):
    rnn = {"hidden": [{"kind": "rnn", "units": 8}], "init": "pytorch"}
    student = studio(data={"source": "recall", "length": 30, "rows": 80}, network=rnn)
    panel = student.panel("gradient_flow")
    now, earlier, _ = panel.steps.lines
    fading = now.yData.copy()
    assert panel.steps.isVisible() and not panel.errors.isVisible()
    assert len(fading) == 30 and fading[-1] - fading[0] > 3
    assert panel.verdict.text().startswith("Through time, δ at step 1 is")
    assert panel.verdict.text().endswith("times smaller than at step 30.")

    student.session.change({"network.hidden": [{"kind": "lstm", "units": 8}]})
    student.settle()
    assert abs(now.yData[-1] - now.yData[0]) < 1.5 and (earlier.yData == fading).all()
