"""The quick stage: which columns are targets, which are inputs, and what the task is."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from simulator.base.errors import StudioError
from simulator.base.wording import counted, quoted
from simulator.data.images.pixels import shape_text
from simulator.data.tables.meaning import coding, one_hot, unusable
from simulator.data.tables.meaning.exercises import is_exercise, truth_table_inputs
from simulator.data.tables.meaning.leaks import CodedColumn, find_leaks
from simulator.data.tables.meaning.missing_codes import without_codes
from simulator.data.tables.meaning.pixels import label_place, picture_shape
from simulator.data.tables.meaning.remarks import (
    exercise_note,
    imbalance_notes,
    merge_similar_notes,
    rare_label_notes,
)
from simulator.data.tables.meaning.series import as_series, is_series
from simulator.data.tables.meaning.table import Column, Table
from simulator.data.tables.meaning.target import (
    MANY_CLASSES,
    TargetCandidate,
    TargetGuess,
    by_usual_name,
    guess_class_column,
    guess_labels,
    guess_target,
    holds_classes,
    other_targets,
)
from simulator.data.tables.names import folded, listed, position
from simulator.data.tables.reading.columns import TypedColumn
from simulator.data.tables.reading.parsing import ParsedTable
from simulator.layers.input_spec import ImageShape
from simulator.settings.sources import TASKS_WITHOUT_TARGET, Task

ChosenRole = Literal["input", "category", "ignored"]

_MOST_ROW_NAMES = 3  # columns
_ANOTHER_TARGET = "its name marks it as another target"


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
    assignment = _RoleAssignment(
        replace(parsed, columns=tuple(each.column for each in cleaned)), roles, shape
    )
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
        with_gaps = [feature.name for feature, y in targets if np.isnan(y).any()]
        lacking = (
            f"no {quoted(with_gaps[0])}" if len(with_gaps) == 1 else f"a gap in any of {listed(with_gaps)}"
        )
        notes.append(f"Dropped {counted(dropped, 'row')} with {lacking}.")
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


class _RoleAssignment:
    """Works out which columns are left out, and why, and which are the targets."""

    def __init__(
        self, parsed: ParsedTable, roles: Mapping[str, ChosenRole], told_shape: ImageShape | None
    ) -> None:
        self.told_shape = told_shape
        self.parsed = parsed
        self.names = [column.name for column in parsed.columns]
        self.chosen = {position(name, self.names): role for name, role in roles.items()}
        self.exercise = is_exercise(parsed.columns, parsed.rows)
        self.reasons: dict[int, str] = {}  # for each column that is left out
        self.name_columns: list[int] = []  # the columns that tell the rows apart
        self.class_columns: list[TypedColumn] = []  # those that name an autoencoder's rows, likeliest first
        self.targets: list[TargetCandidate] = []
        self.holds_class_numbers = False  # whether a guessed target is classified, however many its values
        self.image_shape: ImageShape | None = None
        self.notes: list[str] = []  # doubts about the targets, and whether the rows are pictures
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

    @property
    def target_places(self) -> set[int]:
        """The indices of the targets' columns."""
        return {place for each in self.targets for place in each.places}

    def choose_targets(self, names: str | Sequence[str] | None, task: Task | None) -> None:
        """Settle the targets, if there are any. Columns that would give them away are left out."""
        if names is None:
            guess = self._guess(task)
            found = [guess.target] if guess.target else []
            self.holds_class_numbers = guess.holds_class_numbers
            self.notes += filter(None, [guess.note])
        else:
            found = self._named(names)
        if task == "autoencoder":
            self._leave_out_classes(found)
        elif task == "clustering":
            self.reasons |= {
                place: "clustering does not see labels" for each in found for place in each.places
            }
        elif found:
            self.targets = found
            self._leave_out_related()
        elif task is not None:
            raise StudioError(
                f"No column looks like a target for {task}. Set `target` to one of {listed(self.names)}."
            )

    def _possible_pixels(self) -> list[int]:
        """The columns that are inputs so far, and those of a constant number, which a picture would keep."""
        targets = self.target_places
        return [
            index
            for index, column in enumerate(self.parsed.columns)
            if index not in targets
            and (
                index not in self.reasons or (self.reasons[index] == unusable.CONSTANT and not column.labels)
            )
        ]

    def take_as_pixels(self) -> bool:
        """Whether the inputs are a picture's pixels. If so, constant columns are inputs too."""
        places = self._possible_pixels()
        if all(self.chosen.get(index) != "category" for index in places):
            self.image_shape = picture_shape([self.parsed.columns[i] for i in places], self.told_shape)
        if self.image_shape:
            for index in places:
                self.reasons.pop(index, None)
            self.notes.append(f"Each row is a picture of {shape_text(self.image_shape)}.")
        return self.image_shape is not None

    def check_pixel_count(self, pixels: int) -> None:
        """Refuse a shape that fits the inputs neither with their constant columns nor without."""
        places = self._possible_pixels()
        if pixels not in (len(places), len(set(places).difference(self.reasons))):
            raise StudioError(f"data.shape makes {pixels:,} pixels, but a row has {len(places):,} inputs.")

    def _guess_beside_pixels(self) -> TargetGuess | None:
        """The one column, at either end, that is no part of a picture."""
        places = self._possible_pixels()
        end = label_place([self.parsed.columns[index] for index in places], self.told_shape)
        if end is None or self.chosen.get(places[end]) == "input":
            return None
        column = self.parsed.columns[places[end]]
        note = f"The target {quoted(column.name)} is a guess: the other columns are pixels."
        repeats = column.whole and column.distinct <= min(MANY_CLASSES, self.parsed.rows / 2)
        return TargetGuess(TargetCandidate((places[end],), column), note, repeats)

    def _leave_out_related(self) -> None:
        """Leave out the columns that go with the targets, by their names or in a one-hot block."""
        if len(self.names) == len(self.targets) + 1:  # with y against x = 1, 2, 3, …, the count is the input
            self.reasons = {index: why for index, why in self.reasons.items() if why != unusable.ROW_NUMBERS}
        places = self.target_places
        related = dict.fromkeys(
            other_targets(self.names, [each.places[-1] for each in self.targets]), _ANOTHER_TARGET
        )
        for block in self.blocks:
            if places.intersection(block.places):
                related |= dict.fromkeys(block.places, "it is one-hot together with the target")
        related = {
            index: why for index, why in related.items() if index not in self.chosen and index not in places
        }
        others = [
            self.names[i] for i, why in related.items() if why == _ANOTHER_TARGET and i not in self.reasons
        ]
        if len(others) == 1:
            self.notes.append(
                f"{quoted(others[0])} looks like a target too. To predict it, add it as a `target`."
            )
        elif others:
            self.notes.append(
                f"{listed(others, most=4)} look like targets too. To predict them, add each as a `target`."
            )
        self.reasons |= related

    def _leave_out_classes(self, labels: Sequence[TargetCandidate]) -> None:
        """Keep an autoencoder to the numbers: `labels`, and any other words, only name the rows."""
        taken = {place for each in labels for place in each.places}
        columns = self.parsed.columns
        rest = [index for index in range(len(columns)) if index not in self.reasons and index not in taken]
        words = [
            TargetCandidate((i,), columns[i]) for i in rest if columns[i].labels and i not in self.chosen
        ]
        if len(words) == len(rest):  # with no numbers, the words are all that there is to give back
            words = []
        for each in (*labels, *words):
            self.reasons |= dict.fromkeys(each.places, "it only names an autoencoder's rows")
            if each.places[0] not in self.name_columns:
                self.class_columns.append(each.column)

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

    def _named(self, names: str | Sequence[str]) -> list[TargetCandidate]:
        """The targets that the user named. Among several, a column does not stand for its block."""
        known = [*self.names, *(block.column.name for block in self.blocks)]
        if isinstance(names, str):
            names = _separate_names(names, known)
        if not names:
            raise StudioError("`target` must name at least one column.")
        if len(names) == 1:
            return [self._named_alone(names[0], known)]
        singles = [TargetCandidate((index,), column) for index, column in enumerate(self.parsed.columns)]
        candidates = [*singles, *self.blocks]
        targets = [candidates[position(name, known)] for name in names]
        uses = Counter(place for each in targets for place in each.places)
        place, count = uses.most_common(1)[0]
        if count > 1:
            raise StudioError(f"`target` names {quoted(self.names[place])} more than once.")
        return targets

    def _named_alone(self, name: str, known: Sequence[str]) -> TargetCandidate:
        """The one target that the user named: a column, the block that it is in, or a block."""
        index = position(name, known)
        if index >= len(self.names):
            places = self.blocks[index - len(self.names)].places
            index = max(places, key=lambda place: (place not in self.chosen, place))
        return self._whole_block(index) or TargetCandidate((index,), self.parsed.columns[index])

    def _guess(self, task: Task | None) -> TargetGuess:
        """The target where the user named none, among the columns that suit the task."""
        if len(self.names) == 1:
            return TargetGuess(None)
        usable = self._candidates()
        kept_as_input = ("input", "category") if task in TASKS_WITHOUT_TARGET else ("input",)
        free = [each for each in usable if self.chosen.get(each.places[0]) not in kept_as_input]
        if task == "regression":
            free = [each for each in free if each.column.kind == "number"]
        elif task is not None:
            free = [each for each in free if holds_classes(each.column)]
        if named := by_usual_name(free, self.names):
            return TargetGuess(named)
        if beside_pixels := self._guess_beside_pixels():
            return beside_pixels
        if task == "clustering":
            return TargetGuess(guess_labels(free, usable))
        if task == "autoencoder":
            return TargetGuess(guess_class_column(free, usable))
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


def _separate_names(text: str, known: Sequence[str]) -> list[str]:
    """The names in a text such as "Y1, Y2", as typed in a form. A column's own name may hold commas."""
    keys = set(map(folded, known))
    pieces = [piece.strip() for piece in text.split(",")]
    is_list = folded(text) not in keys and any(folded(piece) in keys for piece in pieces)
    return list(filter(None, pieces)) if is_list else [text]


def _coded_targets(assignment: _RoleAssignment, task: Task | None) -> tuple[list[CodedColumn], list[str]]:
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
