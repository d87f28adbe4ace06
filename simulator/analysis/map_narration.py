"""The sentences for stepping through feature maps, and for a cell that is selected in them."""

from simulator.analysis.feature_maps import Region, place_of_cell, receptive_field, sliding_operation
from simulator.base.wording import counted, number, sentence_case
from simulator.layers.tape import Operation
from simulator.layers.window import SlidingWindow
from simulator.layers.wiring import UnitGroup, Wiring
from simulator.model.workspace import PassWorkspace


def narrate_cell(workspace: PassWorkspace, slot: int, group: UnitGroup, cell: int, sign: float | None) -> str:
    """One cell's step forward or, with the `sign` that the notation gives δ, backward."""
    operation = sliding_operation(group)
    assert operation
    channel, row, column = place_of_cell(group, cell)
    here = _place(row, column)
    delta = "" if sign is None else f"δ = {number(sign * workspace.error(group.sums)[slot].flat[cell], 4)}"
    if operation.kind == "convolution":
        name = f"Filter {channel + 1}"
        if channel in workspace.architecture.layers[group.layer].silenced:
            return f"{name} is silenced, so " + (f"its error is {delta}." if delta else "it passes on 0.")
        if delta:
            return f"{name} has {delta} at {here}. Each place adds a share to its weights' gradients."
        return f"{name} lies over {_position(operation, row, column)}. {_sharing(operation)}"
    window = SlidingWindow.of(operation)
    area = window.window_height * window.window_width
    value = number(workspace.value(group.outputs)[slot].flat[cell], 4)
    if "chosen" not in operation.others:
        if delta:
            return f"Map {channel + 1}, {here}: its {delta} is shared equally by {counted(area, 'cell')}."
        return f"Map {channel + 1}, {here} takes the mean of {counted(area, 'cell')}: {value}."
    winner = _place(*divmod(int(workspace.value(operation.others["chosen"])[slot].flat[cell]), window.width))
    if delta:
        return f"In map {channel + 1}, all of {delta} goes back to the largest cell, at {winner}."
    return f"In map {channel + 1}, the largest of {counted(area, 'cell')} is {value}, at {winner}."


def narrate_maps(group: UnitGroup, *, forward: bool) -> str:
    """A whole layer's step."""
    operation = sliding_operation(group)
    assert operation
    count, height, width = group.outputs.shape
    size = f"{height} × {width}"
    if operation.kind == "convolution":
        if forward:
            return f"Each filter of {group.name.lower()} has slid over its input, to fill a map of {size}."
        return f"The maps of {group.name.lower()} now show δ. A weight's gradient is a sum over these places."
    takes_largest = "chosen" in operation.others
    if forward:
        kept = "largest number" if takes_largest else "mean"
        return f"{group.name} has kept the {kept} of each window, in {counted(count, 'map')} of {size}."
    if takes_largest:
        return f"Each error of {group.name.lower()} goes back to the cell that won its window: see the dots."
    return f"Each error of {group.name.lower()} is shared equally by the cells of its window."


def narrate_field(wiring: Wiring, group: UnitGroup, cell: int) -> str:
    """What a cell of feature maps sees of the input."""
    channel, row, column = place_of_cell(group, cell)
    name = f"{sentence_case(_place(row, column))} of map {channel + 1}"
    field: Region = receptive_field(wiring, group, cell)[wiring.groups[0]]
    if not field.channels:
        return f"{name} sees only padding."
    rows, columns = (range(runs[0].start, runs[-1].stop) for runs in (field.rows, field.columns))
    part = "parts of " if len(field.rows) + len(field.columns) > 2 else ""
    return f"{name} sees {part}{_span('row', rows)} and {_span('column', columns)} of the input."


def _place(row: int, column: int) -> str:
    return f"row {row + 1}, column {column + 1}"


def _span(noun: str, places: range) -> str:
    return f"{noun} {places.stop}" if len(places) == 1 else f"{noun}s {places.start + 1}–{places.stop}"


def _position(operation: Operation, row: int, column: int) -> str:
    """Where a filter is on its input for one place of its map. If it is centred there, just that place."""
    window = SlidingWindow.of(operation)
    top, left = window.corner(row, column)
    middle = top + window.window_height // 2, left + window.window_width // 2
    if window.window_height % 2 and middle == (row, column) and row < window.height and column < window.width:
        return _place(*middle)
    rows = range(max(0, top), min(window.height, top + window.window_height))
    columns = range(max(0, left), min(window.width, left + window.window_width))
    return f"{_span('row', rows)}, {_span('column', columns)}" if rows and columns else "padding alone"


def _sharing(operation: Operation) -> str:
    weights = operation.blocks["weights"].shape[0]
    places = operation.out.size // operation.out.units
    if places == 1:
        return "It fits in just this one place."
    same = "weight is" if weights == 1 else f"{weights:,} weights are"
    return f"The same {same} used at all {places:,} places."
