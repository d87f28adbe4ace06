"""Which rows a frame scores the network on, and which of them it gets wrong."""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.data.split import Part, PartName
from simulator.model.evaluation import classify, logits_and_outputs
from simulator.model.model import Model
from simulator.model.shown_output import shown_output
from simulator.training.snapshot import Snapshot

_FEWEST_ROWS = 10
_BLOCK = 1024  # rows


def scored_rows(snapshot: Snapshot, part: PartName) -> Part:
    """Every row of a part or, while the metrics are rough, a fixed sample that one frame can wait for."""
    model = snapshot.model
    if not snapshot.is_rough:
        return model.parts[part]
    affordable = int(snapshot.scoring_budget) // 2 // model.network.row_work // _FEWEST_ROWS * _FEWEST_ROWS
    return model.curve_parts[part].sample(max(_FEWEST_ROWS, affordable))


@dataclass(frozen=True, slots=True, eq=False)
class ClassifiedRows:
    """Some rows' classes and the network's. Both are (rows,), or (rows, steps) with a target at each step."""

    part: PartName
    rows: Part
    is_sample: bool
    classes: tuple[str, ...]
    true: Integers
    predicted: Integers

    @property
    def confusion(self) -> Integers:
        """Counts of rows or steps, (true class, predicted class)."""
        counts = np.zeros((len(self.classes), len(self.classes)), np.int64)
        np.add.at(counts, (self.true, self.predicted), 1)
        return counts

    def places_of(self, pair: tuple[int, int] | None = None) -> Integers:
        """Where in `rows` the mistakes are, or else the rows of one (true class, predicted class)."""
        if pair is None:
            return np.flatnonzero(self.true != self.predicted)
        return np.flatnonzero((self.true == pair[0]) & (self.predicted == pair[1]))


class RowClassifier:
    """Classifies a part's rows for each frame, and does so again only once the weights have changed."""

    def __init__(self) -> None:
        self._latest: tuple[Model, Floats, tuple[object, ...], ClassifiedRows] | None = None

    def __call__(self, snapshot: Snapshot, wanted: PartName, output: int = 0) -> ClassifiedRows:
        """The training rows stand in for a part that is sealed or empty. `output` is one of several."""
        model, values = snapshot.model, snapshot.values
        part = wanted if wanted in model.parts else "train"
        question = (part, output, snapshot.is_rough)
        latest = self._latest
        if latest and latest[0] is model and latest[2] == question and np.array_equal(latest[1], values):
            return latest[3]
        rows = scored_rows(snapshot, part)
        shown = shown_output(model, output)
        # A block at a time, since a text's outputs for every row, step and symbol would not fit in memory.
        blocks = (rows.x[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
        predicted = [classify(model, shown.columns(logits_and_outputs(model, values, x))) for x in blocks]
        classified = ClassifiedRows(
            part=part,
            rows=rows,
            is_sample=len(rows) < len(model.parts[part]),
            classes=shown.classes,
            true=shown.targets(rows.y).astype(np.int64),
            predicted=np.concatenate(predicted),
        )
        self._latest = (model, values, question, classified)
        return classified
