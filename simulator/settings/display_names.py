"""How the values of settings, the parts of the data and the metrics are shown to people."""

from simulator.base.wording import number
from simulator.engine.functions import FUNCTIONS

_NAMES = {
    **{name: each.title for name, each in FUNCTIONS.items() if each.title},
    "sgd": "SGD",
    "rmsprop": "RMSprop",
    "adam": "Adam",
    "adamw": "AdamW",
    "xavier": "Xavier",
    "he": "He",
    "pytorch": "PyTorch",
    **{kind: kind.upper() for kind in ("rnn", "lstm", "gru")},
    "hebb": "Hebb",
    "oja": "Oja",
    "cross_entropy": "cross-entropy",
}
PART_NAMES = {"train": "training", "validation": "validation", "held_out": "held out"}
_METRIC_WORDS = {
    "train_": "training ",
    "held_out_": "held-out ",
    "r2": "R²",
    "rmse": "RMS error",
    "quantization": "squared quantization",
    "_": " ",
}


def name_of(word: str) -> str:
    """A setting's value as it is shown."""
    return _NAMES.get(word, word.replace("_", " ")) if word.isidentifier() else word


def metric_name(metric: str) -> str:
    """A metric's key as it is shown: "train_rmse" becomes "training RMS error"."""
    name, _, output = metric.removesuffix("]").partition("[")
    for key, words in _METRIC_WORDS.items():
        name = name.replace(key, words)
    return f"{name} of {output}" if output else name


def metric_value(metric: str, value: float) -> str:
    """A metric's value as it is shown: an accuracy as a percentage."""
    return (
        f"{value:.1%}"
        if metric.partition("[")[0].endswith("accuracy")
        else number(value, 4 if abs(value) < 0.1 else 3)
    )
