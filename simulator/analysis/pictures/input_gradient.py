"""How the loss on one picture changes with each of its pixels."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.model.model import Model
from simulator.model.workspace import PassWorkspace


def input_gradient(model: Model, values: Floats, x: Floats, y: Floats) -> Floats:
    """∂ℓ/∂x as (channels, height, width), for one row's inputs `x` and its targets `y`, with dropout off.

    Both are as a `Part` holds them. The targets stay fixed, even an autoencoder's.
    """
    assert model.dataset.image_shape
    workspace = PassWorkspace(model.network, 1, to_inputs=True)
    workspace.forward(values, x[None], y=np.asarray(y)[None])
    workspace.run_backward(values)
    pixels = workspace.error(workspace.tape.x).ravel()[: model.preprocessing.base_inputs]
    return pixels.reshape(model.dataset.image_shape).copy()
