"""An answer as a student types it: a number, or the arithmetic that gives one."""

import re

from simulator.base.errors import StudioError
from simulator.layers.formula import parse_formula
from simulator.settings.typed import typed_number

_X_FOR_TIMES = r"(?<=[\d)\s])[xX](?=[\s\d(.−-])"


def typed_answer(text: str) -> float:
    """The value of text such as "0,76", "13/170" or "0.35 × 0.1 + sigmoid(0.2)"."""
    try:
        return typed_number(text)
    except StudioError:
        if not re.search(r"\d", text):
            raise StudioError("That is not a number. Type one, or arithmetic such as 0.3 * 2.") from None
        if re.fullmatch(r"[-+−]?[\d\s,.%]*", text.strip()):  # it holds no arithmetic
            raise
    tree = parse_formula(re.sub(_X_FOR_TIMES, "×", text))
    if tree.name != "number":
        raise StudioError("Put the numbers in place of the letters.")
    return tree.number
