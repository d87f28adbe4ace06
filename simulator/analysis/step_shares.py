"""A weight that is used at every step of a sequence, and each step's share of its gradient."""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.layers.tape import SEQUENCE, Operation
from simulator.model.architecture import Parameter
from simulator.model.workspace import PassWorkspace


@dataclass(frozen=True, slots=True, eq=False)
class StepShares:
    """One parameter's uses in a pass. Each array is (rows, steps)."""

    factors: Floats  # what it multiplies: 1 for a bias, and 0 at a step that does not use it
    errors: Floats  # of the sum that it goes into

    @property
    def shares(self) -> Floats:
        """Their sum over the steps is the derivative of a row's loss by the parameter."""
        return self.factors * self.errors


def step_shares(workspace: PassWorkspace, index: int) -> StepShares | None:
    """The uses of the parameter at `index` in the last pass, which went backward too.

    There are none for a parameter that is not shared by steps. The batch's gradient is the sum of all the
    shares, times `LossSpec.row_share`.
    """
    network = workspace.architecture
    parameter = network.parameter(index)
    uses = [
        _use(workspace, operation, role, parameter)
        for operation, role in network.tape.uses_of(parameter.block)
        if operation.out.axes == SEQUENCE or operation.out.step is not None
    ]
    if not uses:
        return None
    factors, errors = (np.column_stack(each) for each in zip(*uses, strict=True))
    return StepShares(factors, errors)


def _use(
    workspace: PassWorkspace, operation: Operation, role: str, parameter: Parameter
) -> tuple[Floats, Floats]:
    """The factors and the errors in one operation, which covers one step or all of them."""
    errors = workspace.error(operation.out)[..., parameter.unit]
    factors = np.ones_like(errors)
    if operation.kind == "lookup":
        picks = workspace.value(operation.others["x"]) if role == "weights" else np.arange(errors.shape[1])
        factors *= picks == parameter.source
    elif role == "weights":
        factors = workspace.value(operation.inputs["x"])[..., parameter.source]
    elif role == "scale":
        factors = workspace.value(operation.others["normal"])[..., parameter.unit]
    return factors, errors
