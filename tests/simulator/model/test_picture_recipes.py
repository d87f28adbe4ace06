import numpy as np
import pytest

from simulator.model.picture_recipes import picture_recipe


def test_digits_are_dense_by_default_and_their_convolutional_network_reads_them(start):
    run = start(data={"source": "digits"})
    assert run.model.network.is_flat
    run.change({"network.hidden": picture_recipe(run.model.dataset).hidden})
    run.train()
    assert run.metrics()["held_out_accuracy"] >= 0.97


def test_shifted_digits_start_with_a_network_that_reads_them(start):
    run = start(data={"source": "shifted_digits"})
    run.train()
    assert run.metrics()["held_out_accuracy"] >= 0.95


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 5), (4, 4), (4, 12), (3, 13, 17), (50, 70)], ids=str)
def test_pictures_of_any_size_start_with_a_network_that_learns(start, shape):
    y = np.arange(24) % 2
    x = np.random.default_rng(0).random((24, *shape)) + y.reshape(-1, *[1] * len(shape))
    run = start(data={"x": x, "y": y})
    assert not run.model.network.is_flat
    run.train(40)
    assert run.metrics()["train_accuracy"] > 0.9
