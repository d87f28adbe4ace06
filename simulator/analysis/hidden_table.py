"""The table of examples × units, with their targets and outputs."""

from collections.abc import Sequence

import numpy as np

from simulator.analysis.hidden_rows import (
    group_activities,
    patterns,
    row_names,
    shown_groups,
    spelled,
    unit_label,
)
from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.data.split import Part
from simulator.layers.tape import INPUTS
from simulator.layers.wiring import UnitGroup
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.predictions import as_given, named_apart, read_outputs
from simulator.settings.display_names import PART_NAMES
from simulator.storage.sheet import SheetColumn, labels


class ActivityTable:
    """The layout of a table with a line for each of a model's rows, in the data's order.

    Its columns are the row's number, names and part, any single target with its prediction, the units, the
    outputs, and any several targets. Lines are computed only when they are asked for.
    """

    def __init__(self, model: Model, layer: str | None = None) -> None:
        """`layer` names one group of units, such as "Hidden 1". By default the table has all of them.

        Feature maps and sequences have so many numbers that they are only shown when they are named.
        """
        groups = shown_groups(model)
        names = [each.name for each in groups]
        if layer is not None and layer not in names:
            raise StudioError(f'There is no layer "{layer}". There are {", ".join(names)}.')
        self.model = model
        self.layer = layer
        self.groups = [
            each
            for each in groups
            if each.name == layer or (layer is None and each.is_vector) or each is groups[-1]
        ]
        self.units = [(group, unit) for group in self.groups for unit in range(group.size)]
        self._unit_names = [_unit_name(model, group, unit) for group, unit in self.units]
        parts = model.parts.values()
        rows = np.concatenate([part.rows for part in parts])
        order = np.argsort(rows)
        self.rows = rows[order]  # each line's place in the data set
        self._part_of = np.repeat(np.arange(len(parts)), [len(part) for part in parts])[order]
        self._place_in_part = np.concatenate([np.arange(len(part)) for part in parts])[order]

    def __len__(self) -> int:
        return len(self.rows)

    def line_of(self, row: int) -> int | None:
        """The line of a row of the data set, if it has one."""
        line = int(np.searchsorted(self.rows, row))
        return line if line < len(self) and self.rows[line] == row else None

    def part(self, lines: slice) -> Part:
        """Some lines' rows, as the network sees them."""
        rows = self.rows[lines]
        train = self.model.train
        x = np.empty((len(rows), *train.x.shape[1:]))
        y = np.empty((len(rows), *train.y.shape[1:]))
        for index, part in enumerate(self.model.parts.values()):
            own = self._part_of[lines] == index
            places = self._place_in_part[lines][own]
            x[own] = part.x[places]
            y[own] = part.y[places]
        return Part(rows, x, y)

    def columns(
        self, values: Floats, lines: slice = slice(None)
    ) -> tuple[list[SheetColumn], list[SheetColumn]]:
        """Some lines' columns: those that come before the units, and those from the first unit on."""
        model = self.model
        part = self.part(lines)
        activities = group_activities(model, values, part.x, self.groups)
        units = list(zip(self._unit_names, (unit for each in activities for unit in each.T), strict=True))
        parts = ("part", labels([PART_NAMES[name] for name in model.parts], self._part_of[lines]))
        single = _single_target(model, values, part)
        several = [] if single else _several_targets(model, part)
        ours = ["row", "part", *(name for name, _ in (*single, *units, *several))]
        names = named_apart(_names(model, part.rows.tolist()), ours)
        return [("row", part.rows + 1), *names, parts, *single], [*units, *several]


def _unit_name(model: Model, group: UnitGroup, unit: int) -> str:
    """The heading of a unit's column. An output is named for its class or its target, among several."""
    if group.layer == INPUTS:
        name = model.network.input_names[unit] if model.dataset.sequence else unit_label(model, group, unit)
        return f"input {name}"
    if model.dataset.each_step and group is model.network.wiring.groups[-1] and model.dataset.classes:
        step, output = divmod(unit, group.outputs.units)
        return f"output {model.dataset.classes[output - group.outputs.units]} at step {step + 1}"
    if group is model.network.wiring.groups[-1] and group.size > 1:
        if model.dataset.classes:
            return f"output {model.dataset.classes[unit]}"
        return f"output {model.target_names[unit]}{_scaling_note(model)}"
    name = model.network.unit_name(group.layer, unit, group.stop)
    return name + _scaling_note(model) if name == "output" else name


def _scaling_note(model: Model) -> str:
    return " (standardized)" if model.preprocessing.scales_targets else ""


def _names(model: Model, rows: Sequence[int]) -> list[SheetColumn]:
    """The data's own columns of ids and names, or else a small set's patterns."""
    if not model.dataset.row_names and model.dataset.symbols:
        return [("sequence", np.array(row_names(model, rows), object))]
    if not model.dataset.row_names and patterns(model):
        # Spaces keep a spreadsheet from reading the pattern 01 as the number 1.
        spaced = [" ".join(name) if name.isdigit() else name for name in row_names(model, rows)]
        return [("pattern", np.array(spaced, object))]
    return [
        (each.column, np.array([each.cells[row] if row < len(each.cells) else "" for row in rows], object))
        for each in model.dataset.row_names
    ]


def _single_target(model: Model, values: Floats, part: Part) -> list[SheetColumn]:
    """Where there is one target: it and its prediction, as a class or in the data's own units."""
    dataset = model.dataset
    if dataset.target is None:
        return []
    if dataset.each_step:
        predicted = evaluation.classify(model, evaluation.logits_and_outputs(model, values, part.x))
        return [
            (name, np.array([spelled(dataset.classes, each) for each in steps], object))
            for name, steps in (("target", part.y), ("prediction", predicted.astype(np.float64)))
        ]
    given = np.append(dataset.y, [point.y for point in model.settings.data.added])[part.rows]
    prediction = read_outputs(model, *evaluation.logits_and_outputs(model, values, part.x))[0]
    return [("reward" if model.learns_by_td else "target", as_given(dataset.target, given)[1]), prediction]


def _several_targets(model: Model, part: Part) -> list[SheetColumn]:
    """What each output aims at, on the outputs' own scale."""
    names = [f"target {name}{_scaling_note(model)}" for name in model.target_names]
    return list(zip(names, evaluation.aimed_at(model, part).T, strict=True))
