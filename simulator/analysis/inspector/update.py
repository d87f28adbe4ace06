"""How clipping, decay, the optimizer and L1 turn one parameter's gradient into its new value.

Where δ is −∂ℓ/∂z, the gradient g gives way to its negative q, as does all that is made from it, and the
last step adds.
"""

import math
from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    BinaryCall,
    Constant,
    Expression,
    FunctionCall,
    Phrase,
    Step,
    Subject,
    Term,
    abridged_sum,
    equation,
    product,
    squared,
)
from simulator.analysis.inspector.chain_rule import batch_gradient, short_gradient_step
from simulator.analysis.inspector.reader import block_symbol
from simulator.analysis.inspector.schedule import scheduled_rate
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.base.wording import counted
from simulator.engine.optimizers import CLIP_GUARD
from simulator.model.architecture import Parameter
from simulator.model.saliences import parameter_saliences
from simulator.model.undefined_formulas import undefined_formula
from simulator.training.trace import Trace

_NAMES = {"weights": "weight", "biases": "bias", "scale": "scale", "shift": "shift"}
_CLASSIC_RULES = {  # by loss and output
    ("half_squared_error", "linear"): "delta",
    ("perceptron", "step"): "perceptron",
    ("perceptron", "sign"): "perceptron",
}


def update_steps(tape: WordedTape, trace: Trace, parameter: Parameter) -> list[Step]:
    """From the batch's gradient to the new value: the rate, clipping, decay, the optimizer, the step, L1."""
    training, sign = trace.model.settings.training, tape.reader.sign
    index = parameter.index
    letter, name = block_symbol(parameter.block), _NAMES[parameter.kind]
    old = Term(letter, name, trace.before.values[index])
    new = Term(f"{letter}_{{new}}", f"new {name}", trace.network_after.values[index])
    if not (trace.finite and trace.learns[index]):
        return [_unchanged(trace, index, old, new)]

    rate, steps = scheduled_rate("update", training, trace.before.epoch)
    if (salience := parameter_saliences(trace.model)[index]) != 1:
        scaled = Phrase(r"\eta \, \alpha", rate * Term(r"\alpha", "salience", salience))
        rate = Term(r"\eta_{\alpha}", "cue's rate", scaled.expression.evaluate())
        sentence = "The cue's salience scales the rate at which its weight learns."
        steps.append(equation("update", sentence, rate, scaled, derivations.SALIENCE))
    g = unaltered = batch_gradient(tape, trace, parameter)
    noun = g.name.removeprefix("batch ")
    if training.clip != "none":
        g = Term(f"{g.symbol}_c", f"clipped {noun}", sign * trace.applied_gradient[index])
        steps += _clipping_steps(trace, unaltered, g, tape.reader.most_terms)
    start = Phrase.of(old)  # where the step starts from: AdamW shrinks the value first
    decay = training.weight_decay if training.decay_biases or parameter.kind == "weights" else 0.0
    if decay and training.optimizer == "adamw":
        share = Term(rf"1 - {rate.symbol} \lambda", "decoupled decay", 1 - rate.value * decay)
        start = Phrase(rf"({share.symbol}) \, {letter}", share * old)
    elif decay:
        pull = Phrase(rf"\lambda {letter}", Term(r"\lambda", "weight decay", decay) * old)
        decayed = _added(Phrase.of(g), sign, pull)
        g = Term(f"{unaltered.symbol}'", f"{noun} with decay", decayed.expression.evaluate())
        sentence = f"Weight decay adds a share of the {name} itself to its gradient."
        if sign < 0:
            sentence = f"Weight decay takes off a share of the {name} itself."
        steps.append(equation("update", sentence, g, decayed, derivations.DECAY))
    direction, divisors = _direction(trace, index, g, sign, steps)

    is_plain = direction is unaltered and start.expression is old
    stride = _as_errors(tape, parameter, direction) if is_plain and sign < 0 else Phrase.of(direction)
    moved = _added(start, -sign, Phrase(rf"{rate.symbol} \, {stride.latex}", rate * stride.expression))
    sentence = f"The {name} takes a step {'against' if sign > 0 else 'along'} the {direction.name}."
    if training.weight_decay and not decay:
        sentence += " Only weights decay."
    why = derivations.DESCENT if is_plain else derivations.OPTIMIZER_STEP
    if not (training.l1 and parameter.kind == "weights"):
        classic = _classic_rule(trace, parameter, rate) if is_plain else []
        return [*steps, *classic, replace(equation("update", sentence, new, moved, why), before=old.value)]
    before_l1 = Term("w'", "weight before L1", moved.expression.evaluate())
    steps.append(replace(equation("update", sentence, before_l1, moved, why), before=old.value))
    of_l1 = _l1_steps(rate, training.l1, divisors, before_l1, new)
    return [*steps, *(replace(step, why=derivations.L1) for step in of_l1)]


def _added(first: Phrase, sign: int, second: Phrase) -> Phrase:
    """first + second, or with a `sign` of −1, first − second."""
    if sign > 0:
        return Phrase(f"{first.latex} + {second.latex}", first.expression + second.expression)
    return Phrase(f"{first.latex} - {second.latex}", first.expression - second.expression)


def _unchanged(trace: Trace, index: int, old: Term, new: Term) -> Step:
    if not trace.finite:
        undefined = undefined_formula(trace.model.network, trace.workspace)
        cause = (
            f"{undefined} The update is refused" if undefined else "This update would overflow and is refused"
        )
    elif index in trace.model.settings.value("network.frozen"):
        cause = f"This {old.name} is frozen"
    else:
        cause = "Biases do not learn here"
    why = derivations.KEPT if trace.finite else derivations.REFUSED
    return equation("update", f"{cause}, so it keeps its value.", new, Phrase.of(old), why)


def _as_errors(tape: WordedTape, parameter: Parameter, q: Term) -> Phrase:
    """The negative gradient as the books that add it write it: δ x, or its sum or mean over the rows."""
    short = short_gradient_step(tape, parameter)
    if not short.factors:  # the parameter has several uses
        return Phrase.of(q)
    terms = [term for factor in short.factors for term in factor.terms if term.symbol != "1"]
    latex = r" \, ".join(term.symbol for term in terms)
    if tape.reader.workspace.rows == 1:
        return Phrase(latex, product(*terms))
    latex = rf"\Sigma \, {latex}" if tape.reader.network.loss.sums_rows else rf"\Sigma \, {latex} / m"
    return Phrase.of(replace(q, symbol=latex))


def _clipping_steps(trace: Trace, g: Term, clipped: Term, most_terms: int) -> list[Step]:
    """The whole gradient's length, and then `g` shortened in step with it."""
    learning = np.flatnonzero(trace.learns)

    def square(place: int) -> Expression:
        index = int(learning[place])
        name = trace.model.value_name(index)
        return squared(
            Term(f"g_{{{index + 1}}}", name, trace.gradient[index], source=Subject(parameter=index))
        )

    squares = abridged_sum(np.square(trace.gradient[learning]), square, most_terms, "squares")
    length = Phrase(r"\sqrt{\Sigma_i \, g_i^2}", FunctionCall("√(", np.sqrt, squares))
    norm = Term("|g|", "gradient's length", trace.gradient_norm)
    limit = Term("c", "clip at", float(trace.model.settings.training.clip))
    share = BinaryCall("min", min, Constant(1), limit / (norm + Term("10^{-6}", "guard", CLIP_GUARD)))
    sentence = "The gradient is too long, so all of it is shortened alike."
    if share.evaluate() == 1:
        sentence = "The gradient is within the limit, so it stays as it is."
    shortened = Phrase(rf"{g.symbol} \, \min(1, c / ({norm.symbol} + 10^{{-6}}))", g * share)
    return [
        equation("update", "Clipping looks at the whole gradient's length.", norm, length, derivations.NORM),
        equation("update", sentence, clipped, shortened, derivations.CLIPPING),
    ]


def _direction(trace: Trace, index: int, g: Term, sign: int, steps: list[Step]) -> tuple[Term, list[Term]]:
    """The optimizer's direction, which the learning rate multiplies. Its steps are appended to `steps`.

    Also gives what the optimizer divides a steady gradient by, since L1's pull is divided by the same.
    """
    training = trace.model.settings.training
    adam = training.optimizer in ("adam", "adamw")
    momentum = float(training.momentum)
    old_velocity, velocity = sign * trace.before.velocity[index], sign * trace.network_after.velocity[index]

    def add_step(
        sentence: str,
        formula: str,
        expression: Expression,
        name: str,
        why: derivations.Derivation,
        value: float | None = None,
    ) -> Term:
        """Append a step and return its result, which is `value` where the run has stored one."""
        result = Term(formula.partition(" = ")[0], name, expression.evaluate() if value is None else value)
        steps.append(Step("update", sentence, formula, expression, result, why=why))
        return result

    def running_mean(letter: str, order: int, beta: float, old: float, new: Expression) -> Expression:
        """β · old + (1 − β) · new, for the first or the second moment."""
        memory = Term(rf"\beta_{order}", "memory", beta) * Term(f"{letter}_{{old}}", "so far", old)
        return memory + Term(rf"1 - \beta_{order}", "the rest", round(1 - beta, 15)) * new

    def bias_corrected(moment: Term, order: int, beta: float) -> Term:
        count = trace.before.optimizer_steps + 1
        letter = moment.symbol
        sentence = f"The average began at zero; after {counted(count, 'step')}, this undoes that pull."
        corrected = moment / Term(rf"1 - \beta_{order}^n", "bias correction", 1 - beta**count)
        return add_step(
            sentence,
            rf"\hat{{{letter}}} = {letter} / (1 - \beta_{order}^n)",
            corrected,
            f"corrected {letter}",
            derivations.BIAS_CORRECTION,
        )

    direction = g
    divisors = []
    if adam:
        formula = rf"v = \beta_1 v_{{old}} + (1 - \beta_1) \, {g.symbol}"
        mean = running_mean("v", 1, training.beta1, old_velocity, g)
        sentence = f"Adam's first moment is a running mean of the {g.name}."
        first_moment = add_step(sentence, formula, mean, "first moment", derivations.RUNNING_MEAN, velocity)
        direction = bias_corrected(first_moment, 1, training.beta1)
    if adam or training.optimizer == "rmsprop":
        beta2 = float(training.beta2)
        formula = rf"s = \beta_2 s_{{old}} + (1 - \beta_2) \, {{{g.symbol}}}^2"
        mean = running_mean("s", 2, beta2, trace.before.square[index], squared(g))
        sentence = "The second moment is a running mean of the squared gradient."
        square = add_step(
            sentence,
            formula,
            mean,
            "second moment",
            derivations.RUNNING_MEAN,
            trace.network_after.square[index],
        )
        square = bias_corrected(square, 2, beta2) if adam else square
        size = FunctionCall("√(", np.sqrt, square) + Term(r"\epsilon", "guard", training.epsilon)
        divisors.append(Term(rf"\sqrt{{{square.symbol}}} + \epsilon", "typical size", size.evaluate()))
        sentence = "Dividing by the gradient's typical size makes every step about η long."
        formula = f"d = {direction.symbol} / ({divisors[0].symbol})"
        direction = add_step(sentence, formula, direction / size, "scaled direction", derivations.SCALING)
    if momentum and not adam:
        mu = Term(r"\mu", "momentum", momentum)
        carried = mu * Term("v_{old}", "old velocity", old_velocity) + direction
        sentence = f"The velocity keeps a share of itself, and gains the {direction.name}."
        direction = add_step(
            sentence,
            rf"v = \mu \, v_{{old}} + {direction.symbol}",
            carried,
            "velocity",
            derivations.MOMENTUM,
            velocity,
        )
        if training.nesterov and training.optimizer != "rmsprop":
            sentence = "Nesterov's momentum looks ahead, by adding a share of the new velocity."
            formula = rf"d = {g.symbol} + \mu \, v"
            direction = add_step(sentence, formula, g + mu * direction, "look-ahead", derivations.NESTEROV)
        divisors.append(Term(r"1 - \mu", "for momentum", round(1 - momentum, 15)))
    return direction, divisors


def _l1_steps(rate: Term, l1: float, divisors: list[Term], before_l1: Term, new: Term) -> list[Step]:
    """L1 as a soft threshold: pull the weight towards zero, and stop there if it would cross."""
    strength = rate * Term(r"\lambda_1", "L1", l1)
    for divisor in divisors:
        strength /= divisor
    pull = Term("p", "pull", strength.evaluate())
    formula = rf"p = {rate.symbol} \lambda_1" + "".join(f" / ({each.symbol})" for each in divisors)
    first = Step("update", "L1 pulls as hard as a steady gradient of λ₁ would.", formula, strength, pull)
    if new.value == 0:
        taken = Term(r"w'", "all that is left", before_l1.value)
        sentence = "The pull is larger than the weight, which stops at exactly zero."
        formula = r"|w'| \le p \Rightarrow w_{new} = 0"
        return [first, Step("update", sentence, formula, before_l1 - taken, new)]
    shrunk = (
        before_l1 - Term(r"\mathrm{sign}(w')", "its side of zero", math.copysign(1, before_l1.value)) * pull
    )
    formula = r"w_{new} = w' - \mathrm{sign}(w') \, p"
    return [
        first,
        Step(
            "update", "The pull moves the weight towards zero.", formula, shrunk, new, before=before_l1.value
        ),
    ]


def _classic_rule(trace: Trace, parameter: Parameter, rate: Term) -> list[Step]:
    """The update rewritten as the delta or perceptron rule, where it is plain descent on one row and unit."""
    layers = trace.model.network.layers
    objective = (trace.model.settings.training.loss, layers[0].activation)
    rule = _CLASSIC_RULES.get(objective)
    if not rule or len(layers) > 1 or layers[0].units > 1 or len(trace.batch) > 1:
        return []
    target, output = trace.workspace.plane(0, "t").item(), trace.workspace.value(layers[0].output).item()
    error = Term("t", "target", target) - Term(r"\hat{y}", "output", output)
    x = Term("x", "input", 1.0 if parameter.source is None else trace.workspace.inputs()[0, parameter.source])
    change = Term(
        rf"\Delta {block_symbol(parameter.block)}",
        "change",
        -rate.value * trace.gradient[parameter.index],
    )
    formula = rf"{change.symbol} = {rate.symbol} \, (t - \hat{{y}}) \, x"
    sentence = f"Written out, the step is the {rule} rule."
    if rule == "delta" and trace.model.learns_by_td:
        sentence = "Written out, the step is TD(0): the delta rule, whose miss t − ŷ is the TD error."
    return [Step("update", sentence, formula, product(rate, error, x), change, why=derivations.CLASSIC_RULE)]
