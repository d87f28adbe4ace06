"""How large a solution may be: number by number, as matrices, or not at all."""

import math

from simulator.base.errors import StudioError
from simulator.model.model import Model

MOST_UPDATES = 20
MOST_SHEETS = 100
MOST_SHEET_UPDATES = 200  # of all the sheets together
# Number by number:
MOST_LISTED_WEIGHTS = 60
MOST_LISTED_GRADIENTS = 200  # weights times the examples of an update
# As matrices:
MOST_WEIGHTS = 500
MOST_SIDE = 32  # the inputs, the units of a layer and the examples of an update
MOST_MOVES = 2_000  # a competitive layer's weights times the examples of an update


def weight_count(model: Model) -> int:
    """The network's parameters and the competitive units' weights."""
    network = model.architecture.parameter_count if model.architecture else 0
    return network + math.prod(model.units_shape)


def as_matrices(model: Model) -> bool:
    """Whether there are too many numbers to give each a line."""
    weights = weight_count(model)
    return weights > MOST_LISTED_WEIGHTS or weights * model.batch_size > MOST_LISTED_GRADIENTS


def check_size(model: Model, updates: int = 1, sheets: int = 1) -> None:
    """Refuse a solution that nobody could read, and say what makes it so."""
    for noun, count, most in (("updates", updates, MOST_UPDATES), ("variants", sheets, MOST_SHEETS)):
        if isinstance(count, bool) or not hasattr(count, "__index__") or not 1 <= count <= most:
            raise StudioError(f"The number of {noun} must be from 1 to {most}, not {count!r:.40}.")
    if updates * sheets > MOST_SHEET_UPDATES:
        raise StudioError(
            f"{sheets} variants of {updates} updates are {updates * sheets:,} updates in all; "
            f"the limit is {MOST_SHEET_UPDATES}."
        )
    groups = model.architecture.wiring.groups[1:] if model.architecture else ()
    moves = math.prod(model.units_shape) * model.batch_size
    sizes = (
        (weight_count(model), MOST_WEIGHTS, "weights and biases", "Use fewer units."),
        (len(model.preprocessing.names), MOST_SIDE, "inputs", "Use fewer columns."),
        (max((each.size for each in groups), default=0), MOST_SIDE, "units in a layer", "Use fewer units."),
        (model.batch_size, MOST_SIDE, "examples in an update", "Lower training.batch_size."),
        (moves, MOST_MOVES, "moves of competitive weights in an update", "Lower training.batch_size."),
    )
    for size, most, what, remedy in sizes:
        if size > most:
            raise StudioError(
                f"This is too large for a worked solution: it has {size:,} {what}, "
                f"and the limit is {most:,}. {remedy}"
            )
