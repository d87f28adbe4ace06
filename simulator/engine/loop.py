"""The compiled training loop: batch after batch, for a network, a competitive layer or both."""

from typing import Annotated

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.engine import augmentation, competitive, optimizers, passes, schedules
from simulator.engine.compiled import Record, inline, kernel
from simulator.engine.kernel_random import add_noise, arrange, mixed
from simulator.engine.operations.record import EVALUATION, Records
from simulator.engine.optimizers import Groups
from simulator.engine.randomness import Purpose
from simulator.engine.separate import (
    CountMatrix,
    Counts,
    Matrix,
    Reals,
    Vector,
    call,
    in_each_precision,
    one_record,
)
from simulator.engine.speed import FEW_COLUMNS, bounded, copy
from simulator.engine.views import like, matrix, vector

_SHUFFLE, _DROPOUT, _NOISE = int(Purpose.SHUFFLE), int(Purpose.DROPOUT), int(Purpose.NOISE)
_AUGMENTATION = int(Purpose.AUGMENTATION)

# The entries of a state's clock. OFFSET counts the rows taken in this epoch, STEPS this optimizer's updates.
UPDATE, EPOCH, OFFSET, STEPS, PRESENTED = range(5)
# The entries of `counters`: which epoch's shuffle `order` holds (plus 1, or 0 for none), the last batch's
# rows and its dropout key, and how many of `samples` are filled.
ARRANGED, ROWS, DROPOUT_KEY, SAMPLES = range(4)

SETTINGS = np.dtype(
    [
        *((name, np.int64) for name in ("seed", "batch_size", "shuffle", "sums_rows", "coarse_gap")),
        *((name, np.int64) for name in ("batch_x", "batch_y", "output")),  # where they start in the trace
        ("present", np.int64),  # the address of `competitive.present`, or 0 if no units learn
        *((name, np.float64) for name in ("input_noise", "clip", "largest_value")),  # a clip of 0: none
        ("discount", np.float64),  # of the next time step's value, in the target; 0 without TD
        ("augmentation", augmentation.SETTINGS),  # with no channels: none
        ("schedule", schedules.SCHEDULE),
        ("competitive_schedule", schedules.SCHEDULE),
        ("competitive", competitive.SETTINGS),
    ],
    align=True,
)


@inline
def next_sample(update: int, coarse_gap: int) -> int:
    """The curves' next point: 64 to each doubling of the update number.

    While those would be closer than `coarse_gap`, there are as few as 4 to each doubling.
    """
    octave = 1
    while octave * 2 <= update:
        octave *= 2
    gap = max(1, octave // 64, min(octave // 4, coarse_gap))
    return (update // gap + 1) * gap


_share_of_rate = kernel(schedules.share_of_rate)


@inline
def _scheduled(schedule: Record, epoch: int) -> float:
    if schedule.kind == schedules.CONSTANT:  # the usual case needs no call
        return 1.0
    return float(_share_of_rate(schedule.kind, schedule.epochs, schedule.factor, epoch))


@inline
def _take_rows(source: Floats, batch: Integers, trace: Floats, start: int) -> None:
    """Copy the batch's rows of `source` into the trace."""
    taken = matrix(trace, start, len(batch), source.shape[1])
    if source.shape[1] <= FEW_COLUMNS:
        for j in range(source.shape[1]):
            for i in range(len(batch)):
                taken[i, j] = source[batch[i], j]
        return
    for i in range(len(batch)):
        row = batch[i]
        for j in range(source.shape[1]):
            taken[i, j] = source[row, j]


@inline
def _copy_values(values: Floats, units: Floats, destination: Floats, start: int) -> None:
    """Write the network's values, and then the competitive units."""
    copy(values, vector(destination, start, len(values)))
    copy(vector(units, 0, units.size), vector(destination, start + len(values), units.size))


@in_each_precision
def train(
    until: int,
    sample_after: int,
    settings: Annotated[Record, one_record(SETTINGS)],
    steps: CountMatrix,
    tape: Records,  # without its loss, which training needs only the derivative of
    reversed_tape: Records,
    groups: Groups,
    x: Matrix,
    y: Matrix,  # (rows, targets)
    next_x: Matrix,  # each row's next time step, which is read only with a discount
    values: Reals,  # the network's
    velocity: Reals,
    square: Reals,
    units: Matrix,
    clock: Counts,
    previous: Vector,  # receives the values and the units from before the last update
    wins: Counts,
    counters: Counts,
    order: Counts,
    trace: Reals,
    applied: Reals,  # the gradient that the optimizer gets: the trace's own, or room for a clipped one
    competition_scratch: Matrix,
    samples: Matrix,
) -> bool:
    """Train to update `until`, or until `samples` is full. False means that an update diverged.

    A sample is (update, epoch, *values, *units), taken on the schedule after update `sample_after`.
    """
    parameters, gradient = vector(values, 0, len(velocity)), vector(trace, 0, len(velocity))
    due = next_sample(max(clock[UPDATE], sample_after), settings.coarse_gap)

    while clock[UPDATE] < until:
        update, offset = clock[UPDATE], clock[OFFSET]
        rows = min(settings.batch_size, len(y) - offset)
        # Order means nothing to a network that takes every row at once.
        shuffled = settings.shuffle != 0 and (rows < len(y) or len(units) > 0)
        arrangement = clock[EPOCH] + 1 if shuffled else 0
        if counters[ARRANGED] != arrangement:
            arrange(order, shuffled, mixed(mixed(settings.seed, _SHUFFLE), clock[EPOCH]))
            counters[ARRANGED] = arrangement
        batch = vector(order, offset, rows)
        counters[ROWS] = rows
        if update == until - 1:
            _copy_values(values, units, previous, 0)

        if len(tape):
            _take_rows(y, batch, trace, settings.batch_y)
            if settings.discount > 0:  # TD(0): t = r + γ·V(next). From here on it is a target like any other
                _take_rows(next_x, batch, trace, settings.batch_x)
                passes.forward(steps, tape, values, trace, rows, EVALUATION)
                for i in range(rows):
                    trace[settings.batch_y + i] += settings.discount * trace[settings.output + i]
            _take_rows(x, batch, trace, settings.batch_x)
            if settings.augmentation.channels:
                key = mixed(mixed(settings.seed, _AUGMENTATION), update)
                augmentation.take_pictures(settings.augmentation, x, batch, trace, settings.batch_x, key)
                if settings.augmentation.of_targets:
                    augmentation.take_pictures(settings.augmentation, y, batch, trace, settings.batch_y, key)
            if settings.input_noise > 0:
                key = mixed(mixed(settings.seed, _NOISE), update)
                add_noise(vector(trace, settings.batch_x, rows * x.shape[1]), settings.input_noise, key)
            counters[DROPOUT_KEY] = mixed(mixed(settings.seed, _DROPOUT), update)

            passes.forward(steps, tape, values, trace, rows, counters[DROPOUT_KEY])
            passes.backward(steps, reversed_tape, values, trace, rows)
            if not settings.sums_rows:
                share = like(gradient, 1 / rows)  # the batch's gradient is the mean of its rows'
                for i in range(len(gradient)):
                    gradient[i] *= share
            if settings.clip > 0:
                optimizers.clip(groups, gradient, settings.clip, applied)
            scheduled = _scheduled(settings.schedule, clock[EPOCH])
            optimizers.update(groups, scheduled, parameters, applied, velocity, square, clock[STEPS] + 1)
            if not bounded(parameters, settings.largest_value):
                return False

        if settings.present:
            scheduled = _scheduled(settings.competitive_schedule, clock[EPOCH])
            rule, presented = settings.competitive, clock[PRESENTED]
            call(settings.present, (rule, units, wins, x, batch, presented, scheduled, competition_scratch))
            if not bounded(vector(units, 0, units.size), settings.largest_value):
                return False

        clock[UPDATE] += 1
        clock[STEPS] += 1
        clock[PRESENTED] += rows
        clock[OFFSET] += rows
        if clock[OFFSET] == len(y):
            clock[EPOCH] += 1
            clock[OFFSET] = 0

        if clock[UPDATE] == due:
            sample = vector(samples, counters[SAMPLES] * samples.shape[1], samples.shape[1])
            sample[0], sample[1] = clock[UPDATE], clock[EPOCH] + clock[OFFSET] / len(y)
            _copy_values(values, units, sample, 2)
            counters[SAMPLES] += 1
            due = next_sample(due, settings.coarse_gap)
            if counters[SAMPLES] == len(samples):
                break
    return True
