"""What a run answers, for its own rows or for a new table's, in the data's own units."""

from pathlib import Path
from typing import Any

import numpy as np

from simulator import evaluation
from simulator.arrays import Floats
from simulator.data.dataset import Feature
from simulator.data.split import LARGEST_VALUE
from simulator.errors import Progress, StudioError, unwatched
from simulator.export.sheet import Column, Sheet, labels
from simulator.snapshot import Snapshot
from simulator.storage.overwriting import source_files
from simulator.wording import PART_NAMES

BLOCK = 8_192  # rows between reports of progress


def predictions(snapshot: Snapshot, progress: Progress = unwatched) -> Sheet:
    """Every row of the run, in the data's order, with drawn points last."""
    model, dataset = snapshot.model, snapshot.model.dataset
    parts, drawn = model.parts, model.settings.data.added
    rows = np.concatenate([part.rows for part in parts.values()])
    part_of = np.repeat(np.arange(len(parts)), [len(part) for part in parts.values()])[np.argsort(rows)]
    rows = np.sort(rows)
    x = np.vstack([dataset.x, *(point.x for point in drawn)])[rows]
    y = np.append(dataset.y, [point.y for point in drawn])[rows]
    return Sheet(
        [
            ("row", rows + 1),
            ("part", labels([PART_NAMES[name] for name in parts], part_of)),
            *map(_as_given, dataset.features, x.T),
            *([_as_given(dataset.target, y)] if dataset.target else []),
            *_answers(snapshot, x, progress),
        ],
        ("The held-out rows are sealed, and left out.",) if snapshot.sealed else (),
        source_files(model.experiment),
    )


def predict_table(
    snapshot: Snapshot, path: str | Path, progress: Progress = unwatched, **reading: Any
) -> Sheet:
    """A new table's rows, prepared as the training rows were. `reading` goes to `read_inputs`."""
    from simulator.data.tables import read_inputs  # slow to import

    features, scaling = snapshot.model.dataset.features, snapshot.model.preprocessing
    reading.setdefault("usual_decimal", snapshot.model.settings.data.decimal)
    x = read_inputs(Path(path).expanduser(), features, lambda share: progress(share / 2), **reading)
    columns = [("row", np.arange(len(x)) + 1), *map(_as_given, features, x.T)]
    columns += _answers(snapshot, x, lambda share: progress((1 + share) / 2))
    notes = []
    if (gaps := np.isnan(x).sum(axis=1)).any():
        columns.append(("filled inputs", gaps))
        notes.append(
            f"{np.count_nonzero(gaps):,} of {len(x):,} rows had a missing value or an unknown category, "
            "which was filled from the training rows."
        )
    untrained = [
        feature.name
        for at, feature in enumerate(features)
        if feature.categories
        and not (np.isnan(x[:, at]) | np.isin(x[:, at], scaling.category[scaling.feature == at])).all()
    ]
    if untrained:
        notes.append(
            f"Some categories of {', '.join(untrained)} are in no training row: all their inputs are 0."
        )
    if not snapshot.update and not snapshot.edits:
        notes.append("The run has not been trained yet.")
    return Sheet(
        columns, tuple(notes), (*source_files(snapshot.model.experiment), Path(path).expanduser().absolute())
    )


def _as_given(feature: Feature, values: Floats) -> Column:
    return feature.name, labels(feature.categories, values) if feature.categories else values


def _answers(snapshot: Snapshot, x: Floats, progress: Progress) -> list[Column]:
    model, outputs, nearest = snapshot.model, [], []
    for start in range(0, len(x), BLOCK):
        progress(start / len(x))
        with np.errstate(over="ignore", invalid="ignore"):
            inputs = model.preprocessing.inputs(x[start : start + BLOCK])
        if not (sound := (np.abs(inputs) <= LARGEST_VALUE).all(axis=1)).all():
            raise StudioError(f"Row {start + sound.argmin() + 1:,} has a value too large to predict from.")
        if model.architecture:
            outputs.append(evaluation.logits_and_outputs(model, snapshot.values, inputs))
        if model.unit_count:
            nearest.append(evaluation.nearest_units(model, snapshot.units, inputs)[0])
    columns = _read_outputs(snapshot, *np.hstack(outputs)) if outputs else []
    return columns + ([("nearest unit", np.concatenate(nearest) + 1)] if nearest else [])


def _read_outputs(snapshot: Snapshot, logits: Floats, outputs: Floats) -> list[Column]:
    model, classes = snapshot.model, snapshot.model.dataset.classes
    if not classes:
        return [("prediction", model.preprocessing.own_targets(outputs[:, 0]))]
    pattern = "P({})" if model.settings.training.loss == "cross_entropy" else "output for {}"
    scores = zip(map(pattern.format, classes[-outputs.shape[1] :]), outputs.T, strict=True)
    chosen = evaluation.classify(np.stack([logits, outputs]))
    return [("prediction", labels(classes, chosen)), *scores]
