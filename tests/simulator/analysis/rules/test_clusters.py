import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator.analysis.rules import clusters
from simulator.model.plane import plane_of


@pytest.fixture
def one_pass(start, reference):
    case = reference("competitive_one_pass")

    def begin(**remedy):
        layer = {"start": case["start"], "learning_rate": case["learning_rate"], **remedy}
        run = start(data={"x": case["x"]}, competitive=layer, training={"shuffle": False})
        run.train(1)
        return run

    return begin


def starved(run):
    return np.flatnonzero(clusters.starved(run.snapshot())).tolist()


def test_the_starved_unit_is_flagged_until_it_is_rescued(one_pass):
    run = one_pass()
    assert starved(run) == [2]
    assert starved(one_pass(frequency_sensitive=True)) == []
    clusters.move_unit(run, plane_of(run.model), 2, (2.0, 1.0))
    assert starved(run) == []
    clusters.move_unit(run, plane_of(run.model), 0, (50.0, 50.0))
    assert starved(run) == [0]
    run.seek(3)
    assert starved(run) == []  # too early to tell


def test_k_means_finds_the_means_of_its_own_clusters(one_pass, reference):
    run = one_pass()
    found, x = clusters.k_means(run.model), run.x_train
    distances = np.square(x[:, None] - found.centres).sum(axis=2)
    assert_allclose(
        found.centres, [x[distances.argmin(axis=1) == k].mean(axis=0) for k in range(3)], atol=0.02
    )
    assert found.error == pytest.approx(distances.min(axis=1).mean())
    for centre in reference("competitive_one_pass")["true_centres"]:
        assert np.linalg.norm(found.centres - centre, axis=1).min() < 0.2


def test_k_means_with_more_units_than_distinct_rows(start):
    found = clusters.k_means(start(data={"x": [[0, 0], [0, 0], [1, 1]]}, competitive={"units": 5}).model)
    assert (len(found.centres), found.error) == (2, 0)


@pytest.mark.parametrize(
    ("layer", "links"),
    [
        ({"map": "chain", "units": 3}, {(0, 1), (1, 2)}),
        ({"map": "grid", "units": 5}, {(0, 1), (1, 2), (3, 4), (0, 3), (1, 4)}),
        ({"map": "grid", "units": 1}, set()),
        ({"map": "grid", "units": 4, "rule": "oja"}, set()),
    ],
)
def test_a_map_links_neighbours(start, layer, links):
    assert set(map(tuple, clusters.map_links(start(competitive=layer).model).tolist())) == links


def test_moving_a_unit_in_a_projection_changes_nothing_else(start):
    run = start(data={"source": "iris"}, network={}, competitive={})
    plane, before = plane_of(run.model), run.snapshot()
    clusters.move_unit(run, plane, 1, (2.0, -1.0))
    change = run.snapshot().units[1] - before.units[1]
    assert_allclose(plane.project(run.snapshot().units[1]), [2, -1])
    assert_allclose(change, change @ plane.basis.T @ plane.basis, atol=1e-12)
    assert np.count_nonzero(run.values != before.values) == 4


def test_the_angle_to_the_first_component(start):
    component = clusters.first_component(start(data={"x": [[-1, -1], [1, 1]]}).model)
    angles = [component.degrees_from(np.array(w)) for w in ([-3.0, -3], [1.0, 0], [1.0, -1])]
    assert_allclose(angles, [0, 45, 90], atol=1e-9)
    assert (
        component.centred and not clusters.first_component(start(data={"x": [[5, 4], [6, 6]]}).model).centred
    )


def test_a_unit_started_on_a_digit_is_that_digits_picture(start):
    run = start(data={"source": "digits"}, network={}, competitive={"start": "data"})
    picture = clusters.pictures(run.model, run.values, competitive=True)[0]
    assert np.abs(run.model.dataset.x.reshape(-1, 8, 8) - picture).max(axis=(1, 2)).min() < 1e-9
    index = (2 * 8 + 5) * run.model.network.layers[0].units + 7
    assert clusters.pictures(run.model, run.values, competitive=False)[7, 2, 5] == run.values[index]
