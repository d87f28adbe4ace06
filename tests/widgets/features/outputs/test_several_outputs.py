import pytest
from PySide6.QtGui import QImage, QPainter
from sklearn.metrics import r2_score, root_mean_squared_error

from simulator.model.evaluation import predict
from tests.kinds_of_experiment import KINDS, MOONS, NUMBERS, YES_NO
from widgets.features.generalisation.sealing import seal


def test_each_outputs_scores_are_listed_and_the_seal_hides_the_held_out_ones(studio, start):
    run = start(data=NUMBERS)
    run.train(30)
    student = studio(run)
    panel = student.panel("outputs")
    model, held_out = run.model, run.model.parts["held_out"]
    guess = model.preprocessing.targets_in_data_units(predict(model, run.values, held_out.x))[:, 1]
    true = model.dataset.y[held_out.rows, 1]
    assert panel.sheet.text(1, 1) == f"{root_mean_squared_error(true, guess):.3f}"
    student.choose(panel.measure, "R²")
    assert panel.sheet.text(1, 1) == f"{r2_score(true, guess):.3f}"
    student.choose(panel.part, "rows: held out")
    assert set(panel.grid.answers.rows) <= set(held_out.rows)

    student.session.send(seal)
    student.settle()
    assert panel.sheet.model().columns == ["training"]
    assert set(panel.grid.answers.rows) <= set(model.train.rows)
    assert not any("held" in name for name in (*student.snapshot.metrics, *student.snapshot.history.metrics))


def test_a_worked_examples_answers_are_shown_whole(studio, start):
    run = start(**KINDS["one row of two numbers"])
    grid = studio(run).panel("outputs").grid
    assert grid.numbers(0) == {(0, 0): "0.0100", (0, 1): "0.9900"}
    shown = [float(text.replace("−", "-")) for text in grid.numbers(1).values()]
    assert shown == pytest.approx(predict(run.model, run.values, run.x_train)[0], abs=1e-4)
    assert "target 0.99," in grid.tip_at(grid.cell(1, 0, 1).center())


def test_the_chosen_output_is_shared_and_offered_only_among_several(studio):
    student = studio(data=YES_NO)
    grid = student.panel("outputs").grid
    student.click(grid, grid.cell(1, 0, 1).center())
    second = student.snapshot.model.target_names[1]
    boundary = student.panel("boundary")
    assert boundary.output.currentText() == f"output: {second}"
    assert list(boundary.plot.points.layers["train", 0].targets) == list(student.snapshot.model.train.y[:, 1])
    confusion = student.panel("confusion")
    right = confusion.matrix.counts.trace() / confusion.matrix.counts.sum()
    assert right == pytest.approx(student.snapshot.metrics[f"held_out_accuracy[{second}]"])
    score = student.panel("score")
    student.choose(score.output, f"output: {second}")
    assert f"held out {right:.1%}" in score.legend.accessibleName()
    assert studio(data=MOONS).panel("boundary").output.isHidden()


@pytest.mark.parametrize("kind", ["tanh", "hinge"])
def test_signed_classes_have_a_scale_about_zero_in_plots_and_tiles(studio, kind):
    student = studio(**KINDS[kind])
    for scale in (
        student.panel("boundary").colour_bar.scale,
        student.panel("baselines").tiles.colour_bar.scale,
    ):
        assert scale.low == -scale.high <= -1


def test_a_schedule_is_drawn_under_the_loss_and_says_when_it_is_zero(studio):
    student = studio(data=MOONS, training={"learning_rate": 0.3, "batch_size": "full"})
    panel = student.panel("loss")
    assert panel.rate.isHidden()
    student.session.change({"training.schedule": "linear", "training.schedule_epochs": 10})
    student.session.seek(5)
    student.settle()
    assert "η 0.15" in panel.legend.accessibleName()
    student.session.seek(20)
    student.settle()
    assert "η = 0 since epoch 10" in panel.legend.accessibleName()
    for epoch in (0, 20):
        apart = panel.rate.pixel_of(epoch, 0) - panel.plot.pixel_of(epoch, 0)
        assert abs(apart.x()) <= 1


def test_a_rates_axis_shows_whole_in_a_low_card(studio):
    schedule = {"learning_rate": 0.3, "schedule": "step"}
    student = studio(data=MOONS, network={}, training=schedule, competitive={"schedule": "linear"})
    for name in ("loss", "quantization"):
        panel = student.panel(name)
        assert panel.rate.isVisible() and panel.rect().contains(panel.rate.geometry())
        image = QImage(9, 9, QImage.Format_RGB32)
        with QPainter(image) as painter:
            assert len(panel.rate.y_axis.generateDrawSpecs(painter)[2]) == 2, name
