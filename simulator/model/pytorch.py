"""A network as PyTorch modules, and autograd's gradients. Importing this module is slow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.layers.loss_spec import LossSpec
from simulator.layers.twin import OWN_CLASSES, ModuleSpec, activation_module, state_views

try:
    import torch
    from torch import nn
    from torch.nn import functional

    from simulator.model import torch_modules
except ModuleNotFoundError as error:  # it is left out on systems for which it has no build
    if error.name != "torch":
        raise
    raise StudioError(
        "PyTorch is not installed. If it has a build for this system, add it with: pip install torch"
    ) from error


def to_torch(described: ModuleSpec, values: Floats) -> nn.Sequential:
    """A float64 copy that returns logits, in evaluation mode."""
    built: dict[int, nn.Module] = {}
    # Modules draw starting weights, which must not disturb the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        network = nn.Sequential(*(_build(child, built) for child in described.children)).double()
    tensors = {name: torch.tensor(view.copy()) for name, view in state_views(described, values).items()}
    network.load_state_dict(network.state_dict() | tensors)
    return network.eval()


def _build(spec: ModuleSpec, built: dict[int, nn.Module]) -> nn.Module:
    """The module, still without its weights. `built` has those made so far, by the identity of their spec."""
    if id(spec) in built:
        return built[id(spec)]
    make = getattr(torch_modules if spec.class_name in OWN_CLASSES else nn, spec.class_name)
    children = [_build(child, built) for child in spec.children]
    built[id(spec)] = make(*children, *spec.arguments, **spec.keywords)
    for name in spec.held_at_zero:
        built[id(spec)].get_parameter(name).requires_grad_(False).zero_()
    return built[id(spec)]


def network_gradient(
    described: ModuleSpec,
    values: Floats,
    x: Floats,
    y: Floats,
    loss: LossSpec,
    survivors: Sequence[Floats],
    slot: int | None,
) -> Floats:
    """The gradient of the loss in a training pass, laid out like the parameters.

    `x` is shaped as the twin takes it.
    The loss is that of the batch's row number `slot` or, with None, the whole batch's.
    `survivors` has a mask of ones and zeros for each time that dropout is applied, in order.
    """
    network = to_torch(described, values).train(len(x) > 1)  # one row has no batch statistics
    masks = iter(survivors)

    def apply_given_mask(dropout: nn.Dropout, _input: object, a: torch.Tensor) -> torch.Tensor:
        return a * (torch.tensor(next(masks)) / (1 - dropout.p))

    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.eval().register_forward_hook(apply_given_mask)  # in evaluation it draws none of its own
    losses = _row_losses(loss, network(torch.tensor(x)), torch.tensor(y))
    parameters = {name: each for name, each in network.named_parameters() if each.requires_grad}
    of_batch = losses.sum() if loss.sums_rows else losses.mean()
    gradients = torch.autograd.grad(of_batch if slot is None else losses[slot], list(parameters.values()))
    flat = np.zeros(len(values))
    views = state_views(described, flat)
    for name, gradient in zip(parameters, gradients, strict=True):
        views[name][:] = gradient.numpy()
    return flat[: sum(each.numel() for each in gradients)]


def _row_losses(loss: LossSpec, z: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Each row's loss, from the (rows, outputs) logits `z` and the data's own targets."""
    if loss.steps:  # the mean over the steps, each of which is like a row
        of_steps = _row_losses(replace(loss, steps=0), z.flatten(0, 1), y.flatten(0, 1))
        return of_steps.reshape(len(z), -1).mean(1)
    t = functional.one_hot(y.long(), loss.outputs).double() if loss.one_of_many else y.reshape(z.shape)
    if loss.output == "softmax":
        return functional.cross_entropy(z, t, reduction="none")
    if loss.no:
        t = torch.where(t == 1, t, loss.no)
    if loss.name == "cross_entropy":
        each = functional.binary_cross_entropy_with_logits(z, t, reduction="none")
    elif loss.name == "hinge":
        each = functional.relu(1 - t * z)
    elif loss.name == "perceptron":
        answers = torch.where(z > 0, z.new_tensor(1.0), loss.no)
        each = ((answers if loss.at_zero is None else torch.where(z == 0, loss.at_zero, answers)) - t) * z
    else:
        squared = functional.mse_loss(_build(activation_module(loss.output), {})(z), t, reduction="none")
        each = squared * {"squared_error": 1.0, "half_squared_error": 0.5}[loss.name]
    return each.sum(1) if loss.sums_outputs else each.mean(1)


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
