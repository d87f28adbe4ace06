"""A convolution's filters: where their weights are, and classic edge detectors to set them to."""

from collections.abc import Callable

import numpy as np

from simulator.analysis.feature_maps import as_filters
from simulator.analysis.pasted_matrix import read_matrix
from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError, suggestion
from simulator.base.wording import dimensions
from simulator.layers.layer import Layer
from simulator.run import Run

# How far a cell is to the positive side of each detector's edge, from its offsets down and across.
EDGE_DETECTORS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "vertical": lambda down, across: -across,
    "horizontal": lambda down, across: -down,
    "rising diagonal": lambda down, across: -down - across,
    "falling diagonal": lambda down, across: across - down,
}


def filter_weights(layer: Layer) -> Integers | None:
    """The indices of a layer's weights as (filters, channels, rows, columns), if it has filters."""
    for operation in layer.operations:
        if operation.kind == "convolution":
            block = operation.blocks["weights"]
            return as_filters(operation, np.arange(block.start, block.place.stop).reshape(block.shape))
    return None


def filter_bias(layer: Layer, index: int) -> int | None:
    """The index in the values of one filter's bias, if it has one."""
    return layer.blocks["biases"].start + index if layer.biased else None


def filter_parameters(layer: Layer, index: int) -> list[int]:
    """The indices of one filter's weights, and then of any bias."""
    weights = filter_weights(layer)
    if weights is None or index not in range(len(weights)):
        raise StudioError(f"{layer.name} has no filter {index + 1}.")
    bias = filter_bias(layer, index)
    return [*weights[index].ravel().tolist(), *([] if bias is None else [bias])]


def filter_name(layer: Layer, index: int) -> str:
    return f"filter {index + 1} of {layer.name.lower()}"


def edge_detector(name: str, shape: tuple[int, ...]) -> Floats:
    """Prewitt's filter as (channels, rows, columns): 1 on one side of the edge, and −1 on the other.

    It is shared equally among the channels, and so finds the edges of their mean.
    """
    if name not in EDGE_DETECTORS:
        raise StudioError(
            f'There is no "{name}" edge detector: only {", ".join(EDGE_DETECTORS)}.'
            f"{suggestion(name, EDGE_DETECTORS)}"
        )
    channels, rows, columns = shape
    if min(rows, columns) < 2:
        raise StudioError("An edge detector needs a filter of at least 2 × 2.")
    down, across = np.indices((rows, columns), np.float64)
    sides = np.sign(EDGE_DETECTORS[name](down - (rows - 1) / 2, across - (columns - 1) / 2))
    return np.broadcast_to(sides / channels + 0.0, shape)  # adding 0 turns −0 into 0


def set_edge_detector(run: Run, layer: int, index: int, name: str) -> None:
    """Make one filter an edge detector with a bias of 0, as one edit. Layers and filters count from 0."""
    owner = run.model.network.layers[layer]
    indices, weights = filter_parameters(owner, index), filter_weights(owner)
    assert weights is not None
    detector = edge_detector(name, weights.shape[1:]).ravel()
    values = np.pad(detector, (0, len(indices) - len(detector)))
    run.set_values(indices, values, f"Set {filter_name(owner, index)} to find {name} edges")


def paste_filter(run: Run, indices: Integers, text: str) -> None:
    """Set a filter's (rows, columns) of weights on one channel from a copied matrix."""
    matrix = read_matrix(text)
    if matrix.shape != indices.shape:
        raise StudioError(
            f"The copied numbers are {dimensions(matrix.shape)}, "
            f"and this filter is {dimensions(indices.shape)}."
        )
    run.set_values(indices.ravel(), matrix, "Paste a filter")


def toggle_frozen_filter(run: Run, layer: int, index: int) -> None:
    """Freeze all of a filter's weights and its bias or, if they are all frozen, thaw them."""
    owner = run.model.network.layers[layer]
    own, frozen = set(filter_parameters(owner, index)), set(run.experiment.value("network.frozen"))
    verb, changed = ("Thaw", frozen - own) if own <= frozen else ("Freeze", frozen | own)
    run.change({"network.frozen": sorted(changed)}, f"{verb} {filter_name(owner, index)}")
