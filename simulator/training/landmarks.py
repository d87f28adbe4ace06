"""The samples that a history never thins out, so that a result can rest on them however the run goes on."""

from simulator.base.arrays import Floats

MOST_PER_DOUBLING = 16
_DOUBLINGS = 32  # of the update number; each has an equal share of the memory


def is_landmark(sample: Floats, budget: int) -> bool:
    """Whether a history with so many bytes for its samples keeps this row (update, epoch, *values).

    Landmarks are the start, and up to 16 evenly spaced updates in each doubling of the update number.
    """
    update = int(sample[0])
    per_doubling = min(MOST_PER_DOUBLING, budget // sample.nbytes // _DOUBLINGS)
    if not (update and per_doubling):
        return update == 0
    gap = 1 << max(0, update.bit_length() - per_doubling.bit_length())
    return update % gap == 0


def thinned(samples: tuple[Floats, ...], budget: int) -> tuple[Floats, ...]:
    """Of three or more samples: the first, the newest, the landmarks, and every other one of the rest."""
    others = [at for at in range(1, len(samples) - 1) if not is_landmark(samples[at], budget)]
    dropped = set(others[::2] or [1])  # the budget holds even if there is nothing else to drop
    return tuple(each for at, each in enumerate(samples) if at not in dropped)
