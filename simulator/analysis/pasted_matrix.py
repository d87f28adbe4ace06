"""Reading a matrix that was copied from a spreadsheet, NumPy, MATLAB or LaTeX."""

import re

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.errors import StudioError
from simulator.base.wording import counted
from simulator.settings.typed import typed_number

LONGEST_TEXT = 1_000_000  # characters
WRAPPED_LINE = 50  # characters: NumPy wraps a list before 75, and a shorter line is a row of its own
# What stands around the numbers, and what takes its place.
_WRAPPING = (
    (r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}", r"\1/\2"),
    (r"\\begin\{array\}\{[^{}]*\}|\\(?:begin|end)\{\w+\*?\}|\\left|\\right|\\[\[\]]|\$", ""),
    (r",\s*(?:dtype|requires_grad|device|grad_fn)\s*=[^()]*", ""),
    (r"\A[^=]*=", ""),  # a name, as in W = …
    (r"\A\s*[\w.]*(?:array|tensor|matrix)\s*\(", "("),
    (r"–", "-"),
)


def read_matrix(text: str) -> Floats:
    """The (rows, columns) numbers that a text lists, laid out as they are written."""
    if len(text) > LONGEST_TEXT:
        raise StudioError(f"A pasted matrix may have at most {LONGEST_TEXT:,} characters.")
    text = text.replace("\\\\", ";")  # LaTeX's end of a row
    for pattern, replacement in _WRAPPING:
        text = re.sub(pattern, replacement, text)
    is_bracketed = "[" in text or "(" in text
    rows = [_cells(line, is_bracketed) for line in _lines(text) if line.strip(" \t\r\n,[]()")]
    if not rows:
        raise StudioError("There are no numbers to paste.")
    for place, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise StudioError(
                f"Row {place} of the pasted matrix has {counted(len(row), 'number')}, and row 1 has "
                f"{len(rows[0])}."
            )
        if not all(row):
            raise StudioError(f"Row {place} of the pasted matrix has an empty cell.")
    return np.array([[typed_number(cell) for cell in row] for row in rows])


def _lines(text: str) -> list[str]:
    """The text of each row. NumPy brackets each, and may wrap a long one over several lines."""
    is_one_list = "[" in text and ";" not in text and len(text.strip().partition("\n")[0]) >= WRAPPED_LINE
    if re.search(r"\[\s*\[", text) or is_one_list:
        return text.split("]")
    return re.split(r"[;\n]", text)


def _cells(line: str, is_bracketed: bool) -> list[str]:
    """A row's cells. Between tabs or ampersands, and alone between spaces, a comma is a decimal mark."""
    line = re.sub(r"[\[\]()]", " ", line)
    if "&" in line or ("\t" in line and not is_bracketed):
        return [cell.strip() for cell in line.split("&" if "&" in line else "\t")]
    words = line.split()
    if not is_bracketed and not any("." in word or word.count(",") > 1 or word[-1] == "," for word in words):
        if len(words) == 1 and re.fullmatch(r"[-−+]?\d+,\d+", words[0]):
            raise StudioError(
                f'"{words[0]}" could be one number or two. Write a decimal point, or a space after the comma.'
            )
        if len(words) > 1:
            return words
    return re.split(r"\s*,\s*|\s+", line.strip(" \t\r\n,"))
