"""The quick stage: which column is the target, which are inputs, and what the task is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import digits
from typing import Literal

import numpy as np

from simulator.arrays import Floats
from simulator.data.dataset import Dataset, Feature, Task
from simulator.data.tables.columns import EMPTY, ROW_NUMBERS, Kind, TypedColumn
from simulator.data.tables.limits import MAX_CATEGORIES
from simulator.data.tables.names import listed, position, quoted, words
from simulator.data.tables.parsing import ParsedTable
from simulator.errors import StudioError
from simulator.wording import counted

Role = Literal["input", "target", "ignored"]
ChosenRole = Literal["input", "category", "ignored"]

_CLASS_NAMES = ("label", "labels", "class", "species", "diagnosis", "variety", "survived", "cluster", "digit")
_TARGET_NAMES = (
    "target",
    *_CLASS_NAMES,
    "outcome",
    "output",
    "churn",
    "quality",
    "price",
    "saleprice",
    "mpg",
)
_OUTPUT_STEMS = ("y", "target", "output", "label")
_FEW_CLASSES = 12  # whole numbers with more values than this are a quantity


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    kind: Kind
    role: Role
    missing: int
    reason: str | None = None  # why it is left out, such as "it is an id"
    filled: int = 0  # an input's missing cells, in the rows that are kept


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    parsed: ParsedTable  # how the file was read, and its first cells
    columns: tuple[Column, ...]
    task: Task
    dropped: int  # rows with no target
    notes: tuple[str, ...]
    remarks: tuple[str, ...]  # the notes that `columns` and `dropped` do not tell
    _inputs: tuple[tuple[Feature, Floats], ...]
    _target: tuple[Feature, Floats] | None

    @property
    def rows(self) -> int:
        return self.parsed.rows

    @property
    def sheets(self) -> tuple[str, ...]:
        return self.parsed.origin.sheets

    @property
    def target(self) -> str | None:
        return self._target[0].name if self._target else None

    @property
    def classes(self) -> tuple[str, ...]:
        return self._target[0].categories if self._target else ()

    @property
    def summary(self) -> str:
        """What will be learnt, and what happens to gaps."""
        inputs = counted(len(self._inputs), "column")
        coded = sum(len(feature.categories) or 1 for feature, _ in self._inputs)
        inputs += f" ({coded:,} inputs, with one for each category)" if coded != len(self._inputs) else ""
        rows, target = counted(self.rows - self.dropped, "row"), quoted(self.target or "")
        target += f" ({len(self.classes):,} classes)" if self.classes else ""
        sentences = [
            f"Predict {target} for {rows} from {inputs}." if self.target else f"Cluster {rows} by {inputs}."
        ]
        if left_out := sum(column.role == "ignored" for column in self.columns):
            sentences.append(f"Left out: {counted(left_out, 'column')}.")
        if filled := sum(column.filled for column in self.columns):
            sentences.append(f"Filled from the training rows: {counted(filled, 'missing cell')}.")
        if self.dropped:
            sentences.append(f"Dropped: {counted(self.dropped, 'row')} with no target.")
        return " ".join(sentences)

    def dataset(self) -> Dataset:
        """The rows that have a target. Having no input is an error only here, so a preview can show why."""
        if not self._inputs:
            why = "".join(f" {note}" for note in self.notes[:8])
            raise StudioError(f"The table has no column to use as an input.{why}")
        target, y = self._target or (None, np.zeros(self.rows))
        kept = ~np.isnan(y)
        x = np.empty((self.rows - self.dropped, len(self._inputs)))
        for index, (_, values) in enumerate(self._inputs):
            x[:, index] = values[kept] if self.dropped else values
        return Dataset(
            x,
            y[kept],
            tuple(feature for feature, _ in self._inputs),
            target,
            notes=self.notes,
            conventions=self.parsed.conventions,
        )


def interpret(
    parsed: ParsedTable,
    *,
    target: str | None = None,
    task: Task | None = None,
    roles: Mapping[str, ChosenRole] = {},
    positive: str | None = None,
    missing: tuple[float, ...] | None = None,
) -> Table:
    typed = parsed.columns
    names = [column.name for column in typed]
    chosen = {position(name, names): role for name, role in roles.items()}
    reasons = {
        index: "you chose to" if index in chosen else column.objection
        for index, column in enumerate(typed)
        if chosen.get(index) == "ignored" or (index not in chosen and column.objection)
    }
    goal = position(target, names) if target is not None else _likely_target(typed, reasons, chosen, task)
    if task == "clustering" and goal is not None:
        reasons[goal], goal = "clustering does not see labels", None
    if goal is None and task not in (None, "clustering"):
        raise StudioError(
            f"No column looks like a target for {task}. Set `target` to one of {listed(names)}."
        )
    if len(typed) == 2 and goal is not None:
        # In a table of y against x = 1, 2, 3, …, the count is the input.
        reasons = {index: reason for index, reason in reasons.items() if reason != ROW_NUMBERS}

    if goal is not None:
        others = [index for index in _other_targets(typed, goal) if index not in chosen]
        reasons |= dict.fromkeys(others, "its name marks it as another target")

    columns, inputs, answer = [], [], None
    notes, remarks = list(parsed.notes), list(parsed.notes)
    aims = typed[goal].values if goal is not None and typed[goal].missing else None
    for index, column in enumerate(typed):
        if index in reasons and index != goal:
            columns.append(Column(column.name, column.kind, "ignored", column.missing, reasons[index]))
            notes.append(f"{quoted(column.name)} is left out: {reasons[index]}.")
            continue
        as_categories, filled = chosen.get(index) == "category", 0
        if index == goal:
            task = task or ("classification" if as_categories or _holds_classes(column) else "regression")
            _check_target(column, task)
            answer = _coded(column, task == "classification")
        else:
            column = column if as_categories else column.as_numbers()
            inputs.append(_coded(column, as_categories))
            filled = column.missing
            if filled and aims is not None:
                filled = int((np.isnan(inputs[-1][1]) & ~np.isnan(aims)).sum())
        kind = "category" if as_categories or column.kind == "text" else column.kind
        role: Role = "target" if index == goal else "input"
        columns.append(Column(column.name, kind, role, column.missing, filled=filled))
        if column.note:
            notes.append(column.note)
            remarks.append(column.note)
    dropped = 0 if goal is None else typed[goal].missing
    if goal is not None and dropped:
        notes.append(f"Dropped {counted(dropped, 'row')} with no {quoted(names[goal])}.")
    return Table(
        parsed,
        tuple(columns),
        task or "clustering",
        dropped,
        tuple(notes),
        tuple(remarks),
        tuple(inputs),
        answer,
    )


def _key(column: TypedColumn) -> str:
    return "".join(words(column.name))


def _other_targets(typed: Sequence[TypedColumn], goal: int) -> list[int]:
    """Beside Y2, Y1 is another answer and would give this one away; but x1, y1, x2, y2 are coordinates."""
    stems = [_key(column).rstrip(digits) for column in typed]
    alike = [index for index, stem in enumerate(stems) if stem == stems[goal] and stem in _OUTPUT_STEMS]
    return [] if len(alike) in (len(stems), stems.count("x")) else [each for each in alike if each != goal]


def _holds_classes(column: TypedColumn) -> bool:
    if column.kind != "number":
        return True
    if column.values is None or not column.whole:
        return False
    if _key(column) in _CLASS_NAMES:
        return column.distinct <= MAX_CATEGORIES
    present = len(column.values) - column.missing
    return column.distinct == 2 or column.distinct <= min(_FEW_CLASSES, present / 2)


def _likely_target(
    typed: Sequence[TypedColumn],
    left_out: Mapping[int, object],
    chosen: Mapping[int, ChosenRole],
    task: Task | None,
) -> int | None:
    """For clustering, this is the column of labels that must not be an input."""
    usable = [index for index in range(len(typed)) if index not in left_out]
    free = [index for index in usable if chosen.get(index) != "input"]
    if task == "regression":
        free = [index for index in free if typed[index].kind == "number"]
    elif task is not None:
        free = [index for index in free if _holds_classes(typed[index])]
    if task == "clustering":
        free = [index for index in free if index not in chosen]
    if not free or len(typed) == 1:
        return None
    by_key = {_key(typed[index]): index for index in free}
    named = next((by_key[name] for name in _TARGET_NAMES if name in by_key), None)
    if named is not None:
        return named
    last = free[-1]
    if task == "clustering":
        return last if last == usable[-1] and len(usable) > 2 else None
    if "y" in by_key and not any(_key(column) == "x" for column in typed):
        return by_key["y"]
    # Two measurements and nothing else are points in a plane.
    points = len(usable) <= 2 and not _holds_classes(typed[last]) and _key(typed[last]) != "y"
    return None if points and task is None and all(typed[i].kind == "number" for i in usable) else last


def _check_target(column: TypedColumn, task: Task) -> None:
    name = quoted(column.name)
    if column.distinct < 2:
        raise StudioError(f"{name} cannot be the target: {column.objection}, so there is nothing to learn.")
    if task == "regression" and column.kind != "number":
        example = next((f", such as {quoted(label)}" for label in column.labels[-1:]), "")
        raise StudioError(f"Regression needs a target of numbers, and {name} holds words{example}.")


def _coded(column: TypedColumn, as_categories: bool) -> tuple[Feature, Floats]:
    name = quoted(column.name)
    if column.objection == EMPTY:
        raise StudioError(f"{name} cannot be an input: {EMPTY}.")
    if as_categories and column.distinct <= MAX_CATEGORIES:
        column = column.as_categories()
    if column.values is None or (as_categories and column.kind == "number"):
        raise StudioError(f"{name} has over {MAX_CATEGORIES:,} different values: too many to be categories.")
    return Feature(column.name, column.labels), column.values
