"""The quick stage: which columns are targets, which are inputs, and what the task is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from simulator.base.errors import StudioError
from simulator.base.wording import counted, quoted
from simulator.data.tables.meaning import coding
from simulator.data.tables.meaning.assignment import ChosenRole, RoleAssignment
from simulator.data.tables.meaning.leaks import CodedColumn, find_leaks
from simulator.data.tables.meaning.missing_codes import without_codes
from simulator.data.tables.meaning.remarks import (
    exercise_note,
    imbalance_notes,
    merge_similar_notes,
    rare_label_notes,
)
from simulator.data.tables.meaning.series import as_series, is_series
from simulator.data.tables.meaning.table import Column, Table
from simulator.data.tables.meaning.target import (
    holds_classes,
)
from simulator.data.tables.names import listed
from simulator.data.tables.reading.parsing import ParsedTable
from simulator.layers.input_spec import ImageShape
from simulator.settings.sources import TASKS_WITHOUT_TARGET, Task

_MOST_ROW_NAMES = 3  # columns


@np.errstate(over="ignore", invalid="ignore")  # a range too wide for a float is simply infinite
def interpret(
    parsed: ParsedTable,
    *,
    target: str | Sequence[str] | None = None,
    task: Task | None = None,
    roles: Mapping[str, ChosenRole] = {},
    positive: str | None = None,
    missing: tuple[float, ...] | None = None,
    shape: ImageShape | None = None,
) -> Table:
    """Give each column its role. The options are the `[data]` keys; None leaves one to the table."""
    if task == "text":
        raise StudioError('The task "text" reads a text file as it is, and not as a table.')
    if task == "forecast" or (task is None and not roles and is_series(parsed)):
        return as_series(parsed, target, [name for name, role in roles.items() if role == "ignored"], missing)
    cleaned = without_codes(parsed.columns, missing)
    assignment = RoleAssignment(replace(parsed, columns=tuple(each.column for each in cleaned)), roles, shape)
    is_all_pixels = target is None and task in (None, *TASKS_WITHOUT_TARGET) and assignment.take_as_pixels()
    if not is_all_pixels:
        assignment.choose_targets(target, task)
        if not assignment.take_as_pixels() and shape:
            assignment.check_pixel_count(math.prod(shape))
    codes = {code for each in cleaned for code in each.codes}
    if assignment.image_shape and missing is None and max(codes, default=0) > 0:  # 99 is only a brightness
        missing = tuple(sorted(code for code in codes if code < 0))
        return interpret(
            parsed, target=target, task=task, roles=roles, positive=positive, missing=missing, shape=shape
        )
    typed = assignment.parsed.columns

    coded, target_notes = _coded_targets(assignment, task)
    with_codes = [
        (replace(feature, missing=cleaned[candidate.places[0]].codes), y)
        for candidate, (feature, y) in zip(assignment.targets, coded, strict=True)
    ]
    targets = coding.with_positive(with_codes, positive) if with_codes else []
    has_target = np.ones(parsed.rows, bool)
    for feature, y in targets:
        has_target &= ~np.isnan(y)
        target_notes += rare_label_notes(feature, y, is_target=True)
        if not assignment.exercise:
            target_notes += imbalance_notes(feature, y)
    if targets:
        task = "classification" if targets[0][0].categories else "regression"
    if not has_target.any():
        raise StudioError(f"No row has all of the targets {listed([each.name for each, _ in targets])}.")

    target_places = assignment.target_places
    columns, inputs, cell_notes, left_out = [], [], [], []
    for index, (column, each) in enumerate(zip(typed, cleaned, strict=True)):
        is_target = index in target_places
        if index in assignment.reasons and not is_target:
            columns.append(
                Column(column.name, column.kind, "ignored", column.missing, assignment.reasons[index])
            )
            left_out.append(f"{quoted(column.name)} is left out: {assignment.reasons[index]}.")
            continue
        as_categories = assignment.chosen.get(index) == "category"
        filled = 0
        if not is_target:
            column = column if as_categories else column.as_numbers()
            feature, values = coding.coded(column, as_categories)
            inputs.append((replace(feature, missing=each.codes), values))
            cell_notes += rare_label_notes(feature, values, is_target=False)
            filled = int((np.isnan(values) & has_target).sum()) if column.missing else 0
        kind = "category" if as_categories or column.kind == "text" else column.kind
        columns.append(
            Column(
                column.name,
                kind,
                "target" if is_target else "input",
                column.missing,
                None,
                filled,
                each.codes,
            )
        )
        cell_notes += filter(None, [each.note, column.note])

    leak = None if assignment.exercise or assignment.image_shape else find_leaks(inputs, targets)
    # What could make a score misleading comes first, since the window's summary has room for few notes.
    warnings = [leak.note if leak else None, *assignment.notes, *target_notes]
    if assignment.exercise:
        warnings.append(exercise_note([*inputs, *targets]))
    remarks = merge_similar_notes([*filter(None, warnings), *parsed.notes, *cell_notes])
    notes = [*remarks, *merge_similar_notes(left_out)]
    dropped = int((~has_target).sum())
    if dropped:
        notes.append(_dropped_note(dropped, targets))
    name_columns = [typed[index] for index in assignment.name_columns if columns[index].role == "ignored"]
    class_columns = assignment.class_columns[:_MOST_ROW_NAMES]
    return Table(
        parsed=parsed,
        columns=tuple(columns),
        task=task or "clustering",
        dropped=dropped,
        notes=tuple(notes),
        remarks=remarks,
        leak=leak,
        exercise=assignment.exercise,
        _typed=typed,
        _inputs=tuple(inputs),
        _targets=tuple(targets),
        _kept=has_target,
        _row_names=(*name_columns[: _MOST_ROW_NAMES - len(class_columns)], *reversed(class_columns)),
        image_shape=assignment.image_shape,
    )


def _coded_targets(assignment: RoleAssignment, task: Task | None) -> tuple[list[CodedColumn], list[str]]:
    """The targets as classes or as numbers, whichever the task or their values say, with notes on that."""
    targets = assignment.targets
    if not targets:
        return [], []
    notes = [
        f"The one-hot columns {quoted(assignment.names[each.places[0]])} to "
        f"{quoted(assignment.names[each.places[-1]])} are one target."
        for each in targets
        if len(each.places) > 1
    ]
    as_classes = any(assignment.chosen.get(each.places[0]) == "category" for each in targets)
    if task is None and (as_classes or assignment.holds_class_numbers):
        task = "classification"
    if len(targets) > 1:
        coded, coding_notes = coding.coded_targets(
            [each.column for each in targets], task, assignment.exercise
        )
        return coded, [*notes, *coding_notes]
    column = targets[0].column
    task = task or ("classification" if holds_classes(column) else "regression")
    return [coding.coded_target(column, task, assignment.exercise)], notes


def _dropped_note(rows: int, targets: Sequence[CodedColumn]) -> str:
    """The note on the rows that lack a target."""
    with_gaps = [feature.name for feature, y in targets if np.isnan(y).any()]
    lacking = f"no {quoted(with_gaps[0])}" if len(with_gaps) == 1 else f"a gap in any of {listed(with_gaps)}"
    return f"Dropped {counted(rows, 'row')} with {lacking}."
