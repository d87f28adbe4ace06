import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

from simulator.analysis import hidden_components
from simulator.analysis.hidden_components import Components
from simulator.analysis.hidden_rows import group_named, patterns, row_names
from simulator.analysis.hidden_space import HiddenSpace
from simulator.training import history
from simulator.training.landmarks import is_landmark, thinned


def space_of(run, layer=None):
    model = run.snapshot().model
    return HiddenSpace(model, group_named(model, layer))


def twin_activities(run, modules, x):
    with torch.no_grad():
        return run.to_torch().eval()[:modules](torch.tensor(x)).numpy()


@pytest.mark.parametrize("seed", range(12))
def test_components_are_scikit_learns_for_tall_and_wide_layers(seed):
    random = np.random.default_rng(seed)
    rows, units = random.integers(4, 40, 2)
    activities = random.normal(size=(rows, units)) * random.uniform(0.1, 3, units) + 5
    ours, theirs = Components.of(activities), PCA(2, svd_solver="full").fit(activities)
    signs = np.sign((ours.directions * theirs.components_).sum(axis=1))
    assert np.allclose(ours.shares, theirs.explained_variance_ratio_)
    assert np.allclose(ours.project(activities) * signs, theirs.transform(activities))


def test_a_direction_with_no_variance_is_not_made_up_from_rounding_error():
    line = np.outer([0.1, 0.7, 0.3], [1.0, 3, -2])
    assert np.allclose(Components.of(line).shares, [1, 0])
    assert not Components.of(line).project(line)[:, 1].any()
    assert not Components.of(np.full((3, 4), 0.1)).shares.any()


@pytest.mark.parametrize(("layer", "modules"), [("Hidden 1", 2), ("Hidden 2 projection", 4), ("Hidden 2", 5)])
def test_every_stop_of_any_kind_of_layer_is_placed_as_the_twin_computes_it(start, tied, layer, modules):
    run = start(network=tied, data={"rows": 60})
    run.train(epochs=20)
    space = space_of(run, layer)
    assert space.group.name == layer
    expected = twin_activities(run, modules, space.x)
    assert np.allclose(space.picture(run.snapshot(), (2, 0)).places, expected[:, [2, 0]])
    theirs = PCA(2).fit(expected[: len(run.x_train)])
    picture = space.picture(run.snapshot(), None)
    assert np.allclose(np.abs(picture.places), np.abs(theirs.transform(expected)))
    assert np.allclose(picture.shares, theirs.explained_variance_ratio_)


def test_the_grid_is_the_input_planes_sent_through_the_layer(start):
    run = start(data={"source": "xor"}, network={"hidden": [2]})
    run.train(epochs=50)
    square = space_of(run, "Input").picture(run.snapshot(), (0, 1)).grid
    assert np.allclose(square[0, [0, -1]], [[0, 0], [1, 0]])
    assert np.allclose(square[-1, [0, -1]], [[1, 0], [1, 1]])
    bent = space_of(run).picture(run.snapshot(), (0, 1)).grid
    assert np.allclose(bent, twin_activities(run, 2, square))


@pytest.mark.parametrize("source", ["xor", "encoder", "iris"])
@pytest.mark.parametrize("seed", [0, 1])
def test_components_never_flip_and_rewinding_shows_the_same_picture(start, source, seed):
    run = start(seed=seed, data={"source": source})
    space = space_of(run)
    seen = []
    for _ in range(300):
        seen.append(space.picture(run.snapshot(), None).places)
        run.train(epochs=1)
    agreement = (np.array(seen[1:]) * seen[:-1]).sum(axis=1)
    assert (agreement > 0).all()
    for update in (250, 3, 117):
        run.seek(update)
        for viewer in (space, space_of(run)):
            assert np.array_equal(viewer.picture(run.snapshot(), None).places, seen[update])


def test_thinning_keeps_every_landmark():
    samples = tuple(np.array([update, 0.0]) for update in range(1000))
    budget = 16 * 130
    while len(samples) > 130:
        samples = thinned(samples, budget)
    landmarks = [int(each[0]) for each in samples if is_landmark(each, budget)]
    assert landmarks[:14] == [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20]
    assert landmarks[-4:] == [512, 640, 768, 896]
    assert samples[-1][0] == 999


def test_a_thinned_history_rewinds_to_the_same_picture(start, monkeypatch):
    for module in (history, hidden_components):
        monkeypatch.setattr(module, "PATH_BYTES", 70 * 8 * 39)
    run = start(data={"source": "xor"})
    seen = {}
    for update in range(10, 70, 10):
        run.train(epochs=10)
        seen[update] = space_of(run).picture(run.snapshot(), None).places
    run.train(epochs=900)
    assert len(run.history.samples) <= 70
    assert {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48} <= {each[0] for each in run.history.samples}
    for update, places in seen.items():
        run.seek(update)
        assert np.array_equal(space_of(run).picture(run.snapshot(), None).places, places)


def test_a_lone_unit_is_plotted_against_the_rows_number(start):
    run = start(data={"source": "xor"}, network={"hidden": [1]})
    picture = space_of(run).picture(run.snapshot(), None)
    assert np.allclose(picture.places[:, :1], twin_activities(run, 2, run.x_train))
    assert picture.places[:, 1].tolist() == [1, 2, 3, 4]
    assert picture.bounds.bottom < 1 and picture.bounds.top > 4


def test_sealed_rows_are_absent_and_revealing_them_moves_no_other_point(start):
    run = start(data={"rows": 80})
    run.seal.close()
    run.train(epochs=30)
    sealed = space_of(run)
    before = sealed.picture(run.snapshot(), None).places
    assert sealed.rows.tolist() == run.model.train.rows.tolist()
    run.reveal()
    after = space_of(run).picture(run.snapshot(), None).places
    assert len(after) == 80
    assert np.allclose(after[: len(before)], before)


def test_small_sets_are_named_by_their_patterns(start):
    assert row_names(start(data={"source": "xor"}).model, [1, 2]) == ["01", "10"]
    assert patterns(start(data={"source": "encoder"}).model)[2] == "00100000"
    assert row_names(start().model, [0]) == [""]


def test_the_decision_boundary_is_the_output_units_own_line_in_the_last_hidden_layer(start):
    run = start(data={"source": "circles", "rows": 40}, network={"hidden": [2, 2]})
    run.train(20)
    first, last = (
        HiddenSpace(run.model, group).picture(run.snapshot(), (0, 1)).boundary
        for group in run.model.network.wiring.groups[1:3]
    )
    *weights, bias = run.parameters[-3:]
    assert not len(first)
    assert last @ weights + bias == pytest.approx([0, 0], abs=1e-9)
    assert np.linalg.norm(last[1] - last[0]) > 2 * 2**0.5  # it crosses the whole square of tanh
