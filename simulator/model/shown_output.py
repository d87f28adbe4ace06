"""The one target that a plot shows: the only one, or the one chosen among several."""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.model.model import Model


@dataclass(frozen=True, slots=True)
class ShownOutput:
    """A target's name, classes and units, and how to pick it out of a model's targets and outputs."""

    name: str
    classes: tuple[str, ...]  # none for a number
    index: int | None  # among several targets; None where there is only one
    no: float  # what the network aims at for a no; a yes is 1
    mean: float
    deviation: float

    def targets(self, y: Floats) -> Floats:
        """From a part's `y`, each row's class index, or its number in the data's own units."""
        return self.in_data_units(y if self.index is None else y[..., self.index])

    def columns(self, outputs: Floats) -> Floats:
        """Those of (…, outputs) that answer for this target: one, or one for each class."""
        return outputs if self.index is None else outputs[..., [self.index]]

    def in_data_units(self, scaled: Floats) -> Floats:
        return scaled * self.deviation + self.mean

    def heights(self, targets: Floats) -> Floats:
        """Where `targets` stand on an axis that they share with ŷ. Of two classes, the first is at a no."""
        return self.no + (1 - self.no) * targets if len(self.classes) == 2 else targets

    def metric(self, name: str) -> str:
        """The key of this target's own share of a metric, such as "train_r2[y]"."""
        return name if self.index is None else f"{name}[{self.name}]"


def shown_output(model: Model, chosen: int = 0) -> ShownOutput:
    """The target with this index, or the first if there is no such target."""
    names = model.target_names or ("",)
    index = chosen if chosen < len(names) else 0
    targets = model.dataset.targets
    scaling = model.preprocessing
    return ShownOutput(
        name=names[index],
        classes=targets[index].categories if targets else (),
        index=index if model.dataset.several_outputs else None,
        no=model.network.loss.no if model.architecture else 0.0,
        mean=float(np.broadcast_to(scaling.target_mean, len(names))[index]),
        deviation=float(np.broadcast_to(scaling.target_deviation, len(names))[index]),
    )
