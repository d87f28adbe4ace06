"""Choosing and loading a workbook's sheet."""

import threading
import zipfile
from concurrent.futures import Future, wait
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from simulator.data.tables.limits import check_size
from simulator.data.tables.names import position
from simulator.errors import Progress, StudioError

Loaded = tuple[CalamineSheet, tuple[str, ...]]  # a sheet, and the names of all


def load_sheet(path: Path, name: str | None, progress: Progress) -> Loaded:
    """The library's load cannot be interrupted, so a cancelled one is left to end on a thread of its own."""
    if zipfile.is_zipfile(path):
        # A cell takes over 20 bytes unpacked, so this bounds the cells too, before any is loaded.
        with zipfile.ZipFile(path) as archive:
            check_size(size=max((member.file_size for member in archive.infolist()), default=0))
    loading: Future[Loaded] = Future()

    def load() -> None:
        try:
            loading.set_result(_chosen_sheet(path, name))
        except BaseException as error:  # the library's panics are no `Exception`
            loading.set_exception(error)

    threading.Thread(target=load, name="workbook", daemon=True).start()
    while not wait([loading], timeout=0.02).done:
        progress(0.0)
    return loading.result()


def _chosen_sheet(path: Path, name: str | None) -> Loaded:
    with CalamineWorkbook.from_path(path) as book:
        found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in found)
        if name is None:
            candidates = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
        else:
            candidates = [names[position(name, names, "sheet")]]
        sheets = []
        for candidate in candidates:
            sheets.append(book.get_sheet_by_name(candidate, load_merged_cells=False))
            if min(sheets[-1].width - 1, sheets[-1].height - 10) > 0:  # more than a cover note
                break
    sheet = max(sheets, key=lambda sheet: (sheet.width > 1, sheet.height), default=None)
    if sheet is None or not sheet.height:
        raise StudioError(f'The sheet "{name}" is empty.' if name else f"{path.name} is empty.")
    return sheet, names
