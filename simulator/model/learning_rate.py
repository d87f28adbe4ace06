"""The automatic learning rate: one over the curvature of a batch's loss.

On a parabola of curvature c, a step of η = 1 / c lands at the bottom, and above 2 / c descent diverges.
"""

import math

from simulator.base.round_numbers import rounded
from simulator.data.split import Part
from simulator.engine.functions import FUNCTIONS
from simulator.model.architecture import Architecture
from simulator.model.curvature import estimate_curvature
from simulator.model.recipes import Recipe
from simulator.settings.network_section import NetworkSettings
from simulator.settings.training_section import TrainingSettings

NOISE_MARGIN = 6  # batches disagree, so a step should go only part of the way to the bottom of its own loss
ADAPTIVE_RATE = 0.01  # the most that Adam moves one parameter in an update
ADAPTIVE_STEP = 0.5  # and the longest step that it takes with all the parameters together
# A bounded network recovers from a step that is too long. These are its longest steps, as multiples of 1 / c.
OVERSHOOT_WITH_BOUNDED_OUTPUT = 3
OVERSHOOT_WITH_BOUNDED_UNITS = 8
SMOOTH_RATE = 0.3  # overshooting never raises the rate beyond this
SHARED_WEIGHTS_RATE = 0.1  # of plain descent, for convolutions and sequences
_BOUNDED = ("softmax", *(name for name, each in FUNCTIONS.items() if each.saturated_beyond))
_ROUND_STEPS = (1, 1.5, 2, 3, 5, 7, 10)


def automatic_rate(
    training: TrainingSettings,
    network: NetworkSettings | None,
    architecture: Architecture | None,
    rows: Part,
    recipe: Recipe | None = None,
) -> float:
    """The rate for these training rows. Every other "auto" of the settings has been decided."""
    if network is None or architecture is None:
        return ADAPTIVE_RATE  # nothing uses it: a competitive layer has a rate of its own
    if recipe and not architecture.is_flat:
        return _nearest_round_number(_rate_of_recipe(recipe, training, architecture, len(rows)))
    curvature = estimate_curvature(training, network, architecture, rows)
    noise = _batch_noise(training, len(rows))
    of_batch = curvature.of_all_rows + NOISE_MARGIN * noise * (curvature.of_one_row - curvature.of_all_rows)
    if of_batch < 1e-100:  # no bias, and no input to speak of: there is nothing to learn
        return ADAPTIVE_RATE

    if training.optimizer in ("sgd", "momentum"):
        forgiven = _forgiven_curvature(architecture, curvature.of_all_rows)
        steepness = _rows_summed(training, architecture, len(rows)) * (of_batch - forgiven)
        rate = 1 / (steepness + training.weight_decay)
    else:
        # These divide by the gradient's size, so each parameter moves by about η whatever the curvature.
        rate = min(ADAPTIVE_RATE, ADAPTIVE_STEP / math.sqrt(architecture.parameter_count))
        rate *= math.sqrt(curvature.of_all_rows / of_batch)
    rate *= _optimizer_factor(training)
    if not noise:  # a velocity also damps overshooting, but not noise
        rate *= 1 + _momentum(training)
    return _nearest_round_number(rate)


def _rate_of_recipe(
    recipe: Recipe, training: TrainingSettings, architecture: Architecture, rows: int
) -> float:
    """The rate for layers that share weights, whose curvature is not estimated."""
    batch = _batch_rows(training, rows)
    if training.optimizer in ("sgd", "momentum"):
        rate = SHARED_WEIGHTS_RATE * min(1.0, batch / recipe.batch_size)
        rate /= _rows_summed(training, architecture, rows)
    else:
        rate = min(recipe.learning_rate, 2 * ADAPTIVE_STEP / math.sqrt(architecture.parameter_count))
        rate *= min(1.0, math.sqrt(batch / recipe.batch_size))
    return rate * _optimizer_factor(training)


def _optimizer_factor(training: TrainingSettings) -> float:
    """How much smaller the rate must be for an optimizer whose steps are longer than η.

    A velocity adds up to 1 / (1 − μ) gradients. RMSProp lacks Adam's bias correction, so its first steps
    are several times η.
    """
    return (1 - _momentum(training)) / (3 if training.optimizer == "rmsprop" else 1)


def _momentum(training: TrainingSettings) -> float:
    """The μ of the optimizer's velocity. Adam's is a mean of gradients and not a sum, so it counts as 0."""
    return 0.0 if training.optimizer in ("adam", "adamw") else float(training.momentum)


def _rows_summed(training: TrainingSettings, architecture: Architecture, rows: int) -> int:
    """How many times steeper a batch's loss is than its mean."""
    return _batch_rows(training, rows) if architecture.loss.sums_rows else 1


def _forgiven_curvature(architecture: Architecture, curvature: float) -> float:
    """The part of the mean loss's curvature that need not shorten the step.

    With a bounded output, the error is bounded too. A step that overshoots then pushes units to where they
    are flatter, which lowers the curvature. Without this, wide networks would learn far more slowly.
    """
    bounded = [group.activation in _BOUNDED for group in architecture.wiring.groups[1:]]
    if not bounded[-1]:
        return 0.0
    overshoot = OVERSHOOT_WITH_BOUNDED_UNITS if all(bounded) else OVERSHOOT_WITH_BOUNDED_OUTPUT
    return max(0.0, curvature - max(curvature / overshoot, 1 / SMOOTH_RATE))


def _batch_rows(training: TrainingSettings, rows: int) -> int:
    return rows if isinstance(training.batch_size, str) else min(training.batch_size, rows)


def _batch_noise(training: TrainingSettings, rows: int) -> float:
    """The variance of a batch's mean, as a share of one row's: 1 for one row, and 0 for all of them."""
    size = _batch_rows(training, rows)
    if size == rows:
        return 0.0
    return (rows - size) / (size * (rows - 1))


def _nearest_round_number(value: float) -> float:
    """Round a rate coarsely, so that drawing a point or changing folds seldom moves it."""
    decade = 10.0 ** math.floor(math.log10(value))
    return rounded(decade * min(_ROUND_STEPS, key=lambda step: abs(math.log(step * decade / value))), 2)
