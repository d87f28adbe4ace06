"""The models that a saved timeline went through, as they were decided when it was saved."""

from pathlib import Path

from simulator.data.sources import identity
from simulator.data.split import prepare
from simulator.defaults import data_seed
from simulator.errors import StudioError
from simulator.experiment import Experiment
from simulator.model import Model
from simulator.storage.archive import Archive, require
from simulator.storage.description import Description
from simulator.storage.rows import unpack_rows
from simulator.storage.settings import unpack_settings


def unpack_models(archive: Archive, description: Description, folder: Path) -> list[Model]:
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
    """Where this release would decide an "auto" in another way, the file's decisions become the settings."""
    try:
        model = stored.restored(asked) if _same_source(asked, stored.settings) else None
    except StudioError:
        model = None
    return model if model and model.settings == stored.settings else stored.restored(stored.settings)


def _same_source(asked: Experiment, decided: Experiment) -> bool:
    """Otherwise rebuilding would read the source, which a saved run never does."""
    return identity(asked.data, data_seed(asked)) == identity(decided.data, data_seed(decided))
