"""A unit's point on its activation's curve, with the slope there."""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.model.activation_curve import values_and_slopes

_POINTS = 121
_LEAST_REACH = 4.0  # the curve runs at least this far each side of 0


@dataclass(frozen=True, slots=True)
class Tangent:
    """What a picture of a slope needs."""

    activation: str  # a name or a formula
    z: float
    a: float
    slope: float
    letter: str = "z"  # what the activation's input is called

    def curve(self) -> tuple[Floats, Floats]:
        """Inputs and values of the activation, about 0 and far enough to hold the unit's own."""
        reach = max(_LEAST_REACH, 1.3 * abs(self.z))
        inputs = np.sort(np.append(np.linspace(-reach, reach, _POINTS), self.z))
        values = values_and_slopes(self.activation, inputs)[0]
        finite = np.isfinite(values)
        return inputs[finite], values[finite]
