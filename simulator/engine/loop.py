"""The compiled training loop: batch after batch, for a network, a competitive layer or both."""

import numba
import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.engine import augmentation, competitive, optimizers, passes, schedules
from simulator.engine.compiled import Record, entry, inline, kernel
from simulator.engine.kernel_random import add_noise, arrange, mixed
from simulator.engine.operations.record import OPERATION, Records
from simulator.engine.optimizers import Groups
from simulator.engine.randomness import Purpose
from simulator.engine.separate import SeparateKernel
from simulator.engine.speed import FEW_COLUMNS, copy, matrix, vector

_SHUFFLE, _DROPOUT, _NOISE = int(Purpose.SHUFFLE), int(Purpose.DROPOUT), int(Purpose.NOISE)
_AUGMENTATION = int(Purpose.AUGMENTATION)

_PASS = (numba.from_dtype(OPERATION)[::1], numba.float64[::1], numba.float64[::1], numba.int64)
FORWARD = SeparateKernel(passes.forward, *_PASS, numba.boolean, numba.int64)
BACKWARD = SeparateKernel(passes.backward, *_PASS)
_forward, _backward = FORWARD.call, BACKWARD.call

# The entries of a state's clock. OFFSET counts the rows taken in this epoch, STEPS this optimizer's updates.
UPDATE, EPOCH, OFFSET, STEPS, PRESENTED = range(5)
# The entries of `counters`: which epoch's shuffle `order` holds (plus 1, or 0 for none), the last batch's
# rows and its dropout key, and how many of `samples` are filled.
ARRANGED, ROWS, DROPOUT_KEY, SAMPLES = range(4)

SETTINGS = np.dtype(
    [
        *((name, np.int64) for name in ("seed", "batch_size", "shuffle", "sums_rows", "coarse_gap")),
        *((name, np.int64) for name in ("batch_x", "batch_y", "output")),  # where they start in the trace
        *((name, np.int64) for name in ("forward", "backward")),  # the addresses of the two passes
        *((name, np.int64) for name in ("units_start", "units", "unit_inputs", "units_learn")),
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
def _bounded(values: Floats, largest: float) -> bool:
    beyond = 0
    for i in range(len(values)):
        beyond += not abs(values[i]) < largest  # NaN fails every comparison
    return beyond == 0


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


@entry
def train(
    until: int,
    sample_after: int,
    settings: Record,
    tape: Records,  # without its loss, which training needs only the derivative of
    reversed_tape: Records,
    groups: Groups,
    x: Floats,
    y: Floats,  # (rows, targets)
    next_x: Floats,  # each row's next time step, which is read only with a discount
    clock: Integers,
    values: Floats,
    velocity: Floats,
    square: Floats,
    previous: Floats,  # receives the values from before the last update
    wins: Integers,
    counters: Integers,
    order: Integers,
    trace: Floats,
    applied: Floats,  # the gradient that the optimizer gets: the trace's own, or room for a clipped one
    competition_scratch: Floats,
    samples: Floats,
) -> bool:
    """Train to update `until`, or until `samples` is full. False means that an update diverged.

    A sample is (update, epoch, *values), taken on the schedule after update `sample_after`.
    """
    parameters, gradient = vector(values, 0, len(velocity)), vector(trace, 0, len(velocity))
    units = matrix(values, settings.units_start, settings.units, settings.unit_inputs)
    due = next_sample(max(clock[UPDATE], sample_after), settings.coarse_gap)

    while clock[UPDATE] < until:
        update, offset = clock[UPDATE], clock[OFFSET]
        rows = min(settings.batch_size, len(y) - offset)
        # Order means nothing to a network that takes every row at once.
        shuffled = settings.shuffle != 0 and (rows < len(y) or settings.units > 0)
        arrangement = clock[EPOCH] + 1 if shuffled else 0
        if counters[ARRANGED] != arrangement:
            arrange(order, shuffled, mixed(mixed(settings.seed, _SHUFFLE), clock[EPOCH]))
            counters[ARRANGED] = arrangement
        batch = order[offset : offset + rows]
        counters[ROWS] = rows
        if update == until - 1:
            copy(values, previous)

        if len(tape):
            _take_rows(y, batch, trace, settings.batch_y)
            if settings.discount > 0:  # TD(0): t = r + γ·V(next). From here on it is a target like any other
                _take_rows(next_x, batch, trace, settings.batch_x)
                _forward(settings.forward, (tape, values, trace, rows, False, 0))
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

            _forward(settings.forward, (tape, values, trace, rows, True, counters[DROPOUT_KEY]))
            _backward(settings.backward, (reversed_tape, values, trace, rows))
            if not settings.sums_rows:
                share = 1 / rows  # the batch's gradient is the mean of its rows'
                for i in range(len(gradient)):
                    gradient[i] *= share
            if settings.clip > 0:
                optimizers.clip(groups, gradient, settings.clip, applied)
            scheduled = _scheduled(settings.schedule, clock[EPOCH])
            optimizers.update(groups, scheduled, parameters, applied, velocity, square, clock[STEPS] + 1)
            if not _bounded(parameters, settings.largest_value):
                return False

        if settings.units_learn:
            scheduled = _scheduled(settings.competitive_schedule, clock[EPOCH])
            competitive.present(
                settings.competitive, units, wins, x, batch, clock[PRESENTED], scheduled, competition_scratch
            )
            if not _bounded(vector(units, 0, units.size), settings.largest_value):
                return False

        clock[UPDATE] += 1
        clock[STEPS] += 1
        clock[PRESENTED] += rows
        clock[OFFSET] += rows
        if clock[OFFSET] == len(y):
            clock[EPOCH] += 1
            clock[OFFSET] = 0

        if clock[UPDATE] == due:
            sample = samples[counters[SAMPLES]]
            sample[0], sample[1] = clock[UPDATE], clock[EPOCH] + clock[OFFSET] / len(y)
            copy(values, vector(sample, 2, len(values)))
            counters[SAMPLES] += 1
            due = next_sample(due, settings.coarse_gap)
            if counters[SAMPLES] == len(samples):
                break
    return True
