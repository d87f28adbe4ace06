"""How large the terms were that went into the loss and each gradient, to bound their rounding error.

Rounding error is a share of the terms, and stays when they cancel, as batch norm makes them do. So both
passes are run again on squared sizes, which add as independent errors do and never cancel.
"""

import numpy as np

from simulator.analysis.gradients.slopes import slope
from simulator.base.arrays import Floats
from simulator.layers.layer import Layer
from simulator.training.trace import Trace

_CURVED = ("tanh", "sigmoid", "gelu")  # their slopes are themselves rounded


class TermSizes:
    """The sizes of the terms behind the loss (`of_loss`) and each parameter's gradient (`of_gradients`).

    Its methods mirror the real passes. In them z, u, h, da, du and dz are squared sizes, each (rows, units),
    while whatever is read from the workspace is the real number.
    """

    @np.errstate(over="ignore", invalid="ignore")  # a run that is diverging is checked too
    def __init__(self, trace: Trace) -> None:
        self._workspace = trace.workspace
        self._values = trace.before.values
        layers = trace.model.network.layers
        # Squared sizes, each (rows, units), for one layer after another.
        self._inputs = [self._workspace.inputs() ** 2]
        self._normals: list[Floats] = []
        self._preactivations: list[Floats] = []
        for layer in layers:
            self._forward(layer)
        errors, outputs = (self._workspace.plane(-1, name) for name in ("dz", "a"))
        self.of_loss = float(np.sqrt(np.nan_to_num(errors**2 * self._preactivations[-1]).max()))

        self._gradients = np.zeros(len(trace.gradient))
        output_slope = 1.0 if layers[-1].activation == "linear" else outputs * (1 - outputs)
        da = self._through_weights(layers[-1], 1 + errors**2 + output_slope**2 * self._preactivations[-1])
        for layer in reversed(layers[:-1]):
            du = self._through_activation(layer, da)
            dz = self._through_batch_norm(layer, du) if layer.normalized else du
            da = self._through_weights(layer, dz) + (da if layer.residual else 0)
        self.of_gradients = np.sqrt(np.nan_to_num(self._gradients))

    def _squared_slope(self, layer: Layer) -> Floats:
        u, h = (self._workspace.plane(layer.index, name) for name in ("u", "h"))
        return slope(layer.activation, u, h) ** 2

    def _masked(self, layer: Layer, squares: Floats) -> Floats:
        return squares * self._workspace.plane(layer.index, "keep") ** 2 if layer.masked else squares

    def _forward(self, layer: Layer) -> None:
        """Append the layer's squared sizes to the three lists."""
        workspace, values, inputs = self._workspace, self._values, self._inputs[-1]
        z = inputs @ layer.matrix(values) ** 2 + (values[layer.biases] ** 2 if layer.biased else 0)
        normal = u = z
        if layer.normalized:
            normal = (z + z.mean(0)) / workspace.plane(layer.index, "deviation") ** 2
            u = normal * values[layer.scale] ** 2 + values[layer.shift] ** 2
        self._normals.append(normal)
        self._preactivations.append(u)
        if layer is not workspace.architecture.layers[-1]:
            h = workspace.plane(layer.index, "h") ** 2 + self._squared_slope(layer) * u
            self._inputs.append(self._masked(layer, h) + (inputs if layer.residual else 0))

    def _through_activation(self, layer: Layer, da: Floats) -> Floats:
        """From da to du."""
        slopes = self._squared_slope(layer)
        du = da * slopes
        if layer.activation in _CURVED:
            du += self._workspace.plane(layer.index, "da") ** 2 * (
                1 + slopes * self._preactivations[layer.index]
            )
        return self._masked(layer, du)

    def _through_batch_norm(self, layer: Layer, du: Floats) -> Floats:
        """From du to dz, recording the sizes for the scales and shifts on the way."""
        workspace = self._workspace
        normal, errors = (workspace.plane(layer.index, name) ** 2 for name in ("normal", "du"))
        shift = self._gradients[layer.shift] = du.mean(0)
        scale = self._gradients[layer.scale] = (du * normal + errors * self._normals[layer.index]).mean(0)
        gain = self._values[layer.scale] / workspace.plane(layer.index, "deviation")
        return np.asarray((du + (shift + normal * scale) / len(du)) * gain**2)

    def _through_weights(self, layer: Layer, dz: Floats) -> Floats:
        """From dz to the layer below's da, recording the sizes for the weights and biases on the way."""
        inputs, errors = self._workspace.inputs(layer.index), self._workspace.plane(layer.index, "dz")
        products = inputs.T**2 @ dz + self._inputs[layer.index].T @ errors**2
        self._gradients[layer.weights] = products.ravel() / len(dz)
        if layer.biased:
            self._gradients[layer.biases] = dz.mean(0)
        return dz @ layer.matrix(self._values).T ** 2
