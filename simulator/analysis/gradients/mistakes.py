"""A backward pass with a classic mistake planted in it, to show that the gradient check can fail."""

import numpy as np

from simulator.analysis.gradients.slopes import slope
from simulator.base.arrays import Floats
from simulator.layers.layer import Layer
from simulator.model.model import Model
from simulator.training.trace import Trace


def sloped_layers(model: Model) -> list[Layer]:
    """The hidden layers in which the mistake can be planted: those whose slope is not always 1."""
    hidden = model.architecture.layers[:-1] if model.architecture else ()
    return [layer for layer in hidden if layer.activation != "linear"]


def gradient_without_slope(trace: Trace, faulty_layer: int) -> Floats:
    """The batch's gradient as it would be if one hidden layer left f′ out of its error."""
    workspace = trace.workspace
    values = trace.before.values
    gradient = trace.gradient.copy()  # the layers above the faulty one are unaffected
    da = workspace.plane(faulty_layer, "da")
    for layer in trace.model.network.layers[faulty_layer::-1]:
        u, h = (workspace.plane(layer.index, name) for name in ("u", "h"))
        dz = da if layer.index == faulty_layer else da * slope(layer.activation, u, h)
        if layer.masked:
            dz = dz * workspace.plane(layer.index, "keep")
        if layer.normalized:
            normal = workspace.plane(layer.index, "normal")
            gradient[layer.shift] = dz.mean(0)
            gradient[layer.scale] = (dz * normal).mean(0)
            # A single row is normalized by running statistics, so no other row's error reaches it.
            coupling = (gradient[layer.shift] + normal * gradient[layer.scale]) * float(len(dz) > 1)
            dz = (dz - coupling) * values[layer.scale] / workspace.plane(layer.index, "deviation")
        gradient[layer.weights] = np.ravel(workspace.inputs(layer.index).T @ dz) / len(dz)
        if layer.biased:
            gradient[layer.biases] = dz.mean(0)
        da = dz @ layer.matrix(values).T + (da if layer.residual else 0)
    return gradient
