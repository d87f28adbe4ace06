"""Starting weights that the user set by hand, in place of those that the experiment draws."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from simulator.base.arrays import Floats, Integers


@dataclass(frozen=True, slots=True, eq=False)
class HandSet:
    """Some entries of the flat values, and the number that each starts at."""

    indices: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # ascending, each once
    values: Floats = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.indices)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HandSet):
            return NotImplemented
        return np.array_equal(self.indices, other.indices) and np.array_equal(self.values, other.values)

    def updated(self, indices: Integers, values: Floats) -> Self:
        """A copy with more entries. Where an index comes twice, the later value counts."""
        latest_first = np.append(self.indices, indices)[::-1]
        distinct, places = np.unique(latest_first, return_index=True)
        return type(self)(distinct, np.append(self.values, values)[::-1][places])

    def applied_to(self, values: Floats) -> Floats:
        """A copy of the flat values, with these entries in place."""
        applied = values.copy()
        applied[self.indices] = self.values
        return applied

    def within(self, block: slice, new_start: int) -> tuple[Integers, Floats]:
        """The indices and values inside a block of the flat values, as if the block began at `new_start`."""
        inside = (self.indices >= block.start) & (self.indices < block.stop)
        return self.indices[inside] - block.start + new_start, self.values[inside]
