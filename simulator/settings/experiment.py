"""The validated, frozen description of an experiment.

The TOML file, the settings form, the error messages and the reference page all derive from it and its
sections.
"""

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, field_validator, model_validator

from simulator.base.errors import StudioError
from simulator.base.schema import (
    Count,
    Index,
    Section,
    Seed,
    dotted,
    plain,
    setting,
    validated,
)
from simulator.settings.competitive_section import CompetitiveSettings
from simulator.settings.data_section import DataSettings, DrawnPoint
from simulator.settings.frame import with_frames
from simulator.settings.network_section import NetworkSettings
from simulator.settings.notation import Notation
from simulator.settings.sources import BUILT_IN, TABLE_KEYS
from simulator.settings.training_section import OUTPUTS_OF_LOSS, TrainingSettings


class CrossValidationSettings(Section):
    """The `[cross_validation]` section: the folds, and the settings to compare on them."""

    folds: Annotated[Count, Field(ge=2)] | Literal["leave_one_out"] | tuple[tuple[Index, ...], ...] = setting(
        5, "Folds", "How many folds, or each fold's validation rows, counted from 0.", live=True
    )
    grid: dict[str, tuple[Any, ...]] = setting(
        {}, "Grid", 'Values to try for each key, such as "training.weight_decay" = [0, 0.01].', live=True
    )
    candidates: tuple[dict[str, Any], ...] = setting(
        (), "Candidates", "Sets of changed keys to try, in place of a grid.", live=True
    )

    @field_validator("grid", mode="before")
    @classmethod
    def _keys_need_no_quotes(cls, grid: Any) -> Any:
        return dotted(grid) if isinstance(grid, dict) else grid


OBJECTIVE = ("network.output", "training.loss")
# Keys whose values make sense only for one network shape, set of rows, task or source.
OF_THE_SHAPE = ("network.start", "network.frozen", "network.silenced")
_OF_THE_ROWS = ("data.held_out_rows", "data.validation_rows", "data.erased")
_OF_THE_TASK = (*OF_THE_SHAPE, *_OF_THE_ROWS, "data.added", *OBJECTIVE)
_OF_A_SOURCE = (*TABLE_KEYS, "x", "y", "text", "derived", "train_rows", "shape", "length")

# Changing a key on the left returns those on the right to their defaults: they described the old value.
OUTDATES: dict[str, tuple[str, ...]] = {
    "data.source": (*_OF_THE_TASK, *(f"data.{key}" for key in _OF_A_SOURCE), "competitive.start", "exercise"),
    "data.target": (*_OF_THE_TASK, "data.positive"),
    "data.task": (*_OF_THE_TASK, "data.positive"),
    "data.positive": ("data.added",),
    "data.missing": _OF_THE_TASK,
    "data.roles": _OF_THE_TASK,
    "data.sheet": _OF_THE_TASK,
    "data.header": _OF_THE_TASK,
    "data.classes": _OF_THE_TASK,
    "data.trials": (*OF_THE_SHAPE, *_OF_THE_ROWS),
    "data.delay": (*OF_THE_SHAPE, *_OF_THE_ROWS, "data.derived"),
    "data.text": _OF_THE_TASK,
    "data.shape": OF_THE_SHAPE,
    "data.length": (*OF_THE_SHAPE, *_OF_THE_ROWS),
    "data.rows": _OF_THE_ROWS,
    "data.held_out": ("data.held_out_rows", "data.validation_rows"),
    "data.validation": ("data.validation_rows",),
    "data.derived": OF_THE_SHAPE,
    "network.hidden": OF_THE_SHAPE,
    "network.bias": OF_THE_SHAPE,
    "network.one_per_class": OF_THE_SHAPE,
    "network.batch_norm": ("network.frozen",),
    "network.init": ("network.start",),
    "competitive.units": ("competitive.start", "competitive.rows", "competitive.columns"),
    "competitive.rows": ("competitive.start", "competitive.units"),
    "competitive.columns": ("competitive.start", "competitive.units"),
}


class Experiment(Section):
    """Every setting of a run, by section. It is frozen: `changed` makes a copy that differs."""

    seed: Seed = setting(0, "Seed", "Seeds everything random: starting weights, order, dropout and noise.")
    exercise: StrictBool = setting(
        False,
        "Exercise",
        "Show inline rows as an exercise, whose numbers are typed on the diagram. A target may then be a "
        "number that the output cannot reach.",
    )
    data: DataSettings = DataSettings()
    network: NetworkSettings | None = None
    training: TrainingSettings = TrainingSettings()
    competitive: CompetitiveSettings | None = None
    cross_validation: CrossValidationSettings = CrossValidationSettings()
    notation: Notation = Notation()

    @model_validator(mode="before")
    @classmethod
    def _something_learns(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and keys.get("network") is None and keys.get("competitive") is None:
            return {**keys, "network": {}}
        return keys

    @classmethod
    def from_dict(cls, keys: Mapping[str, Any], folder: Path | None = None) -> Self:
        """Validate nested keys. A table's path is relative to `folder`, or else to the working folder."""
        experiment = cls.as_written(keys)
        source = experiment.data.source
        if source in (*BUILT_IN, "") or (folder is None and not _is_relative_file(source)):
            return experiment
        source = str(((folder or Path.cwd()) / Path(source).expanduser()).resolve())
        return experiment.model_copy(update={"data": experiment.data.model_copy(update={"source": source})})

    @classmethod
    def as_written(cls, keys: Mapping[str, Any]) -> Self:
        """`from_dict`, but leaving a table's path as it is, for a lesson that carries its own rows."""
        return validated(cls, plain(with_frames(keys)))

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read an experiment's TOML file."""
        return cls.from_dict(read_toml(Path(path)), Path(path).parent)

    def to_dict(self) -> dict[str, Any]:
        """The keys that differ from their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def value(self, key: str) -> Any:
        """The value of a dotted key such as "training.epochs"; None in a section that is absent."""
        found: Any = self
        for name in key.split("."):
            found = getattr(found, name) if found is not None else None
        return found

    def with_drawing(self, added: Iterable[DrawnPoint] = (), erased: Iterable[int] = ()) -> Self:
        """A copy with these drawn points and erased rows.

        It is not validated again, so that every edit on a timeline shares the earlier points.
        """
        data = self.data.model_copy(update={"added": tuple(added), "erased": tuple(erased)})
        return self.model_copy(update={"data": data})

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with dotted keys set. None returns a key to its default, or removes a section.

        Settings that no longer fit return to their defaults. `model/changing.py` keeps them where it can.
        """
        changes = plain(with_frames(changes))
        keys = self.to_dict()
        for key, value in {**self._outdated_by(changes), **changes}.items():
            section, _, name = key.rpartition(".")
            if section and not isinstance(keys.get(section, {}), dict):
                raise StudioError(f'"{key}" cannot be set, since "{section}" is not a table of settings.')
            if value is None:
                table = keys.get(section, {}) if section else keys
                table.pop(name, None)
            else:
                table = keys.setdefault(section, {}) if section else keys
                table[name] = value
        return self.from_dict(keys)

    def _outdated_by(self, changes: Mapping[str, Any]) -> dict[str, None]:
        """The further changes that return outdated keys to their defaults."""
        outdated = {
            other: None
            for key, value in changes.items()
            if key in OUTDATES and (value != plain(self.value(key)) or key == "network.init")
            for other in OUTDATES[key]
        }
        for key in changes.keys() & {"data.x", "data.y"}:
            if self.value(key) and _columns_of(changes[key]) != _columns_of(plain(self.value(key))):
                outdated |= dict.fromkeys(OF_THE_SHAPE)
        if isinstance(self.value("competitive.start"), str):  # only given positions go out of date
            outdated.pop("competitive.start", None)
        output, loss = (changes.get(key, self.value(key)) for key in OBJECTIVE)
        if changes.keys() & set(OBJECTIVE) and not _go_together(output, loss):
            outdated |= dict.fromkeys(OBJECTIVE)
        return outdated


def _columns_of(rows: Any) -> int:
    """How many columns inline rows have. A flat list is one."""
    return len(rows[0]) if isinstance(rows, list) and rows and isinstance(rows[0], list) else 1


def _is_relative_file(source: str) -> bool:
    return not Path(source).is_absolute() and os.path.exists(source)  # noqa: PTH110 (never raises)


def _go_together(output: object, loss: object) -> bool:
    """Whether an output and a loss can go together."""
    if output in (None, "auto") or loss in (None, "auto"):
        return True
    return output in OUTPUTS_OF_LOSS.get(str(loss), ())


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise StudioError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise StudioError(f"{path.name} is not in UTF-8, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise StudioError(f"{path.name} is not valid TOML: {error}.") from error
