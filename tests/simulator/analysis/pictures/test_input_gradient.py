import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from simulator.analysis.pictures.input_gradient import input_gradient
from simulator.analysis.pictures.reading import PictureReading
from tests.kinds_of_experiment import SHAPED_KINDS

PICTURES = SHAPED_KINDS["convolution"]["data"]
AUTOENCODER = {"x": PICTURES["x"], "shape": PICTURES["shape"], "task": "autoencoder"}
MAPS = SHAPED_KINDS["convolution"]["network"]["hidden"][:-1]
TWO_CLASSES = PICTURES | {"y": [row % 2 for row in range(30)]}


def softmax_loss(z, y):
    return torch.nn.functional.cross_entropy(z, y.long())


def sigmoid_loss(z, y):
    return torch.nn.functional.binary_cross_entropy_with_logits(z[:, 0], y)


@pytest.mark.parametrize(
    ("sections", "loss"),
    [
        ({"data": PICTURES, "network": {"hidden": MAPS}}, softmax_loss),
        (SHAPED_KINDS["pooling first"], softmax_loss),
        ({"data": TWO_CLASSES, "network": {"hidden": [4]}}, sigmoid_loss),
        ({"data": AUTOENCODER, "network": {"hidden": [3]}}, torch.nn.functional.mse_loss),
    ],
)
def test_the_gradient_by_each_pixel_is_autograds(start, sections, loss):
    run = start(**sections | {"training": {"learning_rate": 0.001}})
    run.train(2)
    model, row = run.model, run.model.train.take(np.array([3]))
    x = torch.tensor(model.network.as_twin_input(row.x), requires_grad=True)
    loss(run.to_torch().eval()(x), torch.tensor(row.y)).backward()
    gradient = input_gradient(model, run.values, row.x[0], row.y[0])
    assert np.abs(gradient).max() > 1e-6
    assert_allclose(gradient, x.grad.reshape(2, 6, 5), atol=1e-12)


def test_the_chance_of_a_no_is_what_a_yes_leaves(start):
    run = start(data=TWO_CLASSES, network={"hidden": []})
    run.train(20)
    x = run.model.train.x
    yes = (
        torch.sigmoid(run.to_torch()(torch.tensor(run.model.network.as_twin_input(x)))).detach().numpy()[:, 0]
    )
    readings = [PictureReading.of(run.model, run.values, each) for each in x]
    assert {each.answer for each in readings} == {"0", "1"}
    assert [each.target for each in readings] == list(yes > 0.5)
    assert_allclose([each.probability for each in readings], np.maximum(yes, 1 - yes))
