"""Principal components of a group's activities, whose signs hold steady through a run.

A component's sign is arbitrary, and any rule that looks at one moment alone flips it somewhere. So each
takes the sign that agrees with the last landmark of the run's history, which took its own from the one
before. That depends on how the run came to this moment, and not on which moments were looked at.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.blas import one_blas_thread
from simulator.training.history import PATH_BYTES
from simulator.training.landmarks import is_landmark
from simulator.training.snapshot import Snapshot

_NEGLIGIBLE = 1e-12  # a smaller share of the variance is rounding error


@dataclass(frozen=True, slots=True, eq=False)
class Components:
    """The two directions of greatest variance. One that holds no variance is all zeros."""

    mean: Floats  # (units,)
    directions: Floats  # (2, units)
    shares: Floats  # (2,) of the variance

    @classmethod
    def of(cls, activities: Floats) -> Self:
        """From (rows, units), without any row that is not finite. Each one's largest entry is positive."""
        units = activities.shape[1]
        finite = activities[(np.abs(activities) < 1e150).all(axis=1)]
        mean = finite.mean(axis=0) if len(finite) else np.zeros(units)
        directions = np.zeros((2, units))
        shares = np.zeros(2)
        if len(finite) < 2 or not np.ptp(finite, axis=0).any():
            return cls(mean, directions, shares)
        centred = finite - mean
        centred /= np.abs(centred).max()  # so that squares neither overflow nor vanish
        # Both products have the same variances, and the smaller is much the quicker to decompose.
        wide = units > len(centred)
        with one_blas_thread:
            variances, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
            for index, (variance, vector) in enumerate(zip(variances[:-3:-1], vectors.T[::-1], strict=False)):
                if variance > _NEGLIGIBLE * variances.sum():
                    direction = vector @ centred / np.sqrt(variance) if wide else vector
                    directions[index] = direction * np.sign(direction[np.abs(direction).argmax()])
                    shares[index] = variance / variances.sum()
        return cls(mean, directions, shares)

    def project(self, activities: Floats) -> Floats:
        """The (rows, 2) coordinates of (rows, units)."""
        with one_blas_thread, np.errstate(invalid="ignore", over="ignore"):
            return (activities - self.mean) @ self.directions.T

    def agreeing_with(self, earlier: Floats, activities: Floats) -> Self:
        """With the signs that place some rows nearest to their (rows, 2) earlier coordinates."""
        agreement = np.nansum(self.project(activities) * earlier, axis=0)
        return replace(self, directions=self.directions * np.where(agreement < 0, -1.0, 1.0)[:, None])


class SteadyComponents:
    """Finds the components of one group for some rows, at any moment. One thread uses it at a time."""

    def __init__(self, activities_with: Callable[[Floats], Floats]) -> None:
        """`activities_with` gives the rows' (rows, units) for a network's values."""
        self._activities_with = activities_with
        self._known: list[tuple[Floats, Floats]] = []  # each landmark's sample, and the rows' coordinates

    def at(self, snapshot: Snapshot, activities: Floats) -> Components:
        """The components of the rows' (rows, units) activities in a snapshot."""
        earlier = np.zeros((len(activities), 2))
        past = (each for each in snapshot.history.samples if each[0] < snapshot.update)
        for index, sample in enumerate(each for each in past if is_landmark(each, PATH_BYTES)):
            if index == len(self._known) or self._known[index][0] is not sample:
                then = self._activities_with(sample[2:])
                coordinates = Components.of(then).agreeing_with(earlier, then).project(then)
                self._known[index:] = [(sample, coordinates)]
            earlier = self._known[index][1]
        return Components.of(activities).agreeing_with(earlier, activities)
