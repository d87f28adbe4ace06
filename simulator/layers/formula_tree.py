"""A formula of x as a tree. The tape and the PyTorch twin are each made from it in their own way."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FormulaNode:
    """The variable ("x"), a "number", or a function or a combination applied to its arguments."""

    name: str
    arguments: tuple["FormulaNode", ...] = ()
    number: float = 0.0
