"""A network as PyTorch modules, and autograd's gradients. Importing this module is slow."""

from collections.abc import Callable, Sequence

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.model.architecture import Architecture, Layer

try:
    import torch
    from torch import nn
    from torch.nn import functional
except ModuleNotFoundError as error:  # it is left out on systems for which it has no build
    if error.name != "torch":
        raise
    raise StudioError(
        "PyTorch is not installed. If it has a build for this system, add it with: pip install torch"
    ) from error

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

    unit_enabled: torch.Tensor

    def __init__(self, units: int, silenced: tuple[int, ...]) -> None:
        super().__init__()
        self.register_buffer("unit_enabled", torch.ones(units, dtype=torch.float64), persistent=False)
        self.unit_enabled[list(silenced)] = 0.0

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return input * self.unit_enabled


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


def network_gradient(
    architecture: Architecture,
    values: Floats,
    x: Floats,
    y: Floats,
    loss: str,
    survivors: Sequence[Floats],
    slot: int | None,
) -> Floats:
    """The gradient of one slot's loss, or of the mean, in a training pass; laid out like the parameters.

    `survivors` has a (rows, units) mask of ones and zeros for each layer with dropout.
    """
    network, masks = to_torch(architecture, values).train(len(x) > 1), iter(survivors)
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            keep = torch.tensor(next(masks)) / (1 - module.p)
            module.eval().register_forward_hook(lambda _module, _input, a, keep=keep: a * keep)
    losses = _row_losses(loss, architecture.layers[-1].activation, network(torch.tensor(x)), torch.tensor(y))
    gradients = torch.autograd.grad(
        losses.mean() if slot is None else losses[slot], list(network.parameters())
    )
    return np.concatenate([each.numpy().T.ravel() for each in gradients])


def _row_losses(loss: str, output: str, z: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    if output == "softmax":
        return functional.cross_entropy(z, y.long(), reduction="none")
    t = y[:, None] if z.shape[1] == 1 else functional.one_hot(y.long(), z.shape[1]).double()
    if loss == "cross_entropy":
        return functional.binary_cross_entropy_with_logits(z, t, reduction="none").sum(1)
    if loss == "perceptron":
        return (((z > 0).double() - t) * z).sum(1)
    squared = functional.mse_loss(ACTIVATIONS[output]()(z), t, reduction="none").mean(1)
    return squared / 2 if loss == "half_squared_error" else squared


def units_gradient(rule: str, units: Floats, x: Floats, rates: Floats) -> Floats:
    """The gradient of what an unsupervised rule descends for one row, each unit weighted by its rate."""
    w, row = torch.tensor(units, requires_grad=True), torch.tensor(x)
    y = w @ row
    if rule == "hebb":
        each = -y.square()
    else:
        each = (row - (y.detach()[:, None] * w if rule == "oja" else w)).square().sum(1)
    return torch.autograd.grad(torch.tensor(rates) @ each / 2, w)[0].numpy().ravel()
