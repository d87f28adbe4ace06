"""The unsupervised rules. `units` is (units, inputs): each unit's weights are its position."""

import math
from typing import Annotated

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.engine.compiled import Record, inline
from simulator.engine.separate import Counts, Matrix, one_record, separate
from simulator.engine.speed import squared_distance

NAMES = ("winner", "hebb", "oja")
WINNER, HEBB, OJA = range(len(NAMES))

SETTINGS = np.dtype(
    [
        *((name, np.int64) for name in ("rule", "frequency_sensitive", "map_columns")),  # 0 columns: no map
        *(
            (name, np.float64)
            for name in ("learning_rate", "half_life", "leak", "radius", "radius_half_life")
        ),
    ],
    align=True,
)
# The rows of `competition_scratch`, (3, units), which describe the last row presented: each unit's squared
# distance or response, the score that it competed with, and the rate at which it moved.
MEASURE, SCORE, RATE = range(3)


@inline
def response(units: Floats, unit: int, x: Floats, row: int) -> float:
    """y = w·x"""
    total = 0.0
    for i in range(units.shape[1]):
        total += units[unit, i] * x[row, i]
    return total


@inline
def neighbourhood(settings: Record, unit: int, winner: int, presented: int) -> float:
    """The share of the winner's rate at which a unit moves."""
    if unit == winner:
        return 1.0
    columns = settings.map_columns
    if columns == 0:
        return float(settings.leak)
    apart = (unit // columns - winner // columns) ** 2 + (unit % columns - winner % columns) ** 2
    radius = settings.radius / (1 + presented / settings.radius_half_life)
    return max(float(settings.leak), math.exp(-apart / (2 * radius * radius)))


@inline
def compete(
    settings: Record,
    units: Floats,
    wins: Integers,
    x: Floats,
    row: int,
    presented: int,
    rate: float,
    competition_scratch: Floats,
) -> None:
    """The nearest unit wins, and moves by η(x − w)."""
    winner, least = 0, math.inf
    handicap = settings.frequency_sensitive  # 1 if earlier wins count against a unit, and otherwise 0
    for unit in range(len(units)):
        distance = squared_distance(units, unit, x, row)
        score = distance * (handicap * wins[unit] + 1)
        competition_scratch[MEASURE, unit] = distance
        competition_scratch[SCORE, unit] = score
        competition_scratch[RATE, unit] = 0.0
        if score < least:
            winner, least = unit, score
    wins[winner] += 1
    alone = settings.map_columns == 0 and settings.leak == 0  # then only the winner moves
    for unit in range(winner if alone else 0, winner + 1 if alone else len(units)):
        own_rate = competition_scratch[RATE, unit] = rate * neighbourhood(settings, unit, winner, presented)
        for i in range(units.shape[1]):
            units[unit, i] += own_rate * (x[row, i] - units[unit, i])


@inline
def associate(
    settings: Record, units: Floats, x: Floats, row: int, rate: float, competition_scratch: Floats
) -> None:
    """Hebb: Δw = η·y·x. Oja: Δw = η·y·(x − y·w), which keeps the length of w near 1."""
    for unit in range(len(units)):
        y = response(units, unit, x, row)
        competition_scratch[MEASURE, unit] = competition_scratch[SCORE, unit] = y
        competition_scratch[RATE, unit] = rate
        forgetting = y if settings.rule == OJA else 0.0
        for i in range(units.shape[1]):
            units[unit, i] += rate * y * (x[row, i] - forgetting * units[unit, i])


@separate
def present(
    settings: Annotated[Record, one_record(SETTINGS)],
    units: Matrix,
    wins: Counts,
    x: Matrix,
    rows: Counts,
    presented: int,
    scheduled: float,
    competition_scratch: Matrix,
) -> None:
    """Learn from `rows` of x, one at a time.

    `presented` counts the rows that came before, and `scheduled` is the share of the learning rate to use.
    """
    for at in range(len(rows)):
        rate = scheduled * settings.learning_rate / (1 + (presented + at) / settings.half_life)
        if settings.rule == WINNER:
            compete(settings, units, wins, x, rows[at], presented + at, rate, competition_scratch)
        else:
            associate(settings, units, x, rows[at], rate, competition_scratch)


@separate
def quantize(rule: int, units: Matrix, x: Matrix, nearest: Counts) -> float:
    """Find each row's nearest unit, and return the mean squared distance to it.

    A Hebb or Oja unit stands for a direction, so its distance is to the line along its weights.
    """
    total = 0.0
    for row in range(len(x)):
        least = math.inf
        for unit in range(len(units)):
            if rule == WINNER:
                distance = squared_distance(units, unit, x, row)
            else:
                length = response(units, unit, units, unit)
                along = response(units, unit, x, row) / length if length > 0 else 0.0
                distance = 0.0
                for i in range(units.shape[1]):
                    distance += (x[row, i] - along * units[unit, i]) ** 2
            if distance < least:
                least, nearest[row] = distance, unit
        total += least
    return total / len(x)
