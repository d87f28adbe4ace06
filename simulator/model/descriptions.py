"""A model in words: its outputs, its data and its loss."""

import numpy as np

from simulator.base.wording import PART_NAMES
from simulator.model.model import Model
from simulator.settings.data_section import kind_of

MOST_NOTES = 3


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
