"""Finds the loops in a tape, which has a copy of a layer's operations for each step or each head."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from simulator.layers.tape import Operation, Tensor


@dataclass(frozen=True, slots=True)
class Repeat:
    """The same operations for each step or for each head. The code has them once, in a loop."""

    turns: tuple[tuple[Operation, ...], ...]

    @property
    def is_time(self) -> bool:
        """Whether it goes through the steps, so that a turn may read what the one before it left."""
        return self.turns[0][0].out.step is not None

    @property
    def counter(self) -> str:
        return "t" if self.is_time else "head"

    @property
    def counting(self) -> str:
        """The expression that the counter runs through."""
        return "range(steps)" if self.is_time else f"range({len(self.turns)})"

    @property
    def each_turn(self) -> str:
        """The `for` of a loop or of a comprehension."""
        return f"for {self.counter} in {self.counting}"

    def index(self, turn: int) -> str:
        """A turn as the loop's body says it. The body is written from turn 0, so turn −1 is `t - 1`."""
        return f"{self.counter} {'+' if turn > 0 else '-'} {abs(turn)}" if turn else self.counter

    def starting_states(self) -> dict[Tensor, Tensor]:
        """Each constant that the first turn starts from, with the tensor of turn 0 that takes its place."""
        return {
            start: later.inputs[role]
            for first, later in zip(self.turns[0], self.turns[1], strict=True)
            for role, start in first.inputs.items()
            if start.constant is not None and turn_of(start) is None
        }


def turn_of(tensor: Tensor) -> int | None:
    """The step or the head that a tensor belongs to, if any."""
    return tensor.head if tensor.step is None else tensor.step


def with_repeats(operations: Sequence[Operation]) -> Iterator[Operation | Repeat]:
    """The operations in order, with those of each loop gathered. A single head needs no loop."""
    for _, stretch in groupby(operations, lambda op: (op.layer, turn_of(op.out) is not None)):
        turns = tuple(tuple(turn) for _, turn in groupby(stretch, lambda op: turn_of(op.out)))
        if len(turns) > 1:
            yield Repeat(turns)
        else:
            yield from turns[0]
