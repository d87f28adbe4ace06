"""The exercise as it is given: the network, the settings, the weights and the examples."""

import numpy as np

from simulator.analysis.inspector.reader import block_symbol, capital
from simulator.base.schema import settings_of
from simulator.base.wording import counted
from simulator.export.solution.document import Item, Line, Symbols
from simulator.export.solution.given_numbers import given, given_matrices, setting_text
from simulator.export.solution.given_shapes import input_items, input_sentence, layer_lines, symbols_line
from simulator.export.solution.symbols import has_layer_marks, marked
from simulator.layers.layer import Layer
from simulator.model.model import Model
from simulator.model.relevance import is_relevant
from simulator.model.saliences import cue_saliences, input_saliences
from simulator.settings.display_names import name_of
from simulator.settings.experiment import Experiment
from simulator.training.snapshot import Snapshot

# Settings that are stated if they matter: always, or only if they are not at their default.
_ALWAYS = {
    "training": ("loss", "optimizer", "learning_rate", "discount", "beta1", "beta2", "epsilon"),
    "competitive": ("rule", "learning_rate", "radius", "radius_half_life"),
}
_IF_CHANGED = {
    "network": ("step_at_zero",),
    "training": ("momentum", "nesterov", "weight_decay", "decay_biases", "learn_biases", "l1", "clip"),
    "competitive": ("half_life", "frequency_sensitive", "leak", "map"),
}


def exercise_lines(snapshot: Snapshot, with_names: bool = True) -> list[Line]:
    """All that holds for every update. Without `with_names`, the inputs are not the data's columns."""
    model = snapshot.model
    lines = _network_lines(snapshot) if model.architecture else []
    if model.unit_count:
        layer = counted(model.unit_count, "competitive unit")
        lines.append(
            Line((f"{layer}. {_settings(model, 'competitive')} W has a row for each {_row(snapshot)}.",))
        )
        units = snapshot.units if snapshot.notation.transposed else snapshot.units.T
        lines.append(Line(("Competitive layer", given("W", units))))
    if with_names:
        lines += _name_lines(model)
    return lines


def _row(snapshot: Snapshot) -> str:
    return "unit" if snapshot.notation.transposed else "input"


def _network_lines(snapshot: Snapshot) -> list[Line]:
    model, network = snapshot.model, snapshot.model.network
    shape = "-".join(str(each.size) for each in network.wiring.groups)
    opening = f"A {shape} network." if network.is_flat else input_sentence(network)
    sentences = [opening, _settings(model, "network"), _settings(model, "training")]
    if network.loss.outputs > 1 and network.loss.output != "softmax":
        sentences.append(f"The outputs' losses are {'added' if network.loss.sums_outputs else 'averaged'}.")
    if model.batch_size > 1:
        sentences.append(f"The examples' losses are {'added' if network.loss.sums_rows else 'averaged'}.")
    if input_saliences(model) is not None:
        saliences = (f"{cue} {setting_text(each)}" for cue, each in cue_saliences(model).items())
        sentences.append(f"Saliences: {', '.join(saliences)}.")
    if frozen := model.settings.value("network.frozen"):
        sentences.append(f"Frozen: {'; '.join(map(network.parameter_name, frozen))}.")
    conventions = f"W has a row for each {_row(snapshot)}."
    if network.is_flat and has_layer_marks(network):
        conventions += " A raised number in brackets is the layer."
    sign = "" if snapshot.notation.sign > 0 else "-"
    lines = [
        Line((" ".join(filter(None, sentences)),)),
        Line((conventions, Symbols(rf"\delta = {sign}\partial \ell / \partial z"))),
    ]
    if network.is_flat:
        return [*lines, *(_layer_line(snapshot, layer) for layer in network.layers)]
    layers = (line for layer in network.layers for line in layer_lines(snapshot, layer))
    return [*lines, symbols_line(network), *layers]


def _layer_line(snapshot: Snapshot, layer: Layer) -> Line:
    """A layer's kind and its numbers."""
    model = snapshot.model
    traits = [name_of(layer.activation)]
    if layer.normalized:
        traits.insert(0, "batch norm")
    if any(target.layer == layer.index for _, target in model.network.wiring.skips):
        traits.append("plus its input")
    if not any(each.kind == "biases" for each in layer.blocks.values()):
        traits.append("no biases")
    items: list[Item] = [f"{layer.name} ({', '.join(traits)})"]
    for block in layer.blocks.values():
        if block.learns:
            numbers = np.atleast_2d(block.of(snapshot.values))
            symbol = capital(block_symbol(block)) if block.kind == "weights" else block_symbol(block)
            items.append(given(symbol, numbers.T if snapshot.notation.transposed else numbers))
    return Line(tuple(items))


def _settings(model: Model, section: str) -> str:
    """The settings of a section that a solver needs, as sentences."""
    changed = _IF_CHANGED[section]
    names = [*_ALWAYS.get(section, ()), *changed]
    if section in _ALWAYS and model.settings.value(f"{section}.schedule") != "constant":
        names += ("schedule", "schedule_epochs", "schedule_factor")
    sentences = []
    for name in names:
        setting = settings_of(Experiment)[f"{section}.{name}"]
        value = model.settings.value(setting.key)
        is_plain = name in changed and (value == setting.field.default or (name == "momentum" and not value))
        if is_relevant(setting.key, model) and not is_plain:
            sentences.append(f"{setting.title}: {setting_text(value)}.")
    return " ".join(sentences)


def _name_lines(model: Model) -> list[Line]:
    """What each input and target is, where the data names them, and how they were scaled."""
    items: list[Item] = []
    for position, name in enumerate(() if model.has_maps_or_steps else model.preprocessing.names, 1):
        if name.translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")) != f"x{position}":
            items += [Symbols(f"x_{{{position}}}"), f"is {name}."]
    if model.architecture and model.settings.data.source != "points" and not model.learns_by_td:
        classes = model.dataset.classes
        if len(classes) == 2 and model.network.loss.outputs == 1:
            if classes[1] != "1":
                items += [Symbols("t = 1"), f"is the class {classes[1]}."]
        elif classes or not model.dataset.autoencoder:
            names = classes or model.target_names
            for position, name in enumerate(names, 1):
                items += [Symbols(marked("t", str(position) if len(names) > 1 else "")), f"is {name}."]
    if model.scaling_name == "standardized" and not model.dataset.symbols:
        scaled = "inputs and targets" if model.preprocessing.scales_targets else "inputs"
        items.append(f"Numeric {scaled} are given as the network sees them, after standardizing.")
    elif model.scaling_name and model.dataset.image_shape:
        items.append(f"Pixels are given as the network sees them, {model.scaling_name}.")
    return [Line(tuple(items))] if items else []


def example_name(snapshot: Snapshot, slot: int) -> str:
    """An example of the pending batch, by its row in the data."""
    return f"Example {snapshot.model.train.rows[snapshot.trace.batch[slot]] + 1}"


def example_lines(snapshot: Snapshot) -> list[Line]:
    """The pending update's examples, with any noise and dropout that were drawn for them."""
    model, trace = snapshot.model, snapshot.trace
    lines = []
    for slot, row in enumerate(trace.batch):
        items: list[Item] = [example_name(snapshot, slot)]
        if model.architecture is None:
            items.append(given("x", model.train.x[row, : model.units_shape[1]]))
        else:
            workspace = trace.workspace
            items += input_items(snapshot, slot)
            if (next_x := model.train.next_x) is None:
                items.append(given("t", workspace.plane(-1, "t")[slot]))
            else:
                items += [given("r", model.train.targets[row]), given("x'", next_x[row])]
            for mask in model.network.tape.operations:
                if mask.kind == "mask":
                    symbol = marked(mask.out.symbol or "m", "", f"({mask.layer + 1})")
                    items += ["mask", *given_matrices(symbol, workspace.value(mask.out)[slot])]
        lines.append(Line(tuple(items), explains_itself=model.has_maps_or_steps))
    schedules = (model.settings.value(f"{each}.schedule") for each in ("training", "competitive"))
    if any(each not in (None, "constant") for each in schedules):
        lines.append(Line((f"Epochs completed, for the schedule: {snapshot.state.epoch:,}.",)))
    return lines
