"""A recurrent layer unrolled: time runs to the right, and each step stands on its input."""

from itertools import groupby

from PySide6.QtCore import QPointF, QRectF

from simulator.base.wording import counted, sentence_case
from simulator.layers.tape import INPUTS, Block
from simulator.model.sequence_structure import Unrolled
from simulator.settings.display_names import name_of
from widgets.controls.theme import theme
from widgets.features.network.sequences import pieces
from widgets.features.network.sequences.marks import FOLD, Arrow, Chip, Fold, lit
from widgets.features.network.sequences.pieces import OUTPUT_WIDTH, line_at
from widgets.features.network.sequences.shown_sequence import ShownSequence, Spot
from widgets.features.network.sequences.step_bars import StepBars, StepOverview, heights
from widgets.features.network.tensors.cells import CellGrid
from widgets.features.network.tensors.heading import LayerHeading
from widgets.features.network.tensors.pages import STEPS, Pages
from widgets.features.network.tensors.parts import (
    LEFT,
    LINE,
    DiagramPart,
    Outline,
    ScaleLegend,
    Text,
    text_width,
)

LABELS_WIDTH = 108
NARROW = 480  # a diagram under this width has narrower labels and outputs
LEAST_STATE, MOST_CELL = 48, 26  # the height of a state, and of one of its cells
STRIP, GATE_STRIP = 22, 9  # the width of a state alone, and of each of a step's several groups
ARROW, LEAST_PITCH = 18, 46  # the least room between two steps, and for a step with its numbers
_TIGHT = 0.85  # of a line, for tiny type


class UnrolledLayout:
    """The `parts` of one recurrent layer between the inputs and the outputs. Other layers are folded."""

    def __init__(
        self, sequence: ShownSequence, unrolled: Unrolled, spot: Spot | None, room: QRectF, pages: Pages
    ) -> None:
        self._sequence = sequence
        self._unrolled = unrolled
        self._spot = spot
        self._room = room
        self._step = sequence.step_at(spot)
        self._each_step = not sequence.output.is_vector
        index = unrolled.layer.index
        others = [each for each in sequence.network.wiring.groups[1:-1] if each.outputs.step is None]
        self._before = [each for each in others if each.layer < index]
        self._after = [each for each in others if each.layer > index]
        self._errors = sequence.error_sizes.get(index)
        self._bars = sequence.shares or self._errors
        self.parts: list[DiagramPart] = []

        self._share_width(pages)
        self._share_height()
        self._add_labels()
        for step in self._steps:
            self._add_state(step)
            self._add_input(step)
        self._add_time_arrows()
        self._add_folds()
        if self._each_step:
            self._add_each_output()
        else:
            self._add_one_output()
        self._add_bars(pages)

    # Geometry

    def _share_width(self, pages: Pages) -> None:
        """Labels on the left, any single output or weights on the right, and as many steps as fit between."""
        sequence, room = self._sequence, self._room
        shrink = 0.72 if room.width() < theme.px(NARROW) else 1
        self._left = room.left() + theme.px(LABELS_WIDTH * shrink)
        side = theme.px(OUTPUT_WIDTH * shrink) if sequence.block or not self._each_step else 0
        self._side = QRectF(room.right() - side, room.top(), side, room.height())
        self._right = self._side.left()
        if not self._each_step:
            self._right -= theme.px(10 + (FOLD + 10 if self._after else 0))
        tracks = len(self._unrolled.steps[0])
        self._width = float(theme.px(STRIP if tracks == 1 else GATE_STRIP * tracks + 4))
        labels = [*sequence.reading.inputs, *(sequence.reading.classes if self._each_step else ())]
        self._label_width = min(
            theme.px(80), max(text_width(each, bold=True) for each in {"0", *labels}) + 10
        )
        least_pitch = max(self._width + theme.px(ARROW), self._label_width + 4, theme.px(LEAST_PITCH))
        fitting = int((self._right - self._left) // least_pitch)
        self._steps = pages.shown(STEPS, sequence.given_length, fitting, self._step, sequence.prompt_end)
        self._pitch = min((self._right - self._left) / len(self._steps), 3 * least_pitch)
        self._width = max(self._width, min(1.3 * self._width, self._pitch - theme.px(2 * ARROW)))
        self._x = {step: self._left + (place + 0.5) * self._pitch for place, step in enumerate(self._steps)}

    def _share_height(self) -> None:
        """Stack the rows, and give the states what is left. With too little, the least needed rows go."""
        sequence, each_step = self._sequence, self._each_step
        tall = self._room.height() > theme.px(340)
        rows = {
            "time": LINE,
            "answers": 2 * LINE - 2 if each_step else 0,
            "output": (48 if tall else 26) if each_step else 0,
            "after": (FOLD + 8 if self._after else 12) if each_step else 2,
            "state": 0,
            "letters": LINE - 2 if len(self._unrolled.steps[0]) > 1 else 0,
            "before": FOLD + 6 if self._before else 20 if tall else 15,
            "input": 22 if sequence.reading.inputs else 30,
            "bars": (80 if tall else 48 if each_step else 60) if self._bars or sequence.block else 0,
            "overview": LINE + 4 if len(self._steps) < sequence.given_length else 0,
        }
        pixels = {name: float(theme.px(height)) for name, height in rows.items()}
        least = LEAST_STATE + (24 if rows["letters"] else 0)  # gates have more scales to name
        is_at_output = self._spot is not None and sequence.group_at(self._spot) is sequence.output
        for name in ("bars", "answers") if is_at_output else ("output", "bars", "answers"):
            if self._room.height() - sum(pixels.values()) < theme.px(least):
                pixels[name] = 0
        spare = self._room.height() - sum(pixels.values()) - 2
        pixels["state"] = max(1.0, min(spare, theme.px(max(110, MOST_CELL * self._unrolled.layer.units))))
        top = self._room.top() + (spare - pixels["state"]) / 2
        self._rows: dict[str, QRectF] = {}
        for name, height in pixels.items():
            self._rows[name] = QRectF(self._left, top, self._pitch * len(self._steps), height)
            top += height

    def _at(self, row: str, step: int, width: float) -> QRectF:
        box = self._rows[row]
        return QRectF(self._x[step] - width / 2, box.top(), width, box.height())

    def _label_box(self, row: str) -> QRectF:
        box = self._rows[row]
        return QRectF(self._room.left(), box.top(), self._left - self._room.left() - 2, box.height())

    # Parts

    def _add_labels(self) -> None:
        """The layer's heading, the scales of its groups, and the name of the inputs."""
        layer, groups = self._unrolled.layer, self._unrolled.steps[0]
        scales = self._sequence.scales[layer.index]
        state = f"{sentence_case(groups[-1].outputs.title)} {groups[-1].outputs.name}"
        titles: tuple[str, ...] = (layer.settings.title,)
        if len(groups) == 1:
            titles = (f"{state} · {name_of(layer.activation)}", state)
        box = self._label_box("state").united(self._label_box("letters"))
        lines = int((box.height() / theme.px(LINE) - 2) / _TIGHT)
        legends = [(each.outputs.name, scale) for each, scale in zip(groups, scales, strict=True)]
        is_named = 1 < len(groups) <= lines and self._room.width() >= theme.px(NARROW)
        if not is_named:  # those with one scale share a line
            alike = groupby(
                sorted(legends, key=lambda each: (each[1].low, each[1].high)), lambda each: each[1]
            )
            legends = [(" ".join(name for name, _ in its), scale) for scale, its in alike]
        box.translate(0, max(0, lines - len(legends)) * _TIGHT * theme.px(LINE) / 2)
        widths = (counted(layer.units, "unit"), str(layer.units))
        self.parts.append(
            LayerHeading(line_at(box, 0).united(line_at(box, 1)), [titles, widths], layer, LEFT)
        )
        for place, (name, scale) in enumerate(legends):
            title = f"{name}  {groups[place].outputs.title.removesuffix(' gate')}" if is_named else name
            self.parts.append(
                ScaleLegend(line_at(box, 2 + place * _TIGHT), title, scale, LEFT, has_bar=len(groups) == 1)
            )
        scaling = "" if self._sequence.reading.sequence.symbols else self._sequence.shown.model.scaling_name
        inputs = (f"Input, {scaling}", "Input, scaled", "Input") if scaling else ("Input",)
        self.parts.append(Text(self._label_box("input"), inputs, "ink", align=LEFT))

    def _add_state(self, step: int) -> None:
        """A step's groups side by side: any gates, and then what it carries on."""
        sequence, groups = self._sequence, self._unrolled.steps[step]
        box = self._at("state", step, self._width)
        is_current = step == self._step
        time = Text(
            self._at("time", step, self._pitch - 2),
            (f"t = {step + 1}", str(step + 1)),
            "violet" if is_current else "muted",
            "tiny",
            bold=is_current,
        )
        self.parts.append(time)
        gap = theme.px(4) if len(groups) > 1 else 0  # between the gates and the rest
        strip = (box.width() - gap) / len(groups)
        marks: list[DiagramPart] = [Outline(box)] if is_current else []
        cursor = sequence.cursor
        for place, (group, scale) in enumerate(zip(groups, sequence.scales[groups[0].layer], strict=True)):
            left = box.left() + place * strip + (gap if place >= self._unrolled.carried[0] else 0)
            cells = sequence.shown.outputs(group, scale)[:, None]
            grid = pieces.numbered_grid(QRectF(left, box.top(), strip, box.height()), cells)
            self.parts.append(grid)
            if len(groups) > 1:
                letter = QRectF(left, box.bottom() + 1, strip, self._rows["letters"].height())
                self.parts.append(Text(letter, group.outputs.name, size="tiny"))
            marks += lit(grid, sequence.ends.sources.get(group), dashed=True)
            marks += lit(grid, sequence.ends.targets.get(group))
            if cursor and cursor.cell is not None and sequence.group_at(cursor) is group:
                marks.append(Outline(grid.span(cursor.cell, 0)))
        selected = sequence.shown.selected
        if selected.unit and self._is_in_joined_states(step):  # the same number as this step's own
            marks.append(Chip(Text(grid.span(selected.unit[1] % group.size, 0), ""), selected))
        self.parts += marks

    def _is_in_joined_states(self, step: int) -> bool:
        """Whether the selected cell is of what the layer passes on, at this step."""
        sequence, spot = self._sequence, self._sequence.selected
        joined = sequence.network.wiring.group(self._unrolled.layer.index)
        return spot is not None and sequence.group_at(spot) is joined and sequence.step_at(spot) == step

    def _add_input(self, step: int) -> None:
        """A step's symbol or numbers, and the arrow along the input weights."""
        sequence, weights = self._sequence, self._unrolled.input_weights
        is_used = sequence.block is weights and sequence.parameter is not None and sequence.factors[step] != 0
        box = self._at("input", step, max(self._label_width, min(theme.px(28), self._pitch - 4)))
        if inputs := sequence.reading.inputs:
            text = Text(box, (inputs[step], "···"), "violet" if is_used else "ink", bold=True)
            self.parts.append(Chip(text, sequence.input_pick(step), "violet_wash" if is_used else "well"))
        else:
            cells = sequence.shown.outputs(sequence.network.wiring.group(INPUTS))
            self.parts.append(CellGrid(box, cells[step, :, None]))
        if not self._before:
            between = self._at("before", step, 0)
            ends = [QPointF(between.left(), between.bottom() - 2), QPointF(between.left(), between.top() + 3)]
            self.parts.append(Arrow(ends, "violet" if is_used else "faint"))
            if step == self._steps.start:
                self._add_name(weights, between.center() + QPointF(theme.px(12), 1))

    def _add_name(self, block: Block, centre: QPointF) -> None:
        """The letter of a block of weights, which a click selects from."""
        sequence = self._sequence
        is_shown = sequence.block is block
        box = QRectF(centre.x() - theme.px(8), centre.y() - theme.px(7), theme.px(16), theme.px(14))
        text = Text(
            box, pieces.block_name(sequence, block), "violet" if is_shown else "muted", "tiny", is_shown
        )
        self.parts.append(Chip(text, sequence.pick_among(block)))

    def _add_time_arrows(self) -> None:
        """The recurrent weights from each step to the next and, thinning with the error, back again."""
        sequence, weights, errors = self._sequence, self._unrolled.recurrent_weights, self._errors
        state = self._rows["state"]
        forward, back = state.center().y() - theme.px(6), state.center().y() + theme.px(12)
        colour = "violet" if sequence.block is weights else "faint"
        is_back = errors and sequence.shown.place.reached("backward")
        thickness = heights(errors) if errors else None
        for step in self._steps[:-1]:
            left, right = self._x[step] + self._width / 2 + 4, self._x[step + 1] - self._width / 2 - 4
            self.parts.append(Arrow([QPointF(left, forward), QPointF(right, forward)], colour))
            self._add_name(weights, QPointF((left + right) / 2 - 1, forward - theme.px(11)))
            if is_back and errors and errors.known[step] and thickness is not None:
                width = 0.5 + 2.5 * float(thickness[step])
                self.parts.append(Arrow([QPointF(right, back), QPointF(left + 1, back)], "violet", width))

    def _add_folds(self) -> None:
        """The other layers, as bars that every step goes through."""
        for row, groups in (("before", self._before), ("after", self._after if self._each_step else [])):
            if groups:
                box = self._rows[row]
                margin = (box.height() - theme.px(FOLD)) / 2
                box = box.adjusted(4, margin, -4, -margin)
                entries = pieces.fold_entries(self._sequence, groups, self._step or 0, box.width())
                self.parts.append(Fold(box, entries))
        if self._before:  # no arrow is left to carry this name
            corner = self._rows["before"]
            self._add_name(self._unrolled.input_weights, QPointF(corner.left() - 6, corner.center().y()))

    def _add_one_output(self) -> None:
        """Bars for the one answer, after the last step."""
        sequence, state = self._sequence, self._rows["state"]
        box = QRectF(self._side.left(), state.top(), self._side.width(), 0)
        box.setBottom(self._rows["input"].bottom() if sequence.block else self._rows["before"].bottom())
        title = line_at(box, 0).translated(0, -theme.px(LINE) - 2)
        self.parts.append(LayerHeading(title, [pieces.output_title(sequence)], sequence.network.layers[-1]))
        self.parts += pieces.output_bars(sequence, box, self._spot)
        y = state.center().y() - theme.px(6)
        start = QPointF(self._x[self._steps[-1]] + self._width / 2 + 4, y)
        if self._steps.stop < sequence.given_length:
            self.parts.append(Text(QRectF(start.x(), y - 8, self._right + 6 - start.x(), 16), "···"))
        else:
            self.parts.append(Arrow([start, QPointF(box.left() - 4, y)]))
        if self._after:
            entries = pieces.fold_entries(sequence, self._after, sequence.given_length - 1, box.height())
            self.parts.append(Fold(QRectF(self._right + 6, box.top(), theme.px(FOLD), box.height()), entries))
        elif self._steps.stop == sequence.given_length:
            weights = sequence.network.matrices[-1].weights
            self._add_name(weights, QPointF((start.x() + box.left()) / 2 - 3, y - theme.px(11)))

    def _add_each_output(self) -> None:
        """Above each step, its outputs, what they say, and the target."""
        sequence, reading, rows = self._sequence, self._sequence.reading, self._rows
        if rows["output"].height():
            cells, box = sequence.outputs(), self._label_box("output")
            box.setTop(max(box.top() + 2, box.center().y() - theme.px(LINE)))
            layer = sequence.network.layers[-1]
            heading = LayerHeading(line_at(box, 0), [pieces.output_title(sequence)], layer, LEFT)
            self.parts += [heading, ScaleLegend(line_at(box, 1), cells.symbol, cells.scale, LEFT)]
            cursor = sequence.cursor
            for step in self._steps:
                grid = CellGrid(self._at("output", step, theme.px(STRIP)), cells[step, :, None])
                self.parts += [grid, *lit(grid, sequence.ends.targets.get(sequence.output))]
                if (
                    cursor
                    and cursor.layer == sequence.output.layer
                    and sequence.step_at(cursor) in (None, step)
                ):
                    cell = cursor.cell
                    self.parts.append(
                        Outline(grid.box if cell is None else grid.span(cell % len(cells[0].values), 0))
                    )
                if not self._after:
                    between = self._at("after", step, 0)
                    self.parts.append(Arrow([between.bottomLeft(), between.topLeft() + QPointF(0, 2)]))
            if not self._after:
                beside = QPointF(self._x[self._steps.start] + theme.px(20), rows["after"].center().y())
                self._add_name(sequence.network.matrices[-1].weights, beside)
        if rows["answers"].height():
            names = ("target", "says") if reading.targets else ("", "says")
            for line, name in zip((0, _TIGHT), names, strict=True):
                self.parts.append(
                    Text(line_at(self._label_box("answers"), line), name, size="tiny", align=LEFT)
                )
            for step in self._steps:
                box = self._at("answers", step, self._pitch - 2)
                if reading.targets:
                    self.parts.append(Text(line_at(box, 0), reading.targets[step], size="tiny"))
                self.parts.append(Text(line_at(box, _TIGHT), sequence.says(step), "ink", "tiny", bold=True))

    def _add_bars(self, pages: Pages) -> None:
        """Each step's error or share, any weights beside them, and the overview of a long sequence."""
        sequence, box, numbers = self._sequence, self._rows["bars"], self._bars
        if box.height() and numbers:
            carried = [self._unrolled.steps[0][each].outputs.name for each in self._unrolled.carried]
            of = f"of {', '.join(carried)}" if len(carried) > 1 else ""
            self.parts += pieces.bars_label(self._label_box("bars"), numbers, of)
            self.parts.append(StepBars(box.adjusted(0, 8, 0, 0), numbers, self._x, self._pitch, self._step))
        if sequence.block and (box.height() or self._each_step):
            side = QRectF(self._side)
            side.setTop(self._rows["state"].top() if self._each_step else box.top())
            side.setBottom(self._rows["overview"].bottom())
            self.parts += pieces.weight_grid(sequence, sequence.block, side)
        if self._rows["overview"].height():
            steps = self._unrolled.steps  # naming `self` below would make a cycle, which keeps the whole pass
            overview = StepOverview(
                line_at(self._rows["overview"], -1).adjusted(4, 0, -4, 0),
                numbers,
                sequence.given_length,
                self._steps,
                lambda step: sequence.pick_in(steps[step][-1]),
                self._step,
            )
            turner = line_at(self._label_box("overview"), -1)
            self.parts += [
                overview,
                *pages.turner(STEPS, turner, self._steps, sequence.given_length, "steps"),
            ]
