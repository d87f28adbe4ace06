"""Joining pieces of Python into larger expressions, with brackets only where they are needed."""

import ast
import re
from collections.abc import Sequence


def substituted(text: str, **names: str) -> str:
    """An expression with some of its variables renamed."""
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


def as_factor(text: str) -> str:
    """An expression that can be multiplied or divided as it stands."""
    top = ast.parse(text, mode="eval").body
    is_sum = isinstance(top, ast.BinOp) and isinstance(top.op, ast.Add | ast.Sub)
    return f"({text})" if is_sum or isinstance(top, ast.Compare) else text


def tidied(text: str) -> str:
    """An expression without the brackets that it does not need."""
    return ast.unparse(ast.parse(text, mode="eval"))


def times(error: str, slope: str) -> str:
    """A product, such as the chain rule's. `error` is a name or a number."""
    plain = {"1": error, "-1": f"-{error}"}
    return plain.get(slope) or f"{error} * {as_factor(slope)}".replace(" * 1 / ", " / ")


def total(terms: Sequence[str]) -> str:
    return " + ".join(terms).replace("+ -", "- ")
