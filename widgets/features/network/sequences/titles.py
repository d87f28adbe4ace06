"""What the chain calls its grids. Each title is several wordings, from the longest down."""

from PySide6.QtCore import QRectF

from simulator.base.wording import counted, sentence_case
from simulator.layers.tape import INPUTS, STEP_PAIRS
from simulator.layers.wiring import UnitGroup
from simulator.model.sequence_structure import is_attention, sources_of
from simulator.settings.display_names import name_of
from widgets.features.network.sequences.pieces import layer_title, output_title
from widgets.features.network.sequences.shown_sequence import ShownSequence
from widgets.features.network.tensors.heading import LayerHeading

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _shows_errors(sequence: ShownSequence, group: UnitGroup) -> bool:
    return sequence.cells(group).symbol == "δ"


def title(sequence: ShownSequence, group: UnitGroup) -> tuple[str, ...]:
    network, tensor = sequence.network, group.outputs
    if group.layer == INPUTS:
        return ("Input",)
    if group is sequence.output:
        return output_title(sequence)
    if tensor.head is not None:
        plural = sentence_case(
            f"{tensor.title[:-1]}ies" if tensor.title.endswith("ry") else f"{tensor.title}s"
        )
        if _shows_errors(sequence, group):
            return f"Errors δ of the {plural.lower()} {tensor.name}", f"δ of {tensor.name}"
        return f"{plural} {tensor.name}", f"{plural.split()[0]} {tensor.name}", tensor.name
    layer = network.layers[group.layer]
    if len(layer.stops) > 1 and sequence.has_skip(group):
        added = sentence_case(group.sums.title)
        return added, added.split()[0]
    name = layer_title(layer) if group.is_last else sentence_case(tensor.title)
    activated = () if group.activation == "linear" else (f"{name} · {name_of(group.activation)}",)
    return *activated, name, name.split()[-1].capitalize()


def formula(sequence: ShownSequence, group: UnitGroup) -> str:
    """How a head's group comes from the others, such as "A × V". Nothing, for any other, or for δ."""
    if _shows_errors(sequence, group):
        return ""
    last = group.operations[-1] if group.operations else None
    names = [each.outputs.name for each in sources_of(sequence.network, group)]
    if is_attention(group):
        return f"softmax({names[0]})"
    if last is None or last.kind != "product":
        return ""
    return f"{names[0]} {names[1]}ᵀ/√d" if group.outputs.axes == STEP_PAIRS else " × ".join(names)


def in_one_line(sequence: ShownSequence, group: UnitGroup, power: int = 0) -> tuple[str, ...]:
    """The title of pairs of steps, with their formula, and any power of ten that their numbers are in."""
    wordings, made_by = title(sequence, group), formula(sequence, group)
    wordings = *(f"{each} = {made_by}" for each in wordings if made_by), *wordings
    if not power:
        return wordings
    unit = f"10{str(power).translate(_SUPERSCRIPTS)}"
    return *(f"{each}, in units of {unit}" for each in wordings), f"{wordings[-1]} (× {unit})", f"× {unit}"


def heading(sequence: ShownSequence, group: UnitGroup, box: QRectF, in_detail: int) -> LayerHeading:
    """A title over a detail. The group whose width is its layer's setting has that layer's − and +.

    What a layer passes on stands for the whole of it, unless that layer is the one `in_detail`.
    """
    wordings = title(sequence, group)
    if group.layer == INPUTS:
        coding = "one-hot" if sequence.reading.sequence.symbols else sequence.shown.model.scaling_name
        return LayerHeading(box, [wordings, (coding, "")])
    layer = sequence.network.layers[group.layer]
    if group is sequence.output:
        classes = sequence.reading.classes
        has_columns = not group.is_vector and group.outputs.units == len(classes)
        detail = f"{len(classes)} classes" if has_columns else ""
        if has_columns and all(len(each) == 1 and each.isupper() for each in classes):
            detail = f"{classes[0]} to {classes[-1]}"
        if "last_step" in layer.tensors:
            detail = "from the last step"
        return LayerHeading(box, [wordings, (detail, "")], layer)
    own = [each for each in sequence.network.wiring.groups_of(layer.index) if each.outputs.step is None]
    if group is next((each for each in own if each.activation != "linear"), own[-1]):
        units = group.outputs.units
        return LayerHeading(box, [wordings, (counted(units, "unit"), str(units))], layer)
    if layer.index != in_detail and group.is_last:
        return LayerHeading(box, [(layer_title(layer), layer_title(layer).split()[0])], layer)
    return LayerHeading(box, [wordings, "+ skip" if sequence.has_skip(group) else formula(sequence, group)])
