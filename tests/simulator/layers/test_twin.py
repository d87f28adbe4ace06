from typing import get_args

import numpy as np
import pytest
import torch

from simulator.engine.functions import FUNCTIONS
from simulator.layers.activation import Activation
from simulator.layers.input_spec import InputSpec
from simulator.layers.loss_spec import LossSpec
from simulator.layers.twin import ACTIVATIONS, activation_module, state_views
from simulator.model import pytorch, torch_modules
from simulator.model.architecture import Architecture
from simulator.settings.network_section import NetworkSettings


@pytest.mark.parametrize("seed", range(20))
def test_the_source_and_the_named_views_make_the_same_network_as_to_torch(seed):
    random = np.random.default_rng(seed)
    switches = {key: bool(random.integers(2)) for key in ("bias", "batch_norm", "residual")}
    settings = NetworkSettings(
        hidden=random.integers(2, 4, 3).tolist(),
        activation=random.choice(get_args(Activation), 3).tolist(),
        output="linear",
        dropout=float(random.choice([0, 0.25])),
        silenced=[(1, 0)] if seed % 2 else [],
        **switches,
    )
    architecture = Architecture.of(settings, InputSpec(("a", "b")), LossSpec("squared_error", "linear", 1))
    values = random.uniform(0.1, 1, architecture.value_count)
    views = state_views(architecture.twin, values)
    assert sorted(np.concatenate([view.ravel() for view in views.values()])) == sorted(values)
    assert all(np.shares_memory(view, values) for view in views.values())

    classes = {"nn": torch.nn, "Residual": torch_modules.Residual, "Silence": torch_modules.Silence}
    from_source = eval(architecture.twin_source, classes).double().eval()
    from_source.load_state_dict({name: torch.tensor(view) for name, view in views.items()})
    generator_state = torch.get_rng_state()
    live = pytorch.to_torch(architecture.twin, values)
    assert torch.equal(torch.get_rng_state(), generator_state)
    x = torch.tensor(random.normal(size=(5, 2)))
    assert str(live) == str(from_source)
    assert torch.equal(live(x), from_source(x))


@pytest.mark.parametrize("activation", get_args(Activation))
def test_every_offered_activation_has_a_pytorch_name_that_computes_it(activation):
    module = getattr(torch.nn, activation_module(activation).class_name)()
    assert str(module) == ACTIVATIONS[activation]
    z = np.linspace(-3, 3, 13)
    np.testing.assert_allclose(module(torch.tensor(z)), FUNCTIONS[activation].value(z), atol=1e-12)


def test_the_source_makes_a_shared_module_once(start, tied):
    architecture = start(network=tied).model.network
    network = eval(architecture.twin_source, {"nn": torch.nn, "Residual": torch_modules.Residual})
    assert sum(each.numel() for each in network.parameters()) == architecture.parameter_count
