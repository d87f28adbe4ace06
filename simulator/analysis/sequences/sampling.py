"""Letting a network write: each symbol is drawn from its prediction, and then read by it."""

import math

import numpy as np

from simulator.analysis.sequences.answering import gives_probabilities
from simulator.analysis.sequences.typed import as_typed, read_typed, sequence_of, steps_to_read
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.engine.randomness import Purpose, generator
from simulator.model.model import Model
from simulator.model.workspace import PassWorkspace
from simulator.training.snapshot import Snapshot

LONGEST_SAMPLE = 100_000  # symbols


def usual_prompt(model: Model) -> str:
    """What a sample goes on from when nothing is given: the first symbol of the training rows."""
    return as_typed(model, model.train.x[0, :1])


def sample_text(
    snapshot: Snapshot,
    prompt: str = "",
    length: int = 200,
    temperature: float = 1.0,
    seed: int | None = None,
    progress: Progress = ignore_progress,
) -> str:
    """The `length` characters or words that a network writes after a prompt, without the prompt.

    Each is drawn from softmax(z / temperature), so 0 always takes the likeliest. The random numbers come
    from the `seed` alone, by default the run's: two samples differ only where the network does.
    """
    model = snapshot.model
    _check(model, length, temperature, seed)
    sequence = sequence_of(model)
    steps = read_typed(model, prompt or usual_prompt(model)).x.tolist()
    symbol_of_class = [sequence.labels.index(each) for each in model.dataset.classes]
    random = generator(model.settings.seed if seed is None else seed, Purpose.SAMPLE)
    workspace = PassWorkspace(model.network, 1)
    for written in range(length):
        progress(written / length)
        latest = [sequence.symbols[int(each)] for each in steps[-sequence.length - 1 :]]
        window = np.array(steps[-steps_to_read(sequence, latest) :])
        workspace.forward(snapshot.values, sequence.padded(window)[None])
        logits = workspace.plane(-1, "z")[0, len(window) - 1]
        if not np.isfinite(logits).all():
            raise StudioError("The network's output is not a finite number, so nothing can be drawn from it.")
        if len(logits) == 1:  # a sigmoid of z is the softmax of 0 and z
            logits = np.array([0.0, logits[0]])
        # The Gumbel-max trick: with this noise added, the largest logit is a draw from the softmax.
        steps.append(symbol_of_class[np.argmax(logits + temperature * random.gumbel(size=len(logits)))])
    return as_typed(model, np.array(steps[-length:]))


def _check(model: Model, length: int, temperature: float, seed: int | None) -> None:
    sequence = model.network.inputs.sequence
    if not (sequence and sequence.predicts_symbols):
        raise StudioError("Only a network that predicts the next character or word can write a sample.")
    if not gives_probabilities(model):
        raise StudioError("A sample is drawn from probabilities, so it needs the cross-entropy loss.")
    if not (isinstance(length, int | np.integer) and 1 <= length <= LONGEST_SAMPLE):
        raise StudioError(f"A sample's length must be a whole number from 1 to {LONGEST_SAMPLE:,}.")
    if not 0 <= temperature < math.inf:
        raise StudioError("The temperature must be a number, 0 or more.")
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise StudioError("The seed must be a whole number, 0 or more.")
