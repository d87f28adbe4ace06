"""One unit's forward pass, and a row's loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.analysis.gradients.slopes import normal_cdf
from simulator.analysis.inspector.arithmetic import (
    Call,
    Constant,
    Expression,
    Step,
    Subject,
    Term,
    folded,
    squared,
)
from simulator.base.arrays import Floats
from simulator.base.wording import name_of
from simulator.engine.activations import LEAK
from simulator.model.architecture import Layer
from simulator.model.workspace import Plane, Workspace

# Each function as a calculator would have it, and its formula, with # for the argument.
FUNCTIONS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "linear": (lambda z: z, "#"),
    "sigmoid": (lambda z: np.exp(-np.logaddexp(0, -z)), r"1 / (1 + e^{-#})"),
    "tanh": (np.tanh, r"\tanh(#)"),
    "relu": (lambda z: np.maximum(z, 0), r"\max(0, #)"),
    "leaky_relu": (lambda z: np.maximum(z, LEAK * z), rf"\max({LEAK} #, #)"),
    "gelu": (lambda z: z * normal_cdf(z), r"# \, \Phi(#)"),
    "step": (lambda z: np.heaviside(z, 0), r"[# > 0]"),
    "softmax": (lambda z: np.exp(z - np.logaddexp.reduce(z, axis=1)[:, None]), r"\mathrm{softmax}(#)"),
}


@dataclass(frozen=True, eq=False)
class UnitContext:
    """One unit as one row passes through it."""

    workspace: Workspace
    values: Floats
    layer: Layer
    unit: int
    slot: int
    most: int  # parts of a sum

    def at(self, plane: Plane) -> float:
        return float(self.workspace.plane(self.layer.index, plane)[self.slot, self.unit])

    def own(self, part: slice) -> float:
        """This unit's bias, scale or shift."""
        return float(self.values[part][self.unit])

    @property
    def inputs(self) -> Floats:
        inputs: Floats = self.workspace.inputs(self.layer.index)[self.slot]
        return inputs

    @property
    def is_output(self) -> bool:
        return self.layer.index == len(self.workspace.architecture.layers) - 1

    @property
    def net(self) -> Term:
        """What the activation function receives."""
        if self.layer.normalized:
            return Term("u", "scaled and shifted", self.at("u"))
        return Term("z", "weighted sum", self.at("z"))

    @property
    def activation(self) -> Term:
        if self.is_output:
            return Term(r"\hat{y}", "output", self.at("h"))
        return Term("h" if self.layer.masked or self.layer.residual else "a", "activation", self.at("h"))

    @property
    def keep(self) -> Term:
        silenced, keep = self.unit in self.layer.silenced, self.at("keep")
        name = "silenced" if silenced else "dropped" if not keep else "kept" + ": 1/(1 − p)" * (keep != 1)
        return Term("k", name, keep)

    @property
    def normal(self) -> Term:
        return Term(r"\hat{z}", "normalized sum", self.at("normal"))

    @property
    def scale(self) -> Term:
        return Term(r"\gamma", "scale", self.own(self.layer.scale))

    @property
    def deviation(self) -> Term:
        deviation = self.workspace.per_unit(self.layer.index, "deviation")[self.unit]
        return Term(r"\sigma", f"{self.statistics} deviation", deviation)

    @property
    def statistics(self) -> str:
        return "batch" if self.workspace.rows > 1 else "running"

    def source(self, index: int) -> Subject | None:
        return Subject(unit=(self.layer.index - 1, index)) if self.layer.index else None


def forward_steps(context: UnitContext) -> list[Step]:
    layer, net, activation = context.layer, context.net, context.activation
    steps = [
        _weighted_sum(context),
        *(_normalization(context) if layer.normalized else ()),
        _activation(context, net),
    ]
    if layer.masked or layer.residual:
        passed: Expression = context.keep * activation if layer.masked else activation
        if layer.residual:
            passed += Term(
                r"a_{in}",
                "skip connection",
                context.inputs[context.unit],
                source=context.source(context.unit),
            )
        effects = ["is masked"] * layer.masked + ["has the layer's input added"] * layer.residual
        sentence = f"The activation {' and '.join(effects)} on its way out."
        formula = "a = " + r"k \, " * layer.masked + "h" + " + a_{in}" * layer.residual
        steps.append(Step("forward", sentence, formula, passed, Term("a", "passed on", context.at("a"))))
    return steps


def _weighted_sum(context: UnitContext) -> Step:
    layer, inputs, weights = (
        context.layer,
        context.inputs,
        context.layer.matrix(context.values)[:, context.unit],
    )
    letter = "a" if layer.index else "x"

    def term(i: int) -> Term:
        name = f"from {context.workspace.architecture.unit_name(layer.index - 1, i)}"
        return Term(f"w_{{{i + 1}}} {letter}_{{{i + 1}}}", name, weights[i], inputs[i], context.source(i))

    total = folded(weights * inputs, term, context.most, "inputs")
    if layer.biased:
        total += Term("b", "bias", context.own(layer.biases))
    sentence = "Each input times its weight, added up" + (", plus the bias." if layer.biased else ".")
    formula = rf"z = \Sigma_i \, w_i {letter}_i" + " + b" * layer.biased
    return Step("forward", sentence, formula, total, Term("z", "weighted sum", context.at("z")))


def _normalization(context: UnitContext) -> list[Step]:
    z, shift = (
        Term("z", "weighted sum", context.at("z")),
        Term(r"\beta", "shift", context.own(context.layer.shift)),
    )
    mean = Term(
        r"\mu",
        f"{context.statistics} mean",
        context.workspace.per_unit(context.layer.index, "mean")[context.unit],
    )
    return [
        Step(
            "forward",
            f"Batch norm standardizes the sum by its {context.statistics} statistics.",
            r"\hat{z} = (z - \mu) / \sigma, \quad \sigma^2 = \mathrm{var}(z) + 10^{-5}",
            (z - mean) / context.deviation,
            context.normal,
        ),
        Step(
            "forward",
            "Then it scales and shifts it, by two numbers that are learned.",
            r"u = \gamma \hat{z} + \beta",
            context.scale * context.normal + shift,
            context.net,
        ),
    ]


def _log_total(context: UnitContext) -> Term:
    logits = context.workspace.plane(-1, "z")[context.slot]
    return Term(r"\ln \Sigma_k \, e^{z_k}", "over all classes", np.logaddexp.reduce(logits))


def _activation(context: UnitContext, net: Term) -> Step:
    kind, result = context.layer.activation, context.activation
    if kind != "softmax":
        function, formula = FUNCTIONS[kind]
        sentence = f"The unit applies {name_of(kind)} to it."
        formula = f"{result.symbol} = {formula.replace('#', net.symbol)}"
        return Step("forward", sentence, formula, Call(f"{name_of(kind)}(", function, net), result)
    logits, share = (
        context.workspace.plane(-1, "z")[context.slot],
        Call("exp(", np.exp, net - _log_total(context)),
    )
    expression: Expression = share
    if np.abs(logits).max() < 100:  # beyond, the exponentials themselves are of no use to a reader
        expression = Call("exp(", np.exp, net) / Term(
            r"\Sigma_k \, e^{z_k}", "over all classes", np.exp(logits).sum()
        )
    sentence = "Softmax gives each class its share of the exponentials."
    return Step("forward", sentence, r"\hat{y} = e^z / \Sigma_k \, e^{z_k}", expression, result)


def targets(y: Floats, units: int) -> Floats:
    """(rows, units): one output aims at y itself, and several at its one-hot code."""
    return y[:, None] if units == 1 else (y[:, None] == np.arange(units)).astype(np.float64)


def loss_step(context: UnitContext, loss: str, y: Floats, value: float) -> Step:
    """`context` is any output unit, and `y` the batch's targets."""
    units, result = context.layer.units, Term(r"\ell", "this row's loss", value)
    z, a = (context.workspace.plane(-1, plane)[context.slot] for plane in ("z", "a"))
    t = targets(y[context.slot, None], units)[0]
    if loss == "cross_entropy":
        formula, expression = _cross_entropy(context, z, a, t)
        return Step(
            "loss",
            "The loss is large when the true class gets a small share.",
            formula,
            expression,
            result,
        )

    def term(k: int) -> Expression:
        which, name = (f"_{{{k + 1}}}", f" {k + 1}") if units > 1 else ("", "")
        miss = Term(rf"\hat{{y}}{which}", f"output{name}", a[k]) - Term(f"t{which}", f"target{name}", t[k])
        return miss * Term(f"z{which}", "weighted sum", z[k]) if loss == "perceptron" else squared(miss)

    over = r"\Sigma \, " * (units > 1)
    most = max(2, context.most - 1)  # each term takes two tiles or more
    total = folded((a - t) * (z if loss == "perceptron" else a - t), term, most, "outputs")
    if loss == "perceptron":
        sentence = "The loss is how far the sum lies on the wrong side of zero."
        return Step("loss", sentence, rf"\ell = {over}(\hat{{y}} - t) \, z", total, result)
    half = r"\frac{1}{2}" if loss == "half_squared_error" else ""
    formula = rf"\ell = {half} {over}(\hat{{y}} - t)^2"
    if half:
        total = Term(half, "by convention", 0.5) * total
    if units > 1:
        formula += r" \, / \, n"
        total = total / Term("n", "outputs", units)
    what = "the squared error" if units == 1 else f"the mean of the {units} outputs' squared errors"
    sentence = f"The loss is half {what}." if half else f"The loss is {what}."
    return Step("loss", sentence, formula, total, result)


def _cross_entropy(context: UnitContext, z: Floats, a: Floats, t: Floats) -> tuple[str, Expression]:
    """Where the true class's share has all but rounded to 0 or 1, the loss is worked from the sums."""
    if len(t) > 1:
        true = int(t.argmax())
        if a[true] < 1e-12:
            return r"\ell = \ln \Sigma_k \, e^{z_k} - z_t", _log_total(context) - Term(
                "z_t", "true class's sum", z[true]
            )
        share = Term(
            r"\hat{y}_t", "true class's output", a[true], source=Subject(unit=(context.layer.index, true))
        )
        return r"\ell = -\ln \hat{y}_t", Call("−ln(", lambda each: -np.log(each), share)
    if abs(z[0]) > 9:
        sign = "−" * bool(t[0])
        softplus = Call(
            f"ln(1 + exp({sign}", lambda each: np.logaddexp(0, -each if sign else each), context.net, "))"
        )
        return rf"\ell = \ln(1 + e^{{{'-' * bool(t[0])}z}}), \quad t = {t[0]:g}", softplus
    right = context.activation if t[0] else Constant(1) - context.activation
    formula = r"\ell = -t \ln \hat{y} - (1 - t) \ln(1 - \hat{y}), \quad " + f"t = {t[0]:g}"
    return formula, Call("−ln(", lambda each: -np.log(each), right)
