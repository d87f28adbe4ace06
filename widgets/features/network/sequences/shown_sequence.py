"""What both layouts show of one sequence: its cells, the sizes of its errors, and a weight's shares."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from simulator.analysis.unrolling.reading import SequenceReading
from simulator.analysis.unrolling.weight_ends import WeightEnds, weight_ends
from simulator.base.arrays import Floats
from simulator.layers.tape import INPUTS, SYMBOLS, Block
from simulator.layers.wiring import UnitGroup
from simulator.model.sequence_structure import Unrolled, first_cell_at, step_of, unrolled_layers
from widgets.controls.shading import Scale
from widgets.features.network.tensors.cells import Cells
from widgets.features.network.tensors.parts import Pick
from widgets.features.network.tensors.shown_pass import ShownPass, signed_scale


@dataclass(frozen=True, slots=True)
class Spot:
    """What the diagram is about: one cell of a group or, without a cell, the whole group."""

    layer: int
    stop: int
    cell: int | None = None

    @classmethod
    def of(cls, group: UnitGroup, cell: int | None = None) -> Self:
        return cls(group.layer, group.stop, cell)


@dataclass(frozen=True, eq=False)
class StepNumbers:
    """One number for each step, to draw as bars."""

    values: Floats
    known: NDArray[np.bool_]  # False where the cursor has yet to come
    are_sizes: bool = False  # of errors, which take a logarithmic scale; otherwise they have a sign


class ShownSequence:
    """A `ShownPass` of a sequence. Make it off the GUI thread; a grid's colours wait until it is shown."""

    def __init__(self, shown: ShownPass) -> None:
        self.shown = shown
        self.network = shown.network
        steps = shown.outside.steps if shown.outside else None
        self.reading = SequenceReading(
            shown.model, shown.workspace, shown.slot, shown.example is not None, steps
        )
        self.length = self.reading.sequence.length
        self.given_length = steps or self.length  # without a short prompt's padding
        is_prompt = shown.example is None and self.reading.sequence.causal
        self.prompt_end = self.given_length - 1 if is_prompt else None  # the step that the user typed last
        self.output = self.network.wiring.groups[-1]
        self.unrolled = unrolled_layers(self.network)
        self._cells: dict[UnitGroup, Cells] = {}

        self.parameter = shown.selected.parameter
        if self.parameter is not None and self.parameter >= self.network.parameter_count:
            self.parameter = None  # a competitive unit's
        self.ends = WeightEnds({}, {})
        self.factors = np.ones(self.length)  # what the selected parameter multiplies at each step
        self.shares: StepNumbers | None = None
        if self.parameter is not None:
            self.ends = weight_ends(self.network, self.parameter)
            self._find_shares(self.parameter)
        self.scales = {layer: self._scales(each) for layer, each in self.unrolled.items()}
        self.error_sizes = {
            layer: StepNumbers(self.reading.error_sizes(each), self._gone_back(layer), are_sizes=True)
            for layer, each in self.unrolled.items()
            if self.reading.has_target
        }

    def _find_shares(self, parameter: int) -> None:
        values = self.shown.view_state.snapshot.values
        if self.reading.has_target and (found := self.reading.uses_by_step(values, parameter)):
            self.factors = found.inputs[self.shown.slot]
            if not self.ends.sources:  # as for an embedding's row, which only some steps pick
                used = (self.factors != 0)[:, None]
                targets = self.ends.targets.items()
                fed = {group: mask & used if mask.ndim > 1 else mask for group, mask in targets}
                self.ends = WeightEnds({}, fed)
            known = self._gone_back(self.network.parameter(parameter).layer)
            self.shares = StepNumbers(found.shares[self.shown.slot] + 0.0, known)  # no −0

    def _gone_back(self, layer: int) -> NDArray[np.bool_]:
        """Whether the errors that a layer's bars come from are known at each step."""
        if self.shown.view_state.shows_whole_pass:
            return np.ones(self.length, np.bool_)
        if unrolled := self.unrolled.get(layer):
            return np.array([self.is_done(step[-1], backward=True) for step in unrolled.steps])
        return np.full(self.length, all(self.is_done(each, backward=True) for each in self.ends.targets))

    def _scales(self, unrolled: Unrolled) -> list[Scale]:
        """For each of a step's groups, the scale that all the steps share."""
        scales = []
        for groups in zip(*unrolled.steps, strict=True):
            low, high = groups[0].bounds(training=False)
            if math.isinf(high - low):
                scales.append(signed_scale(np.array([self.shown.value(each.outputs) for each in groups])))
            else:
                scales.append(Scale.signed(high) if low < 0 else Scale.rising(0, high))
        return scales

    def has_skip(self, group: UnitGroup) -> bool:
        """Whether an earlier group's outputs are added to a group's."""
        return any(target is group for _, target in self.network.wiring.skips)

    def is_done(self, group: UnitGroup, *, backward: bool = False) -> bool:
        return self.shown.done(group, "backward" if backward else "forward") == group.size

    def cells(self, group: UnitGroup) -> Cells:
        """A group's values or errors. A masked pair of steps is left blank."""
        if group not in self._cells:
            cells = self._one_hot(group) if group.outputs.axes == SYMBOLS else self.shown.cells(group)
            if (masked := self.reading.masked(group)) is not None:
                scale = cells.scale if cells.scale.low == 0 else signed_scale(cells.values[~masked])
                known = cells.known & ~masked
                cells = Cells.coloured(cells.values, cells.indices, known, scale, cells.symbol, group)
            self._cells[group] = cells
        return self._cells[group]

    def _one_hot(self, inputs: UnitGroup) -> Cells:
        """The symbols as a first layer without an embedding gets them. Each row selects its step."""
        values = self.shown.value(self.network.layers[0].tensors["one_hot"])
        steps = np.indices(values.shape)[0]
        return Cells.coloured(values, steps, np.ones(values.shape, np.bool_), Scale.rising(0, 1), "x", inputs)

    def outputs(self) -> Cells:
        """The network's outputs, which give way to their errors only while the cursor is at those."""
        return (
            self.cells(self.output) if self.shown.current is self.output else self.shown.outputs(self.output)
        )

    def says(self, step: int) -> str:
        """The answer at a step, once the cursor has computed it."""
        is_known = self.shown.done(self.output, "forward") >= (step + 1) * self.output.outputs.units
        return self.reading.says[step] if is_known else ""

    # What is in focus

    def group_at(self, spot: Spot) -> UnitGroup:
        return self.network.wiring.group(spot.layer, spot.stop)

    def step_at(self, spot: Spot | None) -> int | None:
        return step_of(self.group_at(spot), spot.cell) if spot else None

    @property
    def cursor(self) -> Spot | None:
        """Where stepping has come to. After a whole phase, that matters only as a step in time."""
        place = self.shown.place
        if place.layer is None:
            return None
        spot = Spot(place.layer, place.stop)
        if not self.shown.current:
            return None if self.step_at(spot) is None else spot
        is_at_cell = self.shown.grain == "neuron" and place.phase != "update"
        return replace(spot, cell=place.unit) if is_at_cell else spot

    @property
    def selected(self) -> Spot | None:
        """The selected cell, or the group that the selected parameter feeds."""
        pick = self.shown.selected
        if pick.unit:
            return Spot.of(self.network.wiring.group(pick.unit[0], pick.stop), pick.unit[1])
        if self.parameter is None:
            return None
        layer = self.network.wiring.group(self.network.parameter(self.parameter).layer)
        return Spot.of(layer if layer.layer in self.unrolled else next(iter(self.ends.targets), layer))

    @property
    def block(self) -> Block | None:
        """The parameters to show as a grid: the selected one's, or those that the update has come to."""
        if self.parameter is not None:
            return self.network.parameter(self.parameter).block
        group = self.shown.current
        if group is None or self.shown.place.phase != "update":
            return None
        if unrolled := self.unrolled.get(group.layer):
            return unrolled.recurrent_weights
        return next((block for op in group.operations for block in op.blocks.values()), None)

    def pick_in(self, group: UnitGroup, step: int = 0) -> Pick:
        """What selects a group's first cell at a step."""
        return Pick.of_cell(group, first_cell_at(group, step))

    def input_pick(self, step: int) -> Pick:
        return self.pick_in(self.network.wiring.group(INPUTS), step)

    def pick_among(self, block: Block) -> Pick:
        """What a click on a block's name selects: the parameter that is selected, or else its largest."""
        if self.parameter is not None and self.block is block:
            return Pick(self.parameter)
        return Pick(block.start + int(np.abs(block.of(self.shown.view_state.snapshot.values)).argmax()))
