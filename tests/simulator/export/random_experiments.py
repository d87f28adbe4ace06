"""Random experiments over every option that a script can repeat exactly: no dropout, and rows in order."""

import numpy as np

from tests.simulator.engine.test_every_option import OBJECTIVES, SCHEDULERS, random_case

NOTATIONS = [
    {"delta": delta, "weights": weights}
    for delta in ("gradient", "negative_gradient")
    for weights in ("inputs_by_units", "units_by_inputs")
]
RULES = [
    {},
    {"frequency_sensitive": True, "leak": 0.1},
    {"map": "grid", "half_life": 50},
    {"map": "chain", "leak": 0.2},
    {"rule": "oja", "units": 3},
    {"rule": "hebb", "half_life": 30},
]


def random_network(seed):
    """An experiment's sections. Successive seeds go through every loss, output and kind of targets."""
    sections, _ = random_case(seed, *OBJECTIVES[seed % len(OBJECTIVES)])
    random = np.random.default_rng([seed, 1])
    network, training = sections["network"], sections["training"]
    for layer in network["hidden"]:
        if isinstance(layer, dict):
            layer["dropout"] = 0.0
    training |= {
        "epochs": 10,
        "shuffle": False,
        "batch_size": ["full", "full", 4, 11][random.integers(4)],  # 11 leaves a batch of one
        "schedule_epochs": 7,
        "l1": [0.0, 0.01][random.integers(2)],
        "weight_decay": [0.0, 0.1][random.integers(2)],
    }
    if training["optimizer"] == "rmsprop":
        training["momentum"] = [0.0, 0.5][random.integers(2)]
    if random.random() < 0.3:
        network["frozen"] = [0, 3]
    if network["hidden"] and random.random() < 0.3:
        network["silenced"] = [[0, 1]]
    if network["output"] in ("step", "sign") and random.random() < 0.5:
        network |= {"step_at_zero": [1, 0.5][random.integers(2)], "init": "zeros"}
    return sections


def competitive_layer(index):
    """The sections of one of the `RULES`, each with another schedule."""
    schedule = {"schedule": list(SCHEDULERS)[index], "schedule_epochs": 3, "schedule_factor": 0.5}
    return {
        "data": {"source": "blobs", "rows": 20, "derived": ["product"] if index % 2 else []},
        "training": {"shuffle": False, "epochs": 5},
        "competitive": RULES[index] | schedule,
    }


def on_other_data(start, sections):
    """A run that has trained for three epochs and a batch, and then kept its weights on other rows."""
    run = start(**sections | {"data": {"source": "blobs", "rows": 20, "keep_weights": True}})
    run.train(3)
    run.step("batch")
    run.change({"data.seed": 77})
    run.step("epoch")
    assert run.model.first_epoch == 4
    return run


CHANGING_DATA = [
    {"training": {"optimizer": "adam", "schedule": "cosine", "epochs": 6, "batch_size": 4, "shuffle": False}},
    {
        "training": {"epochs": 4, "shuffle": False},
        "competitive": {"frequency_sensitive": True, "half_life": 20, "schedule": "exponential"},
    },
]
