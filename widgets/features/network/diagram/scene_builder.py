"""Builds the scene, with the numbers that the cursor has revealed so far. This runs off the GUI thread."""

import math
from dataclasses import replace

import numpy as np

from simulator.analysis.exercise import is_exercise
from simulator.analysis.narration import completed_grain, narrate
from simulator.base.arrays import Floats, Integers
from simulator.base.round_numbers import reach
from simulator.layers.tape import INPUTS
from simulator.layers.wiring import Connection, UnitGroup
from simulator.model import plane
from simulator.model.descriptions import output_names
from simulator.model.workspace import PassWorkspace
from simulator.settings.display_names import name_of
from simulator.training.cursor import Phase
from widgets.controls.shading import Scale
from widgets.features.network.diagram.exercise_scene import with_numbers
from widgets.features.network.diagram.scene import Flow, LayerEdges, Scene, UnitColumn, UnitReading
from widgets.features.network.quantities import Quantity, quantity_of
from widgets.plots.picture import InputPicture, picture_caption
from widgets.session.view_state import ViewState

MOST_TILES = 1_200  # with more units than this, none gets a tile
MOST_LABELS = 12  # edges that show their numbers
TILE_SIDE, FAST_TILE_SIDE = 48, 24  # in samples: as a rule, and during fast play
TILE_COST, FAST_TILE_COST = 4e7, 3e6  # multiply-adds, for all the tiles


def build_scene(view_state: ViewState, quantity: Quantity) -> Scene:
    """The scene of the network or, where there is none, of the competitive layer."""
    if view_state.model.architecture is None:
        return _competitive_scene(view_state, quantity)
    scene = _network_scene(view_state, quantity)
    if is_exercise(view_state.model):
        return with_numbers(scene, view_state)
    _ = scene.bias_colours  # computed here, so that painting finds them ready
    return scene


def sentence_for(view_state: ViewState) -> str:
    """The narration under a diagram. During fast play there is none."""
    snapshot, outside = view_state.snapshot, view_state.outside
    if view_state.playing_fast and not outside:
        return ""
    if snapshot.model.architecture and snapshot.place.reached("distances") and not outside:
        return "The network is done. The competitive layer now takes its turn, in its own card."
    return narrate(snapshot, view_state.slot, view_state.grain, outside)


def _shaded(column: UnitColumn, tiles: Floats | None, scale: Scale | None = None) -> UnitColumn:
    """Shade a column by its tiles, or else by its units' outputs where those are known."""
    shown = (tiles, column.fill.values if column.fill else None)
    finite = [each[np.isfinite(each)] for each in shown if each is not None]  # a formula may have gaps
    if tiles is not None:
        scale = scale or Scale.signed(reach(*finite))
        top_row_first = tiles[:, ::-1]
        return replace(column, scale=scale, tiles=scale.image(top_row_first.reshape(-1, tiles.shape[-1])))
    if column.fill and column.fill.known:
        return replace(column, scale=scale or Scale.signed(reach(*finite, np.ones(1))))
    return column


def _input_column(view_state: ViewState, x: Floats | None, count: int, tiles: Floats | None) -> UnitColumn:
    model = view_state.model
    one_hot = not np.isnan(model.preprocessing.category).all()
    notes = []
    if model.scaling_name:
        notes.append("numbers scaled" if one_hot else model.scaling_name)
    if model.architecture and model.settings.training.input_noise and not view_state.outside:
        notes.append("noisy")
    reading = None if x is None else UnitReading("", x[:count], count)
    readings = (reading,) if reading else ()
    column = UnitColumn(
        "Input",
        ", ".join(notes),
        count,
        model.preprocessing.names[:count],
        readings,
        fill=reading,
        layer=INPUTS,
    )
    return _shaded(column, tiles, Scale.rising(0, 1) if model.scaling_name == "scaled 0 to 1" else None)


def _just_passed(view_state: ViewState, phase: Phase, layer: int | None, units: int, stop: int = 0) -> range:
    """The units of a layer's stop that the user's last step went through in `phase`, to be highlighted."""
    place = view_state.snapshot.place
    if place.phase != phase or place.unit is None or view_state.selection.probe:
        return range(0)
    if place.reached("distances") and layer is not None:  # it is the competitive layer's turn
        return range(0)
    is_here = (place.layer, place.stop) == (layer, stop)
    grain = completed_grain(view_state.snapshot, view_state.grain)
    if grain == "neuron":
        return range(place.unit, place.unit + 1) if is_here else range(0)
    whole_phase = grain != "layer"
    return range(place.units_done(phase, layer, units, stop) if whole_phase or is_here else 0)


def _network_scene(view_state: ViewState, quantity: Quantity) -> Scene:
    snapshot, model, probe = view_state.snapshot, view_state.model, view_state.selection.probe
    wiring = model.network.wiring
    groups = [each for each in wiring.groups if each.is_vector]
    tiles: list[Floats] | list[None] = [None] * len(groups)
    exercise = is_exercise(model)
    has_plane = model.preprocessing.base_inputs == 2 and not exercise
    if has_plane and sum(each.size for each in groups[1:]) <= MOST_TILES:
        limits = (FAST_TILE_SIDE, FAST_TILE_COST) if view_state.playing_fast else (TILE_SIDE, TILE_COST)
        side = plane.affordable_side(model, *limits)
        tiles = plane.tiles(model, snapshot.values, side, [each.outputs for each in groups])
    workspace = None  # during fast play no row is followed
    slot = 0
    if view_state.outside:
        workspace = view_state.outside.workspace
    elif not view_state.playing_fast:
        workspace = snapshot.trace.workspace
        slot = view_state.slot

    x = workspace.inputs()[slot] if workspace else None
    columns = [_input_column(view_state, x, groups[0].size, tiles[0])]
    columns += [
        _group_column(view_state, group, workspace, slot, its_tiles)
        for group, its_tiles in zip(groups[1:], tiles[1:], strict=True)
    ]
    column_of = {group: place for place, group in enumerate(groups)}
    connections = [each for each in wiring.connections if each.source.is_vector and each.target.is_vector]
    links = [_link(view_state, each, column_of[each.source], column_of[each.target]) for each in connections]

    updating = snapshot.place.phase == "update" and not probe
    quantity = "update" if updating else quantity
    shown = quantity_of(snapshot, quantity)
    drawn = [each.weights for each in connections] + [biases for each in groups if (biases := each.biases)]
    scene = Scene(
        tuple(columns),
        tuple(links),
        quantity,
        shown,
        Scale.signed(reach(*(shown[block.place] for block in drawn))),
        competitive=False,
        sentence=sentence_for(view_state),
        fixed_biases=not model.settings.training.learn_biases,
        frozen=frozenset(model.settings.value("network.frozen")),
        skips=tuple((column_of[a], column_of[b]) for a, b in wiring.skips if a.is_vector and b.is_vector),
    )
    if model.dataset.image_shape and not exercise:
        example = view_state.held_example
        if x is None and example:
            x = example.x[0]
        assert x is not None
        scene = replace(
            scene, picture=InputPicture.as_received(model, x), caption=picture_caption(model, example)
        )
    numbered = [link.indices[:, columns[link.target].current if updating else slice(None)] for link in links]
    if sum(each.size for each in numbered) > MOST_LABELS:  # before millions are copied into one array
        return scene
    return _with_edge_labels(scene, np.concatenate([each.ravel() for each in numbered]))


def _link(view_state: ViewState, connection: Connection, source: int, target: int) -> LayerEdges:
    """A block of weights between two columns, with any signals or errors that have just run along it."""
    weights = connection.weights
    indices = np.arange(weights.place.start, weights.place.stop).reshape(weights.shape)
    link = LayerEdges(source, target, indices, direct=connection.direct)
    ends: dict[Flow, UnitGroup] = {"forward": connection.target, "backward": connection.source}
    for flow, group in ends.items():
        if group.layer != INPUTS and (
            units := _just_passed(view_state, flow, group.layer, group.size, group.stop)
        ):
            return replace(link, flow=flow, active=units)
    return link


def _group_column(
    view_state: ViewState, group: UnitGroup, workspace: PassWorkspace | None, slot: int, tiles: Floats | None
) -> UnitColumn:
    """One stop's units, with the numbers of the row in `slot` of `workspace`, if there is one."""
    snapshot, model = view_state.snapshot, view_state.model
    probing = bool(view_state.selection.probe)
    place = snapshot.place
    units = group.size
    biases = group.biases
    layer = model.network.layers[group.layer]
    is_output = layer.is_output and group.is_last

    def done(phase: Phase) -> int:
        return place.units_done(phase, group.layer, units, group.stop)

    exercise = is_exercise(model)
    decimals = 4 if exercise else 2  # enough to check a calculation by hand
    readings = [UnitReading("b", biases.of(snapshot.values), units, signed=True)] if biases else []
    targets = None
    inactive = set(layer.silenced if group.is_last else ())
    output = None
    if workspace:
        forward = units if view_state.shows_whole_pass else done("forward")
        symbol = "ŷ" if is_output else group.outputs.name
        output = UnitReading(symbol, workspace.value(group.outputs)[slot], forward, decimals=decimals)
        sums = UnitReading(group.sums.name, workspace.value(group.sums)[slot], forward, decimals=decimals)
        readings += [sums, output]
        for mask in group.own("mask"):
            inactive.update(np.flatnonzero(workspace.value(mask.out)[slot] == 0).tolist())
    if workspace and not probing:
        errors = snapshot.notation.sign * workspace.error(group.sums)[slot]
        readings.append(UnitReading("δ", errors, done("backward"), signed=True, decimals=max(3, decimals)))
        if is_output and model.dataset.several_outputs:
            targets = workspace.value(model.network.tape.operations[-1].others["targets"])[slot]
        if biases and model.settings.training.learn_biases:
            changes = biases.of(snapshot.trace.network_change)
            readings.append(UnitReading("Δb", changes, done("update"), signed=True, decimals=4))
    current = _just_passed(view_state, place.phase, group.layer, units, group.stop)
    if is_output and place.phase == "loss" and not probing:
        current = range(units)
    detail = name_of(group.activation)
    if group.own("batch_norm"):
        detail = f"norm + {detail}"
    if is_output and model.preprocessing.scales_targets:
        detail += ", scaled"
    column = UnitColumn(
        group.name,
        detail,
        units,
        output_names(model) if is_output else (),
        tuple(readings),
        fill=output,
        first_bias=biases.start if biases else None,
        quiet=frozenset(inactive),
        current=current,
        layer=group.layer,
        stop=group.stop,
        is_last=group.is_last,
        targets=targets,
    )
    low, high = group.bounds(training=tiles is None)  # tiles are made without dropout
    if math.isinf(high - low):
        return _shaded(column, tiles)
    if is_output and units == 1 and model.dataset.classes:
        return _shaded(column, tiles, Scale.diverging(low, high))  # the colours of the two classes
    return _shaded(column, tiles, Scale.signed(max(-low, high)) if low < 0 else Scale.rising(0, high))


def _competitive_scene(view_state: ViewState, quantity: Quantity) -> Scene:
    snapshot, model, probe = view_state.snapshot, view_state.model, view_state.selection.probe
    place = snapshot.place
    count, inputs = snapshot.units.shape
    turn = snapshot.trace.contest(view_state.slot, view_state.outside.x if view_state.outside else None)
    competes = turn.winner is not None
    tiles: list[Floats] | list[None] = [None, None]
    if inputs == 2 and count <= MOST_TILES:
        tiles = plane.competitive_tiles(
            model, snapshot.values, FAST_TILE_SIDE if view_state.playing_fast else TILE_SIDE
        )

    # Between whole updates the winner of the next row is lit; inside one, only once it is picked.
    whole_update = view_state.shows_whole_pass
    known = count if whole_update else place.units_done("distances", None, count)
    measures = UnitReading("d²" if competes else "y", turn.measures, known, decimals=3)
    wins = UnitReading("wins", turn.wins.astype(np.float64), count, decimals=0)
    readings = (wins, measures) if competes else (measures,)
    current = _just_passed(view_state, "distances", None, count)
    indices = np.arange(model.unit_slice.start, model.unit_slice.stop).reshape(count, inputs).T
    link = LayerEdges(0, 1, indices, "forward", current)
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
    scene = Scene(
        columns, (link,), quantity, shown, scale, competitive=True, sentence=sentence_for(view_state)
    )
    return _with_edge_labels(scene, np.flatnonzero(shown))


def _with_edge_labels(scene: Scene, edges: Integers) -> Scene:
    """Edges show their numbers where there are few enough to read."""
    return replace(scene, labelled=edges) if len(edges) <= MOST_LABELS else scene
