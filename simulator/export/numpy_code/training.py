"""The whole training loop as NumPy: epochs, batches, and in each the passes and the update."""

import re
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from simulator.data.split import Part
from simulator.export.numpy_code.competitive import write_rule
from simulator.export.numpy_code.expressions import times
from simulator.export.numpy_code.listing import INDENT, CodeVariable, Listing
from simulator.export.numpy_code.map_operations import MAP_DEFINITIONS
from simulator.export.numpy_code.names import TapeNames
from simulator.export.numpy_code.passes import PassWriter
from simulator.export.numpy_code.update import UpdateCode
from simulator.export.repeating import input_noise, moved_pixels_source, schedule_formula
from simulator.model.model import Model
from simulator.model.scheduled_rates import scheduled_share
from simulator.settings.competitive_section import CompetitiveSettings
from simulator.settings.notation import Notation
from simulator.settings.training_section import TrainingSettings

# Not in NumPy itself, so code that calls one defines it first.
DEFINITIONS = {
    "normal_cdf": "normal_cdf = np.vectorize(lambda z: math.erfc(-z / 2**0.5) / 2)",
    **MAP_DEFINITIONS,
}


def training_code(model: Model, notation: Notation, last_epoch: int) -> Listing:
    """The code that trains a model from when its rows came, until an epoch."""
    if model.has_maps_or_steps:  # only a vector can be a column
        notation = notation.model_copy(update={"weights": "inputs_by_units"})
    code = Listing(notation)
    layer = model.settings.competitive
    code.define("epoch", "the epochs so far", lambda trace, _: trace.before.epoch)
    code.open_loop(f"for epoch in range({f'{model.first_epoch}, ' if model.first_epoch else ''}epochs):")
    unit_rate = "unit_rate" if model.architecture else "rate"
    if model.architecture:
        _write_rate(code, "rate", model.settings.training)
    if layer:
        _write_rate(code, unit_rate, layer)
    rows = _write_network(code, model) if model.architecture else _all_rows(code, model)
    if layer:
        code.begin(None, "The competitive layer learns from one example at a time")
        base = f"[:, :{model.preprocessing.base_inputs}]" if model.preprocessing.derived else ""
        code.open_loop(f"for row in {rows}{base}:")
        write_rule(code, model, layer, unit_rate)
    text = "".join(line.text for line in code.loop)
    definitions = dict(DEFINITIONS)
    if model.is_augmented:
        draws = "rng.random()", "rng.integers({low}, {high}, 2)"
        definitions["moved_pixels"] = moved_pixels_source(model, "np", *draws)
    called = [definition for name, definition in definitions.items() if f"{name}(" in text]
    if "steps" in text:
        code.define_setting("steps", "the length of a sequence", model.network.tape.x.shape[0])
    if "rng." in "".join([text, *called]):
        code.setup.append(f"rng = np.random.default_rng({model.settings.seed})")
    for definition in called:
        code.setup += ["", *definition.splitlines()] if "\n" in definition else [definition]
    return ending_at(code, last_epoch)


def ending_at(code: Listing, last_epoch: int) -> Listing:
    """A copy of the code that trains until another epoch. Writing it all again is slow for a long tape."""
    epochs = CodeVariable("the epoch at which training ends", lambda trace, _: last_epoch)
    others = code.setup[1:] if "epochs" in code.variables else code.setup
    return replace(
        code, setup=[f"epochs = {last_epoch}", *others], variables=code.variables | {"epochs": epochs}
    )


def _write_rate(code: Listing, name: str, section: TrainingSettings | CompetitiveSettings) -> None:
    rate = float(section.learning_rate)
    if section.schedule == "constant":
        code.define_setting(name, "the learning rate η", rate)
        return
    meaning = "the learning rate η in this epoch"
    code.define(name, meaning, lambda trace, _: rate * scheduled_share(section, trace.before.epoch))
    code.add(f"{name} = {times(repr(rate), schedule_formula(section))}")


def _all_rows(code: Listing, model: Model) -> str:
    """The expression for an epoch's rows, for a competitive layer alone."""
    code.define_constant("X", "the training inputs", code.oriented(model.train.x))
    rows = code.either("X", "X.T")
    return f"rng.permutation({rows})" if model.settings.training.shuffle else rows


def _write_network(code: Listing, model: Model) -> str:
    """Write a network's update, and return the expression for its batch's rows without any noise."""
    names = TapeNames(code, model.network)
    rows = _write_batch(code, model, names.of(model.network.tape.y))
    update = UpdateCode(code, names, model)
    code.begin("forward", "Forward pass")
    passes = PassWriter(code, names, model)
    passes.forward()
    passes.backward(update.learning)
    update.write()
    return rows


def held_rows(code: Listing, model: Model, part: Part) -> tuple[NDArray[Any], NDArray[Any]]:
    """A part's inputs and targets, in the shapes that the code has for them."""
    network = model.network
    targets = part.y.reshape(len(part), *network.tape.y.shape)
    return code.oriented(network.as_twin_input(part.x)), code.oriented(targets)


def next_rows(code: Listing, model: Model, part: Part) -> NDArray[Any]:
    """The inputs at each row's next time step, in the shape that the code has for inputs."""
    assert part.next_x is not None
    return code.oriented(model.network.as_twin_input(part.next_x))


def _define_value(code: Listing, model: Model) -> None:
    """Write `value(x)` before the loop: a forward pass that changes nothing."""
    body = Listing(code.notation, depth=1)
    names = TapeNames(body, model.network)
    PassWriter(body, names, model, training=False).forward()
    lines = [line.text for line in body.loop if line.phase == "forward"]
    if any(re.search(r"\bn\b", line) for line in lines):
        lines.insert(0, f"{INDENT}n = len(x)")
    output = names.of(model.network.layers[-1].output)
    code.setup += ["", "def value(x):", *lines, f"{INDENT}return {output}", ""]


def _write_batch(code: Listing, model: Model, targets: str) -> str:
    """Write the lines that give x, the `targets` and n, and return the expression for the batch's rows."""
    training, count = model.settings.training, len(model.train)
    all_x, all_targets = held_rows(code, model, model.train)
    flattened = ".reshape(n, -1)" if all_x.ndim > 2 else ""
    code.define("n", "the examples in the batch", lambda trace, _: len(trace.batch))
    is_ordered_whole = model.updates_per_epoch == 1 and not (training.shuffle and model.unit_count)
    if is_ordered_whole and not (input_noise(model) or model.is_augmented or model.learns_by_td):
        code.constants |= {"x": all_x, targets: all_targets}
        code.setup.append(f"n = {code.either('len(x)', 'x.shape[1]')}")
        return code.either(f"x{flattened}", "x.T")
    code.define_constant("X", "the training inputs", all_x)
    if model.learns_by_td:
        code.define_constant("R", "the reward after each time step", all_targets)
        code.define_constant(
            "X_next", "the inputs at the next time step", next_rows(code, model, model.train)
        )
    else:
        code.define_constant(targets.upper(), "the training targets", all_targets)
    code.define("batch", "which training examples, counted from 0", lambda trace, _: trace.batch)
    order = (
        f"rng.permutation({count})" if training.shuffle and not is_ordered_whole else f"np.arange({count})"
    )
    if model.updates_per_epoch == 1:
        code.add(f"batch = {order}")
    else:
        size = model.batch_size
        code.open_loop(f"for batch in np.split({order}, range({size}, {count}, {size})):")
    taken = code.either("[batch]", "[:, batch]")
    if model.learns_by_td:
        code.add(f"x, n = X{taken}, len(batch)")
        code.define_setting("gamma", "the discount γ", training.discount)
        _define_value(code, model)
        code.add(f"{targets} = R{taken} + gamma * value(X_next{taken})  # TD(0): it gets no gradient")
    else:
        code.add(f"x, {targets}, n = X{taken}, {targets.upper()}{taken}, len(batch)")
    if model.is_augmented:
        _write_augmentation(code, ["x", targets] if model.dataset.autoencoder else ["x"], flattened)
    if noise := input_noise(model):
        code.add(f"x = x + {noise!r} * rng.normal(size=x.shape)")
    return code.either(f"X[batch]{flattened}", "X.T[batch]")


def _write_augmentation(code: Listing, pictures: list[str], flattened: str) -> None:
    """Write the lines that move each picture of the batch. `flattened` follows a name to make it flat."""
    code.add(f"pixels = np.array([moved_pixels() for _ in batch]){code.either('', '.T')}")
    for name in pictures:
        if name == "x" and flattened:
            code.add(f"x = np.take_along_axis(x{flattened}, pixels, axis=1).reshape(x.shape)")
        else:
            code.add(f"{name} = np.take_along_axis({name}, pixels, axis={code.either('1', '0')})")
