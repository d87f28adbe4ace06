"""A cue's salience α: the share of the learning rate at which the weights from that cue learn."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.model.model import Model


def has_cues(model: Model) -> bool:
    """Whether the inputs are cues, each with weights of its own."""
    return model.has_flat_network and model.settings.data.source == "conditioning"


def cue_saliences(model: Model) -> dict[str, float]:
    """Each cue's salience, by its letter. It is 1 where `training.saliences` gives none."""
    cues = dict.fromkeys((each.name[0] for each in model.dataset.features), 1.0)
    return cues | dict(zip(cues, model.settings.training.saliences, strict=False))


def input_saliences(model: Model) -> Floats | None:
    """(inputs,) the salience of each input's cue. None where they are all 1, or the inputs are no cues."""
    if not has_cues(model):
        return None
    by_cue = cue_saliences(model)
    saliences = np.ones(len(model.preprocessing.names))  # a derived input belongs to no one cue
    saliences[: len(model.dataset.features)] = [by_cue[each.name[0]] for each in model.dataset.features]
    return saliences if (saliences != 1).any() else None


def parameter_saliences(model: Model) -> Floats:
    """(parameters,) what each parameter's learning rate is multiplied by."""
    saliences = np.ones(model.network.parameter_count)
    if (by_input := input_saliences(model)) is not None:
        model.network.matrices[0].weights.of(saliences)[:] = by_input[:, None]
    return saliences
