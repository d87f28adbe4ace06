"""The models that a saved timeline went through, as they were decided when it was saved."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from simulator.base.errors import StudioError
from simulator.base.schema import with_automatic
from simulator.data.dataset import Dataset
from simulator.data.preprocessing import Preprocessing
from simulator.data.split import prepare
from simulator.layers.loss_spec import LossSpec
from simulator.model.defaults import data_seed
from simulator.model.model import Model
from simulator.settings.data_section import rows_identity
from simulator.settings.experiment import Experiment
from simulator.storage.archive import Archive, require
from simulator.storage.description import RunDescription
from simulator.storage.rows import unpack_rows
from simulator.storage.settings import unpack_settings

MOST_ROUNDS = 3  # fixing one "auto" can change what another is decided as


def unpack_models(archive: Archive, description: RunDescription, folder: Path) -> list[Model]:
    """A model for each of the stored settings. `folder` is the file's."""
    stored_rows = (description.rows, *description.more_rows)
    data_sets = [unpack_rows(archive, rows, number) for number, rows in enumerate(stored_rows)]
    models: list[Model] = []
    latest: dict[int, Model] = {}  # on each data set
    for stored, (asked, decided) in zip(
        description.settings, unpack_settings(description, folder), strict=True
    ):
        require(
            stored.rows < len(data_sets) and (stored.previous is None or stored.previous < len(models)),
            "settings",
        )
        dataset, preprocessing, split = data_sets[stored.rows]
        previous = None if stored.previous is None else models[stored.previous]
        require(not previous or _can_follow(previous, dataset, preprocessing), "earlier data")
        alike = latest.get(stored.rows)
        if alike and alike.settings.data == decided.data:
            parts = alike.parts
        else:
            parts = prepare(dataset, decided.data, split, preprocessing)
        as_stored = Model(
            decided,
            decided,
            dataset,
            preprocessing,
            parts,
            None,
            split,
            previous=previous,
            first_epoch=stored.first_epoch,
        )
        model = _as_decided(asked, as_stored)
        require(model.has_rows_of(as_stored), "settings")
        require(not previous or _targets_of(previous) == _targets_of(model), "earlier data")
        latest[stored.rows] = model
        models.append(model)
    return models


def _can_follow(previous: Model, dataset: Dataset, preprocessing: Preprocessing) -> bool:
    """Whether the earlier rows are of the kind that a network for these rows can be measured on."""
    return previous.dataset.task == dataset.task and previous.preprocessing.codes_like(preprocessing)


def _targets_of(model: Model) -> LossSpec | None:
    return model.architecture.loss if model.architecture else None


def _as_decided(asked: Experiment, stored: Model) -> Model:
    """The stored model, keeping each "auto" that this release decides as the file did.

    Where it would decide in another way, the file's decision becomes the setting.
    """
    if _same_source(asked, stored.settings):
        with suppress(StudioError):
            for _ in range(MOST_ROUNDS):
                model = stored.restored(asked)
                # A setting that is newer than the file has no decision in it.
                decisions = {
                    key: value for key, value in model.differences(stored).items() if value != "auto"
                }
                if not decisions:
                    return model
                asked = _pinned(asked, decisions)
    return stored.restored(stored.settings)


def _pinned(experiment: Experiment, decisions: Mapping[str, Any]) -> Experiment:
    """A copy of the experiment with these dotted keys set, and no other key touched."""
    for key, value in decisions.items():
        name, _, setting = key.partition(".")
        section = experiment.value(name) if setting else None
        if section:
            experiment = experiment.model_copy(update={name: section.model_copy(update={setting: value})})
    return experiment


def _same_source(asked: Experiment, decided: Experiment) -> bool:
    """Whether both name the same rows. If not, rebuilding would read the source, which we must avoid."""
    data = with_automatic(asked.data, length=decided.data.length)
    return rows_identity(data, data_seed(asked)) == rows_identity(decided.data, data_seed(decided))
