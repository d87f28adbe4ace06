"""A network as PyTorch modules. Importing this module imports PyTorch, which is slow."""

from collections.abc import Callable

import torch
from torch import nn

from simulator.arrays import Floats
from simulator.network.architecture import Architecture, Layer

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "linear": nn.Identity,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": nn.GELU,
}


class Residual(nn.Sequential):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        branch: torch.Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + branch


class Silence(nn.Module):
    """Holds some units' activations at zero."""

    voice: torch.Tensor

    def __init__(self, units: int, silenced: tuple[int, ...]) -> None:
        super().__init__()
        self.register_buffer("voice", torch.ones(units, dtype=torch.float64), persistent=False)
        self.voice[list(silenced)] = 0.0

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return input * self.voice


def to_torch(architecture: Architecture, values: Floats) -> nn.Sequential:
    """A float64 copy that returns logits, in evaluation mode."""
    modules: list[nn.Module] = []
    for layer in architecture.layers:
        block = _modules(layer, values, hidden=layer is not architecture.layers[-1])
        modules += [Residual(*block)] if layer.residual else block
    return nn.Sequential(*modules).eval()


def _modules(layer: Layer, values: Floats, hidden: bool) -> list[nn.Module]:
    # The meta device draws no starting weights, and so leaves PyTorch's random generator alone.
    linear = nn.Linear(layer.inputs, layer.units, bias=layer.biased, device="meta")
    linear.weight = nn.Parameter(torch.tensor(layer.matrix(values).T.copy()))
    if layer.biased:
        linear.bias = nn.Parameter(torch.tensor(values[layer.biases]))
    modules: list[nn.Module] = [linear]
    if layer.normalized:
        norm = nn.BatchNorm1d(layer.units, dtype=torch.float64)
        norm.weight.data, norm.bias.data = (
            torch.tensor(values[layer.scale]),
            torch.tensor(values[layer.shift]),
        )
        norm.running_mean = torch.tensor(values[layer.running_mean])
        norm.running_var = torch.tensor(values[layer.running_variance])
        modules.append(norm)
    if hidden:
        modules.append(ACTIVATIONS[layer.activation]())
    if layer.dropout:
        modules.append(nn.Dropout(layer.dropout))
    if layer.silenced:
        modules.append(Silence(layer.units, layer.silenced))
    return modules
