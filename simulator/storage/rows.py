"""A run's data, split, preprocessing and settings, as they were decided when it was saved."""

import math
from dataclasses import asdict

import numpy as np

from simulator.arrays import Floats, Integers
from simulator.data.dataset import Dataset, Feature
from simulator.data.preprocessing import DERIVED, MOST_CELLS, Preprocessing
from simulator.data.sources import identity
from simulator.data.split import PartName, prepare
from simulator.defaults import data_seed
from simulator.errors import StudioError
from simulator.experiment import Experiment
from simulator.model import Model
from simulator.storage.archive import Archive, Arrays, require
from simulator.storage.description import Column, Description, Rows
from simulator.storage.settings import unpack_settings

PARTS: tuple[PartName, ...] = ("train", "validation", "held_out")


def pack_rows(model: Model) -> tuple[Rows, Arrays]:
    """The models of one timeline share their rows, and differ in what was drawn and erased."""
    dataset, scaling = model.dataset, model.preprocessing
    rows = Rows(
        features=tuple(Column(**asdict(feature)) for feature in dataset.features),
        target=Column(**asdict(dataset.target)) if dataset.target else None,
        image_shape=dataset.image_shape,
        notes=dataset.notes,
        inputs=scaling.names,
        derived=scaling.derived,  # type: ignore[arg-type]
        target_mean=scaling.target_mean,
        target_deviation=scaling.target_deviation,
    )
    arrays: Arrays = {"data/x": dataset.x, "data/y": dataset.y}
    for name in ("feature", "category", "fill", "mean", "deviation"):
        arrays[f"preprocessing/{name}"] = getattr(scaling, name)
    arrays |= {f"split/{part}": model.split[part] for part in PARTS}
    return rows, arrays


def unpack_models(archive: Archive, description: Description) -> list[Model]:
    dataset = _dataset(archive, description.rows)
    preprocessing = _preprocessing(archive, description.rows, dataset)
    split = _split(archive, len(dataset.y))
    models: list[Model] = []
    for asked, decided in unpack_settings(description):
        if models and models[-1].settings.data == decided.data:
            parts = models[-1].parts
        else:
            parts = prepare(dataset, decided.data, split, preprocessing)
        model = _as_decided(asked, Model(decided, decided, dataset, preprocessing, parts, None, split))
        require(
            model.preprocessing is preprocessing and (not models or models[0].continues_as(model)), "settings"
        )
        models.append(model)
    return models


def _as_decided(asked: Experiment, stored: Model) -> Model:
    """Where this release would decide an "auto" in another way, the file's decisions become the settings."""
    try:
        model = stored.rebuilt(asked) if _same_source(asked, stored.settings) else None
    except StudioError:
        model = None
    return model if model and model.settings == stored.settings else stored.rebuilt(stored.settings)


def _same_source(asked: Experiment, decided: Experiment) -> bool:
    """Otherwise rebuilding would read the source, which a saved run never does."""
    return identity(asked.data, data_seed(asked)) == identity(decided.data, data_seed(decided))


def _are_codes(values: Floats, feature: Feature) -> bool:
    return not feature.categories or bool(np.isin(values, range(len(feature.categories))).all())


def _dataset(archive: Archive, rows: Rows) -> Dataset:
    features = tuple(Feature(column.name, column.categories) for column in rows.features)
    target = Feature(rows.target.name, rows.target.categories) if rows.target else None
    y = archive.finite("data/y", None)
    x = archive.floats("data/x", len(y), len(features))
    require(not np.isinf(x).any() and (target is None or _are_codes(y, target)), "data")
    for column, feature in zip(x.T, features, strict=True):
        require(not feature.categories or _are_codes(column[~np.isnan(column)], feature), "categories")
    require(rows.image_shape is None or math.prod(rows.image_shape) == len(features), "image shape")
    return Dataset(x, y, features, target, rows.image_shape, rows.notes)


def _preprocessing(archive: Archive, rows: Rows, dataset: Dataset) -> Preprocessing:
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
