"""The `[data]` section of an experiment."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from simulator.base.errors import StudioError
from simulator.base.schema import Auto, Count, Index, Matrix, Number, Section, Seed, Share, Size, setting
from simulator.settings.conventions import DecimalMark, Percent
from simulator.settings.frame import Frame, matched_rows
from simulator.settings.sources import BUILT_IN, FRAME_KEYS, TABLE_KEYS, USUAL_ROWS, Kind, Task

LONGEST_SEQUENCE = 256
LONGEST_GIVEN_TEXT = 200_000  # characters; a saved run repeats them for each change of settings


class DrawnPoint(Section):
    """A row that the user drew on the plot."""

    x: tuple[Number, ...]  # in the data's own units
    y: Number = 0.0  # a class's index, or a regression target
    held_out: StrictBool = False
    validation: StrictBool = False

    @property
    def part(self) -> str:
        """The part of the split that it belongs to."""
        if self.held_out:
            return "held_out"
        return "validation" if self.validation else "train"


class DataSettings(Section):
    """The `[data]` section: where the rows come from, and how they are split and scaled."""

    source: str = setting(
        "moons",
        "Source",
        f"Where the rows come from: {', '.join(BUILT_IN)}, or the path of a table, a text, "
        "a folder of pictures or an IDX file.",
    )
    rows: Auto | Annotated[Count, Field(le=1_000_000)] = setting(
        "auto", "Rows", f"How many rows a generator makes. Auto: {USUAL_ROWS}, and more for sequences."
    )
    noise: Annotated[Size, Field(le=100)] = setting(
        0.2, "Noise", "The standard deviation of the scatter that a generator adds."
    )
    classes: Annotated[Count, Field(ge=2, le=10)] = setting(3, "Classes", "How many blobs there are.")
    trials: str = setting(
        "20 × A+, 20 × AB+",
        "Trials",
        "A conditioning schedule, in order. Letters are cues; + is a reward of 1, +0.5 one of that size, "
        "- is none, and ? is a probe that teaches nothing.",
    )
    delay: Literal["none"] | Annotated[Count, Field(le=20)] = setting(
        "none",
        "Reward delay",
        "The time steps from a trial's cues to its reward. With a delay, each row is one time step, and the "
        "network learns by TD(0).",
    )
    shape: Annotated[tuple[Count, ...], Field(min_length=2, max_length=3)] | None = setting(
        None,
        "Picture shape",
        "Says that each row is a picture of [height, width] or [channels, height, width]. Picture files are "
        "stretched to it: [32, 32] is grey, and [3, 32, 32] colour.",
    )
    length: Auto | Annotated[Count, Field(ge=2, le=LONGEST_SEQUENCE)] = setting(
        "auto", "Length", "The steps of a sequence, or of the window on a text or a series."
    )
    held_out: Auto | Share = setting(
        "auto",
        "Held out",
        "The share of rows kept from training, to test it. Auto: 0.5 for generators, 0.25 for real data, "
        "the test set of pictures that have one, "
        "and none for logic gates, trials, inline points, clustering, truth tables or tables of up to "
        "16 rows.",
    )
    validation: Auto | Share = setting(
        "auto",
        "Validation",
        "The share of the training rows set aside to watch training. Auto: 0.2 with early stopping, else 0.",
    )
    train_rows: Literal["all"] | Count = setting(
        "all", "Training rows", "Use only this many of the training rows. The held-out rows stay the same."
    )
    standardize: Auto | StrictBool = setting(
        "auto",
        "Standardize",
        "Shift and scale each numeric input, and a regression target, to mean 0 and deviation 1 on the "
        "training rows. Pictures are scaled from 0 to 1 instead, each channel as a whole. Auto: on, except "
        "for logic gates, trials, inline points, truth tables and tables of up to 16 rows.",
    )
    derived: tuple[Literal["squares", "product", "sines"], ...] = setting(
        (), "Derived inputs", "Extra inputs computed from the two that 2-D data has, after any scaling."
    )
    seed: Auto | Seed = setting("auto", "Data seed", "Seeds the rows and the split. Auto: the main seed.")
    keep_weights: StrictBool = setting(
        False,
        "Keep weights",
        "When the data changes and its inputs and outputs have the same shapes, go on from the trained "
        "weights on the same timeline, to show forgetting and transfer. The new rows are scaled as the "
        "earlier ones were.",
        live=True,
    )
    target: str | Annotated[tuple[str, ...], Field(min_length=1)] | None = setting(
        None,
        "Target",
        "The table's column to predict, or several: all numbers, or each of two classes. Alone, one of a "
        "block of one-hot columns names the block.",
    )
    task: Task | None = setting(
        None,
        "Task",
        "What to do with a table or with inline points. Any source can train an autoencoder, whose targets "
        'are its inputs. "forecast" predicts the next value of a series, and "text" the next character of '
        "a file.",
    )
    positive: str | None = setting(
        None,
        "Positive class",
        "Of two classes, the one whose target is 1, and whose probability a single output gives. "
        "By default, the later in alphabetical or numerical order.",
    )
    missing: tuple[Number, ...] | None = setting(
        None,
        "Missing codes",
        "Numbers that stand for a missing value in a table, such as [-999]. By default, a repeated code such "
        "as -99, -200 or -999 that lies far outside its column's other values. "
        "[] takes every number as it is.",
    )
    sheet: str | None = setting(None, "Sheet", "The sheet of a workbook to read.")
    roles: dict[str, Literal["input", "category", "ignored"]] = setting(
        {}, "Roles", "What to do with a table's columns, by name."
    )
    header: StrictBool | None = setting(None, "Header", "Whether a table's first row names its columns.")
    decimal: DecimalMark | None = setting(None, "Decimal mark", "A table's decimal mark.")
    encoding: str | None = setting(None, "Encoding", 'The encoding of a text table, such as "cp1251".')
    percent: Percent | None = setting(
        None, "Percentages", 'How a table\'s 40% is read: as 0.4 ("fraction", the default) or 40 ("points").'
    )
    x: Matrix | tuple[Number, ...] | SkipJsonSchema[Frame] = setting(
        (),
        "Inputs",
        'Inline rows, which are used as they are. They make the source "points". From Python, also an array '
        "or a data frame, which is read as a table is.",
    )
    y: tuple[Number, ...] | Matrix | SkipJsonSchema[Frame] = setting(
        (),
        "Targets",
        "Inline targets: class indices from 0, classes as −1 and 1, or numbers. For several outputs, a row "
        "of them for each row of x. With labels, the rows are read as a table is.",
    )
    text: str | None = setting(
        None, "Text", 'A text whose next character is to be predicted. It makes the source "text".'
    )
    held_out_rows: tuple[Index, ...] | None = setting(
        None, "Held-out rows", "An explicit split: the rows to hold out, counted from 0."
    )
    validation_rows: tuple[Index, ...] | None = setting(
        None, "Validation rows", "An explicit split: the rows to validate on, counted from 0."
    )
    added: tuple[DrawnPoint, ...] = setting(
        (), "Drawn points", "Points drawn by hand, each with x, y, and held_out or validation.", live=True
    )
    erased: tuple[Index, ...] = setting((), "Erased rows", "Rows erased by hand, counted from 0.", live=True)

    @model_validator(mode="before")
    @classmethod
    def _inline_rows_name_the_source(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        keys = matched_rows(keys)
        if keys.get("text"):
            return {"source": "text", **keys}
        return {"source": "points", **keys} if keys.get("x") else keys

    @property
    def image_shape(self) -> tuple[int, int, int] | None:
        """`shape` as (channels, height, width)."""
        return (math.prod(self.shape[:-2]), self.shape[-2], self.shape[-1]) if self.shape else None

    @property
    def is_timed(self) -> bool:
        """Whether the rows are the time steps of conditioning trials."""
        return self.source == "conditioning" and self.delay != "none"

    @property
    def row_count(self) -> int:
        """How many rows a generator is to make."""
        if self.rows != "auto":
            return self.rows
        return BUILT_IN[self.source].rows if self.source in BUILT_IN else USUAL_ROWS

    @field_validator("text")
    @classmethod
    def _a_long_text_belongs_in_a_file(cls, text: str | None) -> str | None:
        if text and len(text) > LONGEST_GIVEN_TEXT:
            raise StudioError(
                f"it has {len(text):,} characters, and the limit is {LONGEST_GIVEN_TEXT:,}. "
                "Save a longer text as a file, and open that."
            )
        return text

    @field_validator("positive", mode="before")
    @classmethod
    def _a_class_may_be_a_number(cls, label: Any) -> Any:
        return str(label).removesuffix(".0") if isinstance(label, int | float) else label


def kind_of(data: DataSettings) -> Kind:
    """Whether the rows are exact, generated or real. Tables, data frames and series are real."""
    if data.source not in BUILT_IN or isinstance(data.x, Frame) or data.task == "forecast":
        return "real"
    return BUILT_IN[data.source].kind


def keys_of(data: DataSettings) -> tuple[str, ...]:
    """The `[data]` keys that this source reads."""
    if isinstance(data.x, Frame):
        return FRAME_KEYS
    return BUILT_IN[data.source].keys if data.source in BUILT_IN else TABLE_KEYS


def rows_identity(data: DataSettings, seed: int) -> tuple[object, ...]:
    """A key that is equal for two settings that load the same rows."""
    seeded = seed if kind_of(data) == "generated" else None
    return (
        data.source,
        seeded,
        data.positive,
        data.shape,
        data.length,
        data.task,
        *(data.row_count if key == "rows" else getattr(data, key) for key in keys_of(data)),
    )
