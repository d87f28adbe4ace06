"""Bringing what one layer passes on into the shape that the next one works on."""

from collections.abc import Sequence

from simulator.layers.input_spec import InputSpec
from simulator.layers.layer import LayerKind
from simulator.layers.recorder import Recorder
from simulator.layers.tape import INPUTS, MAPS, SEQUENCE, SYMBOLS, VECTOR, Tensor, numbered
from simulator.layers.twin import ModuleSpec
from simulator.layers.window import ShapeError


def input_tensor(inputs: InputSpec, kinds: Sequence[LayerKind]) -> Tensor:
    """The network's x. A picture or a series is a plain vector to a network that has no use for its shape."""
    shape: tuple[int, ...] = (len(inputs.names),)
    axes = VECTOR
    sequence = inputs.sequence
    if inputs.image_shape and kinds[0].takes == "maps":
        shape, axes = inputs.image_shape, MAPS
    elif sequence and sequence.symbols:
        axes = SYMBOLS
    elif sequence and (sequence.each_step or _joins_steps(kinds)):
        shape, axes = (sequence.length, len(inputs.names) // sequence.length), SEQUENCE
    return Tensor(INPUTS, shape, axes, name="x", title="input", symbol="x")


def adapted(tape: Recorder, x: Tensor, kinds: Sequence[LayerKind]) -> tuple[Tensor, tuple[ModuleSpec, ...]]:
    """`x` as the tape's layer takes it, and the PyTorch modules that do the same. `kinds` has every layer.

    Symbols become one-hot, and maps are flattened. With one target for a sequence, the layers that join its
    steps pass on their last step; where there are none, the sequence is flattened too.
    """
    takes, sequence = kinds[tape.layer].takes, tape.sequence
    modules = []
    if sequence and x.axes == SYMBOLS and takes != "symbols":
        x = tape.name(tape.one_hot(x, len(sequence.symbols)), "one_hot", "one-hot input", "x")
        tape.input_labels = (tuple(f"symbol {each}" for each in sequence.labels),)
        modules.append(ModuleSpec("OneHot", (len(sequence.symbols),)))
    keeps_steps = sequence is not None and (sequence.each_step or _joins_steps(kinds[tape.layer :]))
    if takes != "units":
        _check(takes, x, is_first=tape.layer == 0)
    elif x.axes == SEQUENCE and not keeps_steps and _joins_steps(kinds):
        x = tape.name(tape.at_step(x, x.shape[0] - 1), "last_step", "last step", "x")
        modules.append(ModuleSpec("LastStep"))
    elif x.axes != VECTOR and not keeps_steps:
        if tape.input_labels:
            tape.input_labels = (numbered("step", x.shape[0]), *tape.input_labels)
        x = tape.name(tape.flatten(x), "flat", "flattened input", "x")
        modules.append(ModuleSpec("Flatten"))
    return x, tuple(modules)


def _joins_steps(kinds: Sequence[LayerKind]) -> bool:
    return any(each.takes == "sequence" for each in kinds)


def _check(takes: str, x: Tensor, *, is_first: bool) -> None:
    if takes == "maps" and x.axes != MAPS:
        raise ShapeError(
            "it needs pictures, and these rows are none. If they are pixels, give their data.shape"
            if is_first
            else "it needs feature maps, which the layer before it does not pass on. Put dense layers last"
        )
    if takes == "symbols" and x.axes != SYMBOLS:
        raise ShapeError("it must be the first layer, on sequences of symbols")
    if takes == "sequence" and x.axes != SEQUENCE:
        raise ShapeError("it needs sequences, and these rows are none")
