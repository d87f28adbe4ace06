"""How numbers and settings are written for people."""

import math
from collections.abc import Callable

import numpy as np

from simulator.data.sources import kind_of
from simulator.model.model import Model

MOST_NOTES = 3
_NAMES = {
    "relu": "ReLU",
    "leaky_relu": "leaky ReLU",
    "gelu": "GELU",
    "sgd": "SGD",
    "rmsprop": "RMSprop",
    "adam": "Adam",
    "adamw": "AdamW",
    "xavier": "Xavier",
    "he": "He",
    "pytorch": "PyTorch",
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
    return _NAMES.get(word, word.replace("_", " "))


def metric_name(metric: str) -> str:
    for key, words in _METRIC_WORDS.items():
        metric = metric.replace(key, words)
    return metric


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, fits: Callable[[str], bool]) -> str:
    """Without as many of its last words as it takes to fit, so that no number is cut short.

    The first word always stays.
    """
    if fits(text) or " " not in text:
        return text
    first, *others = text.split(" ")
    kept = first
    for word in others:
        if not fits(f"{kept} {word} …"):
            break
        kept += f" {word}"
    return f"{kept} …"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, places: int = 3, signed: bool = False) -> str:
    """With `places` decimals, or with an exponent where they would show nothing or too much."""
    sign = "−" if value < 0 else "+" if signed and value > 0 else ""
    size = abs(value)
    if not math.isfinite(size):
        return f"{sign}∞" if size > 0 else "undefined"
    if size == 0 or min(0.005, 10.0 ** (1 - places)) <= size < 1e5:
        return f"{sign}{size:.{places if size < 100 else max(0, places - 2)}f}"
    digits, exponent = f"{size:.{max(1, places - 2)}e}".split("e")
    return f"{sign}{digits}e{int(exponent)}".replace("-", "−")


def brief(value: float, signed: bool = False, digits: int = 4) -> str:
    """With no needless zeros. Round numbers that lie close together, such as ticks, need more digits."""
    text = f"{value:{'+' if signed and value else ''}.{digits if abs(value) < 1e5 else 4}g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def metric_value(metric: str, value: float) -> str:
    return f"{value:.1%}" if metric.endswith("accuracy") else number(value, 4 if abs(value) < 0.1 else 3)


def output_names(model: Model) -> tuple[str, ...]:
    """What each output unit stands for; nothing for a lone output of made-up data, where ŷ says it all."""
    target = model.dataset.target
    if model.network.layers[-1].units > 1:
        return model.dataset.classes
    if target is None or kind_of(model.settings.data) != "real":
        return ()
    return (f"{target.name}: {target.categories[1]}" if target.categories else target.name,)


def data_summary(model: Model) -> str:
    """The parts' sizes, and everything that was done to the rows on the way in."""
    sizes = ", ".join(f"{len(part):,} {PART_NAMES[name]}" for name, part in model.parts.items())
    target, left_out = model.dataset.target, model.dataset.notes
    notes = [f'Predicts "{target.name}".'] if target and kind_of(model.settings.data) == "real" else []
    notes += [f"Rows: {sizes}.", *left_out[:MOST_NOTES]]
    if len(left_out) > MOST_NOTES:
        notes.append(f"Columns… has {len(left_out) - MOST_NOTES} more notes.")
    if gaps := int(np.isnan(model.dataset.x).sum()):
        notes.append(f"{gaps:,} missing inputs are filled with the training rows' median or commonest value.")
    if model.dataset.classes and len(np.unique(model.train.y)) == 1:
        notes.append("Every training row has the same class.")
    return " ".join(notes).replace("`", "")  # notes mark the names of settings


def unit_error_formula(model: Model) -> str:
    """One row's share of the quantization error."""
    along = not model.competes
    return "squared distance to the " + ("line along w" if along else "nearest unit")


def loss_formula(model: Model) -> str:
    """One row's loss, as the engine computes it."""
    output, loss = model.network.layers[-1], model.settings.training.loss
    if loss == "cross_entropy":
        return "−Σ t ln ŷ" if output.activation == "softmax" else "−t ln ŷ − (1−t) ln(1−ŷ)"
    formula = {"squared_error": "(ŷ − t)²", "half_squared_error": "½(ŷ − t)²", "perceptron": "(ŷ − t)·z"}[
        loss
    ]
    return formula if output.units == 1 else ("Σ " if loss == "perceptron" else "mean of ") + formula
