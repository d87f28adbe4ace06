"""Starting weights that the user typed or kept, in place of those that the experiment draws."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats, Integers


class Origin(IntEnum):
    """Where a starting weight came from, which decides who else may start from it. Files hold the numbers."""

    TYPED = 0
    DRAWN = 1  # from the seed, for a network that has since gained or lost a unit
    TRAINED = 2  # it has seen the training rows, so no run on another split may start from it


@dataclass(frozen=True, slots=True, eq=False)
class HandSet:
    """Some entries of the flat values, the number that each starts at, and its `Origin`."""

    indices: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # ascending, each once
    values: Floats = field(default_factory=lambda: np.zeros(0))
    origins: Integers = field(default_factory=lambda: np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.indices)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HandSet):
            return NotImplemented
        return np.array_equal(self.indices, other.indices) and np.array_equal(self.values, other.values)

    def count(self, origin: Origin) -> int:
        return int(np.count_nonzero(self.origins == origin))

    def updated(self, indices: Integers, values: Floats, origins: Integers | Origin = Origin.TYPED) -> Self:
        """A copy with more entries. Where an index comes twice, the later value counts."""
        latest_first = np.append(self.indices, indices)[::-1]
        distinct, places = np.unique(latest_first, return_index=True)
        all_origins = np.append(self.origins, np.broadcast_to(origins, len(indices)))
        return type(self)(distinct, np.append(self.values, values)[::-1][places], all_origins[::-1][places])

    def without(self, *origins: Origin) -> Self:
        return self._only(np.isin(self.origins, origins, invert=True))

    def applied_to(self, values: Floats) -> Floats:
        """A copy of the flat values, with these entries in place."""
        applied = values.copy()
        applied[self.indices] = self.values
        return applied

    def within(self, block: slice, new_start: int) -> tuple[Integers, Floats, Integers]:
        """The indices, values and origins inside a block of the values, as if it began at `new_start`."""
        inside = self._only((self.indices >= block.start) & (self.indices < block.stop))
        return inside.indices - block.start + new_start, inside.values, inside.origins

    def _only(self, chosen: NDArray[np.bool_]) -> Self:
        return type(self)(self.indices[chosen], self.values[chosen], self.origins[chosen])
