"""Every function that is applied number by number, each beside its derivative.

A row here is all that the program knows of an activation: the kernels are compiled from it, and the
settings, the inspector, the hints and the NumPy code read it. Only its PyTorch name is elsewhere, in
`layers/twin.py`.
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
    numpy: str  # the same two as a reader would write them in NumPy, of z and a
    slope_numpy: str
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
        numpy="np.tanh(z)",
        slope_numpy="1 - a**2",
        activation=True,
        bounds=(-1, 1),
        saturated_beyond=2.18,
    ),
    "sigmoid": Function(
        value=lambda z: 1 / (1 + exp(-z)),
        slope=lambda z, a: a * (1 - a),
        latex="1 / (1 + e^{-#z})",
        slope_latex="#a(1 - #a)",
        numpy="1 / (1 + np.exp(-z))",
        slope_numpy="a * (1 - a)",
        activation=True,
        bounds=(0, 1),
        saturated_beyond=4.36,
    ),
    "relu": Function(
        value=lambda z: where(z <= 0, 0.0, z),
        slope=lambda z, a: where(z > 0, 1.0, 0.0),
        latex=r"\max(0, #z)",
        slope_latex="[#z > 0]",
        numpy="np.maximum(0, z)",
        slope_numpy="z > 0",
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
        numpy=f"np.maximum({LEAK} * z, z)",
        slope_numpy=f"np.where(z > 0, 1, {LEAK})",
        title="leaky ReLU",
        activation=True,
        kinked=True,
    ),
    "gelu": Function(
        value=lambda z: z * normal_cdf(z),
        slope=lambda z, a: normal_cdf(z) + z * exp(-z * z / 2) / math.sqrt(2 * math.pi),
        latex=r"#z \, \Phi(#z)",
        slope_latex=r"\Phi(#z) + #z \, \phi(#z)",
        numpy="z * normal_cdf(z)",
        slope_numpy="normal_cdf(z) + z * np.exp(-z**2 / 2) / np.sqrt(2 * np.pi)",
        title="GELU",
        activation=True,
        dead_below=-3.0,
    ),
    "linear": Function(lambda z: z, lambda z, a: 1.0, "#z", "1", "z", "1", activation=True),
    "step": Function(
        value=lambda z: where(z > 0, 1.0, 0.0),
        slope=lambda z, a: 0.0,
        latex="[#z > 0]",
        slope_latex="0",
        numpy="np.where(z > 0, 1.0, 0.0)",
        slope_numpy="0",
        bounds=(0, 1),
        kinked=True,
        jumps=True,
    ),
    "sign": Function(
        value=lambda z: where(z > 0, 1.0, -1.0),
        slope=lambda z, a: 0.0,
        latex=r"\mathrm{sign}(#z)",
        slope_latex="0",
        numpy="np.where(z > 0, 1.0, -1.0)",
        slope_numpy="0",
        bounds=(-1, 1),
        kinked=True,
        jumps=True,
    ),
    "abs": Function(
        value=lambda z: abs(z),
        slope=lambda z, a: where(z > 0, 1.0, where(z < 0, -1.0, 0.0)),
        latex="|#z|",
        slope_latex=r"\mathrm{sign}(#z)",
        numpy="np.abs(z)",
        slope_numpy="np.sign(z)",
        bounds=(0, math.inf),
        kinked=True,
    ),
    "sin": Function(
        value=lambda z: np.sin(z),
        slope=lambda z, a: np.cos(z),
        latex=r"\sin(#z)",
        slope_latex=r"\cos(#z)",
        numpy="np.sin(z)",
        slope_numpy="np.cos(z)",
        bounds=(-1, 1),
    ),
    "cos": Function(
        value=lambda z: np.cos(z),
        slope=lambda z, a: -np.sin(z),
        latex=r"\cos(#z)",
        slope_latex=r"-\sin(#z)",
        numpy="np.cos(z)",
        slope_numpy="-np.sin(z)",
        bounds=(-1, 1),
    ),
    "exp": Function(
        value=lambda z: np.exp(z),
        slope=lambda z, a: a,
        latex="e^{#z}",
        slope_latex="e^{#z}",
        numpy="np.exp(z)",
        slope_numpy="a",
        bounds=(0, math.inf),
    ),
    "log": Function(
        value=lambda z: np.log(z),
        slope=lambda z, a: 1 / z,
        latex=r"\ln(#z)",
        slope_latex="1 / #z",
        numpy="np.log(z)",
        slope_numpy="1 / z",
    ),
    "sqrt": Function(
        value=lambda z: np.sqrt(z),
        slope=lambda z, a: 0.5 / a,
        latex=r"\sqrt{#z}",
        slope_latex=r"1 / (2 \sqrt{#z})",
        numpy="np.sqrt(z)",
        slope_numpy="0.5 / a",
    ),
}


@dataclass(frozen=True, slots=True)
class Combination:
    """c = f(x, y), and its two partial derivatives. Each takes x and y."""

    value: Callable[[Any, Any], Any]
    by_x: Callable[[Any, Any], Any]
    by_y: Callable[[Any, Any], Any]
    numpy: tuple[str, str, str]  # the same three as a reader would write them in NumPy
    kinked: bool = False  # it has a corner where x = y


def _share_if_larger(x: Any, y: Any) -> Any:
    """How much of an error goes to x, where the larger of x and y was chosen. A tie splits it."""
    return where(x > y, 1.0, where(x == y, 0.5, 0.0))


def _share_if_smaller(x: Any, y: Any) -> Any:
    return where(x < y, 1.0, where(x == y, 0.5, 0.0))


_LARGER, _SMALLER = "np.heaviside(x - y, 0.5)", "np.heaviside(y - x, 0.5)"  # those two shares, in NumPy

COMBINATIONS = {
    "add": Combination(lambda x, y: x + y, lambda x, y: 1.0, lambda x, y: 1.0, ("x + y", "1", "1")),
    "subtract": Combination(lambda x, y: x - y, lambda x, y: 1.0, lambda x, y: -1.0, ("x - y", "1", "-1")),
    "multiply": Combination(lambda x, y: x * y, lambda x, y: y, lambda x, y: x, ("x * y", "y", "x")),
    "divide": Combination(
        value=lambda x, y: x / y,
        by_x=lambda x, y: 1 / y,
        by_y=lambda x, y: -x / (y * y),
        numpy=("x / y", "1 / y", "-x / y**2"),
    ),
    "power": Combination(
        value=lambda x, y: x**y,
        by_x=lambda x, y: where(y == 0, 0.0, y * x ** (y - 1)),
        by_y=lambda x, y: where(x == 0, 0.0, x**y * np.log(x)),
        numpy=("x**y", "np.where(y == 0, 0, y * x ** (y - 1))", "np.where(x == 0, 0, x**y * np.log(x))"),
    ),
    "max": Combination(
        value=lambda x, y: np.maximum(x, y),
        by_x=_share_if_larger,
        by_y=_share_if_smaller,
        numpy=("np.maximum(x, y)", _LARGER, _SMALLER),
        kinked=True,
    ),
    "min": Combination(
        value=lambda x, y: np.minimum(x, y),
        by_x=_share_if_smaller,
        by_y=_share_if_larger,
        numpy=("np.minimum(x, y)", _SMALLER, _LARGER),
        kinked=True,
    ),
}
