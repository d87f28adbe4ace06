"""One unit's forward pass, and a row's loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.analysis.inspector.arithmetic import (
    Constant,
    Expression,
    FunctionCall,
    Step,
    Subject,
    Term,
    abridged_sum,
    squared,
)
from simulator.base.arrays import Floats
from simulator.engine.functions import LEAK
from simulator.layers.layer import Layer
from simulator.model.activation_curve import values_and_slopes
from simulator.model.workspace import PassWorkspace
from simulator.settings.display_names import name_of

# Each activation in plain NumPy, and its formula in LaTeX, with # for the argument.
ACTIVATIONS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "linear": (lambda z: z, "#"),
    "sigmoid": (lambda z: np.exp(-np.logaddexp(0, -z)), r"1 / (1 + e^{-#})"),
    "tanh": (np.tanh, r"\tanh(#)"),
    "relu": (lambda z: np.maximum(z, 0), r"\max(0, #)"),
    "leaky_relu": (lambda z: np.maximum(z, LEAK * z), rf"\max({LEAK} #, #)"),
    "gelu": (lambda z: values_and_slopes("gelu", z)[0], r"# \, \Phi(#)"),
    "step": (lambda z: np.heaviside(z, 0), r"[# > 0]"),
    "softmax": (lambda z: np.exp(z - np.logaddexp.reduce(z, axis=1)[:, None]), r"\mathrm{softmax}(#)"),
}


@dataclass(frozen=True, eq=False)
class UnitContext:
    """One unit as one row passes through it: where the steps look up their numbers."""

    workspace: PassWorkspace
    values: Floats
    layer: Layer
    unit: int
    slot: int  # the row's position in the batch
    most_terms: int  # a longer sum is abridged

    def at(self, plane: str) -> float:
        """This unit's number for this row, such as its "z" or "dz"."""
        return float(self.workspace.plane(self.layer.index, plane)[self.slot, self.unit])

    def parameter(self, part: slice) -> float:
        """This unit's own entry in the layer's biases, scales or shifts."""
        return float(self.values[part][self.unit])

    @property
    def inputs(self) -> Floats:
        inputs: Floats = self.workspace.inputs(self.layer.index)[self.slot]
        return inputs

    @property
    def is_output(self) -> bool:
        return self.layer.index == len(self.workspace.architecture.layers) - 1

    @property
    def preactivation(self) -> Term:
        """What the activation function receives."""
        if self.layer.normalized:
            return Term("u", "scaled and shifted", self.at("u"))
        return Term("z", "weighted sum", self.at("z"))

    @property
    def activation(self) -> Term:
        """What the activation function gives. It is called a, unless a mask or a skip comes after it."""
        if self.is_output:
            return Term(r"\hat{y}", "output", self.at("h"))
        return Term("h" if self.layer.masked or self.layer.residual else "a", "activation", self.at("h"))

    @property
    def keep(self) -> Term:
        """The mask's factor for this unit and row."""
        keep = self.at("keep")
        if self.unit in self.layer.silenced:
            name = "silenced"
        elif keep == 0:
            name = "dropped"
        else:
            name = "kept" if keep == 1 else "kept: 1/(1 − p)"
        return Term("k", name, keep)

    @property
    def normal(self) -> Term:
        return Term(r"\hat{z}", "normalized sum", self.at("normal"))

    @property
    def scale(self) -> Term:
        return Term(r"\gamma", "scale", self.parameter(self.layer.scale))

    @property
    def deviation(self) -> Term:
        deviation = self.workspace.plane(self.layer.index, "deviation")[self.unit]
        return Term(r"\sigma", f"{self.statistics_kind} deviation", deviation)

    @property
    def statistics_kind(self) -> str:
        """Which mean and deviation batch norm uses. A single row has none of its own."""
        return "batch" if self.workspace.rows > 1 else "running"

    def source(self, index: int) -> Subject | None:
        """The unit that feeds input `index` of this layer, unless that is an input of the network."""
        return Subject(unit=(self.layer.index - 1, index)) if self.layer.index else None


def forward_steps(context: UnitContext) -> list[Step]:
    """From the unit's inputs to what it passes on."""
    steps = [_weighted_sum(context)]
    if context.layer.normalized:
        steps += _normalization(context)
    steps.append(_activation(context))
    if context.layer.masked or context.layer.residual:
        steps.append(_mask_and_skip(context))
    return steps


def _weighted_sum(context: UnitContext) -> Step:
    """z = Σ wᵢxᵢ + b"""
    layer, inputs = context.layer, context.inputs
    weights = layer.matrix(context.values)[:, context.unit]
    letter = "a" if layer.index else "x"

    def term(i: int) -> Term:
        name = f"from {context.workspace.architecture.unit_name(layer.index - 1, i)}"
        return Term(f"w_{{{i + 1}}} {letter}_{{{i + 1}}}", name, weights[i], inputs[i], context.source(i))

    total = abridged_sum(weights * inputs, term, context.most_terms, "inputs")
    formula = rf"z = \Sigma_i \, w_i {letter}_i"
    if layer.biased:
        total += Term("b", "bias", context.parameter(layer.biases))
        formula += " + b"
    sentence = "Each input times its weight, added up" + (", plus the bias." if layer.biased else ".")
    return Step("forward", sentence, formula, total, Term("z", "weighted sum", context.at("z")))


def _normalization(context: UnitContext) -> list[Step]:
    """Batch norm: ẑ = (z − μ) / σ, then u = γẑ + β."""
    z = Term("z", "weighted sum", context.at("z"))
    shift = Term(r"\beta", "shift", context.parameter(context.layer.shift))
    mean = Term(
        r"\mu",
        f"{context.statistics_kind} mean",
        context.workspace.plane(context.layer.index, "mean")[context.unit],
    )
    return [
        Step(
            "forward",
            f"Batch norm standardizes the sum by its {context.statistics_kind} statistics.",
            r"\hat{z} = (z - \mu) / \sigma, \quad \sigma^2 = \mathrm{var}(z) + 10^{-5}",
            (z - mean) / context.deviation,
            context.normal,
        ),
        Step(
            "forward",
            "Then it scales and shifts it, by two numbers that are learned.",
            r"u = \gamma \hat{z} + \beta",
            context.scale * context.normal + shift,
            context.preactivation,
        ),
    ]


def _log_sum_exp(context: UnitContext) -> Term:
    """ln Σ exp(z) over the output units, computed without overflow."""
    logits = context.workspace.plane(-1, "z")[context.slot]
    return Term(r"\ln \Sigma_k \, e^{z_k}", "over all classes", np.logaddexp.reduce(logits))


def _activation(context: UnitContext) -> Step:
    """h = f(u)"""
    kind, u, result = context.layer.activation, context.preactivation, context.activation
    if kind != "softmax":
        function, formula = ACTIVATIONS[kind]
        sentence = f"The unit applies {name_of(kind)} to it."
        formula = f"{result.symbol} = {formula.replace('#', u.symbol)}"
        return Step("forward", sentence, formula, FunctionCall(f"{name_of(kind)}(", function, u), result)
    logits = context.workspace.plane(-1, "z")[context.slot]
    if np.abs(logits).max() < 100:
        total = Term(r"\Sigma_k \, e^{z_k}", "over all classes", np.exp(logits).sum())
        expression = FunctionCall("exp(", np.exp, u) / total
    else:  # the exponentials themselves are too large or too small to be of use to a reader
        expression = FunctionCall("exp(", np.exp, u - _log_sum_exp(context))
    sentence = "Softmax gives each class its share of the exponentials."
    return Step("forward", sentence, r"\hat{y} = e^z / \Sigma_k \, e^{z_k}", expression, result)


def _mask_and_skip(context: UnitContext) -> Step:
    """a = k·h + a_in, with whichever of the mask and the skip connection the layer has."""
    passed: Expression = context.activation
    formula = "h"
    effects = []
    if context.layer.masked:
        passed = context.keep * passed
        formula = r"k \, h"
        effects.append("is masked")
    if context.layer.residual:
        source = context.source(context.unit)
        passed += Term("a_{in}", "skip connection", context.inputs[context.unit], source=source)
        formula += " + a_{in}"
        effects.append("has the layer's input added")
    sentence = f"The activation {' and '.join(effects)} on its way out."
    return Step("forward", sentence, f"a = {formula}", passed, Term("a", "passed on", context.at("a")))


def targets(y: Floats, units: int) -> Floats:
    """What each output should be, (rows, units): y itself for one output, or y's one-hot code for several."""
    return y[:, None] if units == 1 else (y[:, None] == np.arange(units)).astype(np.float64)


def loss_step(context: UnitContext, loss: str, y: Floats, value: float) -> Step:
    """The row's loss, which came to `value`. `context` is any output unit, and `y` the batch's targets."""
    units = context.layer.units
    result = Term(r"\ell", "this row's loss", value)
    z, a = (context.workspace.plane(-1, plane)[context.slot] for plane in ("z", "a"))
    t = targets(y[context.slot, None], units)[0]
    if loss == "cross_entropy":
        formula, expression = _cross_entropy(context, z, a, t)
        sentence = "The loss is large when the true class gets a small share."
        return Step("loss", sentence, formula, expression, result)

    def term(k: int) -> Expression:
        subscript, name = (f"_{{{k + 1}}}", f" {k + 1}") if units > 1 else ("", "")
        error = Term(rf"\hat{{y}}{subscript}", f"output{name}", a[k]) - Term(
            f"t{subscript}", f"target{name}", t[k]
        )
        return error * Term(f"z{subscript}", "weighted sum", z[k]) if loss == "perceptron" else squared(error)

    summation = r"\Sigma \, " if units > 1 else ""
    most_terms = max(2, context.most_terms - 1)  # each of these terms holds two numbers or more
    total = abridged_sum((a - t) * (z if loss == "perceptron" else a - t), term, most_terms, "outputs")
    if loss == "perceptron":
        sentence = "The loss is how far the sum lies on the wrong side of zero."
        return Step("loss", sentence, rf"\ell = {summation}(\hat{{y}} - t) \, z", total, result)
    half = r"\frac{1}{2}" if loss == "half_squared_error" else ""
    formula = rf"\ell = {half} {summation}(\hat{{y}} - t)^2"
    if half:
        total = Term(half, "by convention", 0.5) * total
    if units > 1:
        formula += r" \, / \, n"
        total = total / Term("n", "outputs", units)
    what = "the squared error" if units == 1 else f"the mean of the {units} outputs' squared errors"
    sentence = f"The loss is half {what}." if half else f"The loss is {what}."
    return Step("loss", sentence, formula, total, result)


def _cross_entropy(context: UnitContext, z: Floats, a: Floats, t: Floats) -> tuple[str, Expression]:
    """The formula and the expression of −ln(the true class's probability).

    Where that probability has all but rounded to 0 or 1, the loss is worked out from the logits z.
    """
    if len(t) > 1:
        true = int(t.argmax())
        if a[true] < 1e-12:
            true_logit = Term("z_t", "true class's sum", z[true])
            return r"\ell = \ln \Sigma_k \, e^{z_k} - z_t", _log_sum_exp(context) - true_logit
        source = Subject(unit=(context.layer.index, true))
        probability: Expression = Term(r"\hat{y}_t", "true class's output", a[true], source=source)
        formula = r"\ell = -\ln \hat{y}_t"
    elif abs(z[0]) > 9:  # the sigmoid is within about 0.0001 of 0 or 1
        sign, latex_sign = ("−", "-") if t[0] else ("", "")
        softplus = FunctionCall(
            f"ln(1 + exp({sign}",
            lambda logit: np.logaddexp(0, -logit if sign else logit),
            context.preactivation,
            "))",
        )
        return rf"\ell = \ln(1 + e^{{{latex_sign}z}}), \quad t = {t[0]:g}", softplus
    else:
        probability = context.activation if t[0] else Constant(1) - context.activation
        formula = r"\ell = -t \ln \hat{y} - (1 - t) \ln(1 - \hat{y}), \quad " + f"t = {t[0]:g}"
    return formula, FunctionCall("−ln(", lambda each: -np.log(each), probability)
