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

_PIECE_CELLS = 50_000  # read between checkpoints; the slowest kind take some 40 ms

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
GAPS = ("", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "\\N", *_SPREADSHEET_ERRORS)
# These are gaps only in a column of numbers: among words, they could be labels.
NUMBER_GAPS = (*GAPS, "na", "Na", "n.a.", "Null", "None", "none", "missing", "-", "--", "–", "—", ".", "..")

# (pattern, replacement) pairs that strip a number of its decoration, in order.
# They are in the syntax that Python's and Arrow's regular expressions share.
_REWRITES = (
    ("^['=]|[\"$€£¥%]", ""),  # a spreadsheet's text marker, quotes, currency and percent signs
    ("[−–]", "-"),
    ("([0-9])[ \u00a0\u202f'’]([0-9]{3})", r"\1\2"),  # spaces or apostrophes between thousands
    ("([0-9])[ \u00a0\u202f'’]([0-9]{3})", r"\1\2"),  # matches cannot overlap, so every other group is left
    ("^([-+(]?)[ \u00a0\u202f]+|[ \u00a0\u202f]+$", r"\1"),
    (r"^\(([0-9.,]+)\)$", r"-\1"),  # an accountant's (12) is -12
    ("^([0-9.,]+)-$", r"-\1"),  # and so is 12-
)
_NUMBER_PATTERN = (
    "^[-+]?(([1-9][0-9]{{0,2}}([{group}][0-9]{{2,3}})*[{group}][0-9]{{3}}|[0-9]+)([{mark}][0-9]*)?"
    "|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$"
)
_PATTERN_BY_MARK = {
    ".": _NUMBER_PATTERN.format(mark=".", group=","),
    ",": _NUMBER_PATTERN.format(mark=",", group="."),
}
_FULL_WIDTH_DIGIT = "[０-９]"  # as East Asian keyboards type them
_PLAIN_FRACTION = r"\.(\d{1,2}|\d{4,})$|^-?0\.\d"  # no group of thousands looks like this
_PLAIN = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WITH_EITHER_MARK = re.compile("|".join(_PATTERN_BY_MARK.values()))
_COMPILED_REWRITES = [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES]


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark and any decoration such as $ or %."""
    if _WITH_EITHER_MARK.match(cell):
        return True
    if re.search(_FULL_WIDTH_DIGIT, cell):
        cell = unicodedata.normalize("NFKC", cell)
    for pattern, replacement in _COMPILED_REWRITES:
        cell = pattern.sub(replacement, cell)
    return _WITH_EITHER_MARK.match(cell) is not None


def is_plain_number(cell: str) -> bool:
    """Whether it is written as a program would write it, with no units or thousands marks."""
    return _PLAIN.fullmatch(cell) is not None


def is_infinity(cell: str) -> bool:
    return cell.lstrip("+-").casefold() in ("inf", "infinity", "∞")


def number_label(value: float) -> str:
    """A number as the label of a category, such as "3" for 3.0."""
    return repr(float(value) + 0.0).removesuffix(".0")  # adding zero turns −0 into 0


def without_gaps(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def is_in(cells: pa.ChunkedArray, texts: Iterable[str]) -> NDArray[np.bool_]:
    """(cells,) whether each is one of the texts."""
    return np.asarray(pc.is_in(cells, pa.array(texts, pa.string())))


@dataclass(frozen=True, slots=True, eq=False)
class Numbers:
    """A column's cells as numbers. Some, such as 1,234, have a value for each decimal mark."""

    values: Floats  # NaN where a cell is no number; the ambiguous ones as with a decimal point
    gaps: NDArray[np.bool_]
    marks: frozenset[DecimalMark]  # the decimal marks that some cell unmistakably uses
    ambiguous: NDArray[np.bool_]
    ambiguous_with_comma: Floats  # (ambiguous cells,) their values with a decimal comma
    percentages: NDArray[np.bool_]  # the cells with a percent sign

    def read_with(self, mark: DecimalMark) -> Floats:
        """The values, with the ambiguous cells read by this decimal mark."""
        if mark == "." or not len(self.ambiguous_with_comma):
            return self.values
        values = self.values.copy()
        values[self.ambiguous] = self.ambiguous_with_comma
        return values


def read_numbers(cells: pa.ChunkedArray, percent: Percent, checkpoint: Callable[[], object]) -> Numbers:
    """Read a column as numbers. `checkpoint` is called between pieces of a long one, and may cancel."""
    if is_numeric(cells):
        gaps = np.asarray(pc.is_null(cells, nan_is_null=True))
        return _unambiguous(_finite(cells), gaps, frozenset())
    cells = as_text(cells)
    pieces = []
    for first in range(0, len(cells), _PIECE_CELLS):
        pieces.append(_read_piece(cells[first : first + _PIECE_CELLS], percent))
        checkpoint()
    return Numbers(
        np.concatenate([piece.values for piece in pieces]),
        np.concatenate([piece.gaps for piece in pieces]),
        frozenset(mark for piece in pieces for mark in piece.marks),
        np.concatenate([piece.ambiguous for piece in pieces]),
        np.concatenate([piece.ambiguous_with_comma for piece in pieces]),
        np.concatenate([piece.percentages for piece in pieces]),
    )


def _unambiguous(values: Floats, gaps: NDArray[np.bool_], marks: frozenset[DecimalMark]) -> Numbers:
    """`Numbers` with no ambiguous cell and no percentage."""
    none = np.zeros(len(gaps), bool)
    return Numbers(values, gaps, marks, none, np.empty(0), none)


def _read_piece(cells: pa.ChunkedArray, percent: Percent) -> Numbers:
    """Read cells by plain conversion if that works, and otherwise with each decimal mark in turn."""
    # Most columns have no gaps, and converting them shows that sooner than looking for each kind of gap.
    point = None if is_in(cells[:1000], NUMBER_GAPS).any() else _converted(cells)
    gaps = np.zeros(len(cells), bool)
    if point is None or np.isnan(point).any():
        gaps = is_in(cells, NUMBER_GAPS)
    if gaps.any():
        cells = pc.if_else(gaps, pa.scalar(None, pa.string()), cells)
        point = _converted(cells)
    if point is not None:
        # Most columns are plain, and one fraction such as 0.5 or 1.25 spares them the patterns.
        plain = np.asarray(pc.match_substring_regex(cells[:1000], _PLAIN_FRACTION).fill_null(False))
        if plain.any() or not pc.any(pc.match_substring(cells, ".")).as_py():
            marks: frozenset[DecimalMark] = frozenset(["."] if plain.any() else [])
            return _unambiguous(point, gaps, marks)
    full_width = pc.match_substring_regex(cells, _FULL_WIDTH_DIGIT)
    if pc.any(full_width).as_py():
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
    ambiguous = ~no_point & ~no_comma & (point != comma)
    marks = frozenset(mark for mark, proof in proofs.items() if proof.any())
    return Numbers(np.where(no_point, comma, point), gaps, marks, ambiguous, comma[ambiguous], percentages)


def _with_mark(cells: pa.ChunkedArray, mark: str, group: str) -> Floats:
    """The values with this decimal `mark` and thousands mark `group`; NaN where a cell does not fit."""
    fitting = pc.if_else(
        pc.match_substring_regex(cells, _PATTERN_BY_MARK[mark]), cells, pa.scalar(None, pa.string())
    )
    return _finite(pc.replace_substring(pc.replace_substring(fitting, group, ""), mark, "."))


def _converted(cells: pa.ChunkedArray) -> Floats | None:
    """The values, if every cell is a number as a program writes it. Otherwise None."""
    try:
        _finite(cells[:100])  # a conversion that fails is slow, and does not stop at the first word
        return _finite(cells)
    except pa.ArrowInvalid:
        return None


def _finite(cells: pa.ChunkedArray) -> Floats:
    """The cells as floats, with NaN in place of infinities."""
    values = np.asarray(pc.cast(cells, pa.float64(), safe=False))
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values  # floats need no copy
