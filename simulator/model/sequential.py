"""A model as the source code of an `nn.Sequential`, and the names of its tensors. This needs no PyTorch."""

from collections.abc import Iterator

import numpy as np

from simulator.base.arrays import Floats
from simulator.model.architecture import Architecture, Layer
from simulator.model.model import Model

_ACTIVATIONS = {
    "linear": "Identity",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "relu": "ReLU",
    "leaky_relu": "LeakyReLU",
    "gelu": "GELU",
}


def _modules(layer: Layer, hidden: bool) -> list[str]:
    """In the order of `simulator.model.pytorch`."""
    return [
        f"nn.Linear({layer.inputs}, {layer.units}{'' if layer.biased else ', bias=False'})",
        *[f"nn.BatchNorm1d({layer.units})"] * layer.normalized,
        *([f"nn.{_ACTIVATIONS[layer.activation]}()"] if hidden else []),
        *[f"nn.Dropout({layer.dropout})"] * bool(layer.dropout),
        *[f"Silence({list(layer.silenced)})"] * bool(layer.silenced),
    ]


def _blocks(architecture: Architecture) -> Iterator[tuple[Layer, list[str]]]:
    return ((layer, _modules(layer, layer is not architecture.layers[-1])) for layer in architecture.layers)


def source(model: Model) -> str:
    if model.architecture is None:
        return f"nn.Sequential(nn.Linear({model.preprocessing.base_inputs}, {model.unit_count}, bias=False))"
    lines = (
        f"Residual({', '.join(block)})" if layer.residual else ", ".join(block)
        for layer, block in _blocks(model.architecture)
    )
    return "nn.Sequential(\n" + "".join(f"    {line},\n" for line in lines) + ")"


def views(model: Model, values: Floats) -> dict[str, Floats]:
    """Views of the flat values, named and shaped as in a state dictionary."""
    if model.architecture is None:
        return {"0.weight": model.units(values)}
    found: dict[str, Floats] = {}
    place = 0
    for layer, block in _blocks(model.architecture):
        linear, norm = (f"{place}.0", f"{place}.1") if layer.residual else (place, place + 1)
        place += 1 if layer.residual else len(block)
        found |= {
            f"{linear}.weight": layer.matrix(values).T,
            f"{linear}.bias": values[layer.biases],
            f"{norm}.weight": values[layer.scale],
            f"{norm}.bias": values[layer.shift],
            f"{norm}.running_mean": values[layer.running_mean],
            f"{norm}.running_var": values[layer.running_variance],
        }
    return {name: view for name, view in found.items() if np.size(view)}
