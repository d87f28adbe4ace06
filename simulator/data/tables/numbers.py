"""Numbers and gaps as people write them: 1,234.5 or 1.234,5, $3, 40%, NA."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.base.arrow_tables import as_text, is_numeric
from simulator.settings.conventions import DecimalMark, Percent

_PIECE = 50_000  # cells; the slowest kind take some 40 ms

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
GAPS = ("", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "\\N", *_SPREADSHEET_ERRORS)
# Among words, these could be labels.
NUMBER_GAPS = (*GAPS, "na", "Na", "n.a.", "Null", "None", "none", "missing", "-", "--", "–", "—", ".", "..")

# In the syntax that Python's and Arrow's regular expressions share.
_REWRITES = (
    ("^['=]|[\"$€£¥%]", ""),
    ("[−–]", "-"),
    ("([0-9])[ \u00a0\u202f'’]([0-9]{3})", r"\1\2"),
    ("([0-9])[ \u00a0\u202f'’]([0-9]{3})", r"\1\2"),  # matches cannot overlap, so every other group is left
    ("^([-+(]?)[ \u00a0\u202f]+|[ \u00a0\u202f]+$", r"\1"),
    (r"^\(([0-9.,]+)\)$", r"-\1"),
    ("^([0-9.,]+)-$", r"-\1"),
)
_FORM = (
    "^[-+]?(([1-9][0-9]{{0,2}}([{group}][0-9]{{2,3}})*[{group}][0-9]{{3}}|[0-9]+)([{mark}][0-9]*)?"
    "|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$"
)
_FORMS = {".": _FORM.format(mark=".", group=","), ",": _FORM.format(mark=",", group=".")}
_FULL_WIDTH_DIGIT = "[０-９]"  # as East Asian keyboards type them
_PLAIN_FRACTION = r"\.(\d{1,2}|\d{4,})$|^-?0\.\d"  # no group of thousands looks like this
_PLAIN = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_ANY_FORM = re.compile("|".join(_FORMS.values()))
_COMPILED_REWRITES = [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES]


def is_number(cell: str) -> bool:
    if _ANY_FORM.match(cell):
        return True
    if re.search(_FULL_WIDTH_DIGIT, cell):
        cell = unicodedata.normalize("NFKC", cell)
    for pattern, replacement in _COMPILED_REWRITES:
        cell = pattern.sub(replacement, cell)
    return _ANY_FORM.match(cell) is not None


def is_plain_number(cell: str) -> bool:
    """Whether it is written as a program would write it, with no units or thousands marks."""
    return _PLAIN.fullmatch(cell) is not None


def is_infinity(cell: str) -> bool:
    return cell.lstrip("+-").casefold() in ("inf", "infinity", "∞")


def number_label(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")  # adding zero turns −0 into 0


def among(cells: pa.ChunkedArray, texts: Iterable[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(cells, pa.array(texts, pa.string())))


@dataclass(frozen=True, slots=True, eq=False)
class Numbers:
    """A column's cells as numbers. Some, such as 1,234, have a value for each decimal mark."""

    values: Floats  # NaN where a cell is no number; the doubtful ones as with a decimal point
    gaps: NDArray[np.bool_]
    marks: frozenset[DecimalMark]  # those that some cell uses beyond doubt
    doubtful: NDArray[np.bool_]
    doubtful_with_comma: Floats  # (doubtful cells,)
    percentages: NDArray[np.bool_]  # the cells with a percent sign

    def read_with(self, mark: DecimalMark) -> Floats:
        if mark == "." or not len(self.doubtful_with_comma):
            return self.values
        values = self.values.copy()
        values[self.doubtful] = self.doubtful_with_comma
        return values


def read_numbers(cells: pa.ChunkedArray, percent: Percent, pause: Callable[[], object]) -> Numbers:
    """`pause` is called between pieces of a long column, and may cancel."""
    if is_numeric(cells):
        gaps = np.asarray(pc.is_null(cells, nan_is_null=True))
        return _beyond_doubt(_finite(cells), gaps, frozenset())
    cells, pieces = as_text(cells), []
    for first in range(0, len(cells), _PIECE):
        pieces.append(_read_piece(cells[first : first + _PIECE], percent))
        pause()
    return Numbers(
        np.concatenate([piece.values for piece in pieces]),
        np.concatenate([piece.gaps for piece in pieces]),
        frozenset(mark for piece in pieces for mark in piece.marks),
        np.concatenate([piece.doubtful for piece in pieces]),
        np.concatenate([piece.doubtful_with_comma for piece in pieces]),
        np.concatenate([piece.percentages for piece in pieces]),
    )


def _beyond_doubt(values: Floats, gaps: NDArray[np.bool_], marks: frozenset[DecimalMark]) -> Numbers:
    none = np.zeros(len(gaps), bool)
    return Numbers(values, gaps, marks, none, np.empty(0), none)


def _read_piece(cells: pa.ChunkedArray, percent: Percent) -> Numbers:
    # Most columns have no gaps, and converting them shows that sooner than looking for each kind of gap.
    point = None if among(cells[:1000], NUMBER_GAPS).any() else _converted(cells)
    gaps = np.zeros(len(cells), bool)
    if point is None or np.isnan(point).any():
        gaps = among(cells, NUMBER_GAPS)
    if gaps.any():
        cells = pc.if_else(gaps, pa.scalar(None, pa.string()), cells)
        point = _converted(cells)
    if point is not None:
        # Most columns are plain, and one fraction such as 0.5 or 1.25 spares them the patterns.
        plain = np.asarray(pc.match_substring_regex(cells[:1000], _PLAIN_FRACTION).fill_null(False))
        if plain.any() or not pc.any(pc.match_substring(cells, ".")).as_py():
            marks: frozenset[DecimalMark] = frozenset(["."] if plain.any() else [])
            return _beyond_doubt(point, gaps, marks)
    if pc.any(full_width := pc.match_substring_regex(cells, _FULL_WIDTH_DIGIT)).as_py():
        cells = pc.if_else(full_width, pc.utf8_normalize(cells, "NFKC"), cells)
    percentages = np.asarray(pc.match_substring(cells, "%").fill_null(False))
    if pc.any(pc.match_substring_regex(cells, "[^0-9.,eE+-]|.-$")).as_py():
        for pattern, replacement in _REWRITES:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    if percent == "fraction" and percentages.any():
        # Dividing would round twice, and 44.1% would differ from a workbook's 0.441.
        cells = pc.if_else(percentages, pc.binary_join_element_wise(cells, "e-2", ""), cells)
    point, comma = _with_mark(cells, ".", ","), _with_mark(cells, ",", ".")
    no_point, no_comma = np.isnan(point), np.isnan(comma)
    proofs: dict[DecimalMark, NDArray[np.bool_]] = {".": no_comma & ~no_point, ",": no_point & ~no_comma}
    doubtful = ~no_point & ~no_comma & (point != comma)
    marks = frozenset(mark for mark, proof in proofs.items() if proof.any())
    return Numbers(np.where(no_point, comma, point), gaps, marks, doubtful, comma[doubtful], percentages)


def _with_mark(cells: pa.ChunkedArray, mark: str, group: str) -> Floats:
    fitting = pc.if_else(pc.match_substring_regex(cells, _FORMS[mark]), cells, pa.scalar(None, pa.string()))
    return _finite(pc.replace_substring(pc.replace_substring(fitting, group, ""), mark, "."))


def _converted(cells: pa.ChunkedArray) -> Floats | None:
    """None unless every cell is a number as a program writes it."""
    try:
        _finite(cells[:100])  # a conversion that fails is slow, and does not stop at the first word
        return _finite(cells)
    except pa.ArrowInvalid:
        return None


def _finite(cells: pa.ChunkedArray) -> Floats:
    values = np.asarray(pc.cast(cells, pa.float64(), safe=False))
    return np.where(np.isfinite(values), values, np.nan)
