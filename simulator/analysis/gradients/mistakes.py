"""The engine's backward pass with a classic mistake planted in it, to show that the check can fail."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.operations import record
from simulator.engine.operations.record import Records
from simulator.layers.layer import Layer
from simulator.layers.tape import ActivationUse
from simulator.model.model import Model
from simulator.model.tape_layout import TapeLayout
from simulator.model.workspace import PassWorkspace
from simulator.training.trace import Trace


def sloped_layers(model: Model) -> list[Layer]:
    """The hidden layers in which the mistake can be planted: those with a slope that is not always 1."""
    hidden = model.architecture.layers[:-1] if model.architecture else ()
    return [layer for layer in hidden if any(use.name != "linear" for use in layer.activations)]


def gradient_without_slope(trace: Trace, faulty_layer: int) -> Floats:
    """The batch's gradient as it would be if one hidden layer left the f′ of its activations out."""
    trace = trace.in_float64
    network = trace.model.network
    values = trace.before.values.copy()  # a training pass moves the running statistics
    workspace = PassWorkspace(network, len(trace.batch))
    workspace.forward(values, trace.workspace.inputs(), trace.dropout_key, trace.y)
    workspace.run_backward(
        values, _without_slopes(workspace.layout, network.layers[faulty_layer].activations)
    )
    return workspace.gradient * network.loss.row_share(workspace.rows)


def _without_slopes(layout: TapeLayout, activations: tuple[ActivationUse, ...]) -> Records:
    """The backward pass, with all the steps of each activation replaced by one that passes its error on."""
    activation_of = {operation: use for use in activations for operation in use.operations}
    replaced = set()
    steps = []
    for at, operation in enumerate(layout.backward_operations):
        use = activation_of.get(operation)
        if use is None:
            steps.append(layout.backward[at : at + 1])
        elif use not in replaced:
            replaced.add(use)
            steps.append(_error_passed_on(layout, use))
    return np.concatenate(steps, dtype=record.OPERATION)


def _error_passed_on(layout: TapeLayout, use: ActivationUse) -> Records:
    """The step dz ← dz + da. In a new workspace, dz holds 0 or the shares of z's later uses."""
    step = record.blank_records(1)
    step["kind"] = record.KINDS.index("accumulate")
    step["per_row"] = step["positions"] = 1
    step["units"] = use.input.size
    step["d_out"] = layout.error_starts[use.output]
    step["d_x"] = layout.error_starts[use.input]
    return step
