"""How decay, the optimizer and L1 turn one parameter's gradient into its new value."""

import math

import numpy as np

from simulator.analysis.inspector.arithmetic import Call, Expression, Step, Term, product, squared
from simulator.analysis.inspector.chain_rule import LETTERS
from simulator.base.wording import counted
from simulator.model.architecture import Parameter
from simulator.training.trace import Trace

_NAMES = {"weights": "weight", "biases": "bias", "scale": "scale", "shift": "shift"}


def update_steps(trace: Trace, parameter: Parameter) -> list[Step]:
    training, index = trace.model.settings.training, parameter.index
    letter, name = LETTERS[parameter.kind], _NAMES[parameter.kind]
    old = Term(letter, name, trace.before.values[index])
    new = Term(f"{letter}_{{new}}", f"new {name}", trace.network_after.values[index])
    if not trace.finite or index in trace.model.settings.value("network.frozen"):
        why = f"This {name} is frozen" if trace.finite else "This update would overflow and is refused"
        return [Step("update", f"{why}, so it keeps its value.", f"{new.symbol} = {letter}", old, new)]

    steps: list[Step] = []
    rate, g = (
        Term(r"\eta", "learning rate", float(training.learning_rate)),
        Term("g", "batch gradient", trace.gradient[index]),
    )
    kept: Expression = old
    kept_symbol = letter
    if training.weight_decay and training.optimizer == "adamw":
        share = Term(r"1 - \eta \lambda", "decoupled decay", 1 - rate.value * training.weight_decay)
        kept, kept_symbol = share * old, rf"(1 - \eta \lambda) \, {letter}"
    elif training.weight_decay:
        decayed = g + Term(r"\lambda", "weight decay", training.weight_decay) * old
        g = Term("g'", "gradient with decay", decayed.evaluate())
        sentence = f"Weight decay adds a share of the {name} itself to its gradient."
        steps.append(Step("update", sentence, rf"g' = g + \lambda {letter}", decayed, g))
    direction, divisor = _direction(trace, index, g, steps)

    moved, formula = kept - rate * direction, rf"{kept_symbol} - \eta \, {direction.symbol}"
    sentence = f"The {name} takes a step against the {direction.name}."
    if not (training.l1 and parameter.kind == "weights"):
        classic = [] if steps else _classic_rule(trace, parameter, rate)
        last = Step("update", sentence, f"{new.symbol} = {formula}", moved, new, before=old.value)
        return [*steps, *classic, last]
    stepped = Term("w'", "weight before L1", moved.evaluate())
    steps.append(Step("update", sentence, f"w' = {formula}", moved, stepped, before=old.value))
    return [*steps, *_shrink(rate * Term(r"\lambda_1", "L1", training.l1), divisor, stepped, new)]


def _direction(trace: Trace, index: int, g: Term, steps: list[Step]) -> tuple[Term, list[Term]]:
    """What the learning rate multiplies, and what L1's pull is divided by. Adds the steps that lead there."""
    training = trace.model.settings.training
    adam, momentum = training.optimizer in ("adam", "adamw"), float(training.momentum)
    old_velocity, velocity = trace.before.velocity[index], trace.network_after.velocity[index]

    def add(
        sentence: str, formula: str, expression: Expression, name: str, value: float | None = None
    ) -> Term:
        result = Term(formula.partition(" = ")[0], name, expression.evaluate() if value is None else value)
        steps.append(Step("update", sentence, formula, expression, result))
        return result

    def average(letter: str, which: int, beta: float, old: float, new: Expression) -> Expression:
        memory = Term(rf"\beta_{which}", "memory", beta) * Term(f"{letter}_{{old}}", "so far", old)
        return memory + Term(rf"1 - \beta_{which}", "the rest", round(1 - beta, 15)) * new

    def unbiased(moment: Term, which: int, beta: float) -> Term:
        count, letter = trace.before.optimizer_steps + 1, moment.symbol
        sentence = f"The average began at zero; after {counted(count, 'step')}, this undoes that pull."
        corrected = moment / Term(rf"1 - \beta_{which}^n", "bias correction", 1 - beta**count)
        return add(
            sentence,
            rf"\hat{{{letter}}} = {letter} / (1 - \beta_{which}^n)",
            corrected,
            f"corrected {letter}",
        )

    direction, divisors = g, []
    if adam:
        formula = rf"v = \beta_1 v_{{old}} + (1 - \beta_1) \, {g.symbol}"
        mean = average("v", 1, training.beta1, old_velocity, g)
        sentence = "Adam's first moment is a running mean of the gradient."
        direction = unbiased(add(sentence, formula, mean, "first moment", velocity), 1, training.beta1)
    if adam or training.optimizer == "rmsprop":
        beta2 = float(training.beta2)
        formula = rf"s = \beta_2 s_{{old}} + (1 - \beta_2) \, {{{g.symbol}}}^2"
        mean = average("s", 2, beta2, trace.before.square[index], squared(g))
        sentence = "The second moment is a running mean of the squared gradient."
        square = add(sentence, formula, mean, "second moment", trace.network_after.square[index])
        square = unbiased(square, 2, beta2) if adam else square
        size = Call("√(", np.sqrt, square) + Term(r"\epsilon", "guard", training.epsilon)
        divisors.append(Term(rf"\sqrt{{{square.symbol}}} + \epsilon", "typical size", size.evaluate()))
        sentence = "Dividing by the gradient's typical size makes every step about η long."
        formula = f"d = {direction.symbol} / ({divisors[0].symbol})"
        direction = add(sentence, formula, direction / size, "scaled gradient")
    if momentum and not adam:
        carried = (
            Term(r"\mu", "momentum", momentum) * Term("v_{old}", "old velocity", old_velocity) + direction
        )
        sentence = "The velocity keeps a share of itself, and gains the gradient."
        direction = add(
            sentence, rf"v = \mu \, v_{{old}} + {direction.symbol}", carried, "velocity", velocity
        )
        divisors.append(Term(r"1 - \mu", "for momentum", round(1 - momentum, 15)))
    return direction, divisors


def _shrink(strength: Expression, divisors: list[Term], stepped: Term, new: Term) -> list[Step]:
    for divisor in divisors:
        strength /= divisor
    pull = Term("p", "pull", strength.evaluate())
    formula = r"p = \eta \lambda_1" + "".join(f" / ({each.symbol})" for each in divisors)
    first = Step("update", "L1 pulls as hard as a steady gradient of λ₁ would.", formula, strength, pull)
    if new.value == 0:
        taken = Term(r"w'", "all that is left", stepped.value)
        sentence, formula = "The pull is larger than the weight, which stops at exactly zero.", r"|w'| \le p"
        return [first, Step("update", sentence, formula + r" \Rightarrow w_{new} = 0", stepped - taken, new)]
    shrunk = stepped - Term(r"\mathrm{sign}(w')", "its side of zero", math.copysign(1, stepped.value)) * pull
    formula = r"w_{new} = w' - \mathrm{sign}(w') \, p"
    return [
        first,
        Step("update", "The pull moves the weight towards zero.", formula, shrunk, new, before=stepped.value),
    ]


def _classic_rule(trace: Trace, parameter: Parameter, rate: Term) -> list[Step]:
    """Plain descent on one row and one unit is the delta rule or the perceptron rule."""
    layers = trace.model.network.layers
    objective = (trace.model.settings.training.loss, layers[0].activation)
    rule = {("half_squared_error", "linear"): "delta", ("perceptron", "step"): "perceptron"}.get(objective)
    if not rule or len(layers) > 1 or layers[0].units > 1 or len(trace.batch) > 1:
        return []
    miss = Term("t", "target", trace.y[0]) - Term(r"\hat{y}", "output", trace.workspace.plane(0, "a")[0, 0])
    x = Term("x", "input", 1.0 if parameter.source is None else trace.workspace.inputs()[0, parameter.source])
    change = Term(
        rf"\Delta {LETTERS[parameter.kind]}", "change", -rate.value * trace.gradient[parameter.index]
    )
    formula = rf"{change.symbol} = \eta \, (t - \hat{{y}}) \, x"
    return [
        Step("update", f"Written out, the step is the {rule} rule.", formula, product(rate, miss, x), change)
    ]
