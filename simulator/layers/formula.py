"""Reading a typed formula such as `x * sigmoid(x)`. The text is parsed here, and never run as Python.

sum      = product, then any of (+ or −) product
product  = signed, then any of (* or /) signed, or a factor with no sign between, as in 2x
signed   = any + or −, then power
power    = atom, then perhaps ^ signed, ² or ³
atom     = a number, x, pi, e, (sum), or function(sum, …)
"""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError, suggestion
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.layers.formula_tree import FormulaNode

MOST_CHARACTERS = 200
MOST_NESTING = 30
# A step has no slope to learn by, and "linear" would do nothing.
CALLABLE = (*(name for name, each in FUNCTIONS.items() if not each.jumps and name != "linear"), "max", "min")

_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[A-Za-z_][A-Za-z_0-9]*|\*\*|\S")
_SAME_AS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "π": "pi", "ln": "log", "z": "x"}
_SAME_AS |= {"σ": "sigmoid", "√": "sqrt"}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_SIGNS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
_TRIAL_SUMS = np.array([0, -1, 1, -0.5, 0.5, -2, 2, -3, 3.0])  # a formula must have a value at each


@lru_cache(maxsize=64)
def parse_formula(text: str) -> FormulaNode:
    """The tree of a formula, in which each part without x has become a number."""
    if len(text) > MOST_CHARACTERS:
        raise StudioError(f"A formula may have {MOST_CHARACTERS} characters, and this has {len(text):,}.")
    return _Parser(text).whole()


@np.errstate(all="ignore")
def evaluate(node: FormulaNode, x: Floats) -> Floats:
    """A formula's values, in plain NumPy."""
    if not node.arguments:
        return x if node.name == "x" else np.full(x.shape, node.number)
    arguments = [evaluate(each, x) for each in node.arguments]
    if node.name in FUNCTIONS:
        return np.asarray(FUNCTIONS[node.name].value(*arguments))
    return np.asarray(COMBINATIONS[node.name].value(*arguments))


@dataclass(frozen=True, slots=True)
class _Token:
    text: str  # in its usual spelling; empty at the end
    start: int


class _Parser:
    """A method for each line of the grammar above."""

    def __init__(self, text: str) -> None:
        self._text = text
        words = [(match[0].lower(), match.start()) for match in _TOKEN.finditer(text)]
        self._tokens = [_Token(_SAME_AS.get(word, word), start) for word, start in words]
        self._tokens.append(_Token("", len(text)))
        self._at = 0
        self._depth = 0

    def whole(self) -> FormulaNode:
        node = self._sum()
        if self._next.text == ")":
            raise self._error("this bracket closes nothing", self._next)
        if self._next.text:
            raise self._error(f'"{self._next.text}" cannot stand here', self._next)
        return node

    def _sum(self) -> FormulaNode:
        node = self._product()
        while sign := self._take("+", "-"):
            node = self._applied(_SIGNS[sign.text], sign, node, self._product())
        return node

    def _product(self) -> FormulaNode:
        node = self._signed()
        while True:
            token = self._next
            if self._take("*", "/"):
                node = self._applied(_SIGNS[token.text], token, node, self._signed())
                if token.text == "/" and self._factor_follows():
                    raise self._error("this could multiply or divide, so add a * or brackets", self._next)
            elif self._factor_follows():
                node = self._applied("multiply", token, node, self._signed())
            else:
                return node

    def _factor_follows(self) -> bool:
        return self._next.text == "(" or self._next.text[:1].isalpha()

    def _signed(self) -> FormulaNode:
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise self._error("it is nested too deeply", self._next)
        sign = self._take("+", "-")
        node = self._signed() if sign else self._power()
        self._depth -= 1
        return self._applied("multiply", sign, _number(-1), node) if sign and sign.text == "-" else node

    def _power(self) -> FormulaNode:
        node = self._atom()
        if sign := self._take("^"):
            return self._applied("power", sign, node, self._signed())
        if sign := self._take("²", "³"):
            return self._applied("power", sign, node, _number(2 if sign.text == "²" else 3))
        return node

    def _atom(self) -> FormulaNode:
        token = self._next
        if self._take("("):
            return self._until_bracket(token, 1)[0]
        if self._take("x"):
            return FormulaNode("x")
        if self._take(*_CONSTANTS):
            return _number(_CONSTANTS[token.text])
        if self._take(*CALLABLE):
            if not (bracket := self._take("(")):
                raise self._error(f"{token.text} needs brackets, as in {token.text}(x)", self._next)
            count = 2 if token.text in COMBINATIONS else 1
            return self._applied(token.text, token, *self._until_bracket(bracket, count))
        if re.match(r"\.?[0-9]", token.text):
            self._at += 1
            if math.isinf(float(token.text)):
                raise self._error("this number is too large", token)
            return _number(float(token.text))
        if token.text[:1].isalpha():
            known = f" The functions are {', '.join(CALLABLE)}."
            raise self._error(
                f'"{token.text}" is not known', token, suggestion(token.text, CALLABLE) or known
            )
        raise self._error("a number, x or a function must come here", token)

    def _until_bracket(self, opening: _Token, count: int) -> list[FormulaNode]:
        """So many sums with commas between, and the closing bracket."""
        found = [self._sum()]
        while len(found) < count:
            if not self._take(","):
                raise self._error("a comma and a second argument must come here", self._next)
            found.append(self._sum())
        if not self._next.text:
            raise self._error("this bracket is never closed", opening)
        if not self._take(")"):
            raise self._error("a closing bracket must come here", self._next)
        return found

    def _applied(self, name: str, token: _Token, *arguments: FormulaNode) -> FormulaNode:
        """The node of a function or a combination, or the number that it comes to."""
        node = FormulaNode(name, arguments)
        values = evaluate(node, _TRIAL_SUMS)
        is_number = all(each.name == "number" for each in arguments)
        if not np.isfinite(values).all():
            if is_number:
                raise self._error("this has no value", token)
            x = _TRIAL_SUMS[np.isfinite(values).argmin()]
            raise self._error(f"this has no value at x = {x:g}", token, " A unit's sum can be any number.")
        return _number(values[0]) if is_number else node

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _take(self, *texts: str) -> _Token | None:
        """The next token, which is then passed, if it is one of these."""
        if self._next.text not in texts:
            return None
        self._at += 1
        return self._tokens[self._at - 1]

    def _error(self, problem: str, token: _Token, advice: str = "") -> StudioError:
        marked = f"{self._text[: token.start]}▸{self._text[token.start :]}"
        return StudioError(f'At character {token.start + 1} of "{marked}", {problem}.{advice}')


def _number(value: float) -> FormulaNode:
    return FormulaNode("number", number=float(value))
