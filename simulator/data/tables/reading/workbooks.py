"""Choosing a workbook's sheet, and reading it as rows of text."""

import io
import threading
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from simulator.base.errors import Progress, StudioError
from simulator.base.table_limits import check_size
from simulator.base.wording import quoted
from simulator.data.tables.names import folded, position
from simulator.data.tables.reading.text_files import Row
from simulator.data.tables.reading.workbook_xml import Merge, SheetOutline, ods_outlines, xlsx_outline

_ZIP, _COMPOUND_FILE = b"PK\3\4", b"\xd0\xcf\x11\xe0"  # how .xlsx and .ods, and .xls, begin


@dataclass(frozen=True, slots=True, eq=False)
class LoadedSheet:
    """One sheet of a workbook, in memory."""

    file_name: str
    cells: CalamineSheet
    merges: list[Merge]
    percentages: Mapping[int, list[int]]  # by row, the columns that show 0.4 as 40%
    all_names: tuple[str, ...]  # of the workbook's sheets

    def rows(self) -> Iterator[Row]:
        """The rows as text, each with its number.

        A merged cell's value fills it, except in rows that hold nothing else, such as a title's.
        """
        left = self.cells.start[1] if self.cells.start else 0  # the library skips empty columns, not rows
        starting = defaultdict(list)
        for (top, first), (bottom, last) in self.merges:
            if left <= first < left + self.cells.width:
                starting[top].append((bottom, range(first - left, min(last - left + 1, self.cells.width))))
        merged: list[tuple[int, range, str]] = []  # each merge's last row, its columns and its value
        with _errors_as_messages(self.file_name):
            for row, stored in enumerate(self.cells.iter_rows()):
                cells = [_cell_text(cell) for cell in stored]
                for column in self.percentages.get(row, ()):
                    if 0 <= column - left < len(cells) and type(stored[column - left]) in (int, float):
                        cells[column - left] = _percentage_text(cells[column - left])
                if merged or row in starting:
                    merged = [merge for merge in merged if merge[0] >= row]
                    merged += [(bottom, span, cells[span[0]]) for bottom, span in starting.get(row, ())]
                    to_fill = [(span, value) for _, span, value in merged if _holds_more(cells, span)]
                    for span, value in to_fill:
                        cells[span.start : span.stop] = [value] * len(span)
                yield row + 1, cells


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND_FILE))


def load_sheet(
    content: bytes, file_name: str, sheet: str | None, usual_sheet: str | None, progress: Progress
) -> LoadedSheet:
    """Load `sheet`, or else `usual_sheet` if there is one of that name, or else the one with the table.

    The library's load cannot be interrupted, so a cancelled one is left to end on a thread of its own.
    """
    loading: Future[LoadedSheet] = Future()

    def load() -> None:
        try:
            with _errors_as_messages(file_name):
                loading.set_result(_chosen_sheet(content, file_name, sheet, usual_sheet))
        except StudioError as error:
            loading.set_exception(error)

    threading.Thread(target=load, name="workbook", daemon=True).start()
    while not wait([loading], timeout=0.02).done:
        progress(0.0)
    return loading.result()


@contextmanager
def _errors_as_messages(file_name: str) -> Iterator[None]:
    """Turn any failure to load into a `StudioError`, even a Rust panic, which is no `Exception`."""
    try:
        yield
    except (StudioError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:
        raise StudioError(f"{file_name} is not a workbook that can be read: {error}.") from error


def _chosen_sheet(content: bytes, file_name: str, name: str | None, usual: str | None) -> LoadedSheet:
    """Load the sheet named, or else the first visible one that is more than a cover note."""
    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(_ZIP) else None
    if archive:
        check_size(size=max((member.file_size for member in archive.infolist()), default=0))
    is_ods = archive is not None and "content.xml" in archive.namelist()
    outlines = ods_outlines(archive) if archive and is_ods else {}
    for title, outline in outlines.items():  # the library loads all of an ODS file's sheets at once
        _refuse_far_off_cell(title, outline)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in found)
        if name is None and usual is not None and folded(usual) in map(folded, names):
            name = usual
        if name is None:
            candidates = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
        else:
            candidates = [names[position(name, names, "sheet")]]
        sheets = []
        for candidate in candidates:
            if archive and not is_ods:
                outlines[candidate] = xlsx_outline(archive, candidate)
                _refuse_far_off_cell(candidate, outlines[candidate])
            sheets.append(book.get_sheet_by_name(candidate, load_merged_cells=not is_ods))
            if sheets[-1].width > 1 and sheets[-1].height > 10:  # more than a cover note
                break
    sheet = max(sheets, key=lambda sheet: (sheet.width > 1, sheet.height), default=None)
    if sheet is None or not sheet.height:
        raise StudioError(f'The sheet "{name}" is empty.' if name else f"{file_name} is empty.")
    outline = outlines.get(sheet.name, SheetOutline())
    merges = outline.merges if is_ods else sheet.merged_cell_ranges
    return LoadedSheet(file_name, sheet, merges, outline.percentages, names)


def _refuse_far_off_cell(sheet: str, outline: SheetOutline) -> None:
    """Refuse a sheet with a far-off cell: the library would allocate every empty cell up to it."""
    if outline.far_off_cell:
        raise StudioError(
            f"The sheet {quoted(sheet)} has something in {outline.far_off_cell}, far from its other cells. "
            "Clear that cell, or copy the table to a new workbook."
        )


def _holds_more(cells: list[str], span: range) -> bool:
    """Whether a row has anything outside these columns."""
    return any(cells[: span.start]) or any(cells[span.stop :])


def _cell_text(cell: object) -> str:
    return _number_text(str(cell)) if isinstance(cell, float) else str(cell)


def _percentage_text(number: str) -> str:
    """Such as "44.1%" for "0.441", with no rounding."""
    return _number_text(f"{Decimal(number).scaleb(2).normalize():f}") + "%"


def _number_text(text: str) -> str:
    """A stored number as unambiguous text: 1.234 becomes 1.2340, which cannot mean 1,234."""
    return text + "0" if text[-4:-3] == "." else text.removesuffix(".0")
