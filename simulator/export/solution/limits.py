"""How large a solution may be: number by number, as matrices, or not at all."""

import math

from simulator.base.errors import StudioError
from simulator.base.wording import joined_with_and
from simulator.layers.tape import MAPS
from simulator.model.model import Model

MOST_UPDATES = 20
MOST_SHEETS = 100
MOST_SHEET_UPDATES = 200  # of all the sheets together
# Number by number:
MOST_LISTED_WEIGHTS = 60
MOST_LISTED_GRADIENTS = 200  # weights times the examples of an update
# As matrices, or cell by cell:
MOST_WEIGHTS = 500
MOST_SIDE = 32  # the inputs, the units of a layer and the examples of an update
MOST_MOVES = 2_000  # a competitive layer's weights times the examples of an update
# Cell by cell, for maps and sequences. The first three are summed over the examples of an update.
MOST_CELLS = 400
MOST_PRODUCTS = 5_000
MOST_GRADIENTS = 1_000
MOST_INPUTS = 256
# What a refusal suggests, which fits those limits.
SMALL_LENGTH, SMALL_WIDTH, SMALL_SIDE = 3, 2, 8
_Size = tuple[int, int, str, str]  # a count, its limit, what it counts, and how to lower it


def weight_count(model: Model) -> int:
    """The network's parameters and the competitive units' weights."""
    network = model.architecture.parameter_count if model.architecture else 0
    return network + math.prod(model.units_shape)


def as_matrices(model: Model) -> bool:
    """Whether there are too many numbers to give each a line. Only vectors make matrices."""
    if model.has_maps_or_steps:
        return False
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
    moves = math.prod(model.units_shape) * model.batch_size
    sizes = (
        *(_sizes_of_cells(model) if model.has_maps_or_steps else _sizes_of_units(model)),
        (model.batch_size, MOST_SIDE, "examples in an update", "Lower training.batch_size."),
        (moves, MOST_MOVES, "moves of competitive weights in an update", "Lower training.batch_size."),
    )
    for size, most, what, remedy in sizes:
        if size > most:
            raise StudioError(
                f"This is too large for a worked solution: it has {size:,} {what}, "
                f"and the limit is {most:,}. {remedy}"
            )


def _sizes_of_units(model: Model) -> list[_Size]:
    groups = model.architecture.wiring.groups[1:] if model.architecture else ()
    return [
        (weight_count(model), MOST_WEIGHTS, "weights and biases", "Use fewer units."),
        (len(model.preprocessing.names), MOST_SIDE, "inputs", "Use fewer columns."),
        (max((each.size for each in groups), default=0), MOST_SIDE, "units in a layer", "Use fewer units."),
    ]


def _sizes_of_cells(model: Model) -> list[_Size]:
    network, examples, remedy = model.network, model.batch_size, _way_to_shrink(model)
    cells = sum(each.size for each in network.wiring.groups[1:])
    return [
        (weight_count(model), MOST_WEIGHTS, "weights and biases", remedy),
        (network.tape.x.size, MOST_INPUTS, "inputs", remedy),
        (cells * examples, MOST_CELLS, "activations in an update", remedy),
        (network.multiply_adds * examples, MOST_PRODUCTS, "products in a forward pass", remedy),
        (network.parameter_count * examples, MOST_GRADIENTS, "gradients of single examples", remedy),
    ]


def _way_to_shrink(model: Model) -> str:
    """All the changes that make a network on maps or sequences small, and that it has not had yet."""
    network = model.network
    x, kinds = network.tape.x, [layer.settings for layer in network.layers[:-1]]
    is_wide = any(getattr(each, each.width_key) > SMALL_WIDTH for each in kinds if each.width_key)
    has_maps = x.axes == MAPS
    changes = {
        "training.batch_size = 1": model.batch_size > 1,
        f"data.length = {SMALL_LENGTH}": not has_maps and x.shape[0] > SMALL_LENGTH,
        f"pictures of {SMALL_SIDE} × {SMALL_SIDE} (such as the digits)": has_maps and x.size > SMALL_SIDE**2,
        f"{SMALL_WIDTH} {'filters' if has_maps else 'units'} in each layer": is_wide,
        "one head": any(each.outputs.head for each in network.wiring.groups),
    }
    helpful = [change for change, helps in changes.items() if helps]
    return f"Try {joined_with_and(helpful or ['fewer layers or classes'])}."
