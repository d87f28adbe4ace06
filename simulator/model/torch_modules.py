"""The modules of a network's twin that `torch.nn` lacks. Importing this module is slow.

An exported script has a copy of each class that it uses, so a class refers to nothing of this project.
"""

from collections.abc import Callable

import torch
from torch import nn


class Residual(nn.Sequential):
    """Adds its input to the output of its modules."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        branch: torch.Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + branch


class Silence(nn.Module):
    """Holds some units' activations at zero."""

    def __init__(self, units: list[int], axis: int = -1) -> None:
        super().__init__()
        self.units = units
        self.axis = axis

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        unit_enabled = input.new_ones(input.shape[self.axis])
        unit_enabled[self.units] = 0.0
        return (input.movedim(self.axis, -1) * unit_enabled).movedim(-1, self.axis)


class FormulaActivation(nn.Module):
    """An activation that was typed as a formula."""

    def __init__(self, formula: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.formula = formula

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return self.formula(input)

    def extra_repr(self) -> str:
        return repr(self.formula)


class OneHot(nn.Module):
    """Turns each symbol into a unit of its own."""

    identity: torch.Tensor

    def __init__(self, symbols: int) -> None:
        super().__init__()
        self.register_buffer("identity", torch.eye(symbols, dtype=torch.float64), persistent=False)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return self.identity[input]


class LastStep(nn.Module):
    """Keeps the last step of each sequence."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return input[:, -1]


class Positions(nn.Module):
    """Adds a learned vector to each step."""

    def __init__(self, length: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(length, size))

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return input + self.weight[: input.shape[1]]


class States(nn.Sequential):
    """Gives a recurrent module's state at each step, without its final states."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self[0](input)[0]
        return states


class SelfAttention(nn.Sequential):
    """Lets a sequence attend to itself. If it is causal, no step looks at a later one."""

    def __init__(self, attention: nn.MultiheadAttention, causal: bool) -> None:
        super().__init__(attention)
        self.causal = causal

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        steps = input.shape[1]
        later = input.new_ones(steps, steps, dtype=torch.bool).triu(1) if self.causal else None
        mixed: torch.Tensor = self[0](input, input, input, attn_mask=later, need_weights=False)[0]
        return mixed
