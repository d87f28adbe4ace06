"""The JSON part of a .bprun file. These names are the format: they stay when the program's own change."""

from typing import Annotated, Any, Literal

from pydantic import Field

from simulator.base.schema import Count, Index, Number, Section
from simulator.settings.notation import Notation
from simulator.storage.dataset import StoredDataset, StoredFeature

Positive = Annotated[Number, Field(gt=0)]


class StoredRows(StoredDataset):
    """The data set, and how its rows became inputs. The cells are in arrays."""

    features: tuple[StoredFeature, ...] = Field(min_length=1)
    target: StoredFeature | None
    targets: tuple[StoredFeature, ...] = ()  # in place of `target`, where there are several
    image_shape: tuple[Count, Count] | tuple[Count, Count, Count] | None  # with its channels first, or grey
    row_names: tuple[str, ...] = ()  # the columns whose cells are in the arrays row_names/0, row_names/1, …
    inputs: tuple[str, ...]
    derived: tuple[Literal["squares", "product", "sines"], ...]
    target_mean: Number | tuple[Number, ...]  # a list has one for each output
    target_deviation: Positive | tuple[Positive, ...]


class ListDifference(Section):
    """A list, stored as its difference from the same list in the previous `StoredSettings`."""

    kept: Index  # how many of that list's first items this one begins with
    more: tuple[Index, ...]  # the items after those


class StoredSettings(Section):
    """The settings of one model. Every key is written, since a later release may have other defaults."""

    asked: dict[str, Any]  # as the user gave them, with any "auto"
    decided: dict[str, Any]  # with each "auto" replaced by its value
    added: ListDifference  # the points drawn by hand, as indices into RunDescription.points
    erased: ListDifference  # the rows erased by hand
    rows: Index = 0  # 0 for RunDescription.rows, and n for the nth of its `more_rows`
    previous: Index | None = None  # the settings with which the weights were last trained on earlier data
    first_epoch: Index = Field(0, lt=2**53)  # the epochs that had run before these rows came


class StoredEdit(Section):
    """A change of settings or weights on the timeline."""

    update: Index
    label: str
    settings: Index  # into RunDescription.settings
    count: Index  # how many entries of the arrays edits/indices and edits/values are this edit's
    forgets_best: bool = False  # never in format 1, whose runs must replay as they ran


class StoredBest(Section):
    """Early stopping's record of the best epoch so far, in one state."""

    loss: Number | None
    epoch: Index
    values: Index | None  # a row of the best values
    waited: Index  # epochs since the best one
    restored_at: int  # the update at which the best values were last restored, or -1


class StoredBreakpoint(Section):
    """A condition on a metric that pauses training."""

    metric: str
    side: Literal["above", "below"]
    value: Number
    holding: bool  # its condition is met at the saved position


class StoredStop(Section):
    """Why training stopped, and any learning rate that was offered as a remedy."""

    kind: Literal["breakpoint", "early", "diverged"]
    message: str
    remedy: dict[Literal["training.learning_rate", "competitive.learning_rate"], Number]


class RunDescription(Section):
    """The whole of run.json, but for its format number."""

    rows: StoredRows
    more_rows: tuple[StoredRows, ...] = ()  # after each change of data; in the arrays rows_1/, rows_2/, …
    settings: tuple[StoredSettings, ...] = Field(min_length=1)
    start: Index = 0  # the settings that the timeline begins with
    points: tuple[dict[str, Any], ...]  # every data point that was ever drawn by hand
    edits: tuple[StoredEdit, ...]
    records: tuple[StoredBest, ...] = Field(min_length=2)  # of each checkpoint, then of the present state
    end: Index = Field(lt=2**53)  # the furthest update reached
    metrics: tuple[str, ...]  # the names of the history's curves
    ghost_metrics: tuple[str, ...] | None  # the same for `Run.previous_history`, if there is one
    cursor: Index  # how far the pending update has been stepped through
    breakpoints: tuple[StoredBreakpoint, ...]
    stop: StoredStop | None
    sealed: bool  # the held-out rows are hidden from the user
    looks: Index  # how often the held-out rows were revealed
    relative_source: bool = False  # the table's path is from this file's folder
    notation: Notation = Notation()
    kept_start: bool = False  # the array edits/origins has each starting weight's `Origin`
