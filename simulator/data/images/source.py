"""The data set of a folder of pictures, a ZIP archive of one, or IDX files."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from simulator.base.errors import Progress, StudioError
from simulator.base.table_limits import MAX_CATEGORIES
from simulator.data.dataset import Dataset, Feature, RowNames
from simulator.data.images import idx, idx_sets
from simulator.data.images.labelled import LabelledPictures
from simulator.data.images.listing import ListedFile, is_collection, listed_files
from simulator.data.images.pixels import pixel_features
from simulator.layers.input_spec import ImageShape
from simulator.settings.data_section import DataSettings
from simulator.settings.sources import PICTURE_SUFFIXES, TASKS_WITHOUT_TARGET

FILE_COLUMN = "file"  # the row names of pictures that each have a file


def holds_pictures(path: Path) -> bool:
    """Whether a path is read as pictures, and not as a table."""
    return is_collection(path) or idx.is_idx_name(path.name) or is_picture_name(path)


def is_picture_name(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and not path.is_dir()


def read_pictures(path: Path, data: DataSettings, progress: Progress) -> Dataset:
    """The pictures at `path`, with their classes as the target unless `data.task` says otherwise."""
    if data.task not in (None, "classification", *TASKS_WITHOUT_TARGET):
        raise StudioError(
            f'data.task cannot be "{data.task}" for pictures in files. It must be "classification", '
            '"autoencoder" or "clustering".'
        )
    if is_picture_name(path):
        raise StudioError(
            f"{path.name} is one picture. To learn from pictures, open a folder that has a subfolder for "
            "each class."
        )
    needs_labels = data.task not in TASKS_WITHOUT_TARGET
    with listed_files(path, progress) as files:
        found = read_idx(path, files, data.image_shape, needs_labels, progress)
        if found is None:
            from simulator.data.images.folder import read_folder  # Pillow is slow to import

            found = read_folder(files, path.name, data.image_shape, progress)
    return _dataset(found, path.name, data).with_positive(data.positive)


def read_idx(
    path: Path, files: Sequence[ListedFile], shape: ImageShape | None, needs_labels: bool, progress: Progress
) -> LabelledPictures | None:
    """The IDX pictures among the `files` of `path`, or None unless those outnumber any picture files."""
    found = [file for file in files if idx.is_idx_name(file.name)]
    if path.is_dir() or len(found) > 1 or not idx.is_idx_name(path.name):
        if len(found) <= sum(Path(file.name).suffix.lower() in PICTURE_SUFFIXES for file in files):
            return None
        return idx_sets.read_sets(
            idx_sets.chosen_sets(found, path.name), found, shape, needs_labels, progress
        )
    chosen = ListedFile.at(path)
    beside = _idx_files_beside(path)
    pictures = idx.partner(chosen, beside) if idx.holds_labels(path.name) else chosen
    if pictures is None:
        raise StudioError(f"{path.name} holds labels, and there is no file of their pictures beside it.")
    return idx_sets.read_sets([pictures], beside, shape, needs_labels, progress)


def _idx_files_beside(path: Path) -> list[ListedFile]:
    """The IDX files in a file's folder. Some unpackers put each in a folder that is named after it."""
    is_wrapped = idx.is_idx_name(path.parent.name)
    nearby = (path.parent.parent if is_wrapped else path.parent).glob("*")
    named = sorted(each for each in nearby if idx.is_idx_name(each.name))
    inside = [each for folder in named for each in sorted(folder.glob("*")) if idx.is_idx_name(each.name)]
    return [ListedFile.at(each) for each in (*named, *inside) if each.is_file()]


def _dataset(found: LabelledPictures, name: str, data: DataSettings) -> Dataset:
    classes = tuple(sorted(set(found.labels), key=_natural_order))
    names = [RowNames(FILE_COLUMN, found.files)] if found.files else []
    notes = found.notes
    task = data.task or ("classification" if len(classes) > 1 else "autoencoder")
    y = np.zeros(len(found.x))
    if task == "classification":
        if not 2 <= len(classes) <= MAX_CATEGORIES:
            raise StudioError(
                f"Classification needs from 2 to {MAX_CATEGORIES:,} classes, and {name} has {len(classes):,}."
                + (" Each class is a subfolder." if found.files else "")
            )
        index = {label: code for code, label in enumerate(classes)}
        y[:] = [index[label] for label in found.labels]
    elif classes:
        names.append(RowNames("class", found.labels))
    if task == "autoencoder" and data.task is None:
        why = "There is only one class" if classes else "No subfolders name any classes"
        notes += (f"{why}, so the network learns to give the pictures back.",)
    return Dataset(
        found.x,
        y,
        pixel_features(found.shape),
        (Feature("class", classes),) if task == "classification" else (),
        found.shape,
        notes,
        tuple(names),
        autoencoder=task == "autoencoder",
        own_held_out=found.held_out,
    )


def _natural_order(label: str) -> tuple[list[str | int], str]:
    """A key that puts "class 2" before "class 10", whatever their case."""
    pieces = re.split(r"(\d+)", label.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], label
