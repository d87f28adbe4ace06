"""A step as it is written out, with digits enough that the written numbers give the written result."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from simulator.analysis.inspector.arithmetic import MatrixTerm, Step, Term
from simulator.analysis.inspector.cropping import Crop
from simulator.base.answers import is_right_number
from simulator.base.round_numbers import rounded
from simulator.base.wording import number, short_number

MOST_EXTRA_DIGITS = 9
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
    step: Step
    parts: tuple[WrittenTerm | str, ...]
    result: WrittenTerm

    @property
    def working(self) -> str:
        """The numbers alone, as one would key them into a calculator."""
        words = [""]
        for part in self.parts:
            text = part if isinstance(part, str) else part.text
            after_sign = words[-1].endswith(("+", "−", "×", "÷"))
            words.append(
                f"({text})" if isinstance(part, WrittenTerm) and text[0] == "−" and after_sign else text
            )
        return " ".join(words[1:]).replace("( ", "(").replace(" )", ")").replace(" ,", ",")


def places(value: float, extra: int = 0) -> int:
    """Four decimals, or what it takes to show three figures of a small number and six of a large one."""
    magnitude = math.floor(math.log10(abs(value))) if 0 < abs(value) < math.inf else 0
    return extra + (max(4, 2 - magnitude) if magnitude < 2 else 5 - magnitude)


def written(value: float, extra: int = 0) -> str:
    """A round number, such as a learning rate, gets no trailing zeros."""
    if not math.isfinite(value):  # an optimizer's squared gradient can overflow
        return number(value)
    if value == 0 or math.isclose(value, rounded(value, 4), rel_tol=1e-15):
        return short_number(value + 0.0)
    decimals = places(value, extra)
    if 1e-4 <= abs(value) < 1e6:
        return f"{value:.{max(0, decimals)}f}".replace("-", "−")
    figures = decimals + math.floor(math.log10(abs(value)))
    digits, exponent = f"{value:.{figures}e}".split("e")
    return f"{digits}e{int(exponent)}".replace("-", "−")


def _number(text: str) -> float:
    return float(text.replace("−", "-").replace("∞", "inf").replace("undefined", "nan"))


def _read(leaf: Term | MatrixTerm, extra: int) -> Any:
    if isinstance(leaf, MatrixTerm):
        return np.array([[_number(written(each, extra)) for each in row] for row in leaf.value.tolist()])
    return math.prod(_number(written(each, extra)) for each in leaf.factors)


def _least_digits(step: Step, shown: Any, decimals: Any) -> int | None:
    """The fewest extra digits with which the terms round to `shown`."""
    for extra in range(MOST_EXTRA_DIGITS + 1):
        with np.errstate(all="ignore"):
            worked = step.expression.evaluate(partial(_read, extra=extra))
            if np.all(np.abs(worked - shown) < 0.5 * 10.0**-decimals):
                return extra
    return None


def write_out(step: Step, rows: int = 3, columns: int = 3) -> WrittenStep:
    """Matrices are cut to `rows` and `columns`, keeping the selection and a cell that is not zero."""
    result, parts = step.result, list(step.expression.parts())
    matrices = [each for each in (result, *parts) if isinstance(each, MatrixTerm)]
    crop = Crop(matrices, rows, columns)
    if isinstance(result, Term):
        text, extra = _result_and_digits(step, result.value)
        answer = WrittenTerm(result, ((text,),))
    else:
        shapes = [each.value.shape for each in matrices]
        whole = all(down <= rows and across <= columns for down, across in shapes)
        decimals = np.vectorize(places)(result.value) if whole else 0
        extra = (_least_digits(step, _read(result, 0), decimals) or 0) if whole else 0
        answer = _tile(result, written, crop)
    write = partial(written, extra=extra)
    return WrittenStep(step, tuple(p if isinstance(p, str) else _tile(p, write, crop) for p in parts), answer)


def _result_and_digits(step: Step, value: float) -> tuple[str, int]:
    finer = 0
    if step.before is not None and step.before != value:
        finer = min(4, max(0, 1 - math.floor(math.log10(abs(value - step.before))) - places(value)))
    text = written(value, finer)
    extra = _least_digits(step, _number(text), places(value, finer))
    if extra is None and abs(value) < 1e-6:  # the terms cancel, and what is left is rounding error
        text, extra = "0.0000", _least_digits(step, 0.0, 4)
    return text, 13 if extra is None else extra


def _tile(leaf: Term | MatrixTerm, write: Callable[[float], str], crop: Crop) -> WrittenTerm:
    if isinstance(leaf, Term):
        first, *others = map(write, leaf.factors)
        return WrittenTerm(leaf, ((" × ".join([first, *others]),),))
    down, across = crop.of(leaf)
    cells = tuple(
        tuple(GAP if i is None or j is None else write(float(leaf.value[i, j])) for j in across) for i in down
    )
    row, column = leaf.marked
    marked = (None if row is None else down.index(row), None if column is None else across.index(column))
    return WrittenTerm(leaf, cells, marked)


def is_right(line: WrittenStep, typed: float) -> bool:
    """As any typed answer is judged; but the value that the step replaces is never right."""
    value, before = float(line.step.result.value), line.step.before
    if typed == _number(line.result.text):
        return True
    if before is not None and abs(typed - value) > abs(value - before) / 4:
        return False
    return is_right_number(typed, value)
