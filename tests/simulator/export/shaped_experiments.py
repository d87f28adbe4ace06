"""Experiments on pictures and sequences that between them use every operation, and draw nothing at random."""

import numpy as np

from tests.simulator.layers.test_maps_and_sequences import EMBEDDING, SEQUENCE_STACKS, pictures

# ε is large, because Adam would magnify the rounding in a gradient that is truly 0, such as a key's bias.
TRAINING = {"shuffle": False, "epochs": 2, "optimizer": "adam", "learning_rate": 0.02, "epsilon": 1e-4}


def on_pictures(hidden, training=(), shape=(2, 7, 8), **network):
    data = pictures(shape, np.random.default_rng(0))
    training = TRAINING | {"batch_size": 7} | dict(training)
    return {"data": data, "network": {"hidden": hidden, **network}, "training": training}


def on_sequences(source, hidden, training=(), length=4, **network):
    data = {"source": source, "rows": 24, "length": length}
    training = TRAINING | {"batch_size": 7} | dict(training)
    return {"data": data, "network": {"hidden": hidden, **network}, "training": training}


def on_text(hidden):
    """Its symbols would break a script that took them for code."""
    text = "".join(np.random.default_rng(0).choice(list("ab \"'\\{}#é\n"), 400))
    return on_sequences("text", hidden) | {"data": {"text": text, "length": 4}}


def on_series(hidden, **training):
    data = {"x": np.sin(np.arange(60) / 3).tolist(), "task": "forecast", "length": 4}
    return on_sequences("points", hidden, training) | {"data": data}


def autoencoding(sections):
    return sections | {"data": sections["data"] | {"task": "autoencoder"}}


def conv(filters=2, **more):
    return {"kind": "conv", "filters": filters, **more}


SHAPED = {
    "conv and max pool": on_pictures([conv(3, padding="same"), {"kind": "max_pool"}, conv(size=2), 3]),
    "strides and overlapping pools": on_pictures(
        [
            conv(size=2, padding="same", bias=False),
            conv(size=3, stride=2, padding=2),
            {"kind": "max_pool", "size": 3, "stride": 1},
            {"kind": "average_pool", "size": 2, "stride": 1},
            {"kind": "average_pool", "size": "all"},
        ],
        {"l1": 0.01, "weight_decay": 0.1, "decay_biases": False},
        activation="tanh",
    ),
    "batch norm on maps, silenced and frozen": on_pictures(
        [conv(3, batch_norm=True), conv()], {"learn_biases": False}, silenced=[[0, 1]], frozen=[4, 20]
    ),
    "a last batch of one picture": on_pictures([conv(batch_norm=True)], {"batch_size": 23}),
    "dense on symbols": on_sequences("recall", [3], {"input_noise": 0.1}),
    "rnn": on_sequences("recall", SEQUENCE_STACKS["rnn"], {"clip": 0.1}, frozen=[30]),
    "lstm at each step": on_sequences("reverse", SEQUENCE_STACKS["lstm"], {"reduction": "sum"}),
    "gru": on_sequences("recall", [{"kind": "gru", "units": 3}]),
    "squares at each step": on_sequences(
        "sort", [EMBEDDING, 4], {"loss": "squared_error", "l1": 0.01}, silenced=[[1, 2]]
    ),
    "heads": on_sequences("reverse", SEQUENCE_STACKS["heads"], {"learn_biases": False}),
    "block": on_sequences("sort", SEQUENCE_STACKS["block"], activation="x * sigmoid(x)"),
    "causal heads on a text": on_text([EMBEDDING, {"kind": "transformer", "heads": 2, "units": 3}]),
    "forecast": on_series([{"kind": "lstm", "units": 3}, {"kind": "attention"}]),
    "autoencoder": autoencoding(on_pictures([conv(), 2], shape=(1, 4, 4))),
    "scored in blocks": on_sequences("sort", [EMBEDDING], {"batch_size": 200})
    | {"data": {"source": "sort", "rows": 600, "length": 5}},
    "everything": on_sequences("recall", SEQUENCE_STACKS["everything"], {"batch_size": 24}),
}
