from typing import get_args

import numpy as np
import pytest

from simulator import Experiment, Run
from simulator.analysis.surface.bowl import largest_curvature
from simulator.layers.activation import Activation
from simulator.model.curvature import estimate_curvature, tangent_kernel
from simulator.model.model import Model


def curvature_of(**sections):
    model = Model.build(Experiment.from_dict(sections))
    settings = model.settings
    return model, estimate_curvature(settings.training, settings.network, model.network, model.train)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("loss", ["squared_error", "half_squared_error"])
def test_a_linear_units_curvature_is_that_of_its_bowl(loss, bias):
    model, curvature = curvature_of(
        data={"source": "diabetes", "train_rows": 40},
        network={"hidden": [], "bias": bias},
        training={"loss": loss},
    )
    longest = np.square(model.train.x).sum(axis=1).max() + bias
    assert curvature.of_all_rows == pytest.approx(largest_curvature(model))
    assert curvature.of_one_row == pytest.approx(longest * (2 if loss == "squared_error" else 1))


@pytest.mark.parametrize(
    "network",
    [
        *({"activation": name} for name in get_args(Activation)),
        {"activation": "relu", "residual": True},
        {"activation": "relu", "batch_norm": True},
        {"activation": "relu", "dropout": 0.3},
        {"bias": False},
    ],
    ids=str,
)
def test_the_tangent_kernel_is_the_mean_of_pytorchs_over_starting_weights(network, monkeypatch):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    data = {"source": "breast_cancer", "train_rows": 12, "seed": 0}
    network = {"hidden": [96, 96, 64], "init": "he", **network}
    kernels = []
    for seed in range(12):
        run = Run(Experiment.from_dict({"seed": seed, "data": data, "network": network}))
        module = run.to_torch().train()
        logits = module(torch.tensor(run.x_train))[:, 0]
        gradients = [torch.autograd.grad(z, list(module.parameters()), retain_graph=True) for z in logits]
        jacobian = np.array([np.concatenate([each.numpy().ravel() for each in row]) for row in gradients])
        kernels.append(jacobian @ jacobian.T)
    expected = np.mean(kernels, axis=0)

    layers = run.model.network.layers

    def estimate():
        kernel = tangent_kernel(layers, np.array([2 / layer.inputs for layer in layers]), run.x_train)
        return kernel.of_output_layer + kernel.of_hidden_layers

    assert 1 / 1.5 < np.linalg.eigvalsh(estimate())[-1] / np.linalg.eigvalsh(expected)[-1] < 1.5
    monkeypatch.setattr("simulator.model.curvature.SAMPLE_UNITS", 1024)  # which leaves little sampling error
    error = np.linalg.norm(estimate() - expected) / np.linalg.norm(expected)
    assert error < (0.4 if "batch_norm" in network else 0.2)  # its units are taken to share one variance
