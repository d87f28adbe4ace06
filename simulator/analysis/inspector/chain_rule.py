"""One unit's error, one parameter's gradient for a row, and the rows' mean."""

from dataclasses import replace

import numpy as np

from simulator.analysis.gradients.slopes import slope
from simulator.analysis.inspector.arithmetic import (
    Call,
    Constant,
    DerivativeClaim,
    Step,
    Subject,
    Term,
    folded,
    product,
    squared,
)
from simulator.analysis.inspector.forward import UnitContext, targets
from simulator.base.arrays import Floats
from simulator.base.wording import name_of
from simulator.engine.activations import LEAK
from simulator.model.architecture import Parameter
from simulator.training.trace import Trace

LETTERS = {"weights": "w", "biases": "b", "scale": r"\gamma", "shift": r"\beta"}


def loss_factor(loss: str, units: int) -> float:
    """What differentiating the square, and averaging over the outputs, put before ŷ − t."""
    return {"squared_error": 2 / units, "half_squared_error": 1 / units}.get(loss, 1.0)


def _slope_step(context: UnitContext) -> tuple[Step, Term]:
    kind, net, h = context.layer.activation, context.net, context.activation
    one, u, a = Constant(1), net.symbol, h.symbol

    def at(each: float) -> Floats:
        return slope(kind, np.array(each), np.array(each))  # these kinds need only u

    symbol, expression = {
        "tanh": (f"1 - {a}^2", one - squared(h)),
        "sigmoid": (f"{a}(1 - {a})", h * (one - h)),
    }.get(kind, (f"f'({u})", Call(f"{name_of(kind)}′(", at, net)))
    formula = {
        "gelu": rf"\Phi({u}) + {u} \, \phi({u})",
        "relu": f"[{u} > 0]",
        "leaky_relu": rf"\max({LEAK}, [{u} > 0])",
        "linear": "1",
    }.get(kind, symbol)
    term = Term(
        symbol, f"slope of {name_of(kind)}", float(slope(kind, np.array(net.value), np.array(h.value)))
    )
    sentence = "The slope says how much the activation moves when its input does."
    return Step(
        "backward", sentence, f"f'({u}) = {formula}", expression, replace(term, symbol=f"f'({u})")
    ), term


def _output_error(context: UnitContext, trace: Trace) -> tuple[list[Step], list[Term]]:
    loss, units = trace.model.settings.training.loss, context.layer.units
    target = Term("t", "target", targets(trace.y[context.slot, None], units)[0, context.unit])
    miss = Term(r"\hat{y} - t", "output error", context.at("a") - target.value)
    factors, slopes = [miss], []
    if (factor := loss_factor(loss, units)) != 1:
        symbol = f"{factor * units:g}" + f"/{units}" * (units > 1)
        factors.insert(0, Term(symbol, "from the square" if units == 1 else "from the mean square", factor))
    if loss != "cross_entropy" and context.layer.activation == "sigmoid":
        step, term = _slope_step(context)
        factors, slopes = [*factors, term], [step]
    if len(factors) > 1:
        sentence, result = "How far the output is from its target.", replace(miss, symbol="e")
        return [
            Step("backward", sentence, r"e = \hat{y} - t", context.activation - target, result),
            *slopes,
        ], factors
    sentence = "The output's error δ is just its miss"
    sentence += f": the loss cancels {context.layer.activation}'s slope." if loss == "cross_entropy" else "."
    result = Term(r"\delta", miss.name, context.at("dz"))
    return [Step("backward", sentence, r"\delta = \hat{y} - t", context.activation - target, result)], factors


def _hidden_error(context: UnitContext, trace: Trace) -> tuple[list[Step], list[Term]]:
    network, workspace = trace.model.network, context.workspace
    above = network.layers[context.layer.index + 1]
    weights, errors = (
        above.matrix(context.values)[context.unit],
        workspace.plane(above.index, "dz")[context.slot],
    )

    def term(k: int) -> Term:
        name, source = f"to {network.unit_name(above.index, k)}", Subject(unit=(above.index, k))
        return Term(rf"w_{{{k + 1}}} \delta_{{{k + 1}}}", name, weights[k], errors[k], source)

    steps = []
    if above.units == 1 and not above.residual:
        is_output = above is network.layers[-1]
        plain = is_output and trace.model.settings.training.loss in ("cross_entropy", "perceptron")
        symbol, name = (
            r"\hat{y} - t" if plain else r"\delta_{out}",
            "output error" if is_output else "error above",
        )
        outgoing = Subject(parameter=above.weight_index(context.unit, 0))
        factors = [
            Term(symbol, name, errors[0], source=Subject(unit=(above.index, 0))),
            Term("w_{out}", "outgoing weight", weights[0], source=outgoing),
        ]
    else:
        total, symbol = folded(weights * errors, term, context.most, "units"), r"\Sigma_k \, w_k \delta_k"
        if above.residual:
            skipped = workspace.plane(above.index, "da")[context.slot, context.unit]
            total += Term(
                "e_{skip}", "round the skip", skipped, source=Subject(unit=(above.index, context.unit))
            )
            symbol += " + e_{skip}"
        factors = [Term(symbol, "error gathered", context.at("da"))]
        sentence = "The unit gathers each outgoing weight times the error at its far end."
        steps.append(Step("backward", sentence, f"e = {symbol}", total, replace(factors[0], symbol="e")))
    step, its_slope = _slope_step(context)
    return [*steps, step], [*factors, its_slope, *[context.keep] * context.layer.masked]


def _symbols(factors: list[Term]) -> str:
    sums = [" + " in each.symbol or (" - " in each.symbol and each.symbol[-1] != ")") for each in factors]
    return r" \cdot ".join(
        f"({each.symbol})" if is_sum or r"\Sigma" in each.symbol else each.symbol
        for each, is_sum in zip(factors, sums, strict=True)
    )


def _through_normalization(context: UnitContext, du: Term, delta: Term) -> Step:
    gain = context.scale / context.deviation
    if context.workspace.rows == 1:
        sentence = "One row is normalized by running statistics, so nothing couples it to others."
        return Step("backward", sentence, r"\delta = (\gamma / \sigma) \, \delta_u", gain * du, delta)
    errors, normal = (
        context.workspace.plane(context.layer.index, name)[:, context.unit] for name in ("du", "normal")
    )
    by_mean = Term(r"\overline{\delta_u}", "rows' mean", errors.mean())
    by_spread = Term(
        r"\hat{z} \, \overline{\delta_u \hat{z}}",
        "rows' spread",
        context.at("normal"),
        (errors * normal).mean(),
    )
    gain = Term(r"\gamma / \sigma", "gain", gain.evaluate())
    sentence = "Each row moves the batch's mean and spread, so two terms couple the rows."
    formula = rf"\delta = (\gamma / \sigma)(\delta_u - {by_mean.symbol} - {by_spread.symbol})"
    return Step("backward", sentence, formula, gain * (du - by_mean - by_spread), delta)


def _row_factors(context: UnitContext, parameter: Parameter) -> tuple[Floats, Floats]:
    """For each slot, the error that reaches a parameter and the activity that it multiplies."""
    workspace, layer = context.workspace, context.layer.index
    errors = workspace.plane(layer, "du" if parameter.kind in ("scale", "shift") else "dz")[:, context.unit]
    if parameter.source is not None:
        return errors, workspace.inputs(layer)[:, parameter.source]
    is_scale = parameter.kind == "scale"
    return errors, workspace.plane(layer, "normal")[:, context.unit] if is_scale else np.ones(len(errors))


def _activity(context: UnitContext, parameter: Parameter, value: float) -> Term:
    if parameter.kind == "scale":
        return context.normal
    if parameter.source is None:
        return Term("1", "constant input", value)
    if context.layer.index == 0:
        return Term("x", "input", value)
    return Term("a_{in}", "incoming activity", value, source=context.source(parameter.source))


def backward_steps(context: UnitContext, trace: Trace, parameter: Parameter) -> list[Step]:
    """They end with the unit's δ and then the parameter's gradient, both for this row."""
    steps, factors = (_output_error if context.is_output else _hidden_error)(context, trace)
    delta, letter = Term(r"\delta", "the unit's error", context.at("dz")), LETTERS[parameter.kind]
    error, activity = (float(each[context.slot]) for each in _row_factors(context, parameter))
    sentence = "The unit's error δ is how fast the loss rises with its z."
    if context.layer.normalized:
        du = Term(r"\delta_u", "error at u", context.at("du"))
        sentence = "The error at u, where batch norm hands over to the activation."
        steps.append(Step("backward", sentence, rf"\delta_u = {_symbols(factors)}", product(*factors), du))
        steps.append(_through_normalization(context, du, delta))
        factors = [du if parameter.kind in ("scale", "shift") else delta]
    elif len(factors) > 1:
        steps.append(Step("backward", sentence, rf"\delta = {_symbols(factors)}", product(*factors), delta))
    factors.append(_activity(context, parameter, activity))

    rows, coupled = len(trace.batch), context.layer.normalized and len(trace.batch) > 1
    claim = None if coupled else DerivativeClaim(parameter.index, context.slot, error * activity)
    sentence = "The gradient of this row's loss ℓ."
    if coupled:  # no row has a gradient of its own
        sentence = "This row's share. Batch norm couples the rows, so the check is under Batch."
    elif rows > 1:
        sentence = f"For this row's loss ℓ. The batch averages {rows:,} rows."
    if claim and parameter.kind in ("weights", "biases") and abs(activity) > 1e-3:
        steps[-1] = replace(steps[-1], claim=replace(claim, value=error, per=activity))
    symbol = "g_r" if coupled else rf"\frac{{\partial \! \ell}}{{\partial \! {letter}}}"
    formula = ("g_r" if coupled else rf"\partial \! \ell / \partial \! {letter}") + f" = {_symbols(factors)}"
    result = Term(symbol, "row's share" if coupled else "row's gradient", error * activity)
    return [*steps, Step("backward", sentence, formula, product(*factors), result, claim)]


def batch_step(context: UnitContext, trace: Trace, parameter: Parameter) -> Step:
    errors, activities = _row_factors(context, parameter)
    rows, shares = len(errors), errors * activities

    def term(slot: int) -> Term:
        place = int(trace.batch[slot])
        row = trace.model.train.rows[place] + 1
        name = f"row {row}" + ", followed" * (slot == context.slot and rows > 1)
        return Term(f"g_{{{row}}}", name, shares[slot], source=Subject(row=place))

    mean = folded(shares, term, context.most + 1, "rows", context.slot) / Term("m", "rows", rows)
    result = Term("g", "batch gradient", trace.gradient[parameter.index])
    sentence = "The batch's gradient is the mean of its rows' gradients."
    claim = DerivativeClaim(parameter.index, None, result.value)
    return Step("batch", sentence, r"g = \Sigma_r \, g_r \, / \, m", mean, result, claim)
