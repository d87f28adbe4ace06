"""What the diagram says of a sequence: of attention, of errors through time, and of a shared weight."""

import numpy as np

from simulator.analysis.unrolling.reading import SequenceReading
from simulator.base.arrays import Floats
from simulator.base.wording import number, percentage, sentence_case, short_number
from simulator.layers.tape import STEP_PAIRS
from simulator.layers.wiring import UnitGroup
from simulator.model.sequence_structure import (
    Unrolled,
    attention_of,
    is_attention,
    sources_of,
    step_of,
    unrolled_layers,
)

_COUNTS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
SAME_SIZE = 1.05  # two errors within this ratio are called alike


def telling_step(reading: SequenceReading) -> int:
    """The step to tell of while none is chosen: the last, where only that one sees or decides everything."""
    sequence = reading.sequence
    return (reading.given_steps or sequence.length) - 1 if sequence.causal or not sequence.each_step else 0


def attention_sentence(reading: SequenceReading, group: UnitGroup, cell: int | None, step: int | None) -> str:
    """Where a step looks, in the layer and head of `group`. Nothing, for a layer without attention.

    A cell of the attention weights is told of itself, and any other by its step's largest weight.
    """
    heads = attention_of(reading.model.network, group.layer)
    if not heads:
        return ""
    head = group.outputs.head or 0
    step = telling_step(reading) if step is None else step
    shares = reading.value(heads[head].outputs)[step]
    seen = cell % len(shares) if cell is not None and is_attention(group) else int(shares.argmax())
    subject = f"In head {head + 1}, position" if len(heads) > 1 else "Position"
    masked = reading.masked(heads[head])
    if masked is not None and masked[step, seen]:
        return f"{subject} {step + 1} may not look at position {seen + 1}, which comes later: it is masked."
    holds = f", which holds {_in_a_sentence(reading.inputs[seen])}" if reading.inputs else ""
    whom = "itself" if seen == step else f"position {seen + 1}"
    share = percentage(shares[seen]).replace("<", "under ").replace(">", "over ")
    return f"{subject} {step + 1} gives {share} of its attention to {whom}{holds}."


def forward_sentence(reading: SequenceReading, group: UnitGroup, cell: int | None) -> str:
    """What has just been computed: one cell or, without one, the whole group."""
    network = reading.model.network
    if is_attention(group):
        return attention_sentence(reading, group, cell, step_of(group, cell))
    if cell is not None:
        symbol = "ŷ" if group is network.wiring.groups[-1] else group.outputs.name
        result = f"{symbol} = {number(reading.value(group.outputs).flat[cell], 4)}"
        return f"{sentence_case(network.unit_name(group.layer, cell, group.stop))}: {result}."
    step = group.outputs.step
    if step is not None:
        read = _in_a_sentence(reading.inputs[step]) if reading.inputs else "its inputs"
        if step == 0:
            return f"Step 1 reads {read}, and starts from a state of zeros."
        return f"Step {step + 1} reads {read} through W, and the state of step {step} through the same U."
    if group is network.wiring.groups[-1]:
        return _answer(reading)
    return _whole_group(reading, group)


def _whole_group(reading: SequenceReading, group: UnitGroup) -> str:
    """What a group that is no state, attention weight or output does, by its last operation."""
    network, last = reading.model.network, group.operations[-1]
    if last.kind == "product":
        first, second = (each.outputs.title for each in sources_of(network, group))
        if group.outputs.axes == STEP_PAIRS:
            return f"Each position's {first} is multiplied by every position's {second}, to give a score."
        return f"Each position takes a mixture of the {second}s, in the proportions of its {first}s."
    if last.kind == "lookup":
        added = ", and its position adds another" if "biases" in last.blocks else ""
        return f"Each symbol picks its own vector from the embedding's table{added}."
    if last.kind == "layer_norm":
        return "Each position's vector is standardized by itself, then scaled by γ and shifted by β."
    if any(target is group for _, target in network.wiring.skips):
        return f"The {group.sums.title} is added to what went round it: a skip connection."
    if group.outputs.head is not None:
        return f"Each position makes its {group.outputs.title} from its own vector, with the same weights."
    where = "" if group.is_vector else ", with the same weights at every position"
    return f"{group.name} has summed its weighted inputs{where}."


def _answer(reading: SequenceReading) -> str:
    says, targets = (list(map(_in_a_sentence, each)) for each in (reading.says, reading.targets))
    scaling = reading.model.preprocessing
    if len(says) == 1 and scaling.scales_targets and not targets:
        output = scaling.targets_in_data_units(reading.value(reading.model.network.layers[-1].output))
        return (
            f"The network says {says[0]}, which is {short_number(output[0], digits=6)} in the data's units."
        )
    if len(says) == 1:
        return f"The network says {says[0]}" + (f", and the target is {targets[0]}." if targets else ".")
    if not targets and reading.sequence.predicts_symbols:
        return f"After step {telling_step(reading) + 1}, the network expects {says[telling_step(reading)]}."
    if not (targets and reading.classes):
        return f"The network answers at each of the {len(says)} steps."
    right = sum(said == target for said, target in zip(says, targets, strict=True))
    return f"The network is right at {right} of the {len(says)} steps."


def backward_sentence(reading: SequenceReading, group: UnitGroup, cell: int | None, sign: int = 1) -> str:
    """Where the error has come back to. `sign` is the notation's, for δ."""
    network = reading.model.network
    step = group.outputs.step
    if step is not None and cell in (None, group.size - 1):
        return _through_time(reading, unrolled_layers(network)[group.layer], step)
    errors = sign * reading.workspace.error(group.sums)[reading.slot]
    if cell is not None:
        name = sentence_case(network.unit_name(group.layer, cell, group.stop))
        return f"{name} has the error δ = {number(errors.flat[cell], 4)}."
    if (masked := reading.masked(group)) is not None:
        errors = np.where(masked, 0.0, errors)
    largest = int(np.abs(errors).argmax())
    step = step_of(group, largest)
    where = "" if step is None else f", at position {step + 1}"
    size = short_number(errors.flat[largest], digits=2)
    name = group.name.replace("Hidden", "hidden").replace("Output", "the output")
    return f"The error has come back to {name}: the largest δ is {size}{where}."


def _through_time(reading: SequenceReading, unrolled: Unrolled, step: int) -> str:
    sizes = reading.error_sizes(unrolled)
    size = short_number(sizes[step], digits=2)
    back = len(sizes) - 1 - step
    steps = f"{_COUNTS[back] if back < len(_COUNTS) else back} step{'' if back == 1 else 's'}"
    if back == 0:
        return f"The error enters at the last step, with a size of {size}."
    if reading.errors_enter_early(unrolled):
        return f"Step {step + 1} adds its own error to what comes back from {steps}: the size is {size}."
    ways = ["the same U", *(f"the {unrolled.steps[0][each].outputs.title}" for each in unrolled.carried[:-1])]
    outcome = _against(sizes[step], sizes[-1])
    return f"The error has gone back {steps} through {' and '.join(ways)}, and {outcome}."


def _against(size: float, first: float) -> str:
    """How an error compares with what it started as."""
    if size == 0 or first == 0 or not np.isfinite(size):
        return f"its size is {short_number(size, digits=2)}"
    ratio = max(size / first, first / size)
    if ratio < SAME_SIZE:
        return "has kept its size"
    times = f"{ratio:,.0f}" if 10 <= ratio < 1e6 else short_number(ratio, digits=2)
    return f"is {times} times {'smaller' if size < first else 'larger'}"


def shares_sentence(shares: Floats, row: str) -> str:
    """How the steps' shares make up one row's gradient of a parameter."""
    if not shares.any():
        return f"No step of {row} gives it any gradient."
    largest = int(np.abs(shares).argmax())
    total, most = (short_number(each, digits=3) for each in (shares.sum(), shares[largest]))
    return f"The steps' shares add up to {row}'s gradient, {total}. Step {largest + 1} gives most: {most}."


def _in_a_sentence(label: str) -> str:
    """A capital or a number stands alone. Any other symbol could pass for part of the sentence."""
    return label if label.isupper() or label[-1:].isdigit() else f"“{label}”"
