"""How the solution reads the pending update: through the inspector's wordings, a parameter at a time."""

from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.reader import TapeReader
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.export.solution.document import UNABRIDGED, Anchor
from simulator.layers.tape import Block
from simulator.model.architecture import Architecture, Parameter
from simulator.training.cursor import CursorPosition
from simulator.training.snapshot import Snapshot


def worded_tape(snapshot: Snapshot, layer: int, slot: int = 0) -> WordedTape:
    """The inspector's view of the pending update from one layer, with no sum abridged."""
    seen_from = snapshot.model.network.layers[layer]
    workspace = snapshot.trace.workspace
    return WordedTape(
        TapeReader(workspace, snapshot.values, slot, seen_from, UNABRIDGED, notation=snapshot.notation)
    )


def parameters_of(network: Architecture, block: Block) -> list[Parameter]:
    """A block's parameters, unit by unit."""
    parameters = map(network.parameter, range(block.place.start, block.place.stop))
    return sorted(parameters, key=lambda each: each.unit)


def parameter_anchor(snapshot: Snapshot, parameter: Parameter) -> Anchor:
    """Where stepping updates a parameter. A unit's gates are all updated with it."""
    network = snapshot.model.network
    group = network.updating_group(parameter.block)
    place = CursorPosition("update", group.layer, parameter.unit % group.outputs.units, group.stop)
    return Anchor(snapshot.update, place, None, Subject(parameter=parameter.index))
