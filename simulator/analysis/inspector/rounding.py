"""A step as it is written out, with digits enough that the written numbers give the written result."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from simulator.analysis.inspector.arithmetic import MatrixTerm, NumberGrid, Step, Term
from simulator.analysis.inspector.cropping import Crop
from simulator.base.answers import is_right_number
from simulator.base.round_numbers import rounded
from simulator.base.wording import number, short_number

MOST_EXTRA_DIGITS = 9  # that are tried, beyond the usual `decimal_places`
FULL_PRECISION = 13  # extra digits, where none of those is enough
Cells = tuple[tuple[str, ...], ...]
GAP = "…"  # stands for rows or columns that there is no room for


@dataclass(frozen=True, slots=True, eq=False)
class WrittenTerm:
    """A term or a matrix, written out. A term has one cell."""

    of: Term | MatrixTerm
    cells: Cells
    marked: tuple[int | None, int | None] = (None, None)  # among the cells

    @property
    def text(self) -> str:
        return "; ".join(" ".join(row) for row in self.cells)


@dataclass(frozen=True, slots=True, eq=False)
class WrittenStep:
    """A step with its numbers as text: the terms and signs of its expression, and its result."""

    step: Step
    parts: tuple[WrittenTerm | str, ...]
    result: WrittenTerm

    @property
    def working(self) -> str:
        """The numbers alone, as one would key them into a calculator."""
        words: list[str] = []
        for part in self.parts:
            if isinstance(part, str):
                words.append(part)
            elif part.text.startswith("−") and words and words[-1].endswith(("+", "−", "×", "÷")):
                words.append(f"({part.text})")  # as in 3 × (−2)
            else:
                words.append(part.text)
        return " ".join(words).replace("( ", "(").replace(" )", ")").replace(" ,", ",")


def decimal_places(value: float, extra: int = 0) -> int:
    """How many decimals to write: four, or enough for three figures of a small number or six of a large."""
    magnitude = math.floor(math.log10(abs(value))) if 0 < abs(value) < math.inf else 0
    return extra + (max(4, 2 - magnitude) if magnitude < 2 else 5 - magnitude)


def written(value: float, extra: int = 0) -> str:
    """A number as text, with `extra` more digits than usual. A round one gets no trailing zeros."""
    if not math.isfinite(value):  # an optimizer's squared gradient can overflow
        return number(value)
    if value == 0 or math.isclose(value, rounded(value, 4), rel_tol=1e-15):
        return short_number(value + 0.0)  # adding 0.0 turns −0.0 into 0.0
    decimals = decimal_places(value, extra)
    if 1e-4 <= abs(value) < 1e6:
        return f"{value:.{max(0, decimals)}f}".replace("-", "−")
    figures = decimals + math.floor(math.log10(abs(value)))
    digits, exponent = f"{value:.{figures}e}".split("e")
    return f"{digits}e{int(exponent)}".replace("-", "−")


def written_grid(grid: NumberGrid, figures: int) -> Cells:
    """A grid's numbers, all with the decimals that give its largest so many figures."""
    largest = float(np.abs(grid.numbers).max())
    if not 1e-4 <= largest < 1e6:
        return tuple(
            tuple(short_number(each + 0.0, digits=figures) for each in row) for row in grid.numbers.tolist()
        )
    magnitude = math.floor(math.log10(largest))
    decimals = max(0, figures - 1 - magnitude) if magnitude else figures

    def text(value: float) -> str:
        return f"{value:.{decimals if value % 1 else 0}f}".replace("-", "−") if value else "0"

    return tuple(tuple(map(text, row)) for row in grid.numbers.tolist())


def _parse(text: str) -> float:
    return float(text.replace("−", "-").replace("∞", "inf").replace("undefined", "nan"))


def _as_written(leaf: Term | MatrixTerm, extra: int) -> Any:
    """A leaf's value as a reader would take it from the text: rounded."""
    if isinstance(leaf, MatrixTerm):
        return np.array([[_parse(written(each, extra)) for each in row] for row in leaf.value.tolist()])
    return math.prod(_parse(written(each, extra)) for each in leaf.factors)


def _extra_digits_needed(step: Step, shown: Any, decimals: Any) -> int | None:
    """The fewest extra digits with which the terms round to `shown`."""
    for extra in range(MOST_EXTRA_DIGITS + 1):
        with np.errstate(all="ignore"):
            recomputed = step.expression.evaluate(partial(_as_written, extra=extra))
            if np.all(np.abs(recomputed - shown) < 0.5 * 10.0**-decimals):
                return extra
    return None


def write_out(step: Step, rows: int = 3, columns: int = 3) -> WrittenStep:
    """A step as text. Matrices are cropped to `rows` and `columns`."""
    result = step.result
    parts = list(step.expression.parts())
    matrices = [each for each in (result, *parts) if isinstance(each, MatrixTerm)]
    crop = Crop(matrices, rows, columns)
    if isinstance(result, Term):
        text, extra = _result_and_digits(step, result.value)
        answer = WrittenTerm(result, ((text,),))
    else:
        extra = 0
        shapes = [each.value.shape for each in matrices]
        if all(height <= rows and width <= columns for height, width in shapes):  # a reader can check it
            decimals = np.vectorize(decimal_places)(result.value)
            extra = _extra_digits_needed(step, _as_written(result, 0), decimals) or 0
        answer = _write_leaf(result, written, crop)
    write = partial(written, extra=extra)
    written_parts = (part if isinstance(part, str) else _write_leaf(part, write, crop) for part in parts)
    return WrittenStep(step, tuple(written_parts), answer)


def _result_and_digits(step: Step, value: float) -> tuple[str, int]:
    """The result as text, and how many extra digits the terms need in order to give it."""
    result_extra = 0
    if step.before is not None and step.before != value:
        # Show two figures of the change, so that the new value does not look like the old.
        decimals_of_change = 1 - math.floor(math.log10(abs(value - step.before)))
        result_extra = min(4, max(0, decimals_of_change - decimal_places(value)))
    text = written(value, result_extra)
    extra = _extra_digits_needed(step, _parse(text), decimal_places(value, result_extra))
    if extra is None and abs(value) < 1e-6:  # the terms cancel, and what is left is rounding error
        text = "0.0000"
        extra = _extra_digits_needed(step, 0.0, 4)
    return text, FULL_PRECISION if extra is None else extra


def _write_leaf(leaf: Term | MatrixTerm, write: Callable[[float], str], crop: Crop) -> WrittenTerm:
    if isinstance(leaf, Term):
        return WrittenTerm(leaf, ((" × ".join(map(write, leaf.factors)),),))
    shown_rows, shown_columns = crop.of(leaf)
    cells = tuple(
        tuple(GAP if i is None or j is None else write(float(leaf.value[i, j])) for j in shown_columns)
        for i in shown_rows
    )
    row, column = leaf.marked
    marked = (
        None if row is None else shown_rows.index(row),
        None if column is None else shown_columns.index(column),
    )
    return WrittenTerm(leaf, cells, marked)


def is_right(line: WrittenStep, typed: float) -> bool:
    """Whether a typed number is the step's result. It may be rounded, but not back to the old value."""
    value = float(line.step.result.value)
    before = line.step.before
    if typed == _parse(line.result.text):
        return True
    if before is not None and abs(typed - value) > abs(value - before) / 4:
        return False
    return is_right_number(typed, value)
