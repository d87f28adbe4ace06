"""A network as PyTorch modules, and autograd's gradients. Importing this module is slow."""

from collections.abc import Callable, Sequence

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.layers.twin import ModuleSpec, activation_module, state_views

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


class Residual(nn.Sequential):
    """Adds its input to the output of its modules."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        branch: torch.Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + branch


class Silence(nn.Module):
    """Holds some units' activations at zero."""

    def __init__(self, units: list[int]) -> None:
        super().__init__()
        self.units = units

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        unit_enabled = input.new_ones(input.shape[-1])
        unit_enabled[self.units] = 0.0
        return input * unit_enabled


def to_torch(described: ModuleSpec, values: Floats) -> nn.Sequential:
    """A float64 copy that returns logits, in evaluation mode."""
    built: dict[int, nn.Module] = {}
    network = nn.Sequential(*(_build(child, built) for child in described.children))
    tensors = {name: torch.tensor(view.copy()) for name, view in state_views(described, values).items()}
    network.load_state_dict(tensors, assign=True)
    return network.eval()


def _build(spec: ModuleSpec, built: dict[int, nn.Module]) -> nn.Module:
    """The module, still without its weights. `built` has those made so far, by the identity of their spec."""
    if id(spec) in built:
        return built[id(spec)]
    own = {"Residual": Residual, "Silence": Silence}
    make: Callable[..., nn.Module] = own.get(spec.class_name) or getattr(nn, spec.class_name)
    # The meta device draws no starting weights, and so leaves PyTorch's random generator alone.
    device = {"device": "meta"} if make is nn.Linear else {}
    children = [_build(child, built) for child in spec.children]
    built[id(spec)] = make(*children, *spec.arguments, **spec.keywords, **device)
    return built[id(spec)]


def network_gradient(
    described: ModuleSpec,
    values: Floats,
    x: Floats,
    y: Floats,
    loss: str,
    output: str,
    survivors: Sequence[Floats],
    slot: int | None,
) -> Floats:
    """The gradient of the loss in a training pass, laid out like the parameters.

    The loss is that of the batch's row number `slot` or, with None, the mean.
    `survivors` has a mask of ones and zeros for each time that dropout is applied, in order.
    """
    network = to_torch(described, values).train(len(x) > 1)  # one row has no batch statistics
    masks = iter(survivors)

    def apply_given_mask(dropout: nn.Dropout, _input: object, a: torch.Tensor) -> torch.Tensor:
        return a * (torch.tensor(next(masks)) / (1 - dropout.p))

    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.eval().register_forward_hook(apply_given_mask)  # in evaluation it draws none of its own
    losses = _row_losses(loss, output, network(torch.tensor(x)), torch.tensor(y))
    parameters = dict(network.named_parameters())
    gradients = torch.autograd.grad(
        losses.mean() if slot is None else losses[slot], list(parameters.values())
    )
    flat = np.zeros(len(values))
    views = state_views(described, flat)
    for name, gradient in zip(parameters, gradients, strict=True):
        views[name][:] = gradient.numpy()
    return flat[: sum(each.numel() for each in gradients)]


def _row_losses(loss: str, output: str, z: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Each row's loss, from the (rows, outputs) logits `z`. `output` names the output activation."""
    if output == "softmax":
        return functional.cross_entropy(z, y.long(), reduction="none")
    t = y[:, None] if z.shape[1] == 1 else functional.one_hot(y.long(), z.shape[1]).double()
    if loss == "cross_entropy":
        return functional.binary_cross_entropy_with_logits(z, t, reduction="none").sum(1)
    if loss == "perceptron":
        return (((z > 0).double() - t) * z).sum(1)
    activation = _build(activation_module(output), {})
    squared = functional.mse_loss(activation(z), t, reduction="none").mean(1)
    return squared * {"squared_error": 1.0, "half_squared_error": 0.5}[loss]


def units_gradient(rule: str, units: Floats, x: Floats, rates: Floats) -> Floats:
    """The gradient of what an unsupervised rule descends for one row, each unit weighted by its rate."""
    w = torch.tensor(units, requires_grad=True)
    row = torch.tensor(x)
    y = w @ row
    if rule == "hebb":
        each = -y.square()
    else:
        reconstruction = y.detach()[:, None] * w if rule == "oja" else w
        each = (row - reconstruction).square().sum(1)
    return torch.autograd.grad(torch.tensor(rates) @ each / 2, w)[0].numpy().ravel()
