"""What a claim can measure on a network of sequences."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from simulator.analysis.sequences.answering import answer_sequence
from simulator.analysis.unrolling.reading import SequenceReading
from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.data.sequences.grammar_rules import WORD_CLASSES
from simulator.layers.kinds.lstm import FORGET
from simulator.model import evaluation
from simulator.model.sequence_structure import Unrolled, is_attention, unrolled_layers
from simulator.training.snapshot import Snapshot


def _recurrent_layer(snapshot: Snapshot) -> Unrolled:
    layers = unrolled_layers(snapshot.model.network)
    if not layers:
        raise StudioError("this run has no recurrent layer.")
    return layers[min(layers)]


def _error_shrinkage(snapshot: Snapshot) -> Floats:
    """For each row of the pending update, how many times smaller δ is at the first step than at the last."""
    layer, trace = _recurrent_layer(snapshot), snapshot.trace
    rows = [SequenceReading(snapshot.model, trace.workspace, slot, True) for slot in range(len(trace.batch))]
    sizes = np.array([row.error_sizes(layer) for row in rows])
    with np.errstate(divide="ignore", invalid="ignore"):
        return sizes[:, -1] / sizes[:, 0]


def _cell_kept(snapshot: Snapshot) -> Floats:
    """The share of each cell of an LSTM that lasts from the first step to the last, in the pending update."""
    steps = _recurrent_layer(snapshot).steps[1:]
    gates = [group.outputs for step in steps for group in step if group.outputs.title == FORGET.title]
    if not gates:
        raise StudioError("this run has no forget gates.")
    kept: Floats = np.prod([snapshot.trace.workspace.value(gate) for gate in gates], axis=0)
    return kept


def _attention(snapshot: Snapshot) -> Floats:
    """The first head's weights on the training rows, as (rows, looking position, position looked at)."""
    model = snapshot.model
    head = next(filter(is_attention, model.network.wiring.groups), None)
    if head is None:
        raise StudioError("this run has no attention.")
    return evaluation.forward_pass(model, snapshot.values, model.train.x).value(head.outputs)


def _food_chances(snapshot: Snapshot) -> list[float]:
    """For `grammar`: the probability of a food after "the dog eats a big", and after "the dog sees a big"."""
    answers = [answer_sequence(snapshot, f"the dog {verb} a big") for verb in ("eats", "sees")]
    return [sum(answer.outputs.get(food, 0) for food in WORD_CLASSES["food noun"]) for answer in answers]


SEQUENCE_MEASURES: dict[str, Callable[[Snapshot], ArrayLike]] = {
    "error_shrinkage": _error_shrinkage,
    "typical_error_shrinkage": lambda snapshot: np.median(_error_shrinkage(snapshot)),
    "cell_kept": _cell_kept,
    # For each position, the mean share of its attention that goes to its mirror image: first to last.
    "mirrored_attention": lambda snapshot: np.fliplr(_attention(snapshot).mean(axis=0)).diagonal(),
    "food_chances": _food_chances,
    "food_preference": lambda snapshot: -np.diff(_food_chances(snapshot)),
}
