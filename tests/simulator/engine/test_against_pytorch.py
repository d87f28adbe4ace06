"""The hand-written passes and optimizers, beside PyTorch's autograd and torch.optim in float64."""

from random import Random
from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torch.nn import functional

from simulator.layers.activation import Activation
from tests.sampling import combinations, how_many

ACTIVATIONS = get_args(Activation)
# loss, output, classes
OBJECTIVES = [
    ("cross_entropy", "sigmoid", 2),
    ("cross_entropy", "softmax", 4),
    ("squared_error", "linear", 0),
    ("squared_error", "sigmoid", 3),
    ("half_squared_error", "linear", 0),
    ("half_squared_error", "sigmoid", 2),
]
OPTIMIZERS = {
    "sgd": torch.optim.SGD,
    "momentum": lambda parameters, **options: torch.optim.SGD(parameters, momentum=0.9, **options),
    "rmsprop": torch.optim.RMSprop,
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
}


def rows(seed, count, inputs, classes):
    random = np.random.default_rng(seed)
    y = np.arange(count) % classes if classes else random.normal(size=count)
    return {"x": random.normal(size=(count, inputs)).tolist(), "y": y}


def torch_loss(loss, output, z, y):
    if output == "softmax":
        return functional.cross_entropy(z, y)
    target = functional.one_hot(y, z.shape[1]).double() if z.shape[1] > 1 else y.double()[:, None]
    if loss == "cross_entropy":
        return functional.binary_cross_entropy_with_logits(z, target)
    error = functional.mse_loss(torch.sigmoid(z) if output == "sigmoid" else z, target)
    return error / 2 if loss == "half_squared_error" else error


def flat(network):
    return np.concatenate([each.detach().numpy().T.ravel() for each in network.parameters()])


class Given(torch.nn.Module):
    """Dropout with the mask that the engine drew."""

    def forward(self, a):
        return a * self.keep


def train_both(run, updates):
    training, output = run.model.settings.training, run.model.settings.network.output
    network, masks = run.to_torch().train(), []
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, torch.nn.Dropout):
                setattr(parent, name, Given())
    masks = [module for module in network.modules() if isinstance(module, Given)]
    options = {"lr": training.learning_rate, "weight_decay": training.weight_decay}
    optimizer = OPTIMIZERS[training.optimizer](network.parameters(), **options)
    x, y = torch.tensor(run.x_train), torch.tensor(run.y_train)
    for _ in range(updates):
        trace = run.snapshot().trace
        for layer, mask in enumerate(masks):
            kept = trace.workspace.plane(layer, "keep") > 0
            mask.keep = torch.tensor(kept / (1 - run.model.settings.network.dropout))
        network.train(len(trace.batch) > 1)  # one row is normalized by the running statistics
        optimizer.zero_grad()
        torch_loss(training.loss, output, network(x[trace.batch]), y[trace.batch]).backward()
        optimizer.step()
        run.step("batch")
    assert_allclose(run.parameters, flat(network), atol=1e-9, rtol=0)
    for mask in masks:
        mask.keep = 1.0
    expected = torch_loss(training.loss, output, network.eval()(x), y).item()
    assert run.metrics()["train_loss"] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("activation", "objective", "optimizer"), combinations(ACTIVATIONS, OBJECTIVES, OPTIMIZERS), ids=str
)
@pytest.mark.parametrize("draw", range(how_many(2, 3)))
def test_fifty_updates_equal_pytorch(start, activation, objective, optimizer, draw):
    chance = Random(repr((activation, objective, optimizer, draw)))
    hidden = [chance.randint(1, 24) for _ in range(chance.randint(1, 3))]
    seed = chance.randrange(1000)
    loss, output, classes = objective
    rate = 0.01 if optimizer in ("sgd", "momentum") else 0.001
    run = start(
        seed=seed,
        data=rows(seed, 30, chance.randint(1, 6), classes),
        network={"hidden": hidden, "activation": activation, "output": output, "init": "pytorch"},
        training={
            "optimizer": optimizer,
            "loss": loss,
            "learning_rate": rate,
            "batch_size": chance.choice([7, 1, "full"]),
            "weight_decay": chance.choice([0.01, 0.0]),
        },
    )
    train_both(run, 50)


@settings(max_examples=40)
@given(
    widths=st.lists(st.sampled_from([5, 20]), min_size=0, max_size=4),
    activations=st.lists(st.sampled_from(ACTIVATIONS), min_size=4, max_size=4),
    dropout=st.sampled_from([0.3, 0.0]),
    batch_norm=st.booleans(),
    residual=st.booleans(),
    bias=st.booleans(),
    silence=st.booleans(),
    batch=st.sampled_from([10, "full"]),  # 10 leaves a last batch of one row
)
def test_deep_options_equal_pytorch(
    start, widths, activations, dropout, batch_norm, residual, bias, silence, batch
):
    network = {"hidden": widths, "activation": activations[: len(widths)], "init": "pytorch", "bias": bias}
    network |= {"dropout": dropout, "batch_norm": batch_norm, "residual": residual}
    network["silenced"] = [[len(widths) - 1, 2]] if silence and widths else []
    run = start(
        data=rows(1, 31, 3, 3), network=network, training={"learning_rate": 0.02, "batch_size": batch}
    )
    train_both(run, 25)
