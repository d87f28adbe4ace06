"""Builds the scene, with the numbers that the cursor has revealed so far. This runs off the GUI thread."""

from dataclasses import replace

import numpy as np

from simulator.analysis.narration import narrate, narrate_probe
from simulator.base.arrays import Floats, Integers
from simulator.base.round_numbers import reach
from simulator.layers.layer import Layer
from simulator.model import evaluation, plane
from simulator.model.descriptions import output_names
from simulator.model.workspace import PassWorkspace
from simulator.settings.display_names import name_of
from simulator.training.cursor import Phase
from simulator.training.snapshot import Snapshot
from widgets.controls.shading import Scale
from widgets.features.network.diagram.scene import LayerEdges, Quantity, Scene, UnitColumn, UnitReading
from widgets.session.view_state import ViewState

MOST_TILES = 1_200  # with more units than this, none gets a tile
MOST_LABELS = 12  # edges that show their numbers
TILE_SIDE, FAST_TILE_SIDE = 48, 24  # in samples: as a rule, and during fast play
TILE_COST, FAST_TILE_COST = 4e7, 3e6  # multiply-adds, for all the tiles
_UNIT_INTERVAL = ("sigmoid", "softmax", "step")  # activations whose output is from 0 to 1


def quantity_of(snapshot: Snapshot, quantity: Quantity) -> Floats:
    """A quantity for every weight, laid out like the values. Competitive units get a gradient of 0."""
    if quantity == "gradients":
        gradient = snapshot.trace.gradient
        return np.pad(gradient, (0, len(snapshot.values) - len(gradient)))
    if quantity == "update":
        return snapshot.trace.change
    return snapshot.values if quantity == "weights" else snapshot.last_change


def build_scene(view_state: ViewState, quantity: Quantity) -> Scene:
    """The scene of the network or, once the cursor has reached it, of the competitive layer."""
    competing = view_state.snapshot.place.reached("distances") and not view_state.selection.probe
    if view_state.model.architecture is None or competing:
        return _competitive_scene(view_state, quantity)
    return _network_scene(view_state, quantity)


def _sentence(view_state: ViewState) -> str:
    if view_state.selection.probe:
        return narrate_probe(view_state.snapshot, np.array(view_state.selection.probe))
    return "" if view_state.playing_fast else narrate(view_state.snapshot, view_state.slot, view_state.grain)


def _shaded(column: UnitColumn, tiles: Floats | None, scale: Scale | None = None) -> UnitColumn:
    """Shade a column by its tiles, or else by its units' outputs where those are known."""
    if tiles is not None:
        scale = scale or Scale.signed(reach(tiles, *([column.fill.values] if column.fill else [])))
        return replace(column, scale=scale, tiles=np.ascontiguousarray(scale.pixels(tiles[:, ::-1])))
    if column.fill and column.fill.known:
        return replace(column, scale=scale or Scale.signed(reach(column.fill.values, np.ones(1))))
    return column


def _input_column(view_state: ViewState, x: Floats | None, count: int, tiles: Floats | None) -> UnitColumn:
    model = view_state.model
    one_hot = not np.isnan(model.preprocessing.category).all()
    notes = []
    if model.settings.data.standardize:
        notes.append("numbers scaled" if one_hot else "standardized")
    if model.architecture and model.settings.training.input_noise and not view_state.selection.probe:
        notes.append("noisy")
    reading = None if x is None else UnitReading("", x[:count], count)
    readings = (reading,) if reading else ()
    column = UnitColumn(
        "Input", ", ".join(notes), count, model.preprocessing.names[:count], readings, fill=reading
    )
    return _shaded(column, tiles)


def _just_passed(view_state: ViewState, phase: Phase, layer: int | None, units: int) -> range:
    """The units of a layer that the user's last step went through in `phase`, to be highlighted."""
    place = view_state.snapshot.place
    if place.phase != phase or place.unit is None or view_state.selection.probe:
        return range(0)
    if view_state.grain == "neuron":
        return range(place.unit, place.unit + 1) if place.layer == layer else range(0)
    whole_phase = view_state.grain != "layer"
    return range(place.units_done(phase, layer, units) if whole_phase or place.layer == layer else 0)


def _network_scene(view_state: ViewState, quantity: Quantity) -> Scene:
    snapshot, model, probe = view_state.snapshot, view_state.model, view_state.selection.probe
    place, layers = snapshot.place, model.network.layers
    tiles: list[Floats] | list[None] = [None] * (len(layers) + 1)
    if model.preprocessing.base_inputs == 2 and sum(layer.units for layer in layers) <= MOST_TILES:
        limits = (FAST_TILE_SIDE, FAST_TILE_COST) if view_state.playing_fast else (TILE_SIDE, TILE_COST)
        tiles = plane.tiles(model, snapshot.values, plane.affordable_side(model, *limits))
    workspace = None  # during fast play no row is followed
    slot = 0
    if probe:
        workspace = evaluation.forward_pass(model, snapshot.values, np.array([probe]))
    elif not view_state.playing_fast:
        workspace = snapshot.trace.workspace
        slot = view_state.slot

    columns = [
        _input_column(view_state, workspace.inputs()[slot] if workspace else None, layers[0].inputs, tiles[0])
    ]
    columns += [_layer_column(view_state, layer, workspace, slot, tiles[layer.index + 1]) for layer in layers]
    links = []
    for layer in layers:
        indices = np.arange(layer.weights.start, layer.weights.stop).reshape(layer.inputs, layer.units)
        link = LayerEdges(indices, skip=layer.residual)
        if arrived := _just_passed(view_state, "forward", layer.index, layer.units):
            link = replace(link, flow="forward", active=arrived)
        elif layer.index:
            sources = _just_passed(view_state, "backward", layer.index - 1, layer.inputs)
            if sources:
                link = replace(link, flow="backward", active=sources)
        links.append(link)

    updating = place.phase == "update" and not probe
    quantity = "update" if updating else quantity
    shown = quantity_of(snapshot, quantity)
    drawn = [shown[layer.weights.start : max(layer.weights.stop, layer.biases.stop)] for layer in layers]
    scene = Scene(
        tuple(columns),
        tuple(links),
        quantity,
        shown,
        Scale.signed(reach(*drawn)),
        competitive=False,
        sentence=_sentence(view_state),
        frozen=frozenset(model.settings.value("network.frozen")),
    )
    numbered = [
        link.indices[:, column.current if updating else slice(None)]
        for link, column in zip(links, columns[1:], strict=True)
    ]
    return _with_edge_labels(scene, np.concatenate([each.ravel() for each in numbered]))


def _layer_column(
    view_state: ViewState, layer: Layer, workspace: PassWorkspace | None, slot: int, tiles: Floats | None
) -> UnitColumn:
    """One layer's units, with the numbers of the row in `slot` of `workspace`, if there is one."""
    snapshot, model = view_state.snapshot, view_state.model
    probing = bool(view_state.selection.probe)
    place = snapshot.place
    index, units = layer.index, layer.units
    is_output = layer is model.network.layers[-1]
    readings = [UnitReading("b", snapshot.values[layer.biases], units, signed=True)] if layer.biased else []
    inactive = set(layer.silenced)
    output = None
    if workspace:
        forward = units if probing else place.units_done("forward", index, units)
        output = UnitReading("ŷ" if is_output else "a", workspace.plane(index, "a")[slot], forward)
        readings += [UnitReading("z", workspace.plane(index, "z")[slot], forward), output]
        if layer.masked:
            inactive.update(np.flatnonzero(workspace.plane(index, "keep")[slot] == 0).tolist())
    if workspace and not probing:
        errors = workspace.plane(index, "dz")[slot]
        readings.append(
            UnitReading("δ", errors, place.units_done("backward", index, units), signed=True, decimals=3)
        )
        if layer.biased:
            changes = snapshot.trace.network_change[layer.biases]
            readings.append(
                UnitReading("Δb", changes, place.units_done("update", index, units), signed=True, decimals=4)
            )
    current = _just_passed(view_state, place.phase, index, units)
    if is_output and place.phase == "loss" and not probing:
        current = range(units)
    names = output_names(model) if is_output else ()
    detail = name_of(layer.activation)
    if layer.normalized:
        detail = f"norm + {detail}"
    if is_output and model.preprocessing.target_deviation != 1:
        detail += ", scaled"
    column = UnitColumn(
        layer.name,
        detail,
        units,
        names,
        tuple(readings),
        fill=output,
        first_bias=layer.biases.start if layer.biased else None,
        quiet=frozenset(inactive),
        current=current,
    )
    if is_output and units == 1 and model.dataset.classes and layer.activation in _UNIT_INTERVAL:
        return _shaded(column, tiles, Scale.diverging(0, 1))  # the colours of the two classes
    # A skip connection or dropout's scaling can leave the activation's range. Tiles are made without dropout.
    bounded = not layer.residual and not (layer.dropout and tiles is None)
    if bounded and layer.activation in (*_UNIT_INTERVAL, "tanh"):
        return _shaded(column, tiles, Scale.signed(1) if layer.activation == "tanh" else Scale.rising(0, 1))
    return _shaded(column, tiles)


def _competitive_scene(view_state: ViewState, quantity: Quantity) -> Scene:
    snapshot, model, probe = view_state.snapshot, view_state.model, view_state.selection.probe
    place = snapshot.place
    count, inputs = snapshot.units.shape
    turn = snapshot.trace.contest(view_state.slot, np.array(probe) if probe else None)
    competes = turn.winner is not None
    tiles: list[Floats] | list[None] = [None, None]
    if inputs == 2 and count <= MOST_TILES:
        tiles = plane.competitive_tiles(
            model, snapshot.values, FAST_TILE_SIDE if view_state.playing_fast else TILE_SIDE
        )

    # Between whole updates the winner of the next row is lit; inside one, only once it is picked.
    whole_update = bool(probe) or view_state.grain in ("batch", "epoch")
    known = count if whole_update else place.units_done("distances", None, count)
    measures = UnitReading("d²" if competes else "y", turn.measures, known, decimals=3)
    wins = UnitReading("wins", turn.wins.astype(np.float64), count, decimals=0)
    readings = (wins, measures) if competes else (measures,)
    current = _just_passed(view_state, "distances", None, count)
    link = LayerEdges(
        np.arange(model.unit_slice.start, model.unit_slice.stop).reshape(count, inputs).T, "forward", current
    )
    if turn.winner is not None and (whole_update or place.reached("winner")):
        current = range(turn.winner, turn.winner + 1)
    title, detail = ("Competing units", "nearest wins") if competes else ("Units", "y = w·x")
    column = UnitColumn(
        title, detail, count, readings=readings, fill=None if competes else measures, current=current
    )
    columns = (
        _input_column(view_state, turn.x, inputs, tiles[0]),
        _shaded(column, tiles[1], Scale.rising(0, 1) if competes else None),
    )

    if place.phase == "move" and not probe:
        quantity = "update"
    elif quantity == "gradients":  # these units have none
        quantity = "weights"
    shown = np.zeros(len(snapshot.values))
    of_units = {"weights": turn.before, "update": turn.after - turn.before}
    model.units(shown)[:] = of_units.get(quantity, model.units(snapshot.last_change))
    scale = Scale.signed(reach(shown))
    scene = Scene(columns, (link,), quantity, shown, scale, competitive=True, sentence=_sentence(view_state))
    return _with_edge_labels(scene, np.flatnonzero(shown))


def _with_edge_labels(scene: Scene, edges: Integers) -> Scene:
    """Edges show their numbers where there are few enough to read."""
    return replace(scene, labelled=edges) if len(edges) <= MOST_LABELS else scene
