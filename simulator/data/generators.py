"""Made-up data. Each generator takes a row count, a noise level and a random generator."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Floats
from simulator.data.dataset import Dataset, Feature

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def numbered(x: Floats, y: Floats | None, classes: int = 0) -> Dataset:
    """Rows whose inputs are called x₁, x₂, … and whose classes are called 0, 1, …"""
    features = tuple(map(Feature, _numbered_names("x", x.shape[1])))
    if y is None:
        return Dataset(x.astype(np.float64), np.zeros(len(x)), features, ())
    names = _numbered_names("y", y.shape[1]) if y.ndim == 2 else ["class" if classes else "y"]
    targets = tuple(Feature(name, tuple(map(str, range(classes)))) for name in names)
    return Dataset(x.astype(np.float64), y.astype(np.float64), features, targets)


def _numbered_names(letter: str, count: int) -> list[str]:
    return [letter] if count == 1 else [f"{letter}{i + 1}".translate(SUBSCRIPTS) for i in range(count)]


def encoder() -> Dataset:
    """The encoder problem: eight patterns with one unit on, each of which is its own target."""
    return numbered(np.eye(8), np.eye(8), classes=2)


def gate(outputs: tuple[int, int, int, int]) -> Dataset:
    """The truth table of a logic gate, with these outputs for the inputs 00, 01, 10 and 11."""
    return numbered(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array(outputs), classes=2)


def _with_noise(x: Floats, y: Floats, noise: float, random: Generator, classes: int = 2) -> Dataset:
    return numbered(x + random.normal(0, noise, x.shape), y, classes)


def _alternating_classes(rows: int, classes: int = 2) -> Floats:
    return np.arange(rows, dtype=np.float64) % classes


def _polar(radius: Floats | float, angle: Floats) -> Floats:
    """(rows, 2) the points at these polar coordinates."""
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def moons(rows: int, noise: float, random: Generator) -> Dataset:
    y = _alternating_classes(rows)
    arc = _polar(1.0, random.uniform(0, np.pi, rows))
    return _with_noise(np.where(y[:, None] == 0, arc, np.array([1, 0.5]) - arc), y, noise, random)


def circles(rows: int, noise: float, random: Generator) -> Dataset:
    y = _alternating_classes(rows)
    return _with_noise(_polar(2.0 - 1.3 * y, random.uniform(0, 2 * np.pi, rows)), y, noise, random)


def spirals(rows: int, noise: float, random: Generator) -> Dataset:
    y = _alternating_classes(rows)
    along = np.sqrt(random.uniform(0.01, 1, rows))
    return _with_noise(_polar(5 * along, 3 * np.pi * along + np.pi * y), y, noise, random)


def quadrants(rows: int, noise: float, random: Generator) -> Dataset:
    y = _alternating_classes(rows)
    side = random.choice([-1.0, 1.0], rows)
    signs = np.column_stack([side, side * (2 * y - 1)])
    return _with_noise(signs * random.uniform(0.2, 3, (rows, 2)), y, noise, random)


def blobs(rows: int, noise: float, random: Generator, classes: int) -> Dataset:
    y = _alternating_classes(rows, classes)
    radius = 0.6 / np.sin(np.pi / classes)  # neighbouring centres are 1.2 apart
    return _with_noise(_polar(radius, 2 * np.pi * y / classes + 0.4), y, noise, random, classes)


def _regression(
    inputs: int, limit: float, function: Callable[[Floats], Floats]
) -> Callable[[int, float, Generator], Dataset]:
    """A generator of y = function(x) + noise, with each input uniform within ±`limit`."""

    def generate(rows: int, noise: float, random: Generator) -> Dataset:
        x = random.uniform(-limit, limit, (rows, inputs))
        return numbered(x, function(x) + random.normal(0, noise, rows))

    return generate


line = _regression(1, 1.0, lambda x: 1.5 * x[:, 0] + 0.5)
curve = _regression(1, 3.0, lambda x: np.sin(2 * x[:, 0]) + 0.3 * x[:, 0])
surface = _regression(2, 2.0, lambda x: 2 * np.sin(1.5 * x[:, 0]) * np.cos(x[:, 1]))
