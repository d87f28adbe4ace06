"""The step that finds the learning rate in force, under a schedule."""

import math

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    BinaryCall,
    Constant,
    FunctionCall,
    Phrase,
    Stage,
    Step,
    Term,
    equation,
)
from simulator.base.wording import counted
from simulator.model.scheduled_rates import scheduled_share
from simulator.settings.competitive_section import CompetitiveSettings
from simulator.settings.training_section import TrainingSettings


def scheduled_rate(
    stage: Stage, section: TrainingSettings | CompetitiveSettings, epochs_done: int
) -> tuple[Term, list[Step]]:
    """A section's rate after so many whole epochs, and the step that finds it, unless it is constant."""
    first = Term(r"\eta_0", "starting rate", float(section.learning_rate))
    rate = Term(r"\eta", "learning rate", first.value * float(scheduled_share(section, epochs_done)))
    if section.schedule == "constant":
        return rate, []
    sentence = f"The {section.schedule} schedule sets the rate, after {counted(epochs_done, 'epoch')}."
    return rate, [equation(stage, sentence, rate, _phrase(section, first, epochs_done), derivations.SCHEDULE)]


def _phrase(section: TrainingSettings | CompetitiveSettings, first: Term, epochs_done: int) -> Phrase:
    factor = Term("c", "factor", section.schedule_factor)
    along = Term("n", "epochs done", epochs_done) / Term("N", "its epochs", float(section.schedule_epochs))
    capped = BinaryCall("min", min, along, Constant(1))
    match section.schedule:
        case "step":
            drops = FunctionCall("floor(", np.floor, along)
            return Phrase(
                r"\eta_0 \, c^{\lfloor n / N \rfloor}", first * BinaryCall("pow", pow, factor, drops)
            )
        case "exponential":
            return Phrase(r"\eta_0 \, c^{n / N}", first * BinaryCall("pow", pow, factor, along))
        case "inverse":
            slowing = 1 + (Constant(1) / factor - 1) * along
            return Phrase(r"\eta_0 / (1 + (1 / c - 1) \, n / N)", first / slowing)
        case "linear":
            return Phrase(r"\eta_0 \, (1 - \min(n / N, 1))", first * (1 - capped))
        case "cosine":
            wave = FunctionCall("cos(", np.cos, Term(r"\pi", "half a turn", math.pi) * capped)
            return Phrase(r"\eta_0 \, (1 + \cos(\pi \min(n / N, 1))) / 2", first * (1 + wave) / 2)
    raise NotImplementedError(f'the schedule "{section.schedule}" has no wording')
