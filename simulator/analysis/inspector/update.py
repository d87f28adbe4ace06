"""How decay, the optimizer and L1 turn one parameter's gradient into its new value."""

import math

import numpy as np

from simulator.analysis.inspector.arithmetic import Expression, FunctionCall, Step, Term, product, squared
from simulator.analysis.inspector.reader import block_symbol
from simulator.base.wording import counted
from simulator.model.architecture import Parameter
from simulator.training.trace import Trace

_NAMES = {"weights": "weight", "biases": "bias", "scale": "scale", "shift": "shift"}


def update_steps(trace: Trace, parameter: Parameter) -> list[Step]:
    """From the batch's gradient to the new value: weight decay, the optimizer, the step itself, then L1."""
    training = trace.model.settings.training
    index = parameter.index
    letter, name = block_symbol(parameter.block), _NAMES[parameter.kind]
    old = Term(letter, name, trace.before.values[index])
    new = Term(f"{letter}_{{new}}", f"new {name}", trace.network_after.values[index])
    if not trace.finite or index in trace.model.settings.value("network.frozen"):
        why = f"This {name} is frozen" if trace.finite else "This update would overflow and is refused"
        return [Step("update", f"{why}, so it keeps its value.", f"{new.symbol} = {letter}", old, new)]

    steps: list[Step] = []
    rate = Term(r"\eta", "learning rate", float(training.learning_rate))
    g = Term("g", "batch gradient", trace.gradient[index])
    start: Expression = old  # where the step starts from: AdamW shrinks the value first
    start_symbol = letter
    if training.weight_decay and training.optimizer == "adamw":
        share = Term(r"1 - \eta \lambda", "decoupled decay", 1 - rate.value * training.weight_decay)
        start = share * old
        start_symbol = rf"(1 - \eta \lambda) \, {letter}"
    elif training.weight_decay:
        decayed = g + Term(r"\lambda", "weight decay", training.weight_decay) * old
        g = Term("g'", "gradient with decay", decayed.evaluate())
        sentence = f"Weight decay adds a share of the {name} itself to its gradient."
        steps.append(Step("update", sentence, rf"g' = g + \lambda {letter}", decayed, g))
    direction, divisors = _direction(trace, index, g, steps)

    moved = start - rate * direction
    formula = rf"{start_symbol} - \eta \, {direction.symbol}"
    sentence = f"The {name} takes a step against the {direction.name}."
    if not (training.l1 and parameter.kind == "weights"):
        classic = [] if steps else _classic_rule(trace, parameter, rate)
        last = Step("update", sentence, f"{new.symbol} = {formula}", moved, new, before=old.value)
        return [*steps, *classic, last]
    before_l1 = Term("w'", "weight before L1", moved.evaluate())
    steps.append(Step("update", sentence, f"w' = {formula}", moved, before_l1, before=old.value))
    return [*steps, *_l1_steps(rate * Term(r"\lambda_1", "L1", training.l1), divisors, before_l1, new)]


def _direction(trace: Trace, index: int, g: Term, steps: list[Step]) -> tuple[Term, list[Term]]:
    """The optimizer's direction, which the learning rate multiplies. Its steps are appended to `steps`.

    Also gives what the optimizer divides a steady gradient by, since L1's pull is divided by the same.
    """
    training = trace.model.settings.training
    adam = training.optimizer in ("adam", "adamw")
    momentum = float(training.momentum)
    old_velocity, velocity = trace.before.velocity[index], trace.network_after.velocity[index]

    def add_step(
        sentence: str, formula: str, expression: Expression, name: str, value: float | None = None
    ) -> Term:
        """Append a step and return its result, which is `value` where the run has stored one."""
        result = Term(formula.partition(" = ")[0], name, expression.evaluate() if value is None else value)
        steps.append(Step("update", sentence, formula, expression, result))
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
        )

    direction = g
    divisors = []
    if adam:
        formula = rf"v = \beta_1 v_{{old}} + (1 - \beta_1) \, {g.symbol}"
        mean = running_mean("v", 1, training.beta1, old_velocity, g)
        sentence = "Adam's first moment is a running mean of the gradient."
        first_moment = add_step(sentence, formula, mean, "first moment", velocity)
        direction = bias_corrected(first_moment, 1, training.beta1)
    if adam or training.optimizer == "rmsprop":
        beta2 = float(training.beta2)
        formula = rf"s = \beta_2 s_{{old}} + (1 - \beta_2) \, {{{g.symbol}}}^2"
        mean = running_mean("s", 2, beta2, trace.before.square[index], squared(g))
        sentence = "The second moment is a running mean of the squared gradient."
        square = add_step(sentence, formula, mean, "second moment", trace.network_after.square[index])
        square = bias_corrected(square, 2, beta2) if adam else square
        size = FunctionCall("√(", np.sqrt, square) + Term(r"\epsilon", "guard", training.epsilon)
        divisors.append(Term(rf"\sqrt{{{square.symbol}}} + \epsilon", "typical size", size.evaluate()))
        sentence = "Dividing by the gradient's typical size makes every step about η long."
        formula = f"d = {direction.symbol} / ({divisors[0].symbol})"
        direction = add_step(sentence, formula, direction / size, "scaled gradient")
    if momentum and not adam:
        carried = (
            Term(r"\mu", "momentum", momentum) * Term("v_{old}", "old velocity", old_velocity) + direction
        )
        sentence = "The velocity keeps a share of itself, and gains the gradient."
        direction = add_step(
            sentence, rf"v = \mu \, v_{{old}} + {direction.symbol}", carried, "velocity", velocity
        )
        divisors.append(Term(r"1 - \mu", "for momentum", round(1 - momentum, 15)))
    return direction, divisors


def _l1_steps(strength: Expression, divisors: list[Term], before_l1: Term, new: Term) -> list[Step]:
    """L1 as a soft threshold: pull the weight towards zero, and stop there if it would cross."""
    for divisor in divisors:
        strength /= divisor
    pull = Term("p", "pull", strength.evaluate())
    formula = r"p = \eta \lambda_1" + "".join(f" / ({each.symbol})" for each in divisors)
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
    rule = {("half_squared_error", "linear"): "delta", ("perceptron", "step"): "perceptron"}.get(objective)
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
    formula = rf"{change.symbol} = \eta \, (t - \hat{{y}}) \, x"
    return [
        Step("update", f"Written out, the step is the {rule} rule.", formula, product(rate, error, x), change)
    ]
