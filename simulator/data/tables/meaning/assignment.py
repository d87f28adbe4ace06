"""Choosing a table's targets, and the columns to leave out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from simulator.base.errors import StudioError
from simulator.base.wording import quoted
from simulator.data.images.pixels import shape_text
from simulator.data.tables.meaning import one_hot, unusable
from simulator.data.tables.meaning.exercises import is_exercise, truth_table_inputs
from simulator.data.tables.meaning.pixels import label_place, order_notes, picture_shape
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

_ANOTHER_TARGET = "its name marks it as another target"


class RoleAssignment:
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
            self.notes += order_notes([self.parsed.columns[index] for index in places])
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
