"""How a data set's pixels should be shaded."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from simulator.model.model import Model

_SAMPLED_ROWS = 64
_USUAL_HIGHS = (1.0, 16.0, 255.0)  # a sample may lack the brightest pixel


@dataclass(frozen=True, slots=True)
class PictureLevels:
    """The range of the pixels in the data's own units, judged from the first training rows."""

    low: float
    high: float
    is_ink: bool  # much of it is near the low end, as the paper of a drawing is; not so in a photograph

    @staticmethod
    def of(model: Model) -> "PictureLevels":
        if model not in _MEASURED:
            _MEASURED[model] = _measure(model)
        return _MEASURED[model]


_MEASURED: WeakKeyDictionary[Model, PictureLevels] = WeakKeyDictionary()


def _measure(model: Model) -> PictureLevels:
    pixels = model.preprocessing.inputs_in_data_units(model.train.x[:_SAMPLED_ROWS]).round(6)
    low, high = min(0.0, float(pixels.min())), float(pixels.max())
    high = next((usual for usual in _USUAL_HIGHS if 0.5 * usual < high <= usual), high)
    return PictureLevels(low, high, is_ink=bool(np.mean(pixels <= low + 0.1 * (high - low)) > 0.4))
