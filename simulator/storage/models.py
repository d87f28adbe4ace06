"""The models that a saved timeline went through, as they were decided when it was saved."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from simulator.base.errors import StudioError
from simulator.data.split import prepare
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
    """A model for each of the stored settings, all on the same rows. `folder` is the file's."""
    dataset, preprocessing, split = unpack_rows(archive, description.rows)
    models: list[Model] = []
    for asked, decided in unpack_settings(description, folder):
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
    return rows_identity(asked.data, data_seed(asked)) == rows_identity(decided.data, data_seed(decided))
