"""A run's data, split and preprocessing, as they were decided when it was saved."""

import json
import math
from dataclasses import asdict

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.data.dataset import Dataset, Feature, RowNames
from simulator.data.preprocessing import DERIVED, MOST_CELLS, Preprocessing
from simulator.data.split import PartName
from simulator.model.model import Model
from simulator.storage.archive import Archive, Arrays, DamagedFile, require
from simulator.storage.row_description import StoredFeature, StoredRows

PARTS: tuple[PartName, ...] = ("train", "validation", "held_out")


def pack_rows(model: Model) -> tuple[StoredRows, Arrays]:
    """The models of one timeline share their rows, and differ in what was drawn and erased."""
    dataset, scaling = model.dataset, model.preprocessing
    rows = StoredRows(
        features=tuple(StoredFeature(**asdict(feature)) for feature in dataset.features),
        target=StoredFeature(**asdict(dataset.target)) if dataset.target else None,
        image_shape=dataset.image_shape,
        notes=dataset.notes,
        inputs=scaling.names,
        derived=scaling.derived,  # type: ignore[arg-type]
        target_mean=scaling.target_mean,
        target_deviation=scaling.target_deviation,
        conventions=dataset.conventions,
        row_names=tuple(names.column for names in dataset.row_names),
        exercise=dataset.exercise,
    )
    arrays: Arrays = {"data/x": dataset.x, "data/y": dataset.y}
    for name in ("feature", "category", "fill", "mean", "deviation"):
        arrays[f"preprocessing/{name}"] = getattr(scaling, name)
    arrays |= {f"split/{part}": model.split[part] for part in PARTS}
    for index, names in enumerate(dataset.row_names):  # the description has no room for millions of names
        arrays[f"row_names/{index}"] = np.frombuffer(json.dumps(list(names.cells)).encode(), np.uint8)
    return rows, arrays


def unpack_rows(
    archive: Archive, rows: StoredRows
) -> tuple[Dataset, Preprocessing, dict[PartName, Integers]]:
    """The data set, its preprocessing and its split."""
    dataset = _dataset(archive, rows)
    return dataset, _preprocessing(archive, rows, dataset), _split(archive, len(dataset.y))


def _are_codes(values: Floats, feature: Feature) -> bool:
    return not feature.categories or bool(np.isin(values, range(len(feature.categories))).all())


def _dataset(archive: Archive, rows: StoredRows) -> Dataset:
    features = tuple(Feature(column.name, column.categories, column.missing) for column in rows.features)
    target = Feature(rows.target.name, rows.target.categories, rows.target.missing) if rows.target else None
    y = archive.finite("data/y", None)
    x = archive.floats("data/x", len(y), len(features))
    require(not np.isinf(x).any() and (target is None or _are_codes(y, target)), "data")
    for column, feature in zip(x.T, features, strict=True):
        require(not feature.categories or _are_codes(column[~np.isnan(column)], feature), "categories")
    require(rows.image_shape is None or math.prod(rows.image_shape) == len(features), "image shape")
    row_names = tuple(
        RowNames(column, _texts(archive, f"row_names/{index}", len(y)))
        for index, column in enumerate(rows.row_names)
    )
    return Dataset(
        x, y, features, target, rows.image_shape, rows.notes, row_names, rows.conventions, rows.exercise
    )


def _texts(archive: Archive, name: str, count: int) -> tuple[str, ...]:
    """An array that holds the bytes of a JSON list of so many strings."""
    try:
        texts = json.loads(archive.arrays[name].tobytes())
    except (KeyError, ValueError, RecursionError) as error:
        raise DamagedFile("something is wrong with its row names") from error
    require(isinstance(texts, list) and len(texts) == count and set(map(type, texts)) == {str}, "row names")
    return tuple(texts)


def _preprocessing(archive: Archive, rows: StoredRows, dataset: Dataset) -> Preprocessing:
    feature = archive.integers("preprocessing/feature", None, below=len(dataset.features))
    category = archive.floats("preprocessing/category", len(feature))
    deviation = archive.finite("preprocessing/deviation", len(feature))
    derived = sum(len(DERIVED[name][0]) for name in rows.derived)
    require(0 < len(feature) * len(dataset.y) <= MOST_CELLS and (deviation > 0).all(), "preprocessing")
    require(len(rows.inputs) == len(feature) + derived and (not derived or len(feature) == 2), "inputs")
    require(not dataset.classes or (rows.target_mean, rows.target_deviation) == (0, 1), "classes")
    for index, code in zip(feature, category, strict=True):
        categories = dataset.features[index].categories
        require(code in range(len(categories)) if categories else np.isnan(code), "categories")
    return Preprocessing(
        rows.inputs,
        feature,
        category,
        archive.finite("preprocessing/fill", len(dataset.features)),
        archive.finite("preprocessing/mean", len(feature)),
        deviation,
        rows.derived,
        rows.target_mean,
        rows.target_deviation,
    )


def _split(archive: Archive, count: int) -> dict[PartName, Integers]:
    split = {part: archive.integers(f"split/{part}", None, below=count) for part in PARTS}
    require(np.bincount(np.concatenate(list(split.values()))).max(initial=0) <= 1, "split")
    return split
