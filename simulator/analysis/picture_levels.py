"""How a data set's pixels should be shaded."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.model.model import Model

_SAMPLED_ROWS = 64


@dataclass(frozen=True, slots=True)
class PictureLevels:
    """The range of the pixels in the data's own units, judged from the first training rows."""

    low: float
    high: float
    is_ink: (
        bool  # most pixels are near the low end, as paper is in a drawing; and not light, as in a photograph
    )

    @classmethod
    def of(cls, model: Model) -> Self:
        pixels = model.preprocessing.inputs_in_data_units(model.train.x[:_SAMPLED_ROWS]).round(6)
        low, high = min(0.0, float(pixels.min())), float(pixels.max())
        high = next((usual for usual in (1.0, 16.0, 255.0) if 0.5 * usual < high <= usual), high)
        return cls(low, high, bool(np.mean(pixels <= low + 0.1 * (high - low)) > 0.4))
