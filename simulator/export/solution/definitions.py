"""Says what each symbol of a solution means, where it is first used."""

import re
from collections.abc import Iterable, Iterator

from simulator.export.solution.document import (
    Equation,
    Item,
    Line,
    Passage,
    ResultTable,
    SectionHeading,
    Symbols,
)

_WORDS = re.compile(r"\\mathrm\{[^}]*\}|_\{(?:new|old|win|skip)\}|e\^")  # which need no definition
_SYMBOL = re.compile(
    r"\\hat\{\w\}|\\beta_[12]|\\lambda_1|\\eta_0|\\eta_\{\\alpha\}|\\Sigma_[ikr]|\\?[A-Za-z]+_\{(?:in|out|layer)\}"
    r"|\\delta_\{u\}|\\Delta [wb]|d[WZUA]|d\^2|\|g\||[fgqwxV]'|[gq]_c|_[a-z]|\\[A-Za-z]+|[A-Za-z]"
)
# What follows each symbol. Where it has several meanings, the first whose key is in the formula holds.
# A capital that is not here is the matrix of its small letter.
_MEANINGS: dict[str, str | dict[str, str]] = {
    "x": "an input",
    "t": "the target",
    "w": "a weight",
    "W": "a layer's weights",
    "b": "a bias",
    "z": "a unit's weighted sum",
    "a": "a unit's activation",
    "a_{in}": "the activation that the weight multiplies",
    "A_{in}": "the activations of the layer before",
    r"\hat{y}": "the output",
    "f": "the activation function",
    "f'": "the activation function's slope",
    "h": {
        r"\to": "a hidden unit",
        r"\eta": "the unit's share of the rate",
        "": "the activation before any mask or skip connection",
    },
    "k": "the mask",
    r"\ell": "one example's loss",
    "L": "the loss of all the update's examples",
    r"\delta": "a unit's error",
    r"\delta_{out}": "the error of the unit that it feeds",
    "w_{out}": "the weight to the unit that it feeds",
    "e": {
        r"\Sigma": "here the error gathered from the units that it feeds",
        "w_{out}": "here the error gathered from the units that it feeds",
        "skip": "here the error gathered from the units that it feeds",
        "": "the output's miss",
    },
    r"\Delta": "the matrix of errors δ",
    "dZ": "the matrix of errors δ",
    "dU": "the errors at U",
    "dA": "the errors at A",
    "dW": "the weights' gradients",
    r"\Sigma_i": {"|g|": "the sum over every weight and bias", "": "the sum over a unit's inputs"},
    r"\Sigma_k": {"e^": "the sum over the outputs", "": "the sum over the units that it feeds"},
    r"\Sigma_r": "the sum over the examples",
    r"\Sigma": {r"\ell": "the sum over the outputs", "": "the sum over the examples"},
    "m": "the number of examples in the update",
    "n": {
        r"\ell": "the number of outputs",
        r"\eta_0": "the number of epochs completed",
        r"\beta": "the number of updates, with this one",
        "": "the unit's wins so far",
    },
    # Conditioning
    "x'": "the next time step's input",
    "V'": "the output for the next time step",
    r"\alpha": "the cue's salience",
    r"\eta_{\alpha}": "the cue's own rate",
    # Batch norm
    r"\mu": {"z": "the batch's mean of z", "Z": "the batch's mean of z", "": "the momentum"},
    r"\sigma": {r"\sigma(": "the sigmoid", "": "the batch's standard deviation of z"},
    r"\hat{z}": "z after standardizing",
    r"\gamma": {"V'": "the discount", "": "the norm's scale"},
    r"\beta": "the norm's shift",
    "u": "batch norm's result",
    r"\delta_{u}": "the error at u",
    "C": "what couples the examples",
    # The update
    r"\eta": "the learning rate",
    r"\eta_0": "the starting rate",
    r"\eta_{layer}": "the layer's rate",
    "N": "the schedule's epochs",
    "c": {r"\eta_0": "the schedule's factor", "|g|": "the clipping limit", "": "each output's share"},
    "g": "the gradient: the derivative of the update's loss by the weight or bias",
    "q": "the negative gradient: minus the derivative of the update's loss by the weight or bias",
    "|g|": "the length of the whole gradient",
    "g_c": "the clipped gradient",
    "q_c": "the clipped negative gradient",
    "g'": "the gradient with decay",
    "q'": "the negative gradient with decay",
    r"\Delta w": "the weight's change",
    r"\Delta b": "the bias's change",
    r"\lambda": "the weight decay",
    r"\lambda_1": "the L1 penalty",
    "w'": "the weight before L1",
    "p": "L1's pull",
    "v": {r"\beta_1": "the first moment", "": "the velocity"},
    "s": {"d^2": "the unit's score", "win": "the unit's score", "": "the second moment"},
    r"\hat{v}": "the corrected first moment",
    r"\hat{s}": "the corrected second moment",
    r"\beta_1": "the first moment's memory",
    r"\beta_2": "the second moment's memory",
    r"\epsilon": "a guard against dividing by 0",
    "d": "the direction of the step",
    # A competitive layer
    "d^2": "the squared distance",
    "y": "the unit's response",
    "r": {"V'": "the reward", "=": "the number of rows seen", "": "the reward"},
    "H": {r"\eta": "the half-life", "": "the activations before any mask or skip connection"},
}


def with_definitions(passages: Iterable[Passage]) -> Iterator[Passage]:
    """The passages, with a line for their new symbols under each rule, and after what is given."""
    defined: set[tuple[str, str]] = set()
    waiting: list[Item] = []

    def note(line: Line) -> None:
        for formula in _formulas(line):
            for symbol in _SYMBOL.findall(_WORDS.sub(" ", formula)):
                meaning = _meaning(symbol, formula)
                if meaning and (symbol, meaning) not in defined:
                    defined.add((symbol, meaning))
                    waiting.extend((Symbols(symbol), f"is {meaning}."))

    def definitions(is_rule: bool) -> list[Line]:
        lines = [Line(tuple(waiting), is_rule=is_rule)] if waiting else []
        waiting.clear()
        return lines

    for passage in passages:
        if isinstance(passage, SectionHeading):
            yield from definitions(is_rule=False)
            if passage.level == 0:  # each sheet is read alone
                defined.clear()
        elif isinstance(passage, ResultTable):
            for row in passage.rows:
                note(row)
            yield from definitions(is_rule=True)
        yield passage
        if isinstance(passage, Line):
            if not passage.explains_itself:
                note(passage)
            if passage.is_rule:
                yield from definitions(is_rule=True)
    yield from definitions(is_rule=False)


def _formulas(line: Line) -> Iterator[str]:
    """A line's rules and the symbols of its given numbers. A worked line has only those of its rule."""
    for item in line.items:
        if isinstance(item, Symbols):
            yield item.latex
        elif isinstance(item, Equation) and not item.formula:
            yield item.symbol


def _meaning(symbol: str, formula: str) -> str:
    """What a symbol means in a formula, or nothing for a command such as \\frac."""
    meaning = _MEANINGS.get(symbol, "")
    if isinstance(meaning, dict):
        return next(words for key, words in meaning.items() if key in formula)
    if not meaning and symbol.lower() in _MEANINGS:
        return f"the matrix in which each entry is {_meaning(symbol.lower(), formula)}"
    return meaning
