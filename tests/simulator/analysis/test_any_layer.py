"""Comparisons of layers that they have no code for: a new kind, and layers with settings of their own."""

import numpy as np
import pytest

import simulator
from simulator.analysis.rivals.presets import presets
from simulator.analysis.surface.landscape import start_from
from simulator.settings.typed import as_text

OWN_SETTINGS = {"hidden": [3, {"units": 4, "dropout": 0.2, "batch_norm": True}]}


@pytest.fixture(params=["tied", "own settings"])
def network(request, tied):
    return tied if request.param == "tied" else OWN_SETTINGS


def test_every_preset_gives_rivals_that_differ(start, network):
    model = start(network=network).model
    for preset in presets(model):
        rivals = [model.rebuilt(model.experiment.changed(each)) for each in preset.variants]
        assert all(rivals[0].differences(other) for other in rivals[1:]), preset.title


def test_activations_are_not_compared_where_every_layer_has_its_own(start):
    for hidden, offered in (
        ([{"units": 3, "activation": "relu"}], False),
        ([{"units": 3, "bias": False}], True),
    ):
        titles = [each.title for each in presets(start(network={"hidden": hidden}).model)]
        assert ("Activations" in titles) == offered


def test_layers_can_be_swept_and_the_table_grouped_by_them(start, network):
    experiment = start(data={"rows": 40}, training={"epochs": 3}).experiment
    result = simulator.sweep(experiment, "network.hidden", [network["hidden"], [2]], seeds=2)
    assert len({row["network.hidden"] for row in result}) == 2


def test_dragging_the_start_moves_every_parameter(start, network):
    run = start(network=network)
    values = run.values + 0.25
    start_from(run, values)
    assert np.array_equal(run.parameters, values[: len(run.parameters)])


def test_a_layers_own_settings_are_shown_in_words(start):
    hidden = start(network=OWN_SETTINGS).experiment.network.hidden
    assert as_text(hidden) == "3, dense (units 4, dropout 0.2, batch norm on)"
