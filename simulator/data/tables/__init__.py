"""Users' tables, from a file to a data set. Each stage is a folder, and `read_table` runs the first two.

reading/    From bytes to typed columns: `parse_table`, which is slow.
              text_files, workbooks, arff_files   a format's rows of cells
              layout, grid                        the table among them, without titles and footers
              numbers, dates, columns             what each column holds
              parsing                             all of these in turn, giving a `ParsedTable`
meaning/    What the columns mean: `interpret`, which is quick enough to repeat at every choice.
              missing_codes, unusable             numbers such as -999, and columns such as ids
              exercises, one_hot, target          which column or block could be the target
              assignment                          the targets, and the columns to leave out
              pixels                              whether the inputs are a picture
              coding                              columns as numbers, and what several targets may be
              leaks, remarks                      what could make a score misleading
              roles, table                        all of these in turn, giving a `Table`
new_table/  A table to predict for, read and coded as a run's own was: `read_inputs`.

`names` compares the names of columns for every stage. `frames` takes arrays and data frames through the
first two.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from simulator.base.errors import Progress, ignore_progress
from simulator.data.tables.meaning.assignment import ChosenRole
from simulator.data.tables.meaning.roles import interpret
from simulator.data.tables.meaning.table import Column, Table
from simulator.data.tables.new_table.inputs import read_inputs
from simulator.data.tables.reading.parsing import ParsedTable, parse_table
from simulator.layers.input_spec import ImageShape
from simulator.settings.conventions import DecimalMark, Percent
from simulator.settings.sources import Task

__all__ = [
    "ChosenRole",
    "Column",
    "ParsedTable",
    "Table",
    "interpret",
    "parse_table",
    "read_inputs",
    "read_table",
]


def read_table(
    path: Path,
    *,
    target: str | Sequence[str] | None = None,
    task: Task | None = None,
    positive: str | None = None,
    missing: tuple[float, ...] | None = None,
    sheet: str | None = None,
    roles: Mapping[str, ChosenRole] = {},
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    percent: Percent | None = None,
    shape: ImageShape | None = None,
    progress: Progress = ignore_progress,
) -> Table:
    """Read a text table, a workbook or an ARFF file. An option left as None is decided from the file."""
    parsed = parse_table(
        path,
        sheet=sheet,
        header=header,
        decimal=decimal,
        encoding=encoding,
        percent=percent,
        progress=progress,
    )
    return interpret(
        parsed, target=target, task=task, roles=roles, positive=positive, missing=missing, shape=shape
    )
