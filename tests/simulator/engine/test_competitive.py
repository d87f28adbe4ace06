import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

# The squarest whole rectangle. A prime number of units leaves a short last row.
GRID_COLUMNS = {1: 1, 2: 2, 3: 2, 4: 2, 5: 3, 6: 3, 7: 3, 8: 4, 9: 3, 10: 5, 11: 4}


def by_hand(x, units, epochs, settings):
    """The rules as a textbook gives them."""
    units, wins = units.copy(), np.zeros(len(units), int)
    side = len(units) if settings.get("map") == "chain" else GRID_COLUMNS[len(units)]
    spots = np.array([divmod(unit, side) for unit in range(len(units))])
    for seen, row in enumerate(np.tile(x, (epochs, 1))):
        rate = settings["learning_rate"] / (1 + seen / settings.get("half_life", math.inf))
        if settings["rule"] != "winner":
            y = (units @ row)[:, None]
            units += rate * (y * row - (y**2 * units if settings["rule"] == "oja" else 0))
            continue
        handicap = wins + 1 if settings["frequency_sensitive"] else 1
        winner = (np.linalg.norm(row - units, axis=1) ** 2 * handicap).argmin()
        shares = np.full(len(units), settings["leak"])
        if settings["map"] != "none":
            radius = settings["radius"] / (1 + seen / settings["radius_half_life"])
            apart = np.linalg.norm(spots - spots[winner], axis=1)
            shares = np.maximum(shares, np.exp(-0.5 * (apart / radius) ** 2) if radius else 0)
        shares[winner] = 1
        wins[winner] += 1
        units += rate * shares[:, None] * (row - units)
    return units, wins


SETTINGS = st.fixed_dictionaries(
    {
        "units": st.integers(1, 11),
        "learning_rate": st.floats(0.001, 0.03),
        "frequency_sensitive": st.booleans(),
        "leak": st.sampled_from([0.0, 0.02]),
        "map": st.sampled_from(["none", "chain", "grid"]),
        "radius": st.sampled_from([0.0, 0.7, 3.0]),
        "radius_half_life": st.integers(5, 100),
        "start": st.sampled_from(["random", "data"]),
    },
    optional={"half_life": st.integers(5, 100)},
)


@pytest.mark.parametrize("rule", ["winner", "hebb", "oja"])
@given(settings=SETTINGS, inputs=st.integers(1, 9), seed=st.integers(0, 99))
def test_every_rule_equals_plain_numpy(start, rule, settings, inputs, seed):
    x, settings = np.random.default_rng(seed).normal(0, 0.7, (25, inputs)), {**settings, "rule": rule}
    run = start(seed=seed, data={"x": x.tolist()}, competitive=settings, training={"shuffle": False})
    units, wins = by_hand(x, run.snapshot().units, 3, settings)
    run.train(3)
    assert_allclose(run.snapshot().units, units, atol=1e-12)
    assert run.snapshot().state.wins.tolist() == wins.tolist()


def test_beside_a_network_the_layer_learns_as_it_does_alone(start):
    shared = {"data": {"held_out": 0}, "competitive": {"learning_rate": 0.01, "half_life": 300}}
    alone, beside = start(**shared), start(**shared, network={}, training={"batch_size": 64})
    alone.train(2)
    beside.train(2)
    assert alone.snapshot().units.tolist() == beside.snapshot().units.tolist()


def test_one_unit_with_a_rate_of_one_over_n_is_the_mean(start):
    run = start(data={"standardize": False}, competitive={"units": 1, "learning_rate": 1, "half_life": 1})
    run.train(1)
    assert_allclose(run.parameters, run.x_train.mean(axis=0), atol=1e-12)


def test_frequency_sensitive_competition_finds_every_centre_in_one_pass(start, reference):
    case = reference("competitive_one_pass")

    def furthest_centre(**remedy):
        layer = {"start": case["start"], "learning_rate": case["learning_rate"], **remedy}
        run = start(data={"x": case["x"]}, competitive=layer, training={"shuffle": False})
        run.train(1)
        apart = np.linalg.norm(np.array(case["true_centres"])[:, None] - run.snapshot().units, axis=2)
        return apart.min(axis=1).max()

    assert furthest_centre() > 1
    assert furthest_centre(frequency_sensitive=True) < 0.4


def test_a_leak_brings_back_a_unit_that_is_far_from_every_row(start):
    def wins(leak):
        run = start(data={"source": "blobs"}, competitive={"start": [[0, 0], [40, 40]], "leak": leak})
        run.train(3)
        return run.snapshot().state.wins[1]

    assert wins(0) == 0
    assert wins(0.2) > 100


def test_a_chain_orders_itself_along_a_line(start):
    run = start(data={"source": "line"}, competitive={"map": "chain", "units": 8})
    run.train(10)
    assert len(set(np.sign(np.diff(run.parameters)))) == 1


@pytest.mark.parametrize("source", ["moons", "iris"])
def test_oja_reaches_the_first_principal_component_and_hebb_outgrows_it(start, source):
    runs = {}
    for rule in ("oja", "hebb"):
        run = runs[rule] = start(data={"source": source}, competitive={"rule": rule, "half_life": 200})
        run.train(60)
        component = np.linalg.svd(run.x_train, full_matrices=False)[2][0]
        assert abs(run.parameters @ component) / np.linalg.norm(run.parameters) > 0.9995
    assert np.linalg.norm(runs["oja"].parameters) == pytest.approx(1, abs=0.005)
    assert np.linalg.norm(runs["hebb"].parameters) > 1_000


def test_hebb_left_running_stops_with_a_reason(start):
    run = start(competitive={"rule": "hebb"})
    run.train(100)
    assert run.epoch < 100 and "Oja" in run.stop.message
    assert np.isfinite(run.metrics()["quantization_error"])
