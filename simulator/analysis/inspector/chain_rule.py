"""Backpropagation for one parameter: its unit's error δ, its gradient for one row, and the batch's mean.

    output unit     δ = ŷ − t, times whatever the loss and the activation add
    hidden unit     δ = (Σ wₖδₖ over the layer above) · f′(z)
    one row         ∂ℓ/∂w = δ · (the weight's input)
    the batch       g = the mean of the rows' gradients

A gradient is kept as a list of factors, so that its last step can show the whole chain.
"""

from dataclasses import replace

import numpy as np

from simulator.analysis.inspector.arithmetic import (
    Constant,
    DerivativeClaim,
    FunctionCall,
    Step,
    Subject,
    Term,
    abridged_sum,
    product,
    squared,
)
from simulator.analysis.inspector.forward import UnitContext, targets
from simulator.base.arrays import Floats
from simulator.engine.functions import LEAK
from simulator.model.activation_curve import values_and_slopes
from simulator.model.architecture import Parameter
from simulator.settings.display_names import name_of
from simulator.training.trace import Trace

PARAMETER_SYMBOLS = {"weights": "w", "biases": "b", "scale": r"\gamma", "shift": r"\beta"}


def loss_factor(loss: str, units: int) -> float:
    """The constant before ŷ − t in the loss's derivative: 2 from the square, over the number of outputs."""
    return {"squared_error": 2 / units, "half_squared_error": 1 / units}.get(loss, 1.0)


def _slope_step(context: UnitContext) -> tuple[Step, Term]:
    """The step that finds the activation's slope f′(u), and that slope as a factor of the chain."""
    kind, u, h = context.layer.activation, context.preactivation, context.activation
    derivative = f"f'({u.symbol})"
    # The slopes of tanh and sigmoid are written in terms of their output, and the others of their input.
    if kind == "tanh":
        symbol = f"1 - {h.symbol}^2"
        expression = Constant(1) - squared(h)
    elif kind == "sigmoid":
        symbol = f"{h.symbol}(1 - {h.symbol})"
        expression = h * (Constant(1) - h)
    else:
        symbol = derivative
        expression = FunctionCall(f"{name_of(kind)}′(", lambda x: values_and_slopes(kind, x)[1], u)
    formula = {
        "gelu": rf"\Phi({u.symbol}) + {u.symbol} \, \phi({u.symbol})",
        "relu": f"[{u.symbol} > 0]",
        "leaky_relu": rf"\max({LEAK}, [{u.symbol} > 0])",
        "linear": "1",
    }.get(kind, symbol)
    value = float(values_and_slopes(kind, u.value)[1])
    factor = Term(symbol, f"slope of {name_of(kind)}", value)
    sentence = "The slope says how much the activation moves when its input does."
    result = replace(factor, symbol=derivative)
    return Step("backward", sentence, f"{derivative} = {formula}", expression, result), factor


def _output_error(context: UnitContext, trace: Trace) -> tuple[list[Step], list[Term]]:
    """The steps towards an output unit's δ, and the factors whose product it is."""
    loss = trace.model.settings.training.loss
    units = context.layer.units
    target = Term("t", "target", targets(trace.y[context.slot, None], units)[0, context.unit])
    error = Term(r"\hat{y} - t", "output error", context.at("a") - target.value)
    difference = context.activation - target
    factors = [error]
    slope_steps = []
    if (constant := loss_factor(loss, units)) != 1:
        symbol = f"{constant * units:g}/{units}" if units > 1 else f"{constant:g}"
        factors.insert(0, Term(symbol, "from the square" if units == 1 else "from the mean square", constant))
    if loss != "cross_entropy" and context.layer.activation == "sigmoid":
        step, slope_factor = _slope_step(context)
        slope_steps.append(step)
        factors.append(slope_factor)
    if len(factors) > 1:
        sentence = "How far the output is from its target."
        step = Step("backward", sentence, r"e = \hat{y} - t", difference, replace(error, symbol="e"))
        return [step, *slope_steps], factors
    sentence = "The output's error δ is just its miss"
    sentence += f": the loss cancels {context.layer.activation}'s slope." if loss == "cross_entropy" else "."
    result = Term(r"\delta", error.name, context.at("dz"))
    return [Step("backward", sentence, r"\delta = \hat{y} - t", difference, result)], factors


def _hidden_error(context: UnitContext, trace: Trace) -> tuple[list[Step], list[Term]]:
    """The steps towards a hidden unit's δ (δ_u, under batch norm), and the factors whose product it is."""
    network, workspace = trace.model.network, context.workspace
    above = network.layers[context.layer.index + 1]
    weights = above.matrix(context.values)[context.unit]
    errors = workspace.plane(above.index, "dz")[context.slot]

    def term(k: int) -> Term:
        name = f"to {network.unit_name(above.index, k)}"
        source = Subject(unit=(above.index, k))
        return Term(rf"w_{{{k + 1}}} \delta_{{{k + 1}}}", name, weights[k], errors[k], source)

    steps = []
    if above.units == 1 and not above.residual:  # a sum of one product: show its two factors in the chain
        is_output = above is network.layers[-1]
        is_difference = is_output and trace.model.settings.training.loss in ("cross_entropy", "perceptron")
        symbol = r"\hat{y} - t" if is_difference else r"\delta_{out}"
        name = "output error" if is_output else "error above"
        outgoing = Subject(parameter=above.weight_index(context.unit, 0))
        factors = [
            Term(symbol, name, errors[0], source=Subject(unit=(above.index, 0))),
            Term("w_{out}", "outgoing weight", weights[0], source=outgoing),
        ]
    else:
        total = abridged_sum(weights * errors, term, context.most_terms, "units")
        symbol = r"\Sigma_k \, w_k \delta_k"
        if above.residual:
            skipped = workspace.plane(above.index, "da")[context.slot, context.unit]
            source = Subject(unit=(above.index, context.unit))
            total += Term("e_{skip}", "round the skip", skipped, source=source)
            symbol += " + e_{skip}"
        factors = [Term(symbol, "error gathered", context.at("da"))]
        sentence = "The unit gathers each outgoing weight times the error at its far end."
        steps.append(Step("backward", sentence, f"e = {symbol}", total, replace(factors[0], symbol="e")))
    step, slope_factor = _slope_step(context)
    factors.append(slope_factor)
    if context.layer.masked:
        factors.append(context.keep)
    return [*steps, step], factors


def _product_formula(factors: list[Term]) -> str:
    """The factors' product in LaTeX, with brackets round any that is a sum or a difference."""

    def bracketed(symbol: str) -> str:
        is_difference = " - " in symbol and not symbol.endswith(")")  # a(1 − a) is a product already
        return f"({symbol})" if is_difference or " + " in symbol or r"\Sigma" in symbol else symbol

    return r" \cdot ".join(bracketed(factor.symbol) for factor in factors)


def _through_batch_norm(context: UnitContext, du: Term, delta: Term) -> Step:
    """δ = (γ / σ)(δ_u − mean(δ_u) − ẑ · mean(δ_u ẑ)), with the means taken over the batch."""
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
    """The two factors of each row's gradient: the error that reaches the parameter, and its input.

    A weight's input is its source's output, batch norm's scale has ẑ, and a bias or a shift has 1.
    """
    workspace, layer = context.workspace, context.layer.index
    errors = workspace.plane(layer, "du" if parameter.kind in ("scale", "shift") else "dz")[:, context.unit]
    if parameter.source is not None:
        return errors, workspace.inputs(layer)[:, parameter.source]
    is_scale = parameter.kind == "scale"
    return errors, workspace.plane(layer, "normal")[:, context.unit] if is_scale else np.ones(len(errors))


def _input_factor(context: UnitContext, parameter: Parameter, value: float) -> Term:
    """The last factor of the chain: what the parameter multiplies in the forward pass."""
    if parameter.kind == "scale":
        return context.normal
    if parameter.source is None:
        return Term("1", "constant input", value)
    if context.layer.index == 0:
        return Term("x", "input", value)
    return Term("a_{in}", "incoming activity", value, source=context.source(parameter.source))


def backward_steps(context: UnitContext, trace: Trace, parameter: Parameter) -> list[Step]:
    """The chain rule for one row. The steps end with the unit's δ and then the parameter's gradient."""
    steps, factors = _output_error(context, trace) if context.is_output else _hidden_error(context, trace)
    delta = Term(r"\delta", "the unit's error", context.at("dz"))
    letter = PARAMETER_SYMBOLS[parameter.kind]
    error, input_value = (float(each[context.slot]) for each in _row_factors(context, parameter))
    sentence = "The unit's error δ is how fast the loss rises with its z."
    if context.layer.normalized:
        du = Term(r"\delta_u", "error at u", context.at("du"))
        sentence = "The error at u, where batch norm hands over to the activation."
        steps.append(
            Step("backward", sentence, rf"\delta_u = {_product_formula(factors)}", product(*factors), du)
        )
        steps.append(_through_batch_norm(context, du, delta))
        factors = [du if parameter.kind in ("scale", "shift") else delta]
    elif len(factors) > 1:
        steps.append(
            Step("backward", sentence, rf"\delta = {_product_formula(factors)}", product(*factors), delta)
        )
    factors.append(_input_factor(context, parameter, input_value))

    gradient = error * input_value
    rows = len(trace.batch)
    if context.layer.normalized and rows > 1:  # no row has a gradient of its own, so there is none to check
        sentence = "This row's share. Batch norm couples the rows, so the check is under Batch."
        result = Term("g_r", "row's share", gradient)
        formula = f"g_r = {_product_formula(factors)}"
        return [*steps, Step("backward", sentence, formula, product(*factors), result)]

    claim = DerivativeClaim(parameter.index, context.slot, gradient)
    if parameter.kind in ("weights", "biases") and abs(input_value) > 1e-3:
        # δ is the gradient over the input, so it can be checked too, unless that divides by almost nothing.
        steps[-1] = replace(steps[-1], claim=replace(claim, value=error, divisor=input_value))
    sentence = "The gradient of this row's loss ℓ."
    if rows > 1:
        sentence = f"For this row's loss ℓ. The batch averages {rows:,} rows."
    result = Term(rf"\frac{{\partial \! \ell}}{{\partial \! {letter}}}", "row's gradient", gradient)
    formula = rf"\partial \! \ell / \partial \! {letter} = {_product_formula(factors)}"
    return [*steps, Step("backward", sentence, formula, product(*factors), result, claim)]


def batch_step(context: UnitContext, trace: Trace, parameter: Parameter) -> Step:
    """g = the mean of the rows' gradients."""
    errors, inputs = _row_factors(context, parameter)
    rows = len(errors)
    shares = errors * inputs

    def term(slot: int) -> Term:
        train_index = int(trace.batch[slot])
        row = trace.model.train.rows[train_index] + 1
        name = f"row {row}, followed" if slot == context.slot and rows > 1 else f"row {row}"
        return Term(f"g_{{{row}}}", name, shares[slot], source=Subject(row=train_index))

    mean = abridged_sum(shares, term, context.most_terms + 1, "rows", context.slot) / Term("m", "rows", rows)
    result = Term("g", "batch gradient", trace.gradient[parameter.index])
    sentence = "The batch's gradient is the mean of its rows' gradients."
    claim = DerivativeClaim(parameter.index, None, result.value)
    return Step("batch", sentence, r"g = \Sigma_r \, g_r \, / \, m", mean, result, claim)
