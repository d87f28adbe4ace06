"""A small experiment for each kind of target, output and training that the plots must be right for."""

import numpy as np

_random = np.random.default_rng(0)
_X = _random.normal(size=(48, 2)).round(2)
_SIGNS = np.where(_X.sum(axis=1) + _random.normal(0, 0.3, 48) > 0, 1, -1).tolist()
_NUMBERS = np.column_stack([_X @ [1, 2] + _X[:, 0] ** 2, 500 + 100 * _X[:, 1] + 20 * np.sin(3 * _X[:, 0])])

SIGNED = {"x": _X.tolist(), "y": _SIGNS, "held_out": 0.25}
NUMBERS = {"x": _X.tolist(), "y": _NUMBERS.tolist(), "held_out": 0.25, "standardize": True}
YES_NO = {"x": _X.tolist(), "y": (_X + 0.4 * _X[::-1] > 0.2).astype(int).tolist(), "held_out": 0.25}
MOONS = {"source": "moons", "rows": 40}

KINDS = {
    "encoder": {"data": {"source": "encoder"}},
    "one row of two numbers": {"data": {"x": [[0.05, 0.1]], "y": [[0.01, 0.99]]}},
    "autoencoder": {"data": {"source": "iris", "task": "autoencoder"}, "network": {"hidden": [2]}},
    "two numbers": {"data": NUMBERS},
    "two numbers of one input": {"data": {**NUMBERS, "x": _X[:, :1].tolist()}, "network": {"hidden": []}},
    "two yes/no outputs": {"data": YES_NO},
    "two outputs for two classes": {"data": MOONS, "network": {"one_per_class": True}},
    "tanh": {"data": SIGNED, "network": {"output": "tanh"}},
    "sign of one input": {
        "data": {**SIGNED, "x": _X[:, :1].tolist()},
        "network": {"hidden": [], "output": "sign"},
    },
    "hinge": {"data": SIGNED, "network": {"hidden": []}, "training": {"loss": "hinge"}},
    "formula and every training option": {
        "data": MOONS,
        "network": {"hidden": [3], "activation": "sin(x)"},
        "training": {
            "optimizer": "momentum",
            "nesterov": True,
            "clip": 1.0,
            "schedule": "cosine",
            "reduction": "sum",
        },
    },
}

_PIXELS = _random.integers(4, size=(30, 2 * 6 * 5)).tolist()
_PICTURES = {"x": _PIXELS, "y": [row % 3 for row in range(30)], "shape": [2, 6, 5], "held_out": 0.2}
_EMBEDDING = {"kind": "embedding", "size": 4, "positions": True}
_SHORT = {"rows": 40, "length": 4}

SHAPED_KINDS = {  # networks of feature maps or sequences
    "convolution": {
        "data": _PICTURES,
        "network": {
            "hidden": [
                {"kind": "conv", "filters": 3, "padding": "same", "batch_norm": True, "dropout": 0.2},
                {"kind": "max_pool"},
                {"kind": "conv", "filters": 2, "size": 2, "activation": "tanh"},
                {"kind": "average_pool", "size": "all"},
                4,
            ]
        },
        "training": {"shift": 1, "batch_size": 8},
    },
    "pooling first": {"data": _PICTURES, "network": {"hidden": [{"kind": "max_pool"}]}},
    "recurrence": {
        "data": {"source": "recall", **_SHORT},
        "network": {"hidden": [{"kind": kind, "units": 3} for kind in ("lstm", "gru", "rnn")]},
    },
    "attention": {
        "data": {"source": "reverse", **_SHORT},
        "network": {"hidden": [_EMBEDDING, {"kind": "transformer", "heads": 2, "units": 5}]},
    },
    "symbols alone": {"data": {"source": "sort", **_SHORT}, "network": {"hidden": []}},
}
