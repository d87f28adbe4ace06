"""The JSON part of a .bprun file. These names are the format: they stay when the program's own change."""

from typing import Any, Literal

from pydantic import Field

from simulator.base.schema import Index, Number, Section
from simulator.storage.row_description import StoredRows


class ListDifference(Section):
    """A list that begins with so many items of the one before."""

    kept: Index
    more: tuple[Index, ...]


class StoredSettings(Section):
    """Every key is written, since a later release may have other defaults."""

    asked: dict[str, Any]
    decided: dict[str, Any]
    added: ListDifference  # of places in the description's points
    erased: ListDifference


class StoredEdit(Section):
    update: Index
    label: str
    settings: Index  # into the description's
    count: Index  # how many of the edited values are this one's
    forgets_best: bool = False  # never in format 1, whose runs must replay as they ran


class StoredBest(Section):
    """Early stopping's, in one state."""

    loss: Number | None
    epoch: Index
    values: Index | None  # a row of the best values
    waited: Index
    restored_at: int


class StoredBreakpoint(Section):
    metric: str
    side: Literal["above", "below"]
    value: Number
    holding: bool


class StoredStop(Section):
    kind: Literal["breakpoint", "early", "diverged"]
    message: str
    remedy: dict[Literal["training.learning_rate", "competitive.learning_rate"], Number]


class RunDescription(Section):
    rows: StoredRows
    settings: tuple[StoredSettings, ...] = Field(min_length=1)  # the first is the start's
    points: tuple[dict[str, Any], ...]  # all that were ever drawn
    edits: tuple[StoredEdit, ...]
    records: tuple[StoredBest, ...] = Field(min_length=2)  # of each checkpoint, then of the position
    end: Index = Field(lt=2**53)
    metrics: tuple[str, ...]
    ghost_metrics: tuple[str, ...] | None
    cursor: Index
    breakpoints: tuple[StoredBreakpoint, ...]
    stop: StoredStop | None
    sealed: bool
    looks: Index
    relative_source: bool = False  # the table's path is from this file's folder
