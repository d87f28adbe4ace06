import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator import Run
from simulator.analysis import drawing
from simulator.analysis.drawing import Brush, Stroke, blank, can_draw, shown_rows, widened
from simulator.base.errors import StudioError
from simulator.base.geometry import Bounds

VIEW = Bounds(-3, 3, -3, 3)


def stroke(run, tool, *path, reach=0.01, **brush):
    made = Stroke(Brush(tool, (reach, reach), VIEW, **brush), run.model)
    for place in path:
        made.extend(run, [tuple(place)])
    return made


def sizes(run):
    return {name: len(part) for name, part in run.model.parts.items()}


def test_an_added_point_is_stored_in_the_datas_own_units(start):
    run = start(data={"x": [[0, 100], [4, 300]], "y": [0, 1], "standardize": True})
    stroke(run, "add", (0.5, -2), target=1)
    (point,) = run.experiment.data.added
    assert (point.x, point.y) == ((3.0, 0.0), 1)
    np.testing.assert_array_equal(run.x_train[-1], [0.5, -2])


def test_a_stroke_during_training_is_one_undo_and_replays_exactly(start):
    run = start()
    run.train(3)
    before, made = run.parameters, stroke(run, "spray", reach=0.32)
    for step in range(4):
        made.extend(run, [(step / 4, 0)])
        run.train(2)
    after = run.parameters
    assert sizes(run) == {"train": 200 + 4 * drawing.SPRAYED_PER_PLACE, "held_out": 200}
    run.seek(0)
    run.seek(11)
    np.testing.assert_array_equal(run.parameters, after)
    assert run.snapshot().undo_label == "Spray points"
    run.undo()
    np.testing.assert_array_equal(run.parameters, before)
    assert (sizes(run)["train"], run.snapshot().undo_label) == (200, "")


def test_a_stroke_that_begins_on_nothing_does_not_join_the_change_before_it(start):
    run = start()
    run.change({"training.learning_rate": 0.1})
    stroke(run, "erase", (9, 9), run.x_train[0])
    run.undo()
    assert (sizes(run)["train"], run.experiment.training.learning_rate) == (200, 0.1)


def test_a_stroke_ends_when_it_is_undone_halfway(start):
    run = start()
    made = stroke(run, "add", (0, 0))
    run.undo()
    made.extend(run, [(1, 1)])
    assert not run.experiment.data.added


@pytest.mark.parametrize("name", ["train", "validation", "held_out"])
@pytest.mark.parametrize("tool", ["move", "relabel"])
def test_a_changed_point_stays_in_its_part(start, tool, name):
    run = start(data={"validation": 0.2})
    before, part = sizes(run), run.model.parts[name]
    place, label = part.x[7], part.y[7]
    path = [place, place + 0.2, (1, 2)] if tool == "move" else [place, place]
    stroke(run, tool, *path, target=1 - label)
    changed = run.model.parts[name]
    assert sizes(run) == before
    assert run.experiment.data.erased == (part.rows[7],)
    np.testing.assert_allclose(changed.x[-1], path[-1])
    assert changed.y[-1] == (label if tool == "move" else 1 - label)


@pytest.mark.parametrize("sealed", [True, False])
def test_held_out_rows_that_are_not_shown_cannot_be_touched(start, sealed):
    run = start()
    if sealed:
        run.seal.close()
    stroke(run, "erase", (0, 0), reach=0.5, labelled=sealed)
    stroke(run, "add", (0, 0), held_out=True, labelled=sealed)
    assert sizes(run)["train"] < 200
    assert sizes(run)["held_out"] == 200


places = st.tuples(st.floats(-2, 2), st.floats(-2, 2))


@given(path=st.lists(places, min_size=1, max_size=4))
def test_the_eraser_takes_what_lies_along_its_path(start, path):
    run = start(data={"rows": 60, "held_out": 0})
    stroke(run, "spray", (0, 0), (1, 1), (-1, 0), reach=0.8)
    x = run.x_train
    track = np.vstack([np.linspace(a, b, 2000) for a, b in zip(path, [*path[1:], path[-1]], strict=True)])
    away = np.linalg.norm(x[:, None] - track, axis=2).min(axis=1)
    stroke(run, "erase", *path, reach=0.2)
    kept = (x[:, None] == run.x_train).all(axis=2).any(axis=1)
    assert kept[away > 0.201].all()
    assert not kept[away < 0.2].any()


def test_the_last_training_row_stays(start):
    run = start(data={"source": "xor"})
    made = stroke(run, "erase", (0, 0), reach=10)
    with pytest.raises(StudioError, match="last training row"):
        made.extend(run, [(0, 0)])
    assert sizes(run) == {"train": 1}


def test_with_one_input_a_points_height_is_its_target(start):
    run = start(data={"x": [0, 2], "y": [0.5, 4.5], "standardize": True})
    stroke(run, "move", (1, 4.5), (2, 2.75))
    (point,) = run.experiment.data.added
    assert (point.x, point.y) == ((3.0,), 2.75)


def test_spray_stays_in_view_and_within_the_limit(start, monkeypatch):
    run = start()
    stroke(run, "spray", *[(3, 3)] * 20, reach=1.6)
    assert 200 < len(run.x_train) < 240
    assert run.x_train.max() <= 3
    monkeypatch.setattr(drawing, "MOST_DRAWN", len(run.experiment.data.added))
    with pytest.raises(StudioError, match="at most"):
        stroke(run, "add", (0, 0))


@pytest.mark.parametrize(
    ("task", "classes", "rows"),
    [("classification", 2, 2), ("classification", 4, 4), ("regression", 0, 1), ("clustering", 0, 1)],
)
def test_an_empty_plane_can_be_drawn_on_and_trained(task, classes, rows):
    run = Run(blank(task, classes))
    assert (run.model.dataset.task, len(run.model.dataset.classes)) == (task, classes)
    stroke(run, "add", (1, 1), labelled=task != "clustering")
    before = run.parameters
    run.train(2)
    assert sizes(run) == {"train": rows + 1}
    assert (run.parameters != before).any()


def test_only_one_or_two_numbers_can_be_drawn_on(start, tmp_path):
    path = tmp_path / "soils.csv"
    path.write_text("soil,label\n" + "clay,a\nsand,b\n" * 5)
    assert can_draw(start(data={"derived": ["squares"]}).model)
    assert not can_draw(start(data={"source": path}).model)
    assert not can_draw(start(data={"x": [[0, 0, 0], [1, 1, 1]], "y": [0, 1]}).model)


def test_drawing_keeps_the_sample_and_shows_every_drawn_row(start):
    run = start()
    before, _ = shown_rows(run.model, run.model.train, 50)
    stroke(run, "spray", *[(0, 0)] * 40)
    after, drawn = shown_rows(run.model, run.model.train, 50)
    np.testing.assert_array_equal(after.rows, before.rows)
    assert (len(after), len(drawn)) == (50, 40 * drawing.SPRAYED_PER_PLACE)


def test_bounds_widen_about_their_centre():
    assert widened(Bounds(0, 2, 0, 4), np.array([[5.0, 1.0]])) == (-3, 5, 0, 4)
