"""Show how a table, a text or a set of pictures, is read."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from simulator.base.errors import ignore_progress
from simulator.commands import terminal
from simulator.data.images.source import holds_pictures, read_pictures
from simulator.data.sequences.text_file import is_text
from simulator.data.sources import load
from simulator.model.table_choices import target_setting
from simulator.settings.data_section import DataSettings
from simulator.settings.sources import Task

if TYPE_CHECKING:
    from simulator.data.tables import ChosenRole, Table

_ROLE_HELP: "dict[ChosenRole, str]" = {
    "input": "use a column that would be left out",
    "category": "take a column's numbers as categories",
    "ignored": "leave a column out",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="TABLE", help="a table, a text, or pictures")
    parser.add_argument(
        "--target", action="append", metavar="NAME", help="the column to predict; repeat it for several"
    )
    parser.add_argument("--task", choices=get_args(Task), help="what to learn")
    parser.add_argument("--positive", metavar="CLASS", help="of two classes, the one whose target is 1")
    parser.add_argument(
        "--missing",
        type=float,
        nargs="*",
        metavar="CODE",
        help="numbers that stand for a missing value; with none, every number is taken as it is",
    )
    parser.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")
    for role, meaning in _ROLE_HELP.items():
        parser.add_argument(f"--{role}", action="append", default=[], metavar="NAME", help=meaning)
    parser.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )
    parser.add_argument("--decimal", choices=(".", ","), metavar="MARK", help='the decimal mark, "." or ","')
    parser.add_argument("--encoding", metavar="NAME", help="the text's encoding, such as cp1250")
    parser.add_argument("--percent", choices=("fraction", "points"), help="whether 40%% is 0.4 or 40")
    terminal.add_json(parser)


def main(arguments: argparse.Namespace) -> None:
    if holds_pictures(arguments.table):
        _show_pictures(arguments)
        return
    keys = {key: getattr(arguments, key) for key in ("task", "target", "header", "encoding")}
    data = DataSettings(source=str(arguments.table.absolute()), **keys)
    if is_text(arguments.table, data):
        _show_text(data, as_json=arguments.json)
        return
    from simulator.data.tables import read_table  # PyArrow is slow to import, and --help loads this module

    with terminal.progress_bar("Reading") as progress:
        table = read_table(
            arguments.table,
            target=arguments.target,
            task=arguments.task,
            positive=arguments.positive,
            missing=None if arguments.missing is None else tuple(arguments.missing),
            sheet=arguments.sheet,
            roles={name: role for role in _ROLE_HELP for name in getattr(arguments, role)},
            header=arguments.header,
            decimal=arguments.decimal,
            encoding=arguments.encoding,
            percent=arguments.percent,
            progress=progress,
        )
    if arguments.json:
        terminal.print_json(_report(table))
    else:
        print(_as_text(table))


def _show_pictures(arguments: argparse.Namespace) -> None:
    data = DataSettings(task=arguments.task, positive=arguments.positive)
    with terminal.progress_bar("Reading") as progress:
        dataset = read_pictures(arguments.table, data, progress)
    counts = {name: int((dataset.y == index).sum()) for index, name in enumerate(dataset.classes)}
    if arguments.json:
        report = {"rows": len(dataset.x), "shape": dataset.image_shape, "task": dataset.task}
        terminal.print_json(report | {"classes": dataset.classes, "counts": counts, "notes": dataset.notes})
    else:
        classes = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
        print(f"Task: {dataset.task}", f"Classes: {classes or 'none'}", *dataset.notes, sep="\n")


def _show_text(data: DataSettings, *, as_json: bool) -> None:
    dataset = load(data, 0, ignore_progress)
    if as_json:
        report = {"rows": len(dataset.x), "length": len(dataset.features), "task": "text"}
        terminal.print_json(report | {"classes": dataset.classes, "notes": dataset.notes})
    else:
        print("Task: text", f"Symbols: {' '.join(dataset.classes)}", *dataset.notes, sep="\n")


def _report(table: "Table") -> dict[str, object]:
    return {
        "rows": table.rows,
        "target": target_setting(table.targets),
        "task": table.task,
        "classes": table.classes,
        "columns": [asdict(column) for column in table.columns],
        "dropped": table.dropped,
        "sheets": table.sheets,
        "reading": table.parsed.reading,
        "notes": table.notes,
    }


def _as_text(table: "Table") -> str:
    lines = [f"{table.rows:,} rows × {len(table.columns):,} columns. {table.parsed.reading}."]
    if len(table.sheets) > 1:
        lines.append(f"Sheets: {', '.join(table.sheets)}")
    lines.append(f"Task: {table.task}" + (f" of {', '.join(table.targets)}" if table.targets else ""))
    lines.append(table.summary)
    if table.classes:
        lines.append(f"Classes: {', '.join(table.classes)}")
    width = max(len("Column"), *(len(column.name) for column in table.columns))
    lines += ["", f"{'Column':{width}}  Kind      Role     Missing  First cells"]
    for index, column in enumerate(table.columns):
        cells = " | ".join(" ".join(row[index].split())[:20] for row in table.parsed.preview[:3])
        lines.append(f"{column.name:{width}}  {column.kind:8}  {column.role:7}  {column.missing:7,}  {cells}")
    return "\n".join([*lines, "", *table.notes]).rstrip()
