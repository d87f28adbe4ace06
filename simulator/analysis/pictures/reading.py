"""What a network makes of a picture that comes with no target."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.wording import short_number
from simulator.model.evaluation import classify, logits_and_outputs
from simulator.model.model import Model
from simulator.model.shown_output import shown_output


@dataclass(frozen=True, slots=True, eq=False)
class PictureReading:
    """A network's answer for one picture."""

    outputs: Floats  # (outputs,) as the network gives them
    answer: str  # a class, or a number in the target's own units
    probability: float | None  # of that class, where the outputs are probabilities
    target: Floats | None  # what would make the answer right, as a `Part` holds it; None for a number

    @classmethod
    def of(cls, model: Model, values: Floats, x: Floats, output: int = 0) -> Self:
        """From one row of inputs. `output` picks among several targets."""
        both = logits_and_outputs(model, values, x[None])[:, 0]
        shown = shown_output(model, output)
        own = shown.columns(both)
        if not shown.classes:
            target = x[: model.preprocessing.base_inputs] if model.dataset.autoencoder else None
            return cls(both[1], short_number(float(shown.in_data_units(own[1, 0]))), None, target)
        predicted = int(classify(model, own))
        probability = None
        if model.network.loss.name == "cross_entropy":
            probabilities = own[1] if own.shape[1] > 1 else (1 - own[1, 0], own[1, 0])
            probability = float(probabilities[predicted])
        of_all_targets = classify(model, both[..., None]) if model.dataset.several_outputs else predicted
        return cls(both[1], shown.classes[predicted], probability, np.asarray(of_all_targets, np.float64))
