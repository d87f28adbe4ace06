"""From a moment to a scene: which numbers the cursor has revealed. This runs off the GUI thread."""

from dataclasses import replace

import numpy as np

from simulator.analysis.narration import narrate, narrate_probe
from simulator.base.arrays import Floats, Integers
from simulator.base.round_numbers import reach
from simulator.base.wording import name_of
from simulator.model import evaluation, plane
from simulator.model.architecture import Layer
from simulator.model.descriptions import output_names
from simulator.model.workspace import Workspace
from simulator.training.cursor import Phase
from simulator.training.snapshot import Snapshot
from widgets.controls.shading import Scale
from widgets.features.network.diagram.scene import LayerEdges, Quantity, Scene, UnitColumn, UnitReading
from widgets.session.view_state import ViewState

MOST_TILES = 1_200
MOST_LABELS = 12
_UNIT_INTERVAL = ("sigmoid", "softmax", "step")


def quantity_of(snapshot: Snapshot, quantity: Quantity) -> Floats:
    """Laid out like the values. The competitive units have no gradient."""
    if quantity == "gradients":
        gradient = snapshot.trace.gradient
        return np.pad(gradient, (0, len(snapshot.values) - len(gradient)))
    if quantity == "update":
        return snapshot.trace.change
    return snapshot.values if quantity == "weights" else snapshot.last_change


def stage(view_state: ViewState, quantity: Quantity) -> Scene:
    competing = view_state.snapshot.place.reached("distances") and not view_state.selection.probe
    if view_state.model.architecture is None or competing:
        return _competitive(view_state, quantity)
    return _network(view_state, quantity)


def _sentence(view_state: ViewState) -> str:
    if view_state.selection.probe:
        return narrate_probe(view_state.snapshot, np.array(view_state.selection.probe))
    return "" if view_state.playing_fast else narrate(view_state.snapshot, view_state.slot, view_state.grain)


def _tiled(column: UnitColumn, tiles: Floats | None, scale: Scale | None = None) -> UnitColumn:
    """Shade a column by its tiles, or else by its units' outputs where those are known."""
    if tiles is not None:
        scale = scale or Scale.signed(reach(tiles, *([column.fill.values] if column.fill else [])))
        return replace(column, scale=scale, tiles=np.ascontiguousarray(scale.pixels(tiles[:, ::-1])))
    if column.fill and column.fill.known:
        return replace(column, scale=scale or Scale.signed(reach(column.fill.values, np.ones(1))))
    return column


def _inputs(view_state: ViewState, x: Floats | None, count: int, tiles: Floats | None) -> UnitColumn:
    model = view_state.model
    one_hot = not np.isnan(model.preprocessing.category).all()
    notes = ["numbers scaled" if one_hot else "standardized"] * bool(model.settings.data.standardize)
    notes += ["noisy"] * bool(
        model.architecture and model.settings.training.input_noise and not view_state.selection.probe
    )
    reading = None if x is None else UnitReading("", x[:count], count)
    readings = (reading,) if reading else ()
    column = UnitColumn(
        "Input", ", ".join(notes), count, model.preprocessing.names[:count], readings, fill=reading
    )
    return _tiled(column, tiles)


def _just_passed(view_state: ViewState, phase: Phase, layer: int | None, units: int) -> range:
    place = view_state.snapshot.place
    if place.phase != phase or place.unit is None or view_state.selection.probe:
        return range(0)
    if view_state.grain == "neuron":
        return range(place.unit, place.unit + 1) if place.layer == layer else range(0)
    whole_phase = view_state.grain != "layer"
    return range(place.units_done(phase, layer, units) if whole_phase or place.layer == layer else 0)


def _network(view_state: ViewState, quantity: Quantity) -> Scene:
    snapshot, model, probe = view_state.snapshot, view_state.model, view_state.selection.probe
    place, layers = snapshot.place, model.network.layers
    tiles: list[Floats] | list[None] = [None] * (len(layers) + 1)
    if model.preprocessing.base_inputs == 2 and sum(layer.units for layer in layers) <= MOST_TILES:
        side = plane.affordable_side(model, *((24, 3e6) if view_state.playing_fast else (48, 4e7)))
        tiles = plane.tiles(model, snapshot.values, side)
    passage, slot = None, 0
    if probe:
        passage = evaluation.forward_pass(model, snapshot.values, np.array([probe]))
    elif not view_state.playing_fast:
        passage, slot = snapshot.trace.workspace, view_state.slot

    columns = [_inputs(view_state, passage.inputs()[slot] if passage else None, layers[0].inputs, tiles[0])]
    columns += [_layer(view_state, layer, passage, slot, tiles[layer.index + 1]) for layer in layers]
    links = []
    for layer in layers:
        indices = np.arange(layer.weights.start, layer.weights.stop).reshape(layer.inputs, layer.units)
        link = LayerEdges(indices, skip=layer.residual)
        if arrived := _just_passed(view_state, "forward", layer.index, layer.units):
            link = replace(link, flow="forward", active=arrived)
        elif layer.index and (blamed := _just_passed(view_state, "backward", layer.index - 1, layer.inputs)):
            link = replace(link, flow="backward", active=blamed)
        links.append(link)

    updating = place.phase == "update" and not probe
    quantity = "update" if updating else quantity
    shown = quantity_of(snapshot, quantity)
    drawn = [shown[layer.weights.start : layer.biases.stop] for layer in layers]
    scene = Scene(
        tuple(columns),
        tuple(links),
        quantity,
        shown,
        Scale.signed(reach(*drawn)),
        False,
        _sentence(view_state),
    )
    numbered = [
        link.indices[:, column.current if updating else slice(None)]
        for link, column in zip(links, columns[1:], strict=True)
    ]
    scene = _labelled(scene, np.concatenate([each.ravel() for each in numbered]))
    return replace(scene, frozen=frozenset(model.settings.value("network.frozen")))


def _layer(
    view_state: ViewState, layer: Layer, passage: Workspace | None, slot: int, tiles: Floats | None
) -> UnitColumn:
    snapshot, model, probing = view_state.snapshot, view_state.model, bool(view_state.selection.probe)
    place, index, units = snapshot.place, layer.index, layer.units
    is_output = layer is model.network.layers[-1]
    readings = [UnitReading("b", snapshot.values[layer.biases], units, signed=True)] if layer.biased else []
    quiet, output = set(layer.silenced), None
    if passage:
        forward = units if probing else place.units_done("forward", index, units)
        output = UnitReading("ŷ" if is_output else "a", passage.plane(index, "a")[slot], forward)
        readings += [UnitReading("z", passage.plane(index, "z")[slot], forward), output]
        if layer.masked:
            quiet.update(np.flatnonzero(passage.plane(index, "keep")[slot] == 0).tolist())
    if passage and not probing:
        errors = passage.plane(index, "dz")[slot]
        readings.append(UnitReading("δ", errors, place.units_done("backward", index, units), True, 3))
        if layer.biased:
            changes = snapshot.trace.network_change[layer.biases]
            readings.append(UnitReading("Δb", changes, place.units_done("update", index, units), True, 4))
    current = _just_passed(view_state, place.phase, index, units)
    if is_output and place.phase == "loss" and not probing:
        current = range(units)
    names = output_names(model) if is_output else ()
    detail = " + ".join(["norm"] * layer.normalized + [name_of(layer.activation)])
    detail += ", scaled" * (is_output and model.preprocessing.target_deviation != 1)
    bias = layer.biases.start if layer.biased else None
    column = UnitColumn(
        layer.name, detail, units, names, tuple(readings), None, None, output, bias, frozenset(quiet), current
    )
    if is_output and units == 1 and model.dataset.classes and layer.activation in _UNIT_INTERVAL:
        return _tiled(column, tiles, Scale.diverging(0, 1))  # the colours of the two classes
    bounded = not layer.residual and not (layer.dropout and tiles is None)
    if bounded and layer.activation in (*_UNIT_INTERVAL, "tanh"):
        return _tiled(column, tiles, Scale.signed(1) if layer.activation == "tanh" else Scale.rising(0, 1))
    return _tiled(column, tiles)


def _competitive(view_state: ViewState, quantity: Quantity) -> Scene:
    snapshot, model, probe = view_state.snapshot, view_state.model, view_state.selection.probe
    place, (count, inputs) = snapshot.place, snapshot.units.shape
    contest = snapshot.trace.contest(view_state.slot, np.array(probe) if probe else None)
    competes = contest.winner is not None
    tiles: list[Floats] | list[None] = [None, None]
    if inputs == 2 and count <= MOST_TILES:
        tiles = plane.competitive_tiles(model, snapshot.values, 24 if view_state.playing_fast else 48)

    # Between whole updates the winner of the next row is lit; inside one, only once it is picked.
    whole = bool(probe) or view_state.grain in ("batch", "epoch")
    known = count if whole else place.units_done("distances", None, count)
    measures = UnitReading("d²" if competes else "y", contest.measures, known, places=3)
    readings = (UnitReading("wins", contest.wins.astype(np.float64), count, places=0),) * competes + (
        measures,
    )
    current = _just_passed(view_state, "distances", None, count)
    link = LayerEdges(
        np.arange(model.unit_slice.start, model.unit_slice.stop).reshape(count, inputs).T, "forward", current
    )
    if contest.winner is not None and (whole or place.reached("winner")):
        current = range(contest.winner, contest.winner + 1)
    title, detail = ("Competing units", "nearest wins") if competes else ("Units", "y = w·x")
    column = UnitColumn(
        title, detail, count, readings=readings, fill=None if competes else measures, current=current
    )
    columns = (
        _inputs(view_state, contest.x, inputs, tiles[0]),
        _tiled(column, tiles[1], Scale.rising(0, 1) if competes else None),
    )

    quantity = (
        "update"
        if place.phase == "move" and not probe
        else "weights"
        if quantity == "gradients"
        else quantity
    )
    shown = np.zeros(len(snapshot.values))
    of_units = {"weights": contest.before, "update": contest.after - contest.before}
    model.units(shown)[:] = of_units.get(quantity, model.units(snapshot.last_change))
    scene = Scene(columns, (link,), quantity, shown, Scale.signed(reach(shown)), True, _sentence(view_state))
    return _labelled(scene, np.flatnonzero(shown))


def _labelled(scene: Scene, edges: Integers) -> Scene:
    """Edges show their numbers where there are few enough to read."""
    return replace(scene, labelled=edges) if len(edges) <= MOST_LABELS else scene
