"""The optimizer's settings for each stretch of the parameters, as the compiled loop reads them."""

import numpy as np

from simulator.engine import optimizers
from simulator.engine.optimizers import Groups
from simulator.model.model import Model
from simulator.model.saliences import parameter_saliences


def parameter_groups(model: Model) -> Groups:
    """The fewest stretches within which all parameters are updated alike. Usually there is one."""
    if model.architecture is None:
        return np.zeros(0, optimizers.GROUP)
    network, training = model.architecture, model.settings.training
    frozen = np.unique(np.array(model.settings.value("network.frozen"), np.int64))
    block_starts = np.array([block.start for block in network.blocks])
    saliences = parameter_saliences(model)
    salience_starts = np.flatnonzero(saliences[1:] != saliences[:-1]) + 1
    starts = np.unique(np.concatenate([block_starts, salience_starts, frozen, frozen + 1]))
    starts = starts[starts < network.parameter_count]
    block_of_each = np.searchsorted(block_starts, starts, "right") - 1
    kinds = np.array([block.kind for block in network.blocks])[block_of_each]

    groups = np.zeros(len(starts), optimizers.GROUP)
    groups["learns"] = ~np.isin(starts, frozen) & (training.learn_biases | (kinds != "biases"))
    groups["optimizer"] = optimizers.NAMES.index(training.optimizer)
    for name in (*optimizers.NUMBERS, "nesterov"):
        groups[name] = getattr(training, name)
    groups["learning_rate"] *= saliences[starts]
    groups["weight_decay"] *= training.decay_biases | (kinds == "weights")
    groups["l1"] *= groups["learns"] * (kinds == "weights")

    differs = np.append(True, groups[1:] != groups[:-1])  # from the stretch before
    merged: Groups = groups[differs]
    merged["start"] = starts[differs]
    merged["size"] = np.diff(starts[differs], append=network.parameter_count)
    return merged
