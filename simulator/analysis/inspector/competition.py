"""The steps of one competitive, Hebb or Oja unit for one row: measure, pick a winner, and move."""

from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import (
    Constant,
    DerivativeClaim,
    Expression,
    FunctionCall,
    Infix,
    Phrase,
    Step,
    Subject,
    Term,
    abridged_sum,
    equation,
    product,
    squared,
)
from simulator.analysis.inspector.schedule import scheduled_rate
from simulator.model.model import Model
from simulator.training.trace import CompetitionTurn, Trace


def competition_steps(
    trace: Trace, turn: CompetitionTurn, slot: int, unit: int, source: int, most_terms: int
) -> list[Step]:
    """How `unit` measures the row in `slot`, and then how its weight from input `source` moves."""
    model = trace.model
    names = model.preprocessing.names
    position = turn.before[unit]
    first = model.unit_slice.start + unit * len(position)  # the index of the unit's first weight

    def x(i: int) -> Term:
        return Term(f"x_{{{i + 1}}}", f"input {names[i]}", turn.x[i])

    def w(i: int) -> Term:
        return Term(f"w_{{{i + 1}}}", "weight", position[i], source=Subject(parameter=first + i))

    rate = Term(r"\eta", "this unit's rate", turn.rates[unit])
    if turn.winner is None:  # under Hebb's and Oja's rules, the units do not compete
        y = Term("y", "response", turn.measures[unit])
        total = abridged_sum(position * turn.x, lambda i: w(i) * x(i), most_terms, "inputs")
        sentence = "Each input times its weight, added up."
        steps = [Step("response", sentence, r"y = \Sigma_i \, w_i x_i", total, y, why=derivations.RESPONSE)]
        if model.settings.value("competitive.rule") == "oja":
            sentence = "Oja: Hebb's rule, less a share that keeps w's length near 1."
            formula = r"\eta \, y \, (x_i - y \, w_i)"
            move = product(rate, y, x(source) - y * w(source))
            why = derivations.OJA
        else:
            sentence = "Hebb: a weight grows when its input and the response agree."
            formula = r"\eta \, y \, x_i"
            move = product(rate, y, x(source))
            why = derivations.HEBB
    else:
        total = abridged_sum(
            np.square(turn.x - position), lambda i: squared(x(i) - w(i)), most_terms, "inputs"
        )
        distance = Term("d^2", "squared distance", turn.measures[unit])
        sentence = "How far the unit is from the row"
        if slot > 0:
            sentence += ", after the batch's earlier rows moved it"
        formula = r"d^2 = \Sigma_i \, (x_i - w_i)^2"
        steps = [Step("distance", f"{sentence}.", formula, total, distance, why=derivations.DISTANCE)]
        steps += _winner_steps(model, turn, unit, distance, most_terms)
        if unit == turn.winner:
            sentence = "The winner moves a share η of the way to the row."
        elif rate.value:
            sentence = "This unit lost, so it moves at a smaller rate."
        else:
            sentence = "This unit lost, so its rate is 0."
        formula = r"\eta \, (x_i - w_i)"
        move = rate * (x(source) - w(source))
        why = derivations.TOWARDS_THE_ROW

    old = w(source)
    new = Term("w_{new}", "new weight", turn.after[unit, source])
    change = Term(rf"\Delta {old.symbol}", "change", move.evaluate())
    if not trace.finite:
        sentence = "This update would overflow and is refused, so the weight keeps its value."
        return [*steps, Step("move", sentence, "w_{new} = w_i", old, new, why=derivations.REFUSED)]
    claim = DerivativeClaim(first + source, slot, change.value, divisor=-1.0, negative_of="gradient")
    formula_of_new = r"w_{new} = w_i + \Delta w_i"
    return [
        *steps,
        *_rate_steps(trace, turn, slot, unit),
        Step("move", sentence, rf"\Delta w_i = {formula}", move, change, claim, why=why),
        Step(
            "move",
            "The change is added to the weight.",
            formula_of_new,
            old + change,
            new,
            before=old.value,
            why=derivations.MOVED,
        ),
    ]


def _rate_steps(trace: Trace, turn: CompetitionTurn, slot: int, unit: int) -> list[Step]:
    """How a schedule, a half-life and losing make a unit's rate from the layer's, where any of them does."""
    layer = trace.model.settings.value("competitive")
    rate, steps = scheduled_rate("move", layer, trace.before.epoch)
    own = Term(r"\eta", "this unit's rate", turn.rates[unit])
    if own.value in (0, rate.value):
        return steps if own.value or not rate.value else []
    rate = replace(rate, symbol=r"\eta_{layer}")
    steps = [
        replace(each, result=rate, formula=each.formula.replace(own.symbol, rate.symbol, 1)) for each in steps
    ]
    phrase, causes = Phrase.of(rate), []
    if layer.half_life != "never":
        seen = Term("r", "rows seen", trace.before.presented + slot)
        slowed = rate / (1 + seen / Term("H", "half-life", layer.half_life))
        phrase = Phrase(f"{rate.symbol} / (1 + r / H)", slowed)
        causes.append("falls with the rows seen")
    if turn.winner not in (None, unit):
        share = Term("h", "share for losing", own.value / turn.rates[turn.winner])
        phrase = Phrase(rf"h \, {phrase.latex}", share * phrase.expression)
        causes.append("is less for a unit that lost")
    return [*steps, equation("move", f"The rate {' and '.join(causes)}.", own, phrase, derivations.OWN_RATE)]


def _winner_steps(
    model: Model, turn: CompetitionTurn, unit: int, distance: Term, most_terms: int
) -> list[Step]:
    """The winner has the least score: its squared distance, perhaps handicapped by its past wins."""
    assert turn.winner is not None
    steps = []
    symbol, what = "d^2", "squared distance"
    if model.settings.value("competitive.frequency_sensitive"):
        symbol, what = "s", "score"
        score: Expression = distance * (Term("n", "wins so far", turn.wins[unit]) + Constant(1))
        sentence = "A unit that has won often is handicapped."
        result = Term("s", what, turn.scores[unit])
        steps.append(Step("winner", sentence, r"s = d^2 (n + 1)", score, result, why=derivations.HANDICAP))
    nearest = sorted({unit, *np.argsort(turn.scores, kind="stable")[:most_terms].tolist()})
    candidates = tuple(
        Term(f"{symbol}_{{{k + 1}}}", f"unit {k + 1}", turn.scores[k], source=Subject(competitor=k))
        for k in nearest
    )
    sentence = f"Unit {turn.winner + 1} wins, with the least {what}."
    if further := len(turn.scores) - len(nearest):
        sentence += f" {further:,} more {'is' if further == 1 else 'are'} further off."
    least = Term(f"{symbol}_{{win}}", f"unit {turn.winner + 1} wins", turn.scores[turn.winner])
    formula = rf"{least.symbol} = \min_k {symbol}_k"
    return [
        *steps,
        Step(
            "winner",
            sentence,
            formula,
            FunctionCall("min(", np.min, Infix(",", candidates)),
            least,
            why=derivations.WINNER,
        ),
    ]
