"""A network's loss in plain numbers, from which the tape and the PyTorch twin each make their own."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class LossSpec:
    """What a network's outputs are compared with, and how."""

    name: str  # as `training.loss` has it
    output: str  # the output units' function
    outputs: int
    one_of_many: bool = False  # a row has one class, and each class has an output
    no: float = 0.0  # the target that stands for a no; a yes is 1
    at_zero: float | None = None  # what a step or a sign gives at exactly 0, if not its no
    sums_outputs: bool = False  # a row's loss is the sum over its outputs, and not their mean
    sums_rows: bool = False  # the same for a batch's loss and its rows
    steps: int = 0  # with a target at each step, how many; a row's loss is the mean over them

    @property
    def share(self) -> float:
        """What each output's own loss is multiplied by."""
        return (1.0 if self.sums_outputs else 1 / self.outputs) / max(1, self.steps)

    def row_share(self, rows: int) -> float:
        """What each row's loss is multiplied by, in a batch of so many."""
        return 1.0 if self.sums_rows else 1 / rows
