"""What a hidden layer's activation can be set to: a name, or a formula of x."""

import re
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator

from simulator.base.errors import suggestion
from simulator.engine.functions import FUNCTIONS
from simulator.layers.formula import CALLABLE, parse_formula
from simulator.layers.formula_tree import FormulaNode

NAMED_ACTIVATIONS = tuple(name for name, each in FUNCTIONS.items() if each.activation)


def _checked(text: str) -> str:
    """The name that a text spells, or else the text itself, once it is known to be a formula of x."""
    word = re.sub(r"[\s-]+", "_", text.strip().lower())
    if word in NAMED_ACTIVATIONS:
        return word
    if (
        word not in ("x", "z", *CALLABLE)
        and re.fullmatch(r"\w*", text.strip(), re.ASCII)
        and not word[:1].isdigit()
    ):
        raise ValueError(
            f"it cannot be {text!r:.60}. It must be one of {', '.join(NAMED_ACTIVATIONS)}, "
            f"or a formula such as x * sigmoid(x).{suggestion(word, NAMED_ACTIVATIONS)}"
        )
    tree = parse_formula(text.strip())
    if tree.name == "number":
        raise ValueError(f'the formula "{text}" must use x')
    return "linear" if tree.name == "x" else " ".join(text.split())


Formula = Annotated[str, AfterValidator(_checked)]
if TYPE_CHECKING:
    Activation = str
else:
    Activation = Literal[NAMED_ACTIVATIONS]
ActivationSetting = Formula | Activation  # the formula is first, so that its message is the one shown


def name_or_tree(activation: str) -> str | FormulaNode:
    return activation if activation in NAMED_ACTIVATIONS else parse_formula(activation)
