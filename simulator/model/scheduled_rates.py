"""The learning rate that is in force at an epoch, under a section's schedule."""

import numpy as np
from numpy.typing import ArrayLike

from simulator.base.arrays import Floats
from simulator.engine import schedules
from simulator.settings.competitive_section import CompetitiveSettings
from simulator.settings.training_section import TrainingSettings


def schedule_of(section: TrainingSettings | CompetitiveSettings) -> tuple[int, float, float]:
    """A decided section's schedule, as the engine takes it: its kind, its epochs and its factor."""
    return schedules.NAMES.index(section.schedule), float(section.schedule_epochs), section.schedule_factor


def scheduled_share(section: TrainingSettings | CompetitiveSettings, epochs: ArrayLike) -> Floats:
    """The share of the section's learning rate that is used after so many epochs. Only whole ones count."""
    whole = np.floor(np.asarray(epochs, np.float64))
    return np.broadcast_to(schedules.share_of_rate(*schedule_of(section), whole), whole.shape)
