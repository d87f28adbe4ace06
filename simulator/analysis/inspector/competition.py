"""One competitive, Hebb or Oja unit's turn with one row."""

import numpy as np

from simulator.analysis.inspector.arithmetic import (
    Call,
    Constant,
    DerivativeClaim,
    Expression,
    Operation,
    Step,
    Subject,
    Term,
    folded,
    product,
    squared,
)
from simulator.model.model import Model
from simulator.training.trace import CompetitionTurn, Trace


def contest_steps(
    trace: Trace, contest: CompetitionTurn, slot: int, unit: int, source: int, most: int
) -> list[Step]:
    """The move is that of the unit's weight from input `source`."""
    model = trace.model
    names, position = model.preprocessing.names, contest.before[unit]
    first = model.unit_slice.start + unit * len(position)

    def x(i: int) -> Term:
        return Term(f"x_{{{i + 1}}}", f"input {names[i]}", contest.x[i])

    def w(i: int) -> Term:
        return Term(f"w_{{{i + 1}}}", "weight", position[i], source=Subject(parameter=first + i))

    rate = Term(r"\eta", "this unit's rate", contest.rates[unit])
    if contest.winner is None:
        y = Term("y", "response", contest.measures[unit])
        total = folded(position * contest.x, lambda i: w(i) * x(i), most, "inputs")
        steps = [
            Step("response", "Each input times its weight, added up.", r"y = \Sigma_i \, w_i x_i", total, y)
        ]
        sentence, formula = "Hebb: a weight grows when its input and the response agree.", r"\eta \, y \, x_i"
        move = product(rate, y, x(source))
        if model.settings.value("competitive.rule") == "oja":
            sentence, formula = (
                "Oja: Hebb's rule, less a share that keeps w's length near 1.",
                r"\eta \, y \, (x_i - y \, w_i)",
            )
            move = product(rate, y, x(source) - y * w(source))
    else:
        total = folded(np.square(contest.x - position), lambda i: squared(x(i) - w(i)), most, "inputs")
        distance = Term("d^2", "squared distance", contest.measures[unit])
        sentence = "How far the unit is from the row" + ", after the batch's earlier rows moved it" * (
            slot > 0
        )
        steps = [Step("distance", f"{sentence}.", r"d^2 = \Sigma_i \, (x_i - w_i)^2", total, distance)]
        steps += _winner(model, contest, unit, distance, most)
        sentence = "The winner moves a share η of the way to the row."
        if unit != contest.winner:
            sentence = "This unit lost, " + (
                "so it moves at a smaller rate." if rate.value else "so its rate is 0."
            )
        formula, move = r"\eta \, (x_i - w_i)", rate * (x(source) - w(source))

    old, new = w(source), Term("w_{new}", "new weight", contest.after[unit, source])
    change = Term(rf"\Delta {old.symbol}", "change", move.evaluate())
    if not trace.finite:
        sentence = "This update would overflow and is refused, so the weight keeps its value."
        return [*steps, Step("move", sentence, "w_{new} = w_i", old, new)]
    claim = DerivativeClaim(first + source, slot, change.value, per=-1.0)
    formula_of_new = r"w_{new} = w_i + \Delta w_i"
    return [
        *steps,
        Step("move", sentence, rf"\Delta w_i = {formula}", move, change, claim),
        Step(
            "move", "The change is added to the weight.", formula_of_new, old + change, new, before=old.value
        ),
    ]


def _winner(model: Model, contest: CompetitionTurn, unit: int, distance: Term, most: int) -> list[Step]:
    assert contest.winner is not None
    steps, symbol, what = [], "d^2", "squared distance"
    if model.settings.value("competitive.frequency_sensitive"):
        symbol, what = "s", "score"
        score: Expression = distance * (Term("n", "wins so far", contest.wins[unit]) + Constant(1))
        sentence = "A unit that has won often is handicapped."
        steps.append(
            Step("winner", sentence, r"s = d^2 (n + 1)", score, Term("s", what, contest.scores[unit]))
        )
    nearest = sorted({unit, *np.argsort(contest.scores, kind="stable")[:most].tolist()})
    rivals = tuple(
        Term(f"{symbol}_{{{k + 1}}}", f"unit {k + 1}", contest.scores[k], source=Subject(competitor=k))
        for k in nearest
    )
    sentence = f"Unit {contest.winner + 1} wins, with the least {what}."
    if further := len(contest.scores) - len(nearest):
        sentence += f" {further:,} more {'is' if further == 1 else 'are'} further off."
    least = Term(f"{symbol}_{{win}}", f"unit {contest.winner + 1} wins", contest.scores[contest.winner])
    formula = rf"{least.symbol} = \min_k {symbol}_k"
    return [*steps, Step("winner", sentence, formula, Call("min(", float, Operation(",", rivals)), least)]
