"""A run's data, split and preprocessing, as they were decided when it was saved."""

import json
import math

import numpy as np

from simulator.base.arrays import Integers
from simulator.base.schema import plain
from simulator.data.dataset import Dataset
from simulator.data.preprocessing import DERIVED, MOST_CELLS, Preprocessing
from simulator.data.split import PartName
from simulator.model.model import Model
from simulator.storage.archive import Archive, Arrays, DamagedFile, require
from simulator.storage.dataset import StoredFeature
from simulator.storage.description import StoredRows

PARTS: tuple[PartName, ...] = ("train", "validation", "held_out")


def pack_rows(model: Model, number: int) -> tuple[StoredRows, Arrays]:
    """The description and arrays of a model's rows. They are a timeline's data set `number`, from 0."""
    dataset, scaling = model.dataset, model.preprocessing
    rows = StoredRows.describing(
        dataset,
        features=tuple(StoredFeature.of(feature) for feature in dataset.features),
        target=StoredFeature.of(dataset.target) if dataset.target else None,
        targets=() if dataset.target else tuple(StoredFeature.of(each) for each in dataset.targets),
        image_shape=dataset.image_shape,
        inputs=scaling.names,
        derived=scaling.derived,
        target_mean=plain(scaling.target_mean),
        target_deviation=plain(scaling.target_deviation),
        row_names=tuple(names.column for names in dataset.row_names),
    )
    arrays: Arrays = {"data/x": dataset.x, "data/y": dataset.y}
    for name in ("feature", "category", "fill", "mean", "deviation"):
        arrays[f"preprocessing/{name}"] = getattr(scaling, name)
    arrays |= {f"split/{part}": model.split[part] for part in PARTS}
    for index, names in enumerate(dataset.row_names):  # the description has no room for millions of names
        arrays[f"row_names/{index}"] = np.frombuffer(json.dumps(list(names.cells)).encode(), np.uint8)
    return rows, {_folder(number) + name: array for name, array in arrays.items()}


def _folder(number: int) -> str:
    return f"rows_{number}/" if number else ""


def unpack_rows(
    archive: Archive, rows: StoredRows, number: int
) -> tuple[Dataset, Preprocessing, dict[PartName, Integers]]:
    """The data set, its preprocessing and its split."""
    archive = archive.inside(_folder(number))
    dataset = _dataset(archive, rows)
    return dataset, _preprocessing(archive, rows, dataset), _split(archive, len(dataset.y))


def _dataset(archive: Archive, rows: StoredRows) -> Dataset:
    stored_targets = (rows.target,) if rows.target else rows.targets
    y_shape: tuple[int, ...] = (len(stored_targets),) if len(stored_targets) > 1 else ()
    if rows.sequence and rows.sequence.each_step:
        require(rows.target is not None, "targets")
        y_shape = (rows.sequence.length,)
    y = archive.finite("data/y", None, *y_shape)
    x = (archive.cells if rows.image_shape else archive.floats)("data/x", len(y), len(rows.features))
    columns = zip(rows.features, x.T, strict=True)
    features = tuple(column.restore(values, len(y), gaps=True) for column, values in columns)
    cells = zip(stored_targets, [y] if rows.target else y.T, strict=False)
    targets = tuple(column.restore(values, len(y), gaps=False) for column, values in cells)
    require(rows.image_shape is None or math.prod(rows.image_shape) == len(features), "image shape")
    row_names = [(column, _row_names(archive, index)) for index, column in enumerate(rows.row_names)]
    return rows.restore(x, y, features, targets, row_names, rows.image_shape)


def _row_names(archive: Archive, index: int) -> tuple[str, ...]:
    """One column of row names, from an array that holds the bytes of a JSON list."""
    try:
        texts = json.loads(archive.arrays[f"row_names/{index}"].tobytes())
    except (KeyError, ValueError, RecursionError) as error:
        raise DamagedFile("something is wrong with its row names") from error
    require(isinstance(texts, list) and set(map(type, texts)) == {str}, "row names")
    return tuple(texts)


def _preprocessing(archive: Archive, rows: StoredRows, dataset: Dataset) -> Preprocessing:
    feature = archive.integers("preprocessing/feature", None, below=len(dataset.features))
    category = archive.floats("preprocessing/category", len(feature))
    deviation = archive.finite("preprocessing/deviation", len(feature))
    derived = sum(len(DERIVED[name][0]) for name in rows.derived)
    require(0 < len(feature) * len(dataset.y) <= MOST_CELLS and (deviation > 0).all(), "preprocessing")
    require(len(rows.inputs) == len(feature) + derived and (not derived or len(feature) == 2), "inputs")
    scaling = (rows.target_mean, rows.target_deviation)
    require(dataset.task != "classification" or scaling == (0, 1), "classes")
    shape = (len(feature),) if dataset.autoencoder else dataset.y.shape[1:]
    require(all(np.shape(each) in ((), shape) for each in scaling), "targets")
    for index, code in zip(feature, category, strict=True):
        categories = dataset.features[index].categories
        require(code in range(len(categories)) if categories else np.isnan(code), "categories")
    preprocessing = Preprocessing(
        rows.inputs,
        feature,
        category,
        archive.finite("preprocessing/fill", len(dataset.features)),
        archive.finite("preprocessing/mean", len(feature)),
        deviation,
        rows.derived,
        *(np.array(each) if isinstance(each, tuple) else each for each in scaling),
    )
    if dataset.symbols:  # their indices must reach the network as they are
        is_unscaled = not preprocessing.mean.any() and (deviation == 1).all()
        require(is_unscaled and np.array_equal(feature, range(len(dataset.features))), "symbols")
    return preprocessing


def _split(archive: Archive, count: int) -> dict[PartName, Integers]:
    """The row numbers of each part. No row may be in two."""
    split = {part: archive.integers(f"split/{part}", None, below=count) for part in PARTS}
    require(np.bincount(np.concatenate(list(split.values()))).max(initial=0) <= 1, "split")
    return split
