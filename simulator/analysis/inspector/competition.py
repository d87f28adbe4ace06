"""The steps of one competitive, Hebb or Oja unit for one row: measure, pick a winner, and move."""

import numpy as np

from simulator.analysis.inspector.arithmetic import (
    Constant,
    DerivativeClaim,
    Expression,
    FunctionCall,
    Infix,
    Step,
    Subject,
    Term,
    abridged_sum,
    product,
    squared,
)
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
        steps = [
            Step("response", "Each input times its weight, added up.", r"y = \Sigma_i \, w_i x_i", total, y)
        ]
        if model.settings.value("competitive.rule") == "oja":
            sentence = "Oja: Hebb's rule, less a share that keeps w's length near 1."
            formula = r"\eta \, y \, (x_i - y \, w_i)"
            move = product(rate, y, x(source) - y * w(source))
        else:
            sentence = "Hebb: a weight grows when its input and the response agree."
            formula = r"\eta \, y \, x_i"
            move = product(rate, y, x(source))
    else:
        total = abridged_sum(
            np.square(turn.x - position), lambda i: squared(x(i) - w(i)), most_terms, "inputs"
        )
        distance = Term("d^2", "squared distance", turn.measures[unit])
        sentence = "How far the unit is from the row"
        if slot > 0:
            sentence += ", after the batch's earlier rows moved it"
        steps = [Step("distance", f"{sentence}.", r"d^2 = \Sigma_i \, (x_i - w_i)^2", total, distance)]
        steps += _winner_steps(model, turn, unit, distance, most_terms)
        if unit == turn.winner:
            sentence = "The winner moves a share η of the way to the row."
        elif rate.value:
            sentence = "This unit lost, so it moves at a smaller rate."
        else:
            sentence = "This unit lost, so its rate is 0."
        formula = r"\eta \, (x_i - w_i)"
        move = rate * (x(source) - w(source))

    old = w(source)
    new = Term("w_{new}", "new weight", turn.after[unit, source])
    change = Term(rf"\Delta {old.symbol}", "change", move.evaluate())
    if not trace.finite:
        sentence = "This update would overflow and is refused, so the weight keeps its value."
        return [*steps, Step("move", sentence, "w_{new} = w_i", old, new)]
    claim = DerivativeClaim(first + source, slot, change.value, divisor=-1.0)  # Δw is minus a gradient
    formula_of_new = r"w_{new} = w_i + \Delta w_i"
    return [
        *steps,
        Step("move", sentence, rf"\Delta w_i = {formula}", move, change, claim),
        Step(
            "move", "The change is added to the weight.", formula_of_new, old + change, new, before=old.value
        ),
    ]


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
        steps.append(Step("winner", sentence, r"s = d^2 (n + 1)", score, Term("s", what, turn.scores[unit])))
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
        Step("winner", sentence, formula, FunctionCall("min(", float, Infix(",", candidates)), least),
    ]
