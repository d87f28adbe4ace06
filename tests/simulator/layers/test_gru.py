"""The GRU is one module, and everything else follows from its tape."""

import pytest

from simulator.analysis.gradients.gradient_check import check_gradients
from tests.simulator.layers.test_maps_and_sequences import EMBEDDING, assert_trains_like_its_twin, sequences

GRU = {"kind": "gru", "units": 4}


@pytest.mark.parametrize("source", ["recall", "reverse", "grammar"])
@pytest.mark.parametrize("hidden", [[GRU], [EMBEDDING, GRU, {"kind": "transformer", "heads": 2}, GRU]])
def test_it_trains_like_pytorchs_alone_and_stacked(source, hidden):
    assert_trains_like_its_twin(sequences(source, hidden))


def test_its_gradients_agree_with_finite_differences():
    assert check_gradients(sequences("recall", [GRU]).snapshot()).passed


def test_it_remembers_for_sixty_steps(start):
    run = start(data={"source": "recall", "length": 60}, network={"hidden": [GRU | {"units": 16}]})
    run.train(5)
    assert run.metrics()["held_out_accuracy"] > 0.99
