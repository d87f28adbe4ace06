"""A backward pass with a classic mistake planted in it, to show that the gradient check can fail."""

import numpy as np

from simulator.analysis.gradients.slopes import slope
from simulator.base.arrays import Floats
from simulator.model.architecture import Layer
from simulator.model.model import Model
from simulator.training.trace import Trace


def sloped_layers(model: Model) -> list[Layer]:
    """The hidden layers whose slope there is to forget."""
    hidden = model.architecture.layers[:-1] if model.architecture else ()
    return [layer for layer in hidden if layer.activation != "linear"]


def gradient_without_slope(trace: Trace, forgetful: int) -> Floats:
    """The batch's gradient as it would be if one hidden layer left f′ out of its error."""
    workspace, values, gradient = trace.workspace, trace.before.values, trace.gradient.copy()
    da = workspace.plane(forgetful, "da")
    for layer in trace.model.network.layers[forgetful::-1]:
        u, h, keep, normal = (workspace.plane(layer.index, name) for name in ("u", "h", "keep", "normal"))
        dz = da if layer.index == forgetful else da * slope(layer.activation, u, h)
        dz = dz * keep if layer.masked else dz
        if layer.normalized:
            gradient[layer.shift], gradient[layer.scale] = dz.mean(0), (dz * normal).mean(0)
            coupling = (gradient[layer.shift] + normal * gradient[layer.scale]) * (len(dz) > 1)
            dz = (dz - coupling) * values[layer.scale] / workspace.per_unit(layer.index, "deviation")
        gradient[layer.weights] = np.ravel(workspace.inputs(layer.index).T @ dz) / len(dz)
        if layer.biased:
            gradient[layer.biases] = dz.mean(0)
        da = dz @ layer.matrix(values).T + (da if layer.residual else 0)
    return gradient
