"""What a run answers, for its own rows or for a new table's, in the data's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Cells, Floats, Integers
from simulator.base.errors import Progress, StudioError, ignore_progress, stage_of
from simulator.base.wording import counted
from simulator.data.dataset import Dataset, Feature
from simulator.data.images.new_pictures import read_new_pictures
from simulator.data.split import LARGEST_VALUE
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.settings.display_names import PART_NAMES
from simulator.storage.overwriting import source_files
from simulator.storage.sheet import Sheet, SheetColumn, labels
from simulator.training.seal import SEALED_NOTE
from simulator.training.snapshot import Snapshot

BLOCK = 8_192  # rows between reports of progress
FAR_OUTSIDE = "far outside training range"  # the column that names such inputs
_SEQUENCES_AS_A_TABLE = (
    "Predicting takes a table with a column for each step. "
    "For one sequence or a prompt, use Try your own, or simulator.answer_sequence."
)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class PredictionSheet(Sheet):
    """A new table's own columns, then the predictions, then what explains them, such as probabilities."""

    predicted: range = range(0)  # the places of the predictions: one for each target
    pictures: Cells | None = None  # (rows, pixels) as they were read, where the rows came as pictures


def predictions(snapshot: Snapshot, progress: Progress = ignore_progress) -> Sheet:
    """Every row of the run, in the data's order, with drawn points last."""
    model, dataset = snapshot.model, snapshot.model.dataset
    parts = model.parts
    rows = np.concatenate([part.rows for part in parts.values()])
    part_of = np.repeat(np.arange(len(parts)), [len(part) for part in parts.values()])[np.argsort(rows)]
    rows = np.sort(rows)
    x = _own_inputs(model, rows)
    y = dataset.y.reshape(len(dataset.y), -1)  # a column for each target
    y = np.vstack([y, *([point.y] for point in model.settings.data.added)])[rows]
    unnamed = [""] * len(model.settings.data.added)
    row_names = [
        (names.column, np.array([*names.cells, *unnamed], object)[rows]) for names in dataset.row_names
    ]
    given = [
        *map(as_given, _with_named_symbols(dataset).features, x.T),
        *(_at_each_step("target", dataset, y) if dataset.each_step else map(as_given, dataset.targets, y.T)),
    ]
    answers = _answers(snapshot, x, progress)
    own = named_apart([*row_names, *given], ["row", "part", *(name for name, _ in answers)])
    return Sheet(
        [
            ("row", rows + 1),
            *own[: len(row_names)],
            ("part", labels([PART_NAMES[name] for name in parts], part_of)),
            *own[len(row_names) :],
            *answers,
        ],
        (SEALED_NOTE,) if snapshot.sealed else (),
        source_files(model.experiment),
    )


def predict_table(
    snapshot: Snapshot, table: Any, progress: Progress = ignore_progress, **reading: Any
) -> PredictionSheet:
    """The cells of a file, an array or a data frame, followed by what the run predicts for each row.

    It is read and prepared as the training rows were. `reading` sets `sheet`, `header`, `decimal`,
    `encoding` or `percent` otherwise. Pictures, as files, a folder or an array, are named and not repeated.
    A series is forecast at each of its steps, and one step beyond.
    """
    model = snapshot.model
    pictures = read_new_pictures(
        table, model.dataset, model.split["train"], stage_of(progress, 0, 3, length=2)
    )
    if pictures:
        own = [(name, np.array(cells, object)) for name, cells in pictures.columns.items()]
        return _predict_named_rows(
            snapshot, pictures.x, own, pictures.notes, pictures.paths, stage_of(progress, 2, 3)
        )
    from simulator.data.tables.new_table.for_run import (  # PyArrow is slow to import
        column_for_output,
        read_for_run,
    )
    from simulator.data.tables.new_table.series import read_new_series

    files = [Path(table).expanduser().absolute()] if isinstance(table, str | PathLike) else []
    if model.dataset.is_series and (windows := read_new_series(table, model.dataset, reading)):
        own = [(each.column, np.array(each.cells, object)) for each in windows.row_names]
        own.append(as_given(windows.targets[0], windows.y))
        return _predict_named_rows(snapshot, windows.x, own, windows.notes, files, progress)
    dataset = _with_named_symbols(model.dataset)
    try:
        new = read_for_run(table, dataset, model.settings.data, reading, stage_of(progress, 0, 3))
    except StudioError as error:
        if not dataset.symbols:
            raise
        raise StudioError(f"{error} {_SEQUENCES_AS_A_TABLE}") from error
    if dataset.sequence and dataset.symbols:
        steps = [new.grid.written(place).to_pylist() for place in new.places]
        new = replace(new, x=_symbol_indices(steps, dataset.sequence.labels))
    answers, notes = _answers_and_doubts(snapshot, new.x, stage_of(progress, 1, 3))
    own, texts = [], []
    for place, name in enumerate(new.names):
        progress((2 + place / len(new.names)) / 3)
        values, text = column_for_output(new, place)
        own.append((name, values))
        texts.append(text)
    own = named_apart(own, ["row", *(name for name, _ in answers)])
    first_answer = 1 + len(own)
    return PredictionSheet(
        [("row", np.arange(len(new.x)) + 1), *own, *answers],
        (*notes, *new.notes),
        (*source_files(model.experiment), *files),
        {name: text for (name, _), text in zip(own, texts, strict=True) if text is not None},
        range(first_answer, first_answer + _prediction_count(model)),
    )


def _predict_named_rows(
    snapshot: Snapshot,
    x: Floats,
    own: list[SheetColumn],
    notes: Sequence[str],
    files: Sequence[Path],
    progress: Progress,
) -> PredictionSheet:
    """The sheet for pictures or windows, whose `own` columns name the rows in place of their many inputs."""
    model = snapshot.model
    answers, doubts = _answers_and_doubts(snapshot, x, progress)
    own = named_apart(own, ["row", *(name for name, _ in answers)])
    return PredictionSheet(
        [("row", np.arange(len(x)) + 1), *own, *answers],
        (*doubts, *notes),
        (*source_files(model.experiment), *files),
        predicted=range(1 + len(own), 1 + len(own) + _prediction_count(model)),
        pictures=x if model.dataset.image_shape else None,
    )


def _answers_and_doubts(
    snapshot: Snapshot, x: Floats, progress: Progress
) -> tuple[list[SheetColumn], list[str]]:
    """The answers for new rows, with columns and notes on what makes them doubtful."""
    model = snapshot.model
    notes = []
    answers = _answers(snapshot, x, progress)
    names, far = _far_outside(model, x)
    if far.any():
        answers.append((FAR_OUTSIDE, np.array([", ".join(names[row]) for row in far], object)))
        notes.append(
            f"{np.count_nonzero(far.any(axis=1)):,} of {counted(len(x), 'row')} had a value far outside the "
            "training range, where a prediction is only a guess."
        )
    gaps = np.isnan(x).sum(axis=1)
    if gaps.any():
        answers.append(("filled inputs", gaps))
        notes.append(
            f"{np.count_nonzero(gaps):,} of {counted(len(x), 'row')} had a missing value or an unknown "
            "category, which was filled from the training rows."
        )
    if untrained := _untrained_categories(model, x):
        notes.append(
            f"Some categories of {', '.join(untrained)} are in no training row: all their inputs are 0."
        )
    if not snapshot.update and not model.hand_set:
        notes.append("The run has not been trained yet.")
    return answers, notes


def _with_named_symbols(dataset: Dataset) -> Dataset:
    """The data set as a table has it: each step of a sequence of symbols is a column of categories."""
    if not (dataset.sequence and dataset.symbols):
        return dataset
    steps = tuple(replace(each, categories=dataset.sequence.labels) for each in dataset.features)
    return replace(dataset, features=steps)


def _symbol_indices(steps: list[list[str]], symbols: tuple[str, ...]) -> Floats:
    """(rows, steps) from each step's cells. Unlike categories, "a" is not "A", and "?" is no gap."""
    indices = {symbol: index for index, symbol in enumerate(symbols)}
    x = np.array([[indices.get(cell, np.nan) for cell in cells] for cells in steps], np.float64).T
    if np.isnan(x).any():
        row, step = np.argwhere(np.isnan(x))[0] + 1
        raise StudioError(f"Row {row:,} has no symbol at step {step} that this run knows.")
    return np.ascontiguousarray(x)


def _at_each_step(name: str, dataset: Dataset, classes: NDArray[Any]) -> list[SheetColumn]:
    """A column for each step of (rows, steps) classes."""
    return [(f"{name} at step {step}", labels(dataset.classes, own)) for step, own in enumerate(classes.T, 1)]


def _own_inputs(model: Model, rows: Integers) -> Floats:
    """(rows, features) in the data's own units. Drawn points count on from the data set's end."""
    drawn = [point.x for point in model.settings.data.added]
    x: Floats = np.vstack([model.dataset.x, *drawn]) if drawn else model.dataset.x
    return x[rows]


def _far_outside(model: Model, x: Floats) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The features' names, and (rows, features) which pass the training range by over half of its width.

    A picture's pixels share the range of their channel, and count as one feature.
    """
    dataset = model.dataset
    if dataset.image_shape:
        low, high = (each[:, None] for each in dataset.channel_ranges(model.split["train"]))
        far = is_far_outside(x.reshape(len(x), len(low), -1), low, high).any(axis=(1, 2))
        return np.array(["pixels"], object), np.reshape(far, (-1, 1))
    trained = _own_inputs(model, model.train.rows)
    low, high = np.fmin.reduce(trained), np.fmax.reduce(trained)  # these pass over NaN
    is_number = np.array([not (feature.categories or dataset.symbols) for feature in dataset.features])
    names = np.array([feature.name for feature in dataset.features], object)
    return names, is_number & is_far_outside(x, low, high)


def is_far_outside(x: Floats, low: Floats, high: Floats) -> NDArray[np.bool_]:
    """Which values pass a range by over half of its width."""
    margin = high / 2 - low / 2
    return (x < low - margin) | (x > high + margin)


def _untrained_categories(model: Model, x: Floats) -> list[str]:
    """The features that have a category which only held-out rows had."""
    scaling = model.preprocessing
    return [
        feature.name
        for at, feature in enumerate(model.dataset.features)
        if feature.categories
        and not (np.isnan(x[:, at]) | np.isin(x[:, at], scaling.category[scaling.feature == at])).all()
    ]


def named_apart(columns: list[SheetColumn], ours: list[str]) -> list[SheetColumn]:
    """The user's columns, where one called "prediction", say, becomes "prediction (table)"."""
    taken = set(ours)
    renamed = []
    for name, values in columns:
        while name in taken:
            name += " (table)"
        taken.add(name)
        renamed.append((name, values))
    return renamed


def as_given(feature: Feature, values: Floats) -> SheetColumn:
    """A column as the data gave it, with categories as their names."""
    return feature.name, labels(feature.categories, values) if feature.categories else values


def _answers(snapshot: Snapshot, x: Floats, progress: Progress) -> list[SheetColumn]:
    """What a run gives for rows in the data's own units: its predictions, and the nearest unit."""
    model = snapshot.model
    blocks = []
    rows = BLOCK // (x.shape[1] if model.dataset.each_step else 1)  # each step has an output for each class
    for start in range(0, len(x), rows):
        progress(start / len(x))
        with np.errstate(over="ignore", invalid="ignore"):
            inputs = model.preprocessing.inputs(x[start : start + rows])
        finite = (np.abs(inputs) <= LARGEST_VALUE).all(axis=1)
        if not finite.all():
            raise StudioError(f"Row {start + finite.argmin() + 1:,} has a value too large to predict from.")
        columns = []
        if model.architecture:
            columns = read_outputs(model, *evaluation.logits_and_outputs(model, snapshot.values, inputs))
        if model.unit_count:
            columns.append(("nearest unit", evaluation.nearest_units(model, snapshot.units, inputs)[0] + 1))
        blocks.append(columns)
    return [
        (pieces[0][0], np.concatenate([values for _, values in pieces]))
        for pieces in zip(*blocks, strict=True)
    ]


def _prediction_count(model: Model) -> int:
    """How many of the answers are predictions. Without a network, that is the nearest unit."""
    if model.architecture is None:
        return 1
    if model.network.loss.steps:
        return model.network.loss.steps
    return len(model.dataset.targets) or len(np.unique(model.preprocessing.feature))


def read_outputs(model: Model, logits: Floats, outputs: Floats) -> list[SheetColumn]:
    """The prediction for each target and, for classes, what the network gave for each."""
    dataset = model.dataset
    if dataset.autoencoder:
        return _reconstructions(model, outputs)
    if dataset.each_step:
        return _at_each_step("prediction", dataset, evaluation.classify(model, np.stack([logits, outputs])))
    names = ["prediction"] if dataset.target else [f"predicted {each.name}" for each in dataset.targets]
    if dataset.task == "regression":
        return list(zip(names, model.preprocessing.targets_in_data_units(outputs).T, strict=True))
    if dataset.classes:
        chosen = [labels(dataset.classes, evaluation.classify(model, np.stack([logits, outputs])))]
        meanings = list(dataset.classes[-outputs.shape[1] :])
    else:
        says_yes = evaluation.says_yes(model, outputs).astype(np.int64)
        chosen = [labels(each.categories, yes) for each, yes in zip(dataset.targets, says_yes.T, strict=True)]
        meanings = [f"{each.name}: {each.categories[1]}" for each in dataset.targets]
    pattern = "P({})" if model.settings.training.loss == "cross_entropy" else "output for {}"
    return [*zip(names, chosen, strict=True), *zip(map(pattern.format, meanings), outputs.T, strict=True)]


def _reconstructions(model: Model, outputs: Floats) -> list[SheetColumn]:
    """What an autoencoder gives back for each feature: a number, or the category with the largest output."""
    scaling = model.preprocessing
    in_data_units = scaling.targets_in_data_units(outputs)
    columns = []
    for index in np.unique(scaling.feature):
        feature = model.dataset.features[index]
        own = scaling.feature == index
        block = in_data_units[:, own]
        values = scaling.category[own][block.argmax(axis=1)] if feature.categories else block[:, 0]
        columns.append((f"reconstructed {feature.name}", as_given(feature, values)[1]))
    return columns
