import numpy as np
import pytest
from PySide6.QtCore import Qt

from simulator import answer_sequence, sample_text
from widgets.features.generalisation.sealing import seal
from widgets.features.network.tensors.shown_pass import ShownPass

GRAMMAR = {"source": "grammar", "rows": 60}
SERIES = {"x": (50 + 9 * np.sin(np.arange(120) / 3)).tolist(), "task": "forecast", "length": 4}


def in_front(student):
    return {panel.name for panel in student.window.workspace.visible_panels()}


@pytest.mark.parametrize(
    ("data", "panels"),
    [(GRAMMAR, {"typing", "sample"}), ({"source": "sort", "rows": 60}, {"typing"}), (SERIES, {"forecast"})],
)
def test_each_source_starts_with_its_own_panels(studio, data, panels):
    student = studio(data=data, first_screen=True, size=(1366, 768))
    assert in_front(student) == {"lesson", "settings", "network", "loss", *panels}


def test_a_short_prompt_goes_through_the_diagram_without_its_padding(studio):
    student = studio(data=GRAMMAR)
    typing = student.panel("typing")
    student.type(typing.line, "a big do")
    assert typing.heading.text() == "Next after “a big”"
    assert typing.bars.answer == answer_sequence(student.snapshot, "a big")
    assert student.session.selection.probe == (1, 2)
    shown = ShownPass(student.session.view_state, "weights")
    output = shown.network.wiring.groups[-1]
    assert shown.outputs(output).known.all(axis=1).tolist() == [True] * 2 + [False] * 8
    student.session.select(unit=(output.layer, output.size - 1))
    student.settle()
    assert student.session.selection.unit is None
    student.panel("hidden_space")
    assert not student.window.banner.isVisible()

    student.type(typing.line, "a <b>")
    assert 'does not know "<"' in typing.note.text()
    assert typing.bars.answer is None and student.session.selection.probe is None


def test_a_row_can_be_copied_and_other_data_forgets_it(studio):
    student = studio(data={"source": "sort", "rows": 60})
    typing = student.panel("typing")
    row = student.session.view_state.example
    student.click(typing.copy)
    assert student.session.selection.probe == tuple(row.x[0])
    student.session.change({"data.source": "recall"})
    student.until(lambda: typing.line.text() == "")


def test_the_sample_follows_the_prompt_the_temperature_and_training(studio):
    student = studio(data=GRAMMAR)
    sample = student.panel("sample")
    student.type(student.panel("typing").line, "the cat")
    student.panel("sample").slider.setFocus()
    student.press(Qt.Key_Up)
    before = sample.text.sample
    assert (sample.text.prompt, before) == ("the cat ", sample_text(student.snapshot, "the cat", 80, 0.9))
    student.trigger("play")
    student.until(lambda: not student.session.playing)
    student.settle()
    assert before != sample.text.sample == sample_text(student.snapshot, "the cat", 80, 0.9)


def test_the_forecast_shows_both_errors_and_nothing_sealed(studio):
    student = studio(data=SERIES)
    panel = student.panel("forecast")
    network, last_value = (key.text for key in panel.legend.keys[-2:])
    assert f"{student.snapshot.metrics['held_out_rmse']:.3f} held out" in network
    assert "held out" in last_value
    student.click_plot(panel.plot, 110, 50)
    assert student.session.selection.unseen_row == pytest.approx(110, abs=1)
    student.choose(panel.span, "30 steps")
    assert panel.series.yData.tolist() == SERIES["x"][-30:]

    student.session.send(seal)
    student.settle()
    assert panel.series.xData.max() == student.snapshot.model.train.rows[-1]
    assert not any("held out" in key.text for key in panel.legend.keys)


def test_typed_numbers_are_forecast_in_the_datas_units(studio):
    student = studio(data=SERIES, network={"hidden": [{"kind": "rnn", "units": 3}]})
    typing = student.panel("typing")
    student.type(typing.line, "48 51 55 57")
    forecast = answer_sequence(student.snapshot, [48, 51, 55, 57]).says
    assert typing.heading.text() == f"It forecasts {forecast:.6g}"
    assert typing.plot.values.yData == pytest.approx([48, 51, 55, 57])
    assert typing.plot.forecast.getData()[1] == pytest.approx([forecast])


def test_a_typed_prompt_is_stepped_through_without_its_padding(studio):
    student = studio(data=GRAMMAR)
    network, arithmetic = student.panel("network"), student.panel("chain_rule")
    student.trigger("by_layer")
    student.session.go_to_phase("backward")
    student.type(student.panel("typing").line, "a big")
    sentences = []
    for action in ("step", "step", "step", "step_back", "step", "step"):
        student.trigger(action)
        sentences.append(network.sentence.text())
        assert arithmetic.subject.text().endswith("· your sequence")
    assert sentences[1].startswith("Step 1 reads “a”") and sentences[2].startswith("Step 2 reads “big”")
    assert sentences[3:5] == sentences[1:3] and sentences[5].startswith("After step 2, the network expects")
    student.trigger("step")
    student.until(lambda: student.session.selection.probe is None)
    assert "only goes forward" in student.window.banner.notice.text and student.snapshot.update == 0
