"""Finding where a typed activation, or its slope, has no finite value: the reason behind a NaN."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import short_number
from simulator.layers.activation import NAMED_ACTIVATIONS
from simulator.layers.tape import ActivationUse
from simulator.model.activation_curve import values_and_slopes
from simulator.model.architecture import Architecture
from simulator.model.model import Model
from simulator.model.workspace import PassWorkspace, TapeWorkspace

_HUGE = 1e100  # a slope that fails beside numbers this large has overflowed


def undefined_formula(network: Architecture, workspace: TapeWorkspace, *, overflows: bool = False) -> str:
    """A sentence on the first formula that fails in the workspace's last pass, or nothing.

    A result that is only too large counts just with `overflows`: usually the weights have run away.
    """
    for layer in network.layers[:-1]:
        for use in layer.activations:
            if use.name not in NAMED_ACTIVATIONS and (failure := _failure(use, workspace, overflows)):
                what, x = failure
                return (
                    f'The activation "{use.name}" of {layer.name.lower()} has no finite {what} at '
                    f"x = {short_number(x)}, which a unit's sum reaches."
                )
    return ""


def undefined_in_metrics(model: Model, values: Floats) -> str:
    """`undefined_formula`, for the rows of every part that the curves are measured on."""
    if model.architecture is None:
        return ""
    for part in model.curve_parts.values():
        workspace = PassWorkspace(model.network, len(part))
        workspace.forward(values, part.x)
        if reason := undefined_formula(model.network, workspace):
            return reason
    return ""


def _failure(use: ActivationUse, workspace: TapeWorkspace, overflows: bool) -> tuple[str, float] | None:
    """Whether the "value" or the "slope" fails, and at which sum: the one nearest 0."""
    z = workspace.value(use.input)
    undefined = np.zeros(z.shape, bool)
    overflowed = ~np.isfinite(z)
    for operation in use.operations:
        result = workspace.value(operation.out)
        at_pole = np.zeros(z.shape, bool)  # as in 1 / 0 and log(0)
        for operand in operation.inputs.values():
            at_pole |= workspace.value(operand) == 0
        undefined |= ~overflowed & (np.isnan(result) | (np.isinf(result) & at_pole))
        overflowed |= ~undefined & (np.abs(result) > _HUGE)
    counted = np.isfinite(z) if overflows else ~overflowed
    for what, numbers in zip(("value", "slope"), values_and_slopes(use.name, z), strict=True):
        if len(sums := z[counted & ~np.isfinite(numbers)]):
            return what, float(sums[np.abs(sums).argmin()])
    return None
