"""The analyses on networks of feature maps and of sequences."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.metrics import r2_score

from simulator import Breakpoint, Run
from simulator.analysis.gradients import diagnosis
from simulator.analysis.gradients.gradient_check import check_gradients
from simulator.analysis.gradients.mistakes import gradient_without_slope, sloped_layers
from simulator.analysis.hidden_rows import group_named
from simulator.analysis.hidden_space import HiddenSpace
from simulator.analysis.hidden_table import ActivityTable
from simulator.analysis.rivals.presets import presets
from simulator.analysis.rivals.race import Race
from simulator.model.evaluation import confusion
from tests.kinds_of_experiment import SHAPED_KINDS


@pytest.fixture(params=SHAPED_KINDS)
def run(request, start):
    run = start(**SHAPED_KINDS[request.param])
    run.train(2)
    return run


def test_the_gradient_check_passes_and_finds_a_planted_mistake(run):
    snapshot = run.snapshot()
    check = check_gradients(snapshot)
    assert all(layer.passed and layer.autograd_error < 1e-12 for layer in check.layers)
    for layer in sloped_layers(run.model):
        planted = check_gradients(snapshot, gradient=gradient_without_slope(snapshot.trace, layer.index))
        assert planted.culprit.name == layer.name


def test_rewinding_and_saving_repeat_the_run(run, tmp_path):
    update, values = run.update, run.values.copy()
    run.train(3)
    later = run.values.copy()
    run.seek(update)
    assert_array_equal(run.values, values)
    run.save(tmp_path / "run.bprun")
    opened = Run.open(tmp_path / "run.bprun")
    opened.train(3)
    assert_array_equal(opened.values, later)


def test_a_breakpoint_pauses_training(run):
    wanted = 0.98 * run.metrics()["train_loss"]
    run.set_breakpoints([Breakpoint("train_loss", "below", wanted)])
    run.train(200)
    assert run.epoch < 202 and run.metrics()["train_loss"] < wanted


def test_rivals_of_every_preset_can_run(run):
    for preset in presets(run.model):
        standings = Race(preset.variants).follow(run.snapshot())
        assert [each.status for each in standings if each.snapshot is None] == []
        assert len({each.label for each in standings}) == len(standings)


def test_the_confusion_matrix_counts_what_the_twin_says(run):
    said = run.to_torch()(torch.tensor(run.x_train)).argmax(-1).numpy()
    counts = confusion(run.model, run.values, run.model.train)
    assert (counts.sum(), counts.trace()) == (said.size, np.sum(said == run.y_train))


def test_gradient_flow_leaves_out_pooling_and_counts_a_filter_as_one_unit(start):
    run = start(**SHAPED_KINDS["convolution"])
    shift = run.model.network.layers[0].blocks["shift"]
    run.set_values([shift.start], [-99])
    flow = diagnosis.flow(run.snapshot())
    assert flow.layers == (0, 2, 4, 5)
    assert flow.dead[0] == pytest.approx(1 / 3)


def test_fast_play_of_a_costly_network_repeats_the_latest_point_of_its_curves(start):
    run = start(data={"source": "shifted_digits"})
    run.advance(9)
    exact = run.snapshot()
    hurried = replace(exact, scoring_budget=1e6)
    assert hurried.is_rough and not exact.is_rough
    run.seek(8)
    assert hurried.metrics == pytest.approx(run.metrics()) != exact.metrics
    assert hurried.curve("train_loss")[0][-1] == run.snapshot().epochs


def test_an_autoencoder_of_bright_pictures_learns_them_and_weighs_each_pixel_by_its_variance(start):
    bright = 1 - load_digits().data[:300] / 32
    run = start(data={"x": bright.tolist(), "shape": [8, 8], "task": "autoencoder"})
    run.train()
    varying = run.x_train.std(axis=0) > 0
    given_back = run.to_torch()(torch.tensor(run.x_train)).detach().numpy()
    theirs = r2_score(run.x_train[:, varying], given_back[:, varying], multioutput="variance_weighted")
    assert run.metrics()["train_r2"] == pytest.approx(theirs) and theirs > 0.3


def test_competing_units_start_among_the_pictures_and_none_starves(start):
    run = start(data={"source": "digits"}, competitive={"units": 4})
    run.train(1)
    assert run.snapshot().state.wins.min() > 100


def test_identical_filters_and_gates_are_noticed(start):
    for kind in ("convolution", "recurrence", "attention"):
        sections = SHAPED_KINDS[kind]
        run = start(**sections | {"network": sections["network"] | {"init": "zeros"}})
        assert "identical_units" in dict(diagnosis.hints(run.snapshot()))


def test_the_hidden_space_places_a_step_of_each_sequence_under_its_symbol(start):
    run = start(**SHAPED_KINDS["attention"])
    space = HiddenSpace(run.model, group_named(run.model, "Hidden 1"))
    places = space.picture(run.snapshot(), (0, 3)).places
    embedded = run.to_torch()[:2](torch.tensor(space.x).long()).detach().numpy()
    at = np.arange(len(space.rows)), space.rows % 4
    assert_allclose(places, embedded[at][:, [0, 3]])
    assert space.names == ["ABCDEF"[int(each)] for each in space.x[at]]


def test_the_activities_table_spells_sequences(start):
    run = start(**SHAPED_KINDS["attention"])
    before, units = ActivityTable(run.model).columns(run.values)
    columns = dict(before)
    assert [each[::-1] for each in columns["sequence"]] == list(columns["target"])
    assert [name for name, _ in units[5:7]] == ["output F at step 1", "output A at step 2"]
