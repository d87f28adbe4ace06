"""A kind of layer that is defined by one module of the tests trains, steps and saves like any other."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from simulator import Run, StudioError


def test_it_trains_as_its_twin_does(start, tied):
    run = start(network=tied, training={"learning_rate": 0.2})
    network = run.to_torch()
    optimizer = torch.optim.SGD(network.parameters(), lr=0.2)
    x, y = torch.tensor(run.x_train), torch.tensor(run.y_train).double()
    for _ in range(50):
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(network(x)[:, 0], y).backward()
        optimizer.step()
    run.train(50)
    expected = np.concatenate([each.detach().numpy().T.ravel() for each in network.parameters()])
    assert_allclose(run.parameters, expected, atol=1e-9, rtol=0)


def test_it_learns_at_the_automatic_rate(start, tied):
    run = start(network=tied)
    before = run.metrics()["train_loss"]
    run.train()
    assert run.metrics()["train_loss"] < 0.6 * before


def test_stepping_goes_through_its_stops_and_back_in_reverse(start, tied):
    run = start(network=tied)
    seen = []
    for _ in range(9):
        run.step("layer")
        place = run.snapshot().place
        seen.append((place.phase, place.layer, place.stop))
    stops = [(0, 0), (1, 0), (1, 1), (2, 0)]
    forward, backward = [("forward", *each) for each in stops], [("backward", *each) for each in stops[::-1]]
    assert seen == [*forward, ("loss", None, 0), *backward]


def test_a_saved_run_goes_on_as_it_would_have(start, tied, tmp_path):
    run = start(network=tied, training={"optimizer": "adam"})
    run.train(20)
    run.save(tmp_path / "tied.bprun")
    opened = Run.open(tmp_path / "tied.bprun")
    assert opened.experiment == run.experiment
    for each in (run, opened):
        each.train(20)
    assert np.array_equal(opened.values, run.values)


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        ({"kind": "dence", "units": 2}, 'kind of layer 2 cannot be .dence.*Did you mean "dense"'),
        ({"kind": "dense"}, "units of layer 2 is missing"),
        ({"units": 513}, "units of layer 2 cannot be 513"),
        ({"units": 3, "dropuot": 0.1}, 'layer 2: there is no key "dropuot". Did you mean "dropout"'),
    ],
)
def test_a_bad_layer_is_named(start, layer, words):
    with pytest.raises(StudioError, match=words):
        start(network={"hidden": [2, layer]})
