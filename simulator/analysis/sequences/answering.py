"""What a network answers for one sequence."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from simulator.analysis.sequences.typed import TypedSequence, read_typed, sequence_of
from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.training.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class SequenceAnswer:
    """A network's answer, and how sure it is."""

    says: str | float  # a class, the next symbol, each step's class with spaces between, or a forecast
    # By class, largest first. With a class for each step, that of each answer. A forecast has none.
    outputs: dict[str, float]
    are_probabilities: bool  # they are not, with a loss other than cross-entropy
    notes: tuple[str, ...]


def answer_sequence(snapshot: Snapshot, sequence: str | Iterable[object]) -> SequenceAnswer:
    """The answer for a sequence as it would be typed, or for a list of its symbols or numbers."""
    if not isinstance(sequence, str):
        sequence = ("" if snapshot.model.dataset.is_text else " ").join(map(str, sequence))
    return answer_for(snapshot, read_typed(snapshot.model, sequence))


def answer_for(snapshot: Snapshot, typed: TypedSequence) -> SequenceAnswer:
    """The answer for a network's inputs. A prompt is answered at its own last step."""
    model = snapshot.model
    sequence, classes = sequence_of(model), model.dataset.classes
    both = evaluation.logits_and_outputs(model, snapshot.values, sequence.padded(typed.x)[None])[:, 0]
    if sequence.predicts_symbols:
        both = both[:, len(typed.x) - 1]
    if not np.isfinite(both).all():
        raise StudioError("The network's output is not a finite number for this sequence.")
    if not classes:
        forecast = float(model.preprocessing.targets_in_data_units(both[1])[0])
        return SequenceAnswer(forecast, {}, False, typed.notes)
    chosen, outputs = evaluation.classify(model, both), _for_each_class(model, both[1])
    if outputs.ndim == 1:
        says = classes[int(chosen)]
        named = {classes[each]: float(outputs[each]) for each in np.argsort(-outputs, kind="stable")}
    else:
        says = " ".join(classes[each] for each in chosen)
        named = {
            f"step {at + 1}: {classes[each]}": float(outputs[at, each]) for at, each in enumerate(chosen)
        }
    return SequenceAnswer(says, named, gives_probabilities(model), typed.notes)


def gives_probabilities(model: Model) -> bool:
    return model.network.loss.name == "cross_entropy"


def _for_each_class(model: Model, outputs: Floats) -> Floats:
    """(…, classes). Two classes may share one output: the first then has its mirror image."""
    if outputs.shape[-1] > 1:
        return outputs
    return np.concatenate([model.network.loss.no + 1 - outputs, outputs], axis=-1)
