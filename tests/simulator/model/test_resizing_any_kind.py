"""Layers of every kind gain and lose units, and each weight that stays keeps its meaning."""

import numpy as np
import pytest
import torch

from simulator import Experiment, Run
from simulator.base.errors import StudioError
from simulator.layers.layer import KINDS
from simulator.model.resizing import kinds_that_fit

CONV = {"kind": "conv", "filters": 3}
POOL = {"kind": "max_pool"}
EMBEDDING = {"kind": "embedding", "size": 4, "positions": True}


def run_of(source, *hidden, **network):
    data = {"source": source} | ({"length": 4} if source == "recall" else {})
    run = Run(Experiment.from_dict({"data": data, "network": {"hidden": list(hidden), **network}}))
    run.step("batch")
    return run


def outputs(run):
    return run.to_torch().eval()(torch.as_tensor(run.x_train[:8])).detach().numpy()


def by_name(run):
    network = run.model.network
    return {network.parameter_name(index): run.values[index] for index in range(network.parameter_count)}


@pytest.mark.parametrize(
    "hidden", [(CONV, POOL), (CONV, CONV), ({**CONV, "batch_norm": True}, POOL, CONV, POOL), (CONV, 4)]
)
def test_removing_a_filter_gives_the_outputs_that_silencing_it_does(hidden):
    run = run_of("shifted_digits", *hidden)
    silenced = run.copy()
    silenced.change({"network.silenced": [[0, 1]]})
    run.remove_unit(0, 1)
    assert run.model.network.layers[0].units == 2
    assert np.allclose(outputs(run), outputs(silenced), atol=1e-12)


@pytest.mark.parametrize("source", ["recall", "reverse"])
@pytest.mark.parametrize("kind", [each for each in KINDS.values() if each.takes == "sequence"])
def test_a_wider_layer_keeps_each_weight_under_its_name_and_narrows_back(source, kind):
    run = run_of(source, EMBEDDING, {"kind": kind.name} | ({kind.width_key: 3} if kind.width_key else {}))
    for layer in (0, 1) if kind.width_key else (0,):
        before, values = by_name(run), run.values.copy()
        assert len(before) == len(values)
        run.add_unit(layer)
        after = by_name(run)
        assert len(after) > len(before)
        assert {name: after[name] for name in before} == before
        run.remove_unit(layer)
        assert np.array_equal(run.values, values)


def test_removing_a_middle_unit_of_a_gated_layer_removes_it_from_every_gate():
    run = run_of("recall", {"kind": "lstm", "units": 3})
    before = run.model.network.layers[0].blocks["recurrent"].of(run.values).reshape(3, 4, 3).copy()
    run.remove_unit(0, 1)
    after = run.model.network.layers[0].blocks["recurrent"].of(run.values).reshape(2, 4, 2)
    assert np.array_equal(after, before[::2, :, ::2])


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("digits", [CONV], [{"kind": "conv", "filters": 4, "size": 4}]),
        (
            "reverse",
            [EMBEDDING, {"kind": "attention", "heads": 2}],
            [{**EMBEDDING, "size": 6}, {"kind": "attention", "heads": 2}],
        ),
    ],
)
def test_weights_that_would_mean_something_else_are_not_kept(source, old, new):
    run = run_of(source, *old)
    layer = len(old) - 1
    before = run.values[run.model.network.layers[layer].parameters].copy()
    run.change({"network.hidden": new}, keep_weights=True)
    assert not np.isin(run.values, before[before != 0]).any()


@pytest.mark.parametrize("source", ["digits", "recall"])
def test_every_kind_that_is_offered_can_be_added_and_removed(source):
    run = run_of(source, 5)
    offered = kinds_that_fit(run.model, 0)
    assert {each.takes for each in offered} - {"units"} == (
        {"maps"} if source == "digits" else {"symbols", "sequence"}
    )
    for kind in offered:
        run.add_layer(0, kind=kind.name)
        assert type(run.model.network.layers[0].settings) is kind
        run.remove_layer(0)
        assert run.experiment.network.hidden == (5,)


def test_a_shape_that_cannot_work_names_its_layer_and_changes_nothing():
    run = run_of("digits", CONV, {"kind": "max_pool", "size": "all"})
    values = run.values.copy()
    with pytest.raises(StudioError, match=r"layer 3 \(Convolution\) cannot work"):
        run.add_layer(2, kind="conv")
    with pytest.raises(StudioError, match=r"Hidden 2 \(Max pool\) is as wide as what feeds it"):
        run.add_unit(1)
    assert run.update == 1
    assert np.array_equal(run.values, values)
