"""Typing and pasting an exercise's numbers, and adding and removing its examples."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulator.analysis.exercise import change_exercise, examples_of
from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.base.wording import dimensions
from simulator.model.architecture import Architecture
from simulator.model.model import Model
from simulator.run import Run


@dataclass(frozen=True, slots=True)
class NumberPlace:
    """Which number is meant. Unlike an index into the values, it holds while the network changes shape."""

    kind: Literal["input", "target", "weight", "bias"]
    row: int  # the example, or a weight's source; 0 for a bias
    column: int  # the input, the output or the unit
    matrix: int = 0  # which of `Architecture.matrices`


def place_of(network: Architecture, index: int) -> NumberPlace | None:
    """The place of the weight or bias at an index of the values. Other values have none."""
    for number, matrix in enumerate(network.matrices):
        weights, biases = matrix.weights, matrix.biases
        if weights.start <= index < weights.place.stop:
            source, unit = divmod(index - weights.start, weights.shape[-1])
            return NumberPlace("weight", source, unit, number)
        if biases and biases.start <= index < biases.place.stop:
            return NumberPlace("bias", 0, index - biases.start, number)
    return None


def type_number(run: Run, place: NumberPlace, value: float) -> str:
    """Set one number. With softmax, a target of 1 takes the place of the example's other 1."""
    if place.kind in ("weight", "bias"):
        indices = _indices(run.model, place)
        _check_exists(place, indices)
        run.set_values(indices[place.row, place.column], value)
        return ""
    x, y = examples_of(run.model)
    table = x if place.kind == "input" else y
    _check_exists(place, table)
    if place.kind == "target" and value == 1 and run.model.network.loss.output == "softmax":
        y[place.row] = 0
    table[place.row, place.column] = value
    return _set_examples(run, x, y)


def paste_numbers(run: Run, place: NumberPlace, numbers: Floats) -> str:
    """Fill the matrix, the biases or the examples that a place is in, from numbers as they are written."""
    if place.kind in ("input", "target"):
        return _paste_examples(run, place, numbers)
    pasted = dimensions(numbers.shape)
    indices = _indices(run.model, place)
    matrix = run.model.network.matrices[place.matrix]
    layer = run.model.network.layers[matrix.weights.layer].name
    if place.kind == "bias" and numbers.size == indices.size and 1 in numbers.shape:
        run.set_values(indices.ravel(), numbers)
        return ""
    weights = _indices(run.model, NumberPlace("weight", 0, 0, place.matrix))
    accepted = [weights] if place.kind == "weight" else []
    if matrix.biases:  # as the weight table copies them
        accepted.append(np.vstack([weights, _indices(run.model, NumberPlace("bias", 0, 0, place.matrix))]))
    transposed = run.notation.transposed
    for each in accepted:
        shown = each.T if transposed else each
        is_same_vector = 1 in shown.shape and numbers.shape == shown.shape[::-1]
        if numbers.shape == shown.shape or is_same_vector:
            run.set_values(shown.ravel(), numbers)
            return ""
    if place.kind == "bias":
        raise StudioError(f"{layer} needs a list of {indices.size} biases, and this is {pasted}.")
    shown = weights.T if transposed else weights
    advice = " Choose the other way round under Weight matrix." if numbers.shape == shown.shape[::-1] else ""
    axes = "units × inputs" if transposed else "inputs × units"
    raise StudioError(
        f"{layer} needs {dimensions(shown.shape)} weights ({axes}), "
        f"and the pasted matrix is {pasted}.{advice}"
    )


def add_output(run: Run) -> str:
    """Add an output, whose target in every example is a no: 0, or −1 for a sign or the hinge loss."""
    _, y = examples_of(run.model)
    loss = run.model.network.loss
    if y.shape[1] != loss.outputs:
        raise StudioError("Here data.y gives each example's class, and the classes decide the outputs.")
    return change_exercise(run, {"data.y": np.column_stack([y, np.full(len(y), loss.no)]).tolist()})


def add_example(run: Run) -> str:
    """Add a copy of the last example, to type over."""
    x, y = examples_of(run.model)
    return _set_examples(run, np.vstack([x, x[-1]]), np.vstack([y, y[-1]]))


def remove_example(run: Run, example: int) -> str:
    x, y = examples_of(run.model)
    if len(x) == 1:
        raise StudioError("An exercise needs at least one example.")
    example = min(example, len(x) - 1)
    return _set_examples(run, np.delete(x, example, axis=0), np.delete(y, example, axis=0))


def _paste_examples(run: Run, place: NumberPlace, numbers: Floats) -> str:
    """A list fills the place's own example. A row for each example fills all, and inputs set their count."""
    x, y = examples_of(run.model)
    table = x if place.kind == "input" else y
    _check_exists(place, table)
    width = table.shape[1]
    if numbers.shape in ((1, width), (width, 1)):
        table[place.row] = numbers.ravel()
    elif place.kind == "target":
        is_one_for_each = width == 1 and numbers.shape == (1, len(y))
        if numbers.shape != y.shape and not is_one_for_each:
            raise StudioError(
                f"The targets are {dimensions(y.shape)} (examples × outputs), "
                f"and the pasted matrix is {dimensions(numbers.shape)}."
            )
        y = numbers.reshape(y.shape)
    elif numbers.shape[1] == width:
        x = numbers
        y = y[np.minimum(np.arange(len(x)), len(y) - 1)]
    elif numbers.shape[1] == width + y.shape[1]:
        x, y = np.hsplit(numbers, [width])
    else:
        raise StudioError(
            f"An example is a row of {width} inputs, or of {width + y.shape[1]} numbers with its targets, "
            f"and the pasted matrix is {dimensions(numbers.shape)}."
        )
    return _set_examples(run, x, y)


def _set_examples(run: Run, x: Floats, y: Floats) -> str:
    old_x, old_y = examples_of(run.model)
    if np.array_equal(x, old_x) and np.array_equal(y, old_y):
        return ""
    return change_exercise(run, {"data.x": x.tolist(), "data.y": y.tolist()})


def _indices(model: Model, place: NumberPlace) -> Integers:
    """(rows, columns) where the weights or the biases that a place belongs to are in the values."""
    matrices = model.network.matrices[place.matrix :] if model.architecture else ()
    block = matrices and (matrices[0].weights if place.kind == "weight" else matrices[0].biases)
    if not block:
        raise StudioError(f"That {place.kind} is no longer in the network.")
    return np.arange(block.start, block.place.stop).reshape(-1, block.shape[-1])


def _check_exists(place: NumberPlace, table: Floats | Integers) -> None:
    if place.row >= table.shape[0] or place.column >= table.shape[1]:
        raise StudioError(f"That {place.kind} is no longer in the network.")
