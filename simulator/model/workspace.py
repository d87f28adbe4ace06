"""The buffer that one pass through a network writes its intermediates to."""

from typing import Literal

import numpy as np

from simulator.base.arrays import Floats, for_kernel
from simulator.engine import activations, losses, passes
from simulator.engine.blas import one_blas_thread
from simulator.model.architecture import Architecture, Layer

# In the order of the forward pass, each (rows, units):
#   z       the weighted sum                normal  z after batch normalization's standardizing
#   u       what the activation receives    h       f(u)
#   keep    the dropout and silence mask    a       what the next layer receives
# da, du and dz are the derivatives of the rows' summed loss with respect to a, u and z.
Plane = Literal["z", "normal", "u", "h", "keep", "a", "da", "du", "dz"]

# A layer as the kernels see it: a record of its shape, its flags, and where each piece starts in the
# flat values or in the trace.
_SHAPE_AND_FLAGS = ("inputs", "units", "biased", "normalized", "masked", "residual")
_IN_VALUES = ("weights", "biases", "scale", "shift", "running_mean", "running_variance")
_PLANES = ("z", "normal", "u", "h", "keep", "a", "da", "du", "dz")
_PER_UNIT = ("mean", "deviation", "unit_enabled")  # unit_enabled is 0 for a silenced unit and otherwise 1
_FIELDS = (*_SHAPE_AND_FLAGS, *_IN_VALUES, "activation", "a_in", "da_in", *_PLANES, *_PER_UNIT)
LAYER = np.dtype([(name, np.int64) for name in _FIELDS], align=True)


def _aliases(layer: Layer) -> dict[str, str]:
    """For each plane that a layer has no use for, the one whose memory it shares."""
    aliases = {} if layer.normalized else {"normal": "z", "u": "z", "dz": "du"}
    if not layer.masked:
        aliases["keep"] = "z"
        if not layer.residual:
            aliases["a"] = "h"
    return aliases


def bytes_per_row(architecture: Architecture) -> int:
    """The size of a workspace, for each row of its capacity."""
    planes = sum(layer.units * (len(_PLANES) - len(_aliases(layer))) for layer in architecture.layers)
    return 8 * (len(architecture.input_names) + planes)


class PassWorkspace:
    """Holds every intermediate of a pass of up to `capacity` rows. One thread uses it at a time."""

    def __init__(self, architecture: Architecture, capacity: int) -> None:
        self.architecture = architecture
        self.capacity = capacity
        self.rows = 0  # in the last pass
        self._starts: list[dict[str, int]] = []
        free = capacity * len(architecture.input_names)  # the next unused place; the inputs come first
        below = {"a": 0, "da": 0}
        for layer in architecture.layers:
            starts = {"a_in": below["a"], "da_in": below["da"]}
            starts["activation"] = activations.NAMES.index(layer.activation)
            starts |= {name: int(getattr(layer, name)) for name in _SHAPE_AND_FLAGS}
            starts |= {name: getattr(layer, name).start for name in _IN_VALUES}
            aliases = _aliases(layer)
            for name in (*_PLANES, *_PER_UNIT):
                if name in aliases:
                    starts[name] = starts[aliases[name]]
                else:
                    starts[name] = free
                    free += layer.units * (capacity if name in _PLANES else 1)
            self._starts.append(starts)
            below = starts
        self.layers = np.array([tuple(starts[name] for name in _FIELDS) for starts in self._starts], LAYER)
        self.trace = np.zeros(free)
        for layer in architecture.layers:
            unit_enabled = self.per_unit(layer.index, "unit_enabled")
            unit_enabled[:] = 1.0
            unit_enabled[list(layer.silenced)] = 0.0

    def plane(self, layer: int, name: Plane) -> Floats:
        """A (rows, units) view of the last pass."""
        start, units = self._starts[layer][name], self._starts[layer]["units"]
        if name == "keep" and not self._starts[layer]["masked"]:
            return np.ones((self.rows, units))  # every unit is kept, so the pass wrote no mask
        return self.trace[start : start + self.rows * units].reshape(self.rows, units)

    def inputs(self, layer: int = 0) -> Floats:
        """A (rows, inputs) view of what a layer received in the last pass."""
        start, inputs = self._starts[layer]["a_in"], self._starts[layer]["inputs"]
        return self.trace[start : start + self.rows * inputs].reshape(self.rows, inputs)

    def per_unit(self, layer: int, name: Literal["mean", "deviation", "unit_enabled"]) -> Floats:
        """A (units,) view of a batch statistic of the last pass, or of which units are not silenced."""
        start = self._starts[layer][name]
        return self.trace[start : start + self._starts[layer]["units"]]

    def forward(self, values: Floats, x: Floats, dropout_key: int | None = None) -> Floats:
        """Send rows through, and return a view of the outputs.

        With a key this is a training pass: it drops that key's units, normalizes by the batch, and moves the
        running statistics in `values`.
        """
        if len(x) > self.capacity or len(values) < self.architecture.value_count:
            raise ValueError("compiled code checks no bounds: too many rows, or too few values")
        self.rows = len(x)
        self.inputs()[:] = x
        training = dropout_key is not None
        dropout = self.architecture.layers[0].dropout if training else 0.0
        values = for_kernel(values)
        with one_blas_thread:
            passes.forward(self.layers, values, self.trace, self.rows, training, dropout, dropout_key or 0)
        return self.plane(-1, "a")

    def losses(self, loss: str, y: Floats) -> Floats:
        """Each row's loss in the last pass."""
        each = np.empty(self.rows)
        y = for_kernel(y).reshape(self.rows)
        passes.batch_metrics(self.layers[-1], self.trace, losses.NAMES.index(loss), y, each)
        return each
