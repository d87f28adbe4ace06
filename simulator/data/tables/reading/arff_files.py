"""Weka's ARFF files, which declare their columns' names and types."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

import arff
import pyarrow as pa
import pyarrow.compute as pc

from simulator.base.arrow_tables import TypedTable, as_text
from simulator.base.errors import Progress, StudioError
from simulator.base.table_limits import check_size

_CHUNK_CELLS = 20_000
_ATTRIBUTE = re.compile(
    r"""\s*@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(.*)""", re.IGNORECASE
)


def is_arff(text: TextIO) -> bool:
    """Whether the first line that is no comment declares a relation. The text is rewound."""
    first = next((line for line in map(str.strip, text) if line and not line.startswith("%")), "")
    text.seek(0)
    return first.lower().startswith("@relation")


def read_arff(text: TextIO, name: str, lines: int, progress: Progress) -> TypedTable:
    """The typed columns of the file called `name`. `lines` is about how many lines it has."""
    line = 0

    def counted_lines() -> Iterator[str]:
        nonlocal line
        for written in text:
            line += 1
            yield _normalised_declaration(written.strip())

    try:
        relation = arff.load(counted_lines(), return_type=arff.DENSE_GEN)
        attributes = relation["attributes"]
        check_size(rows=lines - line, columns=len(attributes))
        types = [pa.float64() if kind == "NUMERIC" else pa.string() for _, kind in attributes]
        blocks = []
        while rows := list(islice(relation["data"], max(1, _CHUNK_CELLS // len(types)))):
            blocks.append(list(map(pa.array, zip(*rows, strict=True), types)))
            progress(min(1.0, line / (lines + 1)))
    except (StudioError, UnicodeError):
        raise
    except (arff.ArffException, pa.ArrowException, ValueError, TypeError) as error:
        raise StudioError(f"Line {line:,} of {name} is not valid ARFF: {_cause(error)}.") from error
    if not blocks:
        raise StudioError(f"{name} has no rows of data.")
    columns = []
    for (title, kind), pieces in zip(attributes, zip(*blocks, strict=True), strict=True):
        cells = pa.chunked_array(pieces)
        if kind != "NUMERIC":
            cells = pc.utf8_trim_whitespace(as_text(cells))
        columns.append((title, pc.dictionary_encode(cells) if isinstance(kind, list) else cells))
    return TypedTable(columns, [])


def _normalised_declaration(line: str) -> str:
    """Rewrite a declaration for the `arff` library, which has no dates and truncates integers."""
    if not line.startswith("@"):
        return line
    if line.lower().startswith("@relation"):
        return "@relation table"
    if not (declared := _ATTRIBUTE.match(line)):
        return line
    name, kind = declared.groups()
    if kind.lower().startswith(("numeric", "real", "integer")):
        kind = "numeric"
    elif kind.lower().startswith(("date", "string")):
        kind = "string"
    return f"@attribute {name} {kind}"


def _cause(error: Exception) -> str:
    """One of the `arff` library's errors, in words for the user."""
    causes = {
        arff.BadDataFormat: "it needs one value for each attribute",
        arff.BadNominalValue: "it has a value that its attribute does not list",
        arff.BadNumericalValue: "it has a word where its attribute is numeric",
        arff.BadAttributeName: "it repeats an attribute's name",
        arff.BadAttributeType: "an attribute must be numeric, a string, a date or a {list}",
    }
    return causes.get(type(error), "it is no declaration or row that can stand there")
