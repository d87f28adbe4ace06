"""Every function that is applied number by number, each beside its derivative.

A row here is all that the program knows of an activation: the kernels are compiled from it, and the
settings, the inspector and the hints read it. Only its PyTorch name is elsewhere, in `layers/twin.py`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.engine.elementary import exp, expm1, normal_cdf, where

LEAK = 0.01


@dataclass(frozen=True, slots=True)
class Function:
    """a = f(z), and its slope f′(z). In the LaTeX, #z and #a stand for those two."""

    value: Callable[[Any], Any]  # of z
    slope: Callable[[Any, Any], Any]  # of z and a
    latex: str
    slope_latex: str
    title: str = ""  # as it is shown, where that is not its name
    activation: bool = False  # it is offered for hidden units; any function can be part of a formula
    bounds: tuple[float, float] = (-math.inf, math.inf)  # of a
    kinked: bool = False  # it has a corner or a jump at 0
    jumps: bool = False  # at 0, where a setting says what it gives
    saturated_beyond: float | None = None  # past this |z|, its slope is under 5% of its greatest
    dead_below: float | None = None  # a unit is off where its z is no more than this


FUNCTIONS = {
    "tanh": Function(
        value=lambda z: expm1(2 * z) / (expm1(2 * z) + 2),
        slope=lambda z, a: 1 - a * a,
        latex=r"\tanh(#z)",
        slope_latex="1 - #a^2",
        activation=True,
        bounds=(-1, 1),
        saturated_beyond=2.18,
    ),
    "sigmoid": Function(
        value=lambda z: 1 / (1 + exp(-z)),
        slope=lambda z, a: a * (1 - a),
        latex="1 / (1 + e^{-#z})",
        slope_latex="#a(1 - #a)",
        activation=True,
        bounds=(0, 1),
        saturated_beyond=4.36,
    ),
    "relu": Function(
        value=lambda z: where(z <= 0, 0.0, z),
        slope=lambda z, a: where(z > 0, 1.0, 0.0),
        latex=r"\max(0, #z)",
        slope_latex="[#z > 0]",
        title="ReLU",
        activation=True,
        bounds=(0, math.inf),
        kinked=True,
        dead_below=0.0,
    ),
    "leaky_relu": Function(
        value=lambda z: where(z > 0, z, LEAK * z),
        slope=lambda z, a: where(z > 0, 1.0, LEAK),
        latex=rf"\max({LEAK} #z, #z)",
        slope_latex=rf"\max({LEAK}, [#z > 0])",
        title="leaky ReLU",
        activation=True,
        kinked=True,
    ),
    "gelu": Function(
        value=lambda z: z * normal_cdf(z),
        slope=lambda z, a: normal_cdf(z) + z * exp(-z * z / 2) / math.sqrt(2 * math.pi),
        latex=r"#z \, \Phi(#z)",
        slope_latex=r"\Phi(#z) + #z \, \phi(#z)",
        title="GELU",
        activation=True,
        dead_below=-3.0,
    ),
    "linear": Function(lambda z: z, lambda z, a: 1.0, "#z", "1", activation=True),
    "step": Function(
        value=lambda z: where(z > 0, 1.0, 0.0),
        slope=lambda z, a: 0.0,
        latex="[#z > 0]",
        slope_latex="0",
        bounds=(0, 1),
        kinked=True,
        jumps=True,
    ),
    "sign": Function(
        value=lambda z: where(z > 0, 1.0, -1.0),
        slope=lambda z, a: 0.0,
        latex=r"\mathrm{sign}(#z)",
        slope_latex="0",
        bounds=(-1, 1),
        kinked=True,
        jumps=True,
    ),
    "abs": Function(
        value=lambda z: abs(z),
        slope=lambda z, a: where(z > 0, 1.0, where(z < 0, -1.0, 0.0)),
        latex="|#z|",
        slope_latex=r"\mathrm{sign}(#z)",
        bounds=(0, math.inf),
        kinked=True,
    ),
    "sin": Function(lambda z: np.sin(z), lambda z, a: np.cos(z), r"\sin(#z)", r"\cos(#z)", bounds=(-1, 1)),
    "cos": Function(lambda z: np.cos(z), lambda z, a: -np.sin(z), r"\cos(#z)", r"-\sin(#z)", bounds=(-1, 1)),
    "exp": Function(lambda z: np.exp(z), lambda z, a: a, "e^{#z}", "e^{#z}", bounds=(0, math.inf)),
    "log": Function(lambda z: np.log(z), lambda z, a: 1 / z, r"\ln(#z)", "1 / #z"),
    "sqrt": Function(lambda z: np.sqrt(z), lambda z, a: 0.5 / a, r"\sqrt{#z}", r"1 / (2 \sqrt{#z})"),
}


@dataclass(frozen=True, slots=True)
class Combination:
    """c = f(x, y), and its two partial derivatives. Each takes x and y."""

    value: Callable[[Any, Any], Any]
    by_x: Callable[[Any, Any], Any]
    by_y: Callable[[Any, Any], Any]
    kinked: bool = False  # it has a corner where x = y


def _share_if_larger(x: Any, y: Any) -> Any:
    """How much of an error goes to x, where the larger of x and y was chosen. A tie splits it."""
    return where(x > y, 1.0, where(x == y, 0.5, 0.0))


def _share_if_smaller(x: Any, y: Any) -> Any:
    return where(x < y, 1.0, where(x == y, 0.5, 0.0))


COMBINATIONS = {
    "add": Combination(lambda x, y: x + y, lambda x, y: 1.0, lambda x, y: 1.0),
    "subtract": Combination(lambda x, y: x - y, lambda x, y: 1.0, lambda x, y: -1.0),
    "multiply": Combination(lambda x, y: x * y, lambda x, y: y, lambda x, y: x),
    "divide": Combination(lambda x, y: x / y, lambda x, y: 1 / y, lambda x, y: -x / (y * y)),
    "power": Combination(
        value=lambda x, y: x**y,
        by_x=lambda x, y: where(y == 0, 0.0, y * x ** (y - 1)),
        by_y=lambda x, y: where(x == 0, 0.0, x**y * np.log(x)),
    ),
    "max": Combination(lambda x, y: where(x < y, y, x), _share_if_larger, _share_if_smaller, kinked=True),
    "min": Combination(lambda x, y: where(x > y, y, x), _share_if_smaller, _share_if_larger, kinked=True),
}
