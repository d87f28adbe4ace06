"""A solution on pages, for a PDF or a printer."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QMarginsF
from PySide6.QtGui import QPagedPaintDevice, QPageSize, QPainter

from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.export.solution.document import Solution
from widgets.controls.offscreen import start_application
from widgets.controls.pdf import pdf_of
from widgets.controls.theme import LIGHT, theme
from widgets.features.solution.layout import LEADING, WrappedLine, lay_out
from widgets.features.solution.type_boxes import TypeBox, Typesetter, load_math_font

PAGE_WIDTH = 700  # between the margins, in the layout's pixels: on A4, numbers are then 10 points high
MARGINS = QMarginsF(20, 18, 20, 14)  # millimetres
FOOTER = 30  # pixels

PlacedRow = tuple[float, TypeBox, bool]  # its top, itself, and whether it is muted


def paginate(paragraphs: Sequence[WrappedLine], height: float) -> list[list[PlacedRow]]:
    """Fill pages. A line stays whole, and with the headings above it, unless no page could hold them."""
    pages: list[list[PlacedRow]] = [[]]
    y = 0.0
    for group in _kept_together(paragraphs):
        needed = sum(each.height for each in group)
        if pages[-1] and (group[0].new_page or y + needed > height):
            pages.append([])
            y = 0.0
            if group[0].table_head:
                group.insert(0, group[0].table_head)
        for paragraph in group:
            y += paragraph.room_above if pages[-1] else 0
            for row in paragraph.rows:
                if pages[-1] and y + row.height + 2 * LEADING > height:
                    pages.append([])
                    y = 0.0
                pages[-1].append((y + LEADING, row, paragraph.is_muted))
                y += row.height + 2 * LEADING
    return pages


def _kept_together(paragraphs: Sequence[WrappedLine]) -> Iterator[list[WrappedLine]]:
    group: list[WrappedLine] = []
    for paragraph in paragraphs:
        group.append(paragraph)
        if not paragraph.keeps_with_next or paragraph is paragraphs[-1]:
            yield group
            group = []


def paint_pages(solution: Solution, device: QPagedPaintDevice, progress: Progress = ignore_progress) -> None:
    """Draw every page on a PDF writer or a printer, within its margins. Any thread may."""
    paragraphs = lay_out(solution, PAGE_WIDTH, lambda share: progress(share / 2))
    rows = [row for each in paragraphs for row in each.rows]
    # On wide or odd paper, the type shrinks until the largest row fits.
    scale = min(
        device.width() / max(PAGE_WIDTH, *(row.width for row in rows)),
        device.height() / (max(row.height for row in rows) + 2 * LEADING + FOOTER),
    )
    height = device.height() / scale
    pages = paginate(paragraphs, height - FOOTER)
    setter = Typesetter()
    painter = QPainter()
    if not painter.begin(device):
        raise StudioError("The printer did not accept the pages.")
    with painter:
        painter.scale(scale, scale)
        for number, page in enumerate(pages, 1):
            progress((1 + number / len(pages)) / 2)
            if number > 1:
                device.newPage()
            for top, row, is_muted in page:
                setter.paint(painter, row, 0, top, LIGHT.muted if is_muted else LIGHT.ink)
            footer = setter.text(str(number), "words", 11)
            setter.paint(painter, footer, (PAGE_WIDTH - footer.width) / 2, height - 14, LIGHT.muted)


def pdf_without_window(solution: Solution) -> bytes:
    """A PDF of A4 pages. It is called in the drawing process, which has no display."""
    start_application()
    theme.choose("light")  # which loads the fonts
    load_math_font()
    return pdf_of(solution.title, QPageSize(QPageSize.PageSizeId.A4), MARGINS, partial(paint_pages, solution))
