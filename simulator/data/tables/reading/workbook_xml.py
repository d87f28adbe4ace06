"""What the workbook library does not tell: a sheet's reach before loading, percentages, ODS merges."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from posixpath import basename
from xml.etree import ElementTree
from zipfile import ZipFile

Place = tuple[int, int]  # a row and a column, from 0
Merge = tuple[Place, Place]  # its first and last cells

_AFFORDABLE_CELLS = 2_000_000  # loading this many, even empty, takes some 60 MB
_MOST_COLUMNS = 16_384
_BYTES_PER_CELL = 15  # the least that a filled cell takes, unpacked
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?!/)')
_STYLED_CELL = re.compile(rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]+)(\d+)")[^>]*?\bs="(\d+)"')
_PERCENT_FORMATS = ("9", "10")  # built in: 0% and 0.00%
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # in a number format; a percent sign here is only text
_LONG_GAP = re.compile(rb'number-rows-repeated="\d{4}')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass(slots=True)
class SheetOutline:
    """Where a sheet's filled, merged and percentage cells are."""

    cells: int = 0
    lowest: Place = (0, 0)
    rightmost: Place = (0, 0)
    merges: list[Merge] = field(default_factory=list)
    percentages: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))  # by row

    def add(self, row: int, column: int, count: int = 1) -> None:
        """Record `count` filled cells, of which the last is at this row and column."""
        self.cells += count
        self.lowest = max(self.lowest, (row, column))
        if column > self.rightmost[1]:
            self.rightmost = row, column

    @property
    def far_off_cell(self) -> str | None:
        """The name of a cell that stretches the sheet over a huge and nearly empty area."""
        area = (self.lowest[0] + 1) * (self.rightmost[1] + 1)
        if area <= max(_AFFORDABLE_CELLS, 20 * self.cells):
            return None
        # A sheet has 64 times as many rows as columns.
        return _cell_name(self.lowest if self.lowest[0] > 64 * self.rightmost[1] else self.rightmost)


def xlsx_outline(archive: ZipFile, sheet: str) -> SheetOutline:
    """The outline of one sheet of an .xlsx file.

    To save time, no cells are counted where a sheet's area suits the size of its XML.
    """
    outline = SheetOutline()
    part = _xlsx_part(archive, sheet)
    if part is None:
        return outline
    most = max(_AFFORDABLE_CELLS, archive.getinfo(part).file_size // _BYTES_PER_CELL)
    if _area_at_most(archive, part) > most:
        for cell in _FILLED_CELL.finditer(archive.read(part)):
            outline.add(int(cell[2]) - 1, _column_index(cell[1]))
    if styles := _percent_styles(archive):
        for cell in _STYLED_CELL.finditer(archive.read(part)):
            if int(cell[3]) in styles:
                outline.percentages[int(cell[2]) - 1].append(_column_index(cell[1]))
    return outline


def _area_at_most(archive: ZipFile, part: str) -> int:
    """The cells that a sheet spans, empty ones included. Some programs do not declare it."""
    with archive.open(part) as stream:
        declared = _DIMENSION.search(stream.read(4096))
    if declared:
        return (_column_index(declared[1]) + 1) * int(declared[2])
    content = archive.read(part)
    last = re.compile(rb' r="[A-Z]*(\d+)"').match(content, max(0, content.rfind(b' r="')))
    columns = _MOST_COLUMNS if re.search(rb' r="[A-Z]{2}', content) else 26
    return columns * int(last[1]) if last else 0


def _percent_styles(archive: ZipFile) -> set[int]:
    """The cell styles that show 0.4 as 40%."""
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {*_PERCENT_FORMATS} | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL.sub("", each.get("formatCode", ""))
    }
    used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {index for index, style in used if style.get("numFmtId") in formats}


def _xlsx_part(archive: ZipFile, sheet: str) -> str | None:
    """The member of the archive that holds a sheet."""
    members = {basename(name): name for name in archive.namelist()}
    if "workbook.xml" not in members or "workbook.xml.rels" not in members:
        return None
    links = ElementTree.fromstring(archive.read(members["workbook.xml.rels"]))
    targets = {link.get("Id"): basename(link.get("Target", "")) for link in links}
    for entry in ElementTree.fromstring(archive.read(members["workbook.xml"])).iterfind(".//{*}sheet"):
        if entry.get("name") == sheet:
            link = next((value for key, value in entry.items() if key.endswith("}id")), None)
            return members.get(targets.get(link, ""))
    return None


def ods_outlines(archive: ZipFile) -> dict[str, SheetOutline]:
    """The outline of each sheet of an .ods file, by name.

    To save time, there are none for a file with no merge, percentage or cell after a long gap.
    """
    content = archive.read("content.xml")
    marked = b"-spanned=" in content or b'value-type="percentage"' in content
    if not marked and not _LONG_GAP.search(content, 0, content.rfind(b"value-type=")):
        return {}
    outlines: dict[str, SheetOutline] = {}
    outline = SheetOutline()
    row = 0
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_ODS}table-row":
                height = _ods_count(element, "rows-repeated")
                for column, cell in _ods_cells(element):
                    width = _ods_count(cell, "columns-repeated")
                    outline.add(row + height - 1, column + width - 1, height * width)
                    if "percentage" in cell.attrib.values():
                        for each in range(row, row + height):
                            outline.percentages[each] += range(column, column + width)
                    last = (
                        row + _ods_count(cell, "rows-spanned") - 1,
                        column + _ods_count(cell, "columns-spanned") - 1,
                    )
                    if last != (row, column):
                        outline.merges.append(((row, column), last))
                row += height
                element.clear()
            elif element.tag == f"{_ODS}table":
                outlines[element.get(f"{_ODS}name", "")] = outline
                outline = SheetOutline()
                row = 0
    return outlines


def _ods_cells(row: ElementTree.Element) -> Iterator[tuple[int, ElementTree.Element]]:
    """The filled cells, each with its column."""
    column = 0
    for cell in row:
        if any(key.endswith("}value-type") for key in cell.attrib):
            yield column, cell
        column += _ods_count(cell, "columns-repeated")


def _ods_count(element: ElementTree.Element, what: str) -> int:
    """An attribute such as number-rows-repeated, which is 1 where it is absent."""
    return int(element.get(f"{_ODS}number-{what}", 1))


def _column_index(letters: bytes) -> int:
    """Such as 0 for A, and 26 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _cell_name(place: Place) -> str:
    """Such as "B3" for (2, 1)."""
    letters = ""
    number = place[1] + 1
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{place[0] + 1}"
