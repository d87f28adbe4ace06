"""What is given of a network on pictures or sequences: its inputs, its layers and how to read its symbols."""

from collections.abc import Iterator

from simulator.analysis.feature_maps import as_filters
from simulator.analysis.inspector.reader import block_symbol, capital
from simulator.base.wording import counted
from simulator.export.solution.document import Item, Line, Symbols
from simulator.export.solution.given_numbers import given, given_matrices, setting_text
from simulator.layers.layer import Layer
from simulator.layers.tape import MAPS, SYMBOLS, Block, Labels
from simulator.model.architecture import Architecture
from simulator.training.snapshot import Snapshot

MOST_LISTED = 4  # numbered names of rows or columns; of more, only the first and the last are given
_STARTING_SETTINGS = ("kind", "init", "gate_bias")  # these say nothing that the given weights do not
_OF_EVERY_NETWORK = {
    "x": "an input to the layer",
    "w": "a weight",
    "b": "a bias",
    "e": "an error that is gathered on the way to a δ",
    r"\Sigma_i": "the sum over a unit's inputs",
    r"\Sigma_k": "the sum over the units concerned",
    "n": "the number of terms in a mean",
}
_OF_MAPS = {"i, j": "a place: a row and a column of a map", "u, v": "a cell of the window"}
_OF_SEQUENCES = {"h_t": "h at step t, and so for other letters", "T": "the number of steps"}
_OF_ATTENTION = {"S_{ij}": "S from step i to step j", "d": "the number of units in a head"}


def input_sentence(network: Architecture) -> str:
    x, sequence = network.tape.x, network.inputs.sequence
    if sequence is None:
        channels, height, width = x.shape
        return f"Each example is a picture of {height} × {width}, with {counted(channels, 'channel')}."
    what = f"symbols, out of {' '.join(sequence.labels)}" if sequence.symbols else "steps"
    targets = "Each step has a target, which is a row of t" if sequence.each_step else "It has one target"
    return f"Each example is a sequence of {sequence.length} {what}. {targets}."


def symbols_line(network: Architecture) -> Line:
    """The letters that no rule defines."""
    meanings = _OF_EVERY_NETWORK | (_OF_MAPS if network.tape.x.axes == MAPS else _OF_SEQUENCES)
    if any(each.outputs.head is not None for each in network.wiring.groups):
        meanings |= _OF_ATTENTION
    if network.loss.output == "softmax":
        meanings[r"\ln \hat{y}_t"] = "the logarithm of the output for the target's class"
    pairs = ((Symbols(symbol), f"is {meaning}.") for symbol, meaning in meanings.items())
    note = "A long sum of products that are mostly 0 has only the others."
    return Line((*(item for pair in pairs for item in pair), note), explains_itself=True)


def layer_lines(snapshot: Snapshot, layer: Layer) -> Iterator[Line]:
    """A layer's kind and settings, and then each block of its numbers."""
    traits = [
        f"{type(layer.settings).model_fields[key].title}: {setting_text(value)}."
        for key, value in layer.settings
        if value and key not in _STARTING_SETTINGS
    ]
    before = snapshot.model.network.wiring.group(layer.index - 1).outputs
    if layer.input is not before:
        traits.append(f"It takes the {layer.input.title}{_order_of_flattening(layer, before.axes == MAPS)}.")
    if any(each.outputs.step is not None for each in layer.stops):
        traits.append("Its states start at 0.")
    if any(op.settings.get("causal") for op in layer.operations):
        traits.append("No step attends to a later one.")
    yield Line((" ".join([f"{layer.name}: {layer.settings.title}.", *traits]),))
    for block in layer.blocks.values():
        if block.learns:
            yield Line(tuple(_block_items(snapshot, block)), explains_itself=True)


def _order_of_flattening(layer: Layer, had_maps: bool) -> str:
    if layer.input is not layer.tensors.get("flat"):
        return ""
    return ", map by map and row by row" if had_maps else ", step by step"


def _block_items(snapshot: Snapshot, block: Block) -> list[Item]:
    """A block's name and numbers. A convolution has a matrix for each filter and channel."""
    numbers, symbol = block.of(snapshot.values), block_symbol(block)
    (use, _), *_ = snapshot.model.network.tape.uses_of(block)
    if block.kind == "weights" and use.out.axes == MAPS:
        filters = as_filters(use, numbers)
        return ["Weights, by filter and channel", *given_matrices(capital(symbol), filters)]
    sides = [_listed(block.row_labels), _listed(block.column_labels)]
    if snapshot.notation.transposed:
        sides.reverse()
        numbers = numbers.reshape(-1, block.shape[-1]).T
    if block.kind != "weights":
        return [given(symbol, numbers)]
    words = [f"{name}: {side}." for name, side in zip(("Rows", "Columns"), sides, strict=True) if side]
    return [given(capital(symbol), numbers), *([" ".join(words)] if words else [])]


def _listed(labels: Labels) -> str:
    """The names along a side of a block, the slowest axis first."""
    axes = [f"{axis[0]} to {axis[-1]}" if len(axis) > MOST_LISTED else ", ".join(axis) for axis in labels]
    return "; within each, ".join(axes)


def input_items(snapshot: Snapshot, slot: int) -> list[Item]:
    """One example's inputs: its symbols, a row for each step, or a matrix for each channel."""
    network = snapshot.model.network
    x = snapshot.trace.workspace.value(network.tape.x)[slot]
    if network.inputs.sequence and network.tape.x.axes == SYMBOLS:
        return [f"Symbols: {' '.join(network.inputs.sequence.labels[int(each)] for each in x)}"]
    return [*given_matrices("x", x)]
