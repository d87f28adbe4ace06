"""The quick stage: which column is the target, which are inputs, and what the task is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from simulator.base.errors import StudioError
from simulator.base.table_limits import MAX_CATEGORIES
from simulator.base.wording import counted, quoted
from simulator.data.dataset import Feature
from simulator.data.tables.meaning import one_hot, unusable
from simulator.data.tables.meaning.exercises import is_exercise, truth_table_inputs
from simulator.data.tables.meaning.leaks import CodedColumn, find_leak
from simulator.data.tables.meaning.missing_codes import without_codes
from simulator.data.tables.meaning.remarks import (
    exercise_note,
    imbalance_notes,
    merge_similar_notes,
    rare_label_notes,
)
from simulator.data.tables.meaning.table import Column, Table
from simulator.data.tables.meaning.target import (
    TargetCandidate,
    TargetGuess,
    by_usual_name,
    guess_labels,
    guess_target,
    holds_classes,
    other_targets,
)
from simulator.data.tables.names import listed, position
from simulator.data.tables.reading.columns import TypedColumn
from simulator.data.tables.reading.parsing import ParsedTable
from simulator.settings.sources import Task

ChosenRole = Literal["input", "category", "ignored"]

_MOST_ROW_NAMES = 3  # columns


@np.errstate(over="ignore", invalid="ignore")  # a range too wide for a float is simply infinite
def interpret(
    parsed: ParsedTable,
    *,
    target: str | None = None,
    task: Task | None = None,
    roles: Mapping[str, ChosenRole] = {},
    positive: str | None = None,
    missing: tuple[float, ...] | None = None,
) -> Table:
    """Give each column its role. The options are the `[data]` keys; None leaves one to the table."""
    cleaned = without_codes(parsed.columns, missing)
    assignment = _RoleAssignment(replace(parsed, columns=tuple(each.column for each in cleaned)), roles)
    guess = assignment.choose_target(target, task)
    typed = assignment.parsed.columns
    candidate = guess.target

    coded_target = None
    target_notes = []
    if candidate is not None:
        as_classes = guess.holds_class_numbers or assignment.chosen.get(candidate.places[0]) == "category"
        task = task or ("classification" if as_classes or holds_classes(candidate.column) else "regression")
        feature, y = _coded_target(candidate.column, task, assignment.exercise)
        coded_target = replace(feature, missing=cleaned[candidate.places[0]].codes).with_positive(positive, y)
        if len(candidate.places) > 1:
            first, last = (quoted(typed[index].name) for index in (candidate.places[0], candidate.places[-1]))
            target_notes.append(f"The one-hot columns {first} to {last} are one target.")
        target_notes += rare_label_notes(*coded_target, is_target=True)
        if not assignment.exercise:
            target_notes += imbalance_notes(*coded_target)
    has_target = ~np.isnan(coded_target[1]) if coded_target else np.ones(parsed.rows, bool)

    columns, inputs, cell_notes, left_out = [], [], [], []
    for index, (column, each) in enumerate(zip(typed, cleaned, strict=True)):
        is_target = candidate is not None and index in candidate.places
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
            feature, values = _coded(column, as_categories)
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

    leak = find_leak(inputs, coded_target) if coded_target and not assignment.exercise else None
    # What could make a score misleading comes first, since the window's summary has room for few notes.
    warnings = [leak.note if leak else None, guess.note, *target_notes]
    if assignment.exercise:
        warnings.append(exercise_note([*inputs, coded_target] if coded_target else inputs))
    remarks = merge_similar_notes([*filter(None, warnings), *parsed.notes, *cell_notes])
    notes = [*remarks, *merge_similar_notes(left_out)]
    dropped = int((~has_target).sum())
    if dropped and coded_target:
        notes.append(f"Dropped {counted(dropped, 'row')} with no {quoted(coded_target[0].name)}.")
    name_columns = [typed[index] for index in assignment.name_columns if columns[index].role == "ignored"]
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
        _target=coded_target,
        _row_names=tuple(name_columns[:_MOST_ROW_NAMES]),
    )


class _RoleAssignment:
    """Works out which columns are left out, and why, and which is the target."""

    def __init__(self, parsed: ParsedTable, roles: Mapping[str, ChosenRole]) -> None:
        self.parsed = parsed
        self.names = [column.name for column in parsed.columns]
        self.chosen = {position(name, self.names): role for name, role in roles.items()}
        self.exercise = is_exercise(parsed.columns, parsed.rows)
        self.reasons: dict[int, str] = {}  # for each column that is left out
        self.name_columns: list[int] = []  # the columns that tell the rows apart
        for index, column in enumerate(parsed.columns):
            reason = unusable.reason_to_leave_out(parsed, index, as_typed=self.exercise)
            if unusable.names_rows(column, reason):
                self.name_columns.append(index)
            if self.chosen.get(index) == "ignored":
                self.reasons[index] = "you chose to"
            elif reason and index not in self.chosen:
                self.reasons[index] = reason
        self.blocks = [
            TargetCandidate(places, one_hot.merged([parsed.columns[index] for index in places], self.names))
            for places in self._one_hot_blocks()
        ]

    def choose_target(self, name: str | None, task: Task | None) -> TargetGuess:
        """The target, if there is one. Columns that would give it away join those that are left out."""
        guess = self._guess(task) if name is None else TargetGuess(self._named(name))
        if guess.target is None:
            if task not in (None, "clustering"):
                raise StudioError(
                    f"No column looks like a target for {task}. Set `target` to one of {listed(self.names)}."
                )
            return guess
        places = guess.target.places
        if task == "clustering":
            self.reasons |= dict.fromkeys(places, "clustering does not see labels")
            return TargetGuess(None)
        if len(self.names) == 2:  # in a table of y against x = 1, 2, 3, …, the count is the input
            self.reasons = {index: why for index, why in self.reasons.items() if why != unusable.ROW_NUMBERS}
        related = dict.fromkeys(other_targets(self.names, places[-1]), "its name marks it as another target")
        for block in self.blocks:
            if places[0] in block.places:
                related |= dict.fromkeys(block.places, "it is one-hot together with the target")
        self.reasons |= {index: why for index, why in related.items() if index not in (*self.chosen, *places)}
        return guess

    def _one_hot_blocks(self) -> list[tuple[int, ...]]:
        """The blocks that could be the target: each leaves an input, and is no truth table's."""
        columns = self.parsed.columns
        truth_inputs = set(truth_table_inputs(columns, self.parsed.rows))
        usable = {index for index in range(len(columns)) if index not in self.reasons}
        blocks = one_hot.one_hot_blocks(columns)
        if self.parsed.rows < 4:  # so few rows are one-hot by chance
            blocks = [block for block in blocks if len(block) > 2]
        return [block for block in blocks if usable.difference(block) and truth_inputs.isdisjoint(block)]

    def _whole_block(self, index: int) -> TargetCandidate | None:
        """The block that a column is in, unless the user has given one of its columns a role of its own."""
        found = next((block for block in self.blocks if index in block.places), None)
        return found if found and self.chosen.keys().isdisjoint(found.places) else None

    def _named(self, name: str) -> TargetCandidate:
        """The target that the user named: a column, the block that it is in, or a block."""
        index = position(name, [*self.names, *(block.column.name for block in self.blocks)])
        if index >= len(self.names):
            places = self.blocks[index - len(self.names)].places
            index = max(places, key=lambda place: (place not in self.chosen, place))
        return self._whole_block(index) or TargetCandidate((index,), self.parsed.columns[index])

    def _guess(self, task: Task | None) -> TargetGuess:
        """The target where the user named none, among the columns that suit the task."""
        if len(self.names) == 1:
            return TargetGuess(None)
        usable = self._candidates()
        kept_as_input = ("input", "category") if task == "clustering" else ("input",)
        free = [each for each in usable if self.chosen.get(each.places[0]) not in kept_as_input]
        if task == "regression":
            free = [each for each in free if each.column.kind == "number"]
        elif task is not None:
            free = [each for each in free if holds_classes(each.column)]
        if named := by_usual_name(free, self.names):
            return TargetGuess(named)
        if task == "clustering":
            return TargetGuess(guess_labels(free, usable))
        last = len(self.names) - 1
        names_come_last = last in self.name_columns and self.parsed.columns[last].kind == "text"
        return guess_target(free, usable, task, as_typed=self.exercise, names_come_last=names_come_last)

    def _candidates(self) -> Sequence[TargetCandidate]:
        """The columns that are not left out, in order, with each one-hot block as one."""
        candidates = []
        for index, column in enumerate(self.parsed.columns):
            block = self._whole_block(index)
            if index not in self.reasons and (block is None or index == block.places[0]):
                candidates.append(block or TargetCandidate((index,), column))
        return candidates


def _coded_target(column: TypedColumn, task: Task, exercise: bool) -> CodedColumn:
    """The column as the target of this task, or an error that says why it cannot be."""
    name = quoted(column.name)
    if column.distinct < (1 if exercise else 2):
        why = unusable.CONSTANT if column.distinct else unusable.EMPTY
        raise StudioError(f"{name} cannot be the target: {why}, so there is nothing to learn.")
    if task == "regression" and column.kind != "number":
        example = next((f", such as {quoted(label)}" for label in column.labels[-1:]), "")
        raise StudioError(f"Regression needs a target of numbers, and {name} holds words{example}.")
    feature, values = _coded(column, task == "classification")
    if len(feature.categories) != 1:
        return feature, values
    # An exercise may show only one of its two classes.
    (label,) = feature.categories
    if label in ("0", "1"):
        return Feature(column.name, ("0", "1")), values + int(label)
    return Feature(column.name, (f"not {label}", label)), values + 1


def _coded(column: TypedColumn, as_categories: bool) -> CodedColumn:
    """The column as a feature and its values, which for categories are indices."""
    name = quoted(column.name)
    if not column.distinct:
        raise StudioError(f"{name} cannot be an input: {unusable.EMPTY}.")
    if as_categories and column.distinct <= MAX_CATEGORIES:
        column = column.as_categories()
    if column.values is None or (as_categories and column.kind == "number"):
        raise StudioError(f"{name} has over {MAX_CATEGORIES:,} different values: too many to be categories.")
    return Feature(column.name, column.labels), column.values
