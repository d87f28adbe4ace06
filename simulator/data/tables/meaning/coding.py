"""Columns as the numbers that a data set holds: an input, one target, or several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from simulator.base.errors import StudioError
from simulator.base.table_limits import MAX_CATEGORIES
from simulator.base.wording import quoted
from simulator.data.dataset import Feature
from simulator.data.tables.meaning import unusable
from simulator.data.tables.meaning.leaks import CodedColumn
from simulator.data.tables.meaning.target import holds_classes
from simulator.data.tables.names import folded, listed
from simulator.data.tables.reading.columns import TypedColumn
from simulator.settings.sources import Task

_ZERO_AND_ONE = ("0", "1")
_SIGNED = ("-1", "1")


def coded(column: TypedColumn, as_categories: bool) -> CodedColumn:
    """The column as a feature and its values, which for categories are indices."""
    name = quoted(column.name)
    if not column.distinct:
        raise StudioError(f"{name} cannot be an input: {unusable.EMPTY}.")
    if as_categories and column.distinct <= MAX_CATEGORIES:
        column = column.as_categories()
    if column.values is None or (as_categories and column.kind == "number"):
        raise StudioError(f"{name} has over {MAX_CATEGORIES:,} different values: too many to be categories.")
    return Feature(column.name, column.labels), column.values


def coded_target(column: TypedColumn, task: Task, exercise: bool) -> CodedColumn:
    """The column as the target of this task, or an error that says why it cannot be."""
    _check_varied(column, exercise)
    if task == "regression" and column.kind != "number":
        example = next((f", such as {quoted(label)}" for label in column.labels[-1:]), "")
        raise StudioError(
            f"Regression needs a target of numbers, and {quoted(column.name)} holds words{example}."
        )
    feature, values = coded(column, task == "classification")
    if len(feature.categories) != 1:
        return feature, values
    # An exercise may show only one of its two classes.
    (label,) = feature.categories
    if label in _ZERO_AND_ONE:
        return Feature(column.name, _ZERO_AND_ONE), values + int(label)
    return Feature(column.name, (f"not {label}", label)), values + 1


def coded_targets(
    columns: Sequence[TypedColumn], task: Task | None, exercise: bool
) -> tuple[list[CodedColumn], list[str]]:
    """Several targets, all yes/no or all numbers, and notes on the words that became numbers."""
    for column in columns:
        _check_varied(column, exercise)
        if column.distinct > 2 and (column.kind != "number" or task == "classification"):
            raise StudioError(
                f"{quoted(column.name)} has {column.distinct:,} categories, so it cannot be one of several "
                "targets, which are numbers or have two classes each. Predict it alone."
            )
    if task != "regression" and _are_signs(columns):
        return [_as_signs(column) for column in columns], []
    is_yes_or_no = all(column.distinct <= 2 and holds_classes(column) for column in columns)
    if task == "classification" or (task is None and is_yes_or_no):
        return [coded_target(column, "classification", exercise) for column in columns], []
    targets, notes = [], []
    for column in columns:
        feature, values = coded_target(
            column, "regression" if column.kind == "number" else "classification", exercise
        )
        if feature.categories:
            no, yes = map(quoted, feature.categories)
            notes.append(f"{quoted(feature.name)} is predicted as a number: 0 for {no} and 1 for {yes}.")
        targets.append((replace(feature, categories=()), values))
    return targets, notes


def with_positive(targets: Sequence[CodedColumn], label: str | None) -> list[CodedColumn]:
    """The targets with `label` as class 1. Of several, those that lack such a class stay as they are."""
    if label is None:
        return list(targets)
    has_label = [folded(label) in map(folded, feature.categories) for feature, _ in targets]
    if len(targets) > 1 and not any(has_label):
        classes = list(dict.fromkeys(name for feature, _ in targets for name in feature.categories))
        held = f"have the classes {listed(classes)}" if classes else "are quantities"
        raise StudioError(f"data.positive cannot be {quoted(label)}: the targets {held}.")
    return [
        feature.with_positive(label if applies or len(targets) == 1 else None, values)
        for (feature, values), applies in zip(targets, has_label, strict=True)
    ]


def typed_no(targets: Sequence[Feature]) -> Literal[0, -1] | None:
    """What stands for a no, where every target's classes are written as 0 and 1, or all as −1 and 1."""
    classes = {feature.categories for feature in targets}
    if classes == {_ZERO_AND_ONE}:
        return 0
    return -1 if classes == {_SIGNED} else None


def _check_varied(column: TypedColumn, exercise: bool) -> None:
    if column.distinct < (1 if exercise else 2):
        why = unusable.CONSTANT if column.distinct else unusable.EMPTY
        raise StudioError(f"{quoted(column.name)} cannot be the target: {why}, so there is nothing to learn.")


def _are_signs(columns: Sequence[TypedColumn]) -> bool:
    """Whether the columns hold just −1 and 1 between them."""
    if any(column.kind != "number" or column.distinct > 2 for column in columns):
        return False
    return {label for column in columns for label in column.as_categories().labels} == set(_SIGNED)


def _as_signs(column: TypedColumn) -> CodedColumn:
    """A column of −1 and 1 as two classes, even if it shows only one of them."""
    assert column.values is not None
    return Feature(column.name, _SIGNED), (column.values + 1) / 2
