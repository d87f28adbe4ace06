from numpy.testing import assert_array_equal

from simulator.model.evaluation import predict
from widgets.features.generalisation.sealing import seal


def test_the_best_epoch_is_replayed_exactly_and_the_run_stays_where_it_is(studio, start):
    run = start(data={"rows": 80, "noise": 0.4}, network={"hidden": [16, 16]}, training={"optimizer": "adam"})
    run.train(600)
    student = studio(run)
    student.trigger("best_epoch")
    panel, turn = student.window.panel("best_epoch"), student.snapshot.turning_point
    assert student.snapshot.update == 600 and panel.now.title.text() == "Now: epoch 600"
    assert panel.then.title.text() == f"Lowest: epoch {turn.update}"
    run.seek(turn.update)
    then = panel.prepare(student.session.view_state)[0][0]
    assert_array_equal(
        predict(then.model, then.values, run.x_train), predict(run.model, run.values, run.x_train)
    )
    assert f"held-out loss {turn.loss:.3f}" in panel.then.scores["other"].text()
    assert panel.then.plot.grab().toImage() != panel.now.plot.grab().toImage()

    student.session.send(seal)
    student.settle()
    assert panel.then.plot.isHidden() and "sealed" in panel.message.text()
    assert panel.then.scores["other"].text() == panel.now.scores["other"].text() == ""


def test_baselines_stand_beside_the_live_network_and_respect_the_seal(studio):
    student = studio(data={"source": "circles", "rows": 80, "noise": 0.05}, network={"hidden": [3]})
    panel = student.panel("baselines")
    cells = panel.sheet.model()
    assert len(cells.rows) == 5 and "epochs" in cells.rows[3] and "press Play" in panel.status.text()
    assert panel.sheet.text(1, 0) == "50.0%" and panel.sheet.text(1, 1) == "0.693"
    student.session.seek(300)
    student.settle()
    assert panel.sheet.text(0, 0).endswith(f"{student.snapshot.metrics['held_out_accuracy']:.1%}")

    student.session.send(seal)
    student.settle()
    assert not any("held" in name for name in cells.columns)
    assert not any(len(tile.preview.scored) for tile in panel.tiles.strip.tiles)
