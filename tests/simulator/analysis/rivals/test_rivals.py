import contextlib
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from simulator import Experiment, Run
from simulator.analysis.rivals.presets import comparable, presets, suggested_text, typed_variants
from simulator.analysis.rivals.race import Race, cut_at_divergence
from simulator.base.errors import Cancelled, StudioError
from simulator.base.schema import settings_of

MOONS = {"source": "moons", "rows": 60}
VARIANTS = [
    {"training.learning_rate": 0.1},
    {"training.optimizer": "adam"},
    {"training.batch_size": 7},
    {"network.hidden": [4], "network.dropout": 0.2},
    {"data.rows": 90},
    {"seed": 3},
]


def alone(leader, variant, epochs):
    run = Run(leader.experiment.changed(variant))
    run.train(epochs)
    return run


@given(st.lists(st.integers(0, 40), min_size=1, max_size=4))
def test_rivals_equal_each_variant_run_alone_wherever_the_clock_goes(start, epochs):
    leader, race = start(data=MOONS), Race(VARIANTS)
    for epoch in epochs:
        leader.seek(epoch)
        standings = race.follow(leader.snapshot())
    for standing, variant in zip(standings, VARIANTS, strict=True):
        assert_array_equal(standing.snapshot.values, alone(leader, variant, epochs[-1]).values)


def test_inside_an_epoch_a_rival_has_seen_no_more_rows_than_the_leader(start):
    leader = start(data=MOONS, training={"batch_size": 4})
    leader.seek(8 + 3)  # an epoch of 30 rows, and 12 more
    race = Race([{"training.batch_size": size} for size in (1, 4, 5, "full")])
    assert [each.snapshot.update for each in race.follow(leader.snapshot())] == [42, 11, 8, 1]


def test_an_interrupted_race_goes_on_to_the_same_result(start):
    leader, race, calls, standings = start(data=MOONS), Race(VARIANTS), itertools.count(), None
    leader.train(200)

    def impatient(share):
        if next(calls) % 3 == 2:
            raise Cancelled

    while standings is None:
        with contextlib.suppress(Cancelled):
            standings = race.follow(leader.snapshot(), impatient)
    assert_array_equal(standings[2].snapshot.values, alone(leader, VARIANTS[2], 200).values)


def test_a_diverged_rival_says_so_until_the_clock_goes_back(start):
    leader = start(data={"x": [-1.0, 1.0], "y": [0.5, 2.5]}, network={"hidden": []})
    race, said = Race([{"training.learning_rate": rate} for rate in (0.1, 3.0)]), []
    for epoch in (500, 10, 0, 500):
        leader.seek(epoch)
        calm, wild = race.follow(leader.snapshot())
        said.append(wild.status)
    stopped = alone(leader, race.variants[1], 500)
    assert said == [f"diverged at epoch {stopped.epoch}", "diverging", "", said[0]]
    assert (calm.failed, calm.snapshot.update, wild.failed) == (False, 500, True)
    assert_array_equal(wild.snapshot.values, stopped.values)
    assert 100 < cut_at_divergence(*wild.snapshot.curve("train_loss"))[1].max() < 1e6


def test_rivals_stop_where_they_would_alone(start):
    leader = start(data=MOONS | {"noise": 0.5}, training={"epochs": 400})
    variants = [{"training.early_stopping": True, "training.patience": 5}, {"training.epochs": 12}]
    leader.train()
    early, short = Race(variants).follow(leader.snapshot())
    assert early.status.startswith("stopped early")
    assert short.status == "finished at epoch 12"
    assert_array_equal(early.snapshot.values, alone(leader, variants[0], None).values)
    assert_array_equal(short.snapshot.values, alone(leader, variants[1], None).values)


def test_rivals_take_up_a_changed_setting_but_not_an_adopted_rivals(start):
    leader, race = start(data=MOONS), Race(VARIANTS[:2])
    leader.train(5)
    race.follow(leader.snapshot())
    leader.adopt(race.run_of(1), "Bring in")
    leader.change({"training.weight_decay": 0.1})
    training = race.follow(leader.snapshot())[0].snapshot.model.settings.training
    assert (training.optimizer, training.weight_decay) == ("sgd", 0.1)


def test_a_seal_hides_the_rivals_held_out_rows_without_losing_them(start):
    leader, race = start(data=MOONS), Race(VARIANTS[:1])
    leader.seal.close()
    snapshot = race.follow(leader.snapshot())[0].snapshot
    assert not [name for name in (*snapshot.metrics, *snapshot.history.metrics) if "held_out" in name]
    assert "held_out" in race.run_of(0).model.parts


def test_a_variant_that_cannot_run_leaves_the_others_running(start):
    race = Race([{"network.output": "step", "training.loss": "cross_entropy"}, {"seed": 1}])
    broken, finite = race.follow(start(data=MOONS).snapshot())
    assert broken.snapshot is None
    assert "network.output" in broken.reason
    assert finite.snapshot is not None


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        ([{"seed": n} for n in range(7)], "1 to 6"),
        ([{"training.rate": 1}], "no setting"),
        ([{"seed": -1}], "seed"),
    ],
)
def test_bad_variants_are_refused_at_once(variants, message):
    with pytest.raises(StudioError, match=message):
        Race(variants)


@pytest.mark.parametrize(
    "sections",
    [
        {"data": MOONS, "network": {"batch_norm": True}, "training": {"optimizer": "adam"}},
        {"data": {"source": "xor"}, "training": {"momentum": 0.5}},
        {"data": {"source": "conditioning"}, "network": {"hidden": []}},
        {"data": {"source": "blobs", "rows": 30}, "competitive": {}},
        {"data": {"source": "blobs", "rows": 30}, "competitive": {"rule": "oja"}},
    ],
)
def test_every_preset_runs_with_distinct_rivals_and_every_suggestion_parses(start, sections):
    leader = start(**sections)
    leader.train(1)
    for preset in presets(leader.model):
        standings = Race(preset.variants).follow(leader.snapshot())
        assert all(each.snapshot for each in standings), preset.title
        assert len({each.label for each in standings}) == len(standings)
        assert len({each.snapshot.values.tobytes() for each in standings}) > 1, preset.title
    for setting in comparable(leader.model):
        assert Race(typed_variants(setting, suggested_text(setting, leader.model))).variants


@pytest.mark.parametrize("rate", ["auto", 0.2])
def test_rivals_whose_automatic_rates_differ_say_so(start, rate):
    leader = start(data=MOONS, training={"learning_rate": rate})
    preset = next(each for each in presets(leader.model) if each.title == "Activations")
    for standing in Race(preset.variants).follow(leader.snapshot()):
        settings = standing.snapshot.model.settings
        activation, decided = settings.network.activation, settings.training.learning_rate
        assert standing.label.lower() == (f"{activation}, η {decided}" if rate == "auto" else activation)
        assert rate in ("auto", decided)


def test_on_a_line_the_three_rates_crawl_converge_and_zigzag(start, reference):
    case = reference("line_descent")
    model = start(data={"x": case["x"], "y": case["y"]}, network={"hidden": []}).model
    rates = [each["training.learning_rate"] for each in presets(model)[0].variants]
    assert rates == [each["learning_rate"] for each in case["runs"][:3]]


@pytest.mark.parametrize(
    ("key", "text", "values"),
    [
        ("training.learning_rate", "0.1, 0.5,", [0.1, 0.5]),
        ("training.learning_rate", "0,1; 0,5", [0.1, 0.5]),
        ("training.learning_rate", "1 2 2", [1.0, 2.0]),
        ("training.epochs", "100, 1,000", [100, 1000]),
        ("training.batch_size", "1,full", [1, "full"]),
        ("network.hidden", "none; 4; 8, 8", [[], [4], [8, 8]]),
        ("network.activation", "tanh, leaky ReLU", ["tanh", "leaky_relu"]),
        ("network.bias", "on, off", [True, False]),
    ],
)
def test_typed_values_become_variants(key, text, values):
    assert typed_variants(settings_of(Experiment)[key], text) == [{key: value} for value in values]


def test_a_spike_that_comes_back_is_not_cut_from_a_curve():
    assert len(cut_at_divergence(np.arange(4.0), np.array([1, 1e9, 2, 1]))[0]) == 4
