"""Users' tables. `parse_table` is the slow stage and `interpret` the quick one; `read_table` is both."""

from collections.abc import Mapping
from pathlib import Path

from simulator.base.errors import Progress, ignore_progress
from simulator.data.tables.inputs import read_inputs
from simulator.data.tables.parsing import ParsedTable, parse_table
from simulator.data.tables.roles import ChosenRole, interpret
from simulator.data.tables.table import Column, Table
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
    target: str | None = None,
    task: Task | None = None,
    positive: str | None = None,
    missing: tuple[float, ...] | None = None,
    sheet: str | None = None,
    roles: Mapping[str, ChosenRole] = {},
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    encoding: str | None = None,
    percent: Percent | None = None,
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
    return interpret(parsed, target=target, task=task, roles=roles, positive=positive, missing=missing)
