"""What both layouts put together in the same way: names of layers, folds, outputs and a block of weights."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from PySide6.QtCore import QRectF

from simulator.base.wording import short_number
from simulator.layers.layer import Layer
from simulator.layers.tape import Block
from simulator.layers.wiring import UnitGroup
from simulator.model.sequence_structure import is_attention, main_group
from simulator.settings.display_names import name_of
from widgets.controls.theme import theme
from widgets.features.network.sequences.marks import Fold
from widgets.features.network.sequences.shown_sequence import ShownSequence, Spot, StepNumbers
from widgets.features.network.tensors.bars import OutputBars
from widgets.features.network.tensors.cells import CellGrid, Cells
from widgets.features.network.tensors.parts import (
    LEFT,
    LINE,
    DiagramPart,
    Outline,
    Pick,
    ScaleLegend,
    Text,
)
from widgets.features.network.tensors.shown_pass import signed_scale

OUTPUT_WIDTH = 124  # of the output's bars, and of a block of weights under them
_LARGEST_WEIGHT_CELL = 18


def line_at(box: QRectF, line: float) -> QRectF:
    """One line of text in a box: counted from its top, or from its bottom if negative."""
    height = theme.px(LINE)
    return QRectF(box.left(), (box.bottom() if line < 0 else box.top()) + line * height, box.width(), height)


def numbered_grid(box: QRectF, cells: Cells) -> CellGrid:
    """A grid with numbers where they fit, in enough decimals for the small ones of a small scale."""
    high = cells.scale.high
    return CellGrid(box, cells, decimals=1 if high > 4 else max(2, 1 - math.floor(math.log10(high))))


def grid_in_powers_of_ten(box: QRectF, cells: Cells) -> CellGrid:
    """A grid whose numbers have two figures however small they are, as errors often are: −4.2 for −0.0042."""
    largest = float(np.abs(cells.values[cells.known]).max(initial=0.0))
    power = int(f"{largest:.1e}".partition("e")[2]) if 1e-300 < largest < math.inf else 0
    return CellGrid(box, cells, decimals=1, power=power)


def layer_title(layer: Layer) -> str:
    return "Output" if layer.is_output else layer.settings.title


def fold_entries(
    sequence: ShownSequence, groups: Sequence[UnitGroup], step: int, room: float
) -> list[tuple[str, Pick]]:
    """The names for folded groups. A whole layer goes by its title, and a short room has fewer names."""
    network = sequence.network
    by_group: list[tuple[str, Pick]] = []
    by_layer: list[tuple[str, Pick]] = []
    for layer, run in groupby(groups, lambda each: each.layer):
        its = list(run)
        title = layer_title(network.layers[layer]) if layer >= 0 else "Input"
        if its[-1].is_last and (its[0].stop == 0 or layer in sequence.unrolled):
            unrolled = sequence.unrolled.get(layer)
            main = unrolled.steps[step][-1] if unrolled else main_group(network, layer)
            by_layer.append((title, sequence.pick_in(main, step)))
            by_group.append(by_layer[-1])
        else:
            telling = [each for each in its if is_attention(each) or each.activation != "linear"]
            named = [each for each in its if each.outputs.head is None or each in (telling or its)]
            entries = {each: (_short_name(sequence, each), sequence.pick_in(each, step)) for each in named}
            by_layer += [entries[each] for each in telling or its[:1]]
            by_group += entries.values()
    return by_group if Fold.length_for(by_group) <= room else by_layer


def _short_name(sequence: ShownSequence, group: UnitGroup) -> str:
    if sequence.has_skip(group):
        return "+ skip"
    return "attention" if is_attention(group) else group.outputs.title


def output_title(sequence: ShownSequence) -> tuple[str, ...]:
    scaled = ", scaled" if sequence.shown.model.preprocessing.scales_targets else ""
    return f"Output · {name_of(sequence.output.activation)}{scaled}", f"Output{scaled}", "Output"


def output_bars(sequence: ShownSequence, box: QRectF, spot: Spot | None) -> list[DiagramPart]:
    """The one answer for a whole sequence as bars, with the target under them."""
    reading, output = sequence.reading, sequence.output
    names = reading.classes if output.size > 1 else reading.classes[1:]
    names = names or sequence.shown.model.target_names
    target = reading.targets[0] if reading.targets else ""
    right = names.index(target) if reading.classes and target in names else None
    focus = spot.cell if spot and sequence.group_at(spot) is output else None
    cells = sequence.outputs()
    height = min(box.height() - theme.px(LINE), theme.px(24) * output.size)
    top = box.top() + (box.height() - theme.px(LINE) - height) / 2
    bars = OutputBars(QRectF(box.left(), top, box.width(), height), cells, names, right, focus)
    note = f"target: {target}" if target else "no target"
    notes = (f"errors δ; {note}", "errors δ") if cells.symbol == "δ" else (note,)
    parts: list[DiagramPart] = [bars, Text(line_at(bars.box.translated(0, height), 0), notes, size="tiny")]
    cursor = sequence.cursor
    if cursor and sequence.group_at(cursor) is output:
        parts.append(Outline(bars.rows.get(-1 if cursor.cell is None else cursor.cell, bars.box), 1.5))
    return parts


def bars_label(box: QRectF, numbers: StepNumbers, of: str = "") -> list[DiagramPart]:
    """What the bars beside a box are. `of` names the tensors whose errors they measure."""
    title: tuple[str, ...] = ("Size of the error δ", "Error's size", "Size of δ")
    detail: tuple[str, ...] = (f"{of}, log scale", "log scale") if of else ("log scale",)
    if not numbers.are_sizes:
        title = ("Share of the gradient", "Gradient's shares", "Shares")
        detail = (f"sum: {short_number(numbers.values.sum(), digits=3)}",) if numbers.known.all() else ("",)
    if not numbers.known.any():
        detail = ("found going back", "")
    middle = box.height() / theme.px(LINE) / 2
    return [
        Text(line_at(box, max(0.0, middle - 1.25)), title, "ink", align=LEFT),
        Text(line_at(box, max(0.0, middle - 1.25) + 1), detail, size="tiny", align=LEFT),
    ]


def block_name(sequence: ShownSequence, block: Block) -> str:
    """What a block is called among its layer's: W and U in a recurrent one."""
    if unrolled := sequence.unrolled.get(block.layer):
        return {unrolled.input_weights: "W", unrolled.recurrent_weights: "U"}.get(block, block.name)
    return "W" if block.name == "weights" else block.name


def weight_grid(sequence: ShownSequence, block: Block, box: QRectF) -> list[DiagramPart]:
    """A block's parameters as cells to click, with any biases in a row beneath, over their legend."""
    shown = sequence.shown
    matrix = next((each for each in sequence.network.matrices if block in (each.weights, each.biases)), None)
    blocks = [each for each in (matrix.weights, matrix.biases) if each] if matrix else [block]
    scale = signed_scale(*(shown.parameters[each.place] for each in blocks))
    indices = [np.arange(each.start, each.place.stop).reshape(-1, each.shape[-1]) for each in blocks]
    cells = [shown.weights(each, scale) for each in indices]
    rows, columns = indices[0].shape
    largest = theme.px(_LARGEST_WEIGHT_CELL)
    bias_room = theme.px(9) * (len(blocks) - 1)
    width = min(box.width() - 4, columns * largest)
    height = min(box.height() - theme.px(LINE) - bias_room - 2, rows * largest)
    legend = line_at(box, -1)
    grid = QRectF(box.center().x() - width / 2, legend.top() - bias_room - height, width, height)
    parts: list[DiagramPart] = [numbered_grid(grid, cells[0])]
    if bias_room:
        parts.append(CellGrid(QRectF(grid.left(), grid.bottom() + 3, width, bias_room - 4), cells[1]))
    name = block_name(sequence, blocks[0]) + (", b" if bias_room else "")
    title = name if shown.quantity == "weights" else cells[0].symbol
    return [*parts, ScaleLegend(legend, title, scale)]
