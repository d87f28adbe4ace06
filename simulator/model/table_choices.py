"""What the user decides about a table, and where pasted ones are kept. Quick to import, unlike the reader."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from simulator.base.errors import Progress, StudioError
from simulator.base.folders import user_folder
from simulator.layers.input_spec import ImageShape
from simulator.model.model import Model
from simulator.settings.conventions import DecimalMark, Percent
from simulator.settings.data_section import DataSettings
from simulator.settings.experiment import OUTDATES, Experiment
from simulator.settings.sources import TABLE_KEYS, TASKS_WITHOUT_TARGET, Task

if TYPE_CHECKING:
    from simulator.data.tables import ChosenRole, ParsedTable, Table


@dataclass(frozen=True, slots=True)
class TableChoices:
    """A table's `[data]` keys. None leaves one to be decided from the file."""

    target: str | tuple[str, ...] | None = None
    task: Task | None = None
    roles: Mapping[str, "ChosenRole"] = field(default_factory=dict)
    positive: str | None = None
    missing: tuple[float, ...] | None = None
    sheet: str | None = None
    header: bool | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    percent: Percent | None = None

    @classmethod
    def of(cls, data: DataSettings) -> Self:
        return cls(**{key: getattr(data, key) for key in TABLE_KEYS})

    @property
    def targets(self) -> tuple[str, ...]:
        """The names in `target`, however many."""
        return (self.target,) if isinstance(self.target, str) else self.target or ()

    def parse(self, path: Path, progress: Progress) -> "ParsedTable":
        """Read the file as these choices say: the slow stage."""
        from simulator.data.tables import parse_table  # PyArrow is slow to import

        return parse_table(
            path,
            sheet=self.sheet,
            header=self.header,
            decimal=self.decimal,
            encoding=self.encoding,
            percent=self.percent,
            progress=progress,
        )

    def interpret(self, parsed: "ParsedTable", shape: ImageShape | None = None) -> "Table":
        """Give the columns their roles as these choices say: the quick stage."""
        from simulator.data.tables import interpret  # PyArrow is slow to import

        return interpret(
            parsed,
            target=self.target,
            task=self.task,
            roles=self.roles,
            positive=self.positive,
            missing=self.missing,
            shape=shape,
        )

    def without_column_choices(self) -> Self:
        """Without the choices that name columns, for a reading that may name them otherwise."""
        return replace(self, target=None, task=None, roles={}, positive=None)

    def spelt_as_in(self, table: "Table") -> Self:
        """These choices with columns named exactly as in the table, which the methods below need."""
        from simulator.data.tables.names import folded, position  # PyArrow is slow to import

        names = [column.name for column in table.columns]
        roles = {names[position(name, names)]: role for name, role in self.roles.items()}
        if len(table.targets) > 1:
            return replace(self, target=table.targets, roles=roles)
        keys = set(map(folded, names))  # a target that is not among them names a one-hot block
        targets = [names[position(name, names)] if folded(name) in keys else name for name in self.targets]
        return replace(self, target=target_setting(targets), roles=roles)

    def with_target(self, target: str | Sequence[str] | None, table: "Table | None") -> Self:
        """These choices with another target, or several. None clusters the rows, or reconstructs them."""
        if target is None:
            return self.with_task("autoencoder" if self.task == "autoencoder" else "clustering", table)
        names = [target] if isinstance(target, str) else target
        roles = {column: role for column, role in self.roles.items() if column not in names}
        task: Task | None = "forecast" if table and table.task == "forecast" and len(names) == 1 else None
        return replace(self, target=target_setting(names), task=task, roles=roles, positive=None)

    def with_more_targets(self, names: Sequence[str], table: "Table") -> Self:
        """These choices with some columns as targets beside the table's own, in the table's order."""
        places = {column.name: place for place, column in enumerate(table.columns)}
        added = [name for name in names if table.columns[places[name]].role != "target"]
        targets = sorted([*table.targets, *added], key=lambda name: places.get(name, 0))
        return self.with_target(targets, table)

    def with_task(self, task: Task, table: "Table | None") -> Self:
        """These choices with another task.

        The targets stay. A task that has none takes measurements back as inputs, but leaves classes out.
        """
        if table and table.task in ("regression", "forecast") and task in TASKS_WITHOUT_TARGET:
            return replace(self, task=task, target=None)
        target = self.target
        if task == "forecast" and table and (table.task not in ("regression", task) or not table.target):
            return replace(self, task=task, target=None, positive=None)  # classes are no series
        if table and task != "autoencoder":  # which finds its own class column, where none was chosen
            target = target or target_setting(table.targets)
        positive = self.positive if task == "classification" else None
        return replace(self, task=task, target=target, positive=positive)

    def with_missing(self, text: str) -> Self:
        """Missing codes as they are typed: numbers, "none" or [] for no code, or nothing for automatic."""
        typed = text.strip().casefold().replace("−", "-")
        if typed in ("", "auto", "automatic"):
            return replace(self, missing=None)
        words = [] if typed == "none" else re.findall(r"[^\s,;\[\]]+", typed)
        with suppress(ValueError):
            codes = tuple(map(float, words))
            if all(map(math.isfinite, codes)):
                return replace(self, missing=codes)
        raise StudioError(f'Missing codes are numbers, such as "-999, -99", or "none"; not "{text.strip()}".')

    def with_role(self, names: list[str], role: "ChosenRole", table: "Table") -> Self:
        """These choices with a role for some columns. If that takes every target, another is guessed."""
        targets = self.targets or table.targets
        target = target_setting([name for name in targets if name not in names])
        task = self.task or (None if table.targets and table.task != "forecast" else table.task)
        roles = {**self.roles, **dict.fromkeys(names, role)}
        of_target = {column.name for column in table.columns if column.role == "target"}
        if of_target and of_target.issubset(names):
            target = None
        if target != target_setting(targets):
            task = task if task in (*TASKS_WITHOUT_TARGET, "forecast") else None
            return replace(self, target=target, task=task, roles=roles, positive=None)
        if of_target.intersection(names):  # a one-hot block comes apart, and one of its columns remains
            return replace(self, roles=roles, target=target, positive=None)
        return replace(self, target=target, task=task, roles=roles)

    def _decided(self, table: "Table") -> Self:
        """These choices with the table's targets and task, so that neither is a guess any more."""
        return replace(self, target=target_setting(table.targets), task=table.task) if table.targets else self

    def changes(self, path: Path, table: "Table", experiment: Experiment) -> dict[str, object]:
        """The dotted keys that put an experiment on this table, with a network if the task needs one."""
        keys: dict[str, object] = {
            f"data.{key}": value for key, value in asdict(self._decided(table)).items()
        }
        if table.task != "clustering" and not experiment.network:
            keys["network"] = {}
        return {"data.source": str(path), **keys}

    @staticmethod
    def _has_rows_of(table: "Table", model: Model) -> bool:
        """Whether the file still gives as many rows as the model has."""
        if table.task == "forecast":
            return len(table.dataset(model.experiment.data.length).y) == len(model.dataset.y)
        return table.rows - table.dropped == len(model.dataset.y)

    def model(self, path: Path, table: "Table", earlier: Model | None = None) -> Model:
        """The table with default settings, or with those of the `earlier` model of the same file."""
        if earlier is None:
            experiment = Experiment().changed(self.changes(path, table, Experiment()))
        elif self == self.of(earlier.experiment.data) and self._has_rows_of(table, earlier):
            experiment = earlier.experiment
        else:
            changes = dict.fromkeys(OUTDATES["data.source"]) | self.changes(path, table, earlier.experiment)
            experiment = earlier.experiment.changed(changes)
        # Read as the experiment would read it, where the target is no longer a guess.
        return Model.build(
            experiment,
            self._decided(table)
            .interpret(table.parsed, experiment.data.image_shape)
            .dataset(experiment.data.length),
        )


def target_setting(targets: Sequence[str]) -> str | tuple[str, ...] | None:
    """Names as `data.target` holds them: none, one name, or several."""
    return targets[0] if len(targets) == 1 else tuple(targets) or None


def keep_pasted(text: str) -> Path:
    """Save pasted text as a file, so that an experiment can name it. The same text is the same file."""
    if len(text.strip().splitlines()) < 2:
        raise StudioError(
            "The clipboard holds no table. Copy some rows, from a spreadsheet say, and paste again."
        )
    content = text.encode(errors="replace")
    path = user_folder() / "pasted" / f"pasted-{hashlib.sha256(content).hexdigest()[:8]}.txt"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise StudioError(f"Cannot keep the pasted table in {path.parent}: {error.strerror}.") from error
    return path
