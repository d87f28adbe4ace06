"""Finds the text in a window that is cut, elided or overlapped, whether a control or a painter made it."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractScrollArea,
    QHeaderView,
    QLabel,
    QLineEdit,
    QTextEdit,
    QWidget,
)

import widgets
from tests.widgets.text_fit.recording import Cover, painted_by

SLACK = 1.5  # pixels: the box around a letter's strokes is only this exact
ACROSS, DOWN = Qt.Horizontal, Qt.Vertical  # looking these up is slow
_DOTTED_WORD = re.compile(r"\b[A-Za-z]{2,}…")
_SERIES = re.compile(r"\S … \S|, …,")  # as in "x₁ … x₆₄", where the dots leave nothing unsaid


@dataclass(frozen=True)
class TextFault:
    kind: str  # "cut", "elided" or "overlapped"
    text: str
    cause: str
    place: str  # the panel's name, if it is in one, and the widget's class
    box: QRectF = field(compare=False)  # in the window

    def __str__(self):
        return f'{self.place}: "{self.text}" is {self.kind} {self.cause}'.strip()


@dataclass
class _Shown:
    """A lettering in the window's pixels."""

    text: str
    widget: QWidget
    ink: QRectF  # what its own widget shows of it
    on_screen: QRectF  # what the widgets around that one then leave


def text_faults(window):
    """Every fault of a window or other widget, as it is now. Text that is scrolled away is checked too."""
    faults, shown = [], []
    frames_of = {}  # for a widget: itself and each one around it, with its rectangle in the window

    def report(kind, text, cause, widget, box):
        faults.append(TextFault(kind, text, cause, _place(widget), box))

    for widget in _in_painting_order(window):
        origin = widget.mapTo(window, QPoint())
        around = [] if widget is window else frames_of[widget.parentWidget()]
        frames = frames_of[widget] = [(widget, QRectF(widget.rect().translated(origin))), *around]
        if unseen := _never_painted(widget):
            report("cut", unseen, "with no way to scroll to the rest", widget, frames[0][1])
        for mark in painted_by(widget) if not widget.size().isEmpty() else ():
            if isinstance(mark, Cover):
                shape = mark.shape.translated(origin)
                for each in _under(shape, shown, widget, frames):
                    shown.remove(each)
                    if not shape.contains(_core(each.ink)):
                        report(
                            "overlapped", each.text, f"by a shape of {_name(widget)}", each.widget, each.ink
                        )
                continue
            ink = mark.ink.translated(origin)
            clip = None if mark.clip is None else mark.clip.translated(origin)
            if (cause := _cut_by(ink, clip, frames)) and not _is_repeated(widget, window):
                report("cut", mark.text, cause, widget, ink)
            if _is_elided(mark.text):
                report("elided", mark.text, "", widget, ink)
            own = ink & frames[0][1] if clip is None else ink & frames[0][1] & clip
            new = _Shown(mark.text, widget, own, _within(own, frames))
            for each in shown:
                if own.intersects(each.ink) and _collide(each, new):
                    report("overlapped", each.text, f'by "{new.text}"', each.widget, each.ink | new.ink)
            shown.append(new)
    return list(dict.fromkeys(faults))


def _in_painting_order(widget):
    yield widget
    for child in widget.children():
        if isinstance(child, QWidget) and child.isVisible() and not child.isWindow():
            yield from _in_painting_order(child)


def _within(box, frames):
    for _, frame in frames:
        box = box & frame
    return box


def _core(ink):
    """A box without its uncertain rim."""
    across, down = min(SLACK, ink.width() / 3), min(SLACK, ink.height() / 3)
    return ink.adjusted(across, down, -across, -down)


def _span(box, direction):
    return (box.left(), box.right()) if direction == ACROSS else (box.top(), box.bottom())


def _scroller(widget):
    """The scroll area of which this is the viewport. A table's headers scroll with the table."""
    area = widget.parentWidget()
    if not isinstance(area, QAbstractScrollArea) or area.viewport() is not widget:
        return None
    return area.parentWidget() if isinstance(area, QHeaderView) else area


def _bar(area, direction):
    return area.horizontalScrollBar() if direction == ACROSS else area.verticalScrollBar()


def _cut_by(ink, clip, frames):
    """Why some of the ink cannot be seen, even by scrolling, or "" if all of it can."""
    limits = frames if clip is None else [frames[0], (None, clip), *frames[1:]]
    for direction in (ACROSS, DOWN):
        start, end = _span(ink, direction)
        for widget, frame in limits:
            low, high = _span(frame, direction)
            if low - SLACK <= start and end <= high + SLACK:
                continue
            area = widget and _scroller(widget)
            if not area or not _bar(area, direction).isVisible():
                return f"by the edge of {_name(widget)}" if widget else "by a clip"
            if isinstance(area, QAbstractItemView) and min(end, high) - max(start, low) > SLACK:
                return "in a half-shown cell"
            if widget is frames[0][0]:  # its painter's clip is for the present scroll position
                break
            start, end = low, high  # scrolling brings it to anywhere in the viewport
    return ""


def _never_painted(widget):
    """The text of a widget that has more to show than it paints: Qt skips lines that are wholly outside."""
    if isinstance(widget, QLabel) and widget.text():
        needed = widget.heightForWidth(widget.width()) if widget.wordWrap() else 0
        if widget.size().isEmpty() or needed - widget.height() > widget.fontMetrics().height() / 2:
            return widget.text()
    if isinstance(widget, QTextEdit):  # the range of its hidden scroll bar may be out of date
        hidden = widget.document().size().height() - widget.viewport().height()
        if hidden > widget.fontMetrics().height() / 2 and not widget.verticalScrollBar().isVisible():
            return widget.toPlainText()
    if isinstance(widget, QAbstractItemView) and not isinstance(widget, QHeaderView):
        for bar in (widget.horizontalScrollBar(), widget.verticalScrollBar()):
            if bar.maximum() > bar.minimum() and not bar.isVisible():
                return "(its cells)"
    return ""


def _is_repeated(widget, window):
    """Whether this is a line to type in, which may be of any length, and a label shows all of its text."""
    return isinstance(widget, QLineEdit) and any(
        label.isVisible() and label.text().replace("\N{ZERO WIDTH SPACE}", "") == widget.text()
        for label in window.findChildren(QLabel)
        if label.parentWidget().isAncestorOf(widget) and label.wordWrap()
    )


def _is_elided(text):
    """Dots are no elision in a series, nor after a word that has them in the source, as "Save…" has."""
    rest = _DOTTED_WORD.sub(lambda word: "" if word[0] in _dotted_words() else "…", text)
    return "…" in _SERIES.sub("", rest)


@cache
def _dotted_words():
    sources = Path(widgets.__file__).parent.rglob("*.py")
    return {word for path in sources for word in _DOTTED_WORD.findall(path.read_text(encoding="utf-8"))}


def _under(shape, shown, widget, frames):
    """The letterings that an opaque shape of a widget hides, wholly or partly."""
    own = shape.boundingRect() & frames[0][1]
    on_screen = _within(own, frames)
    return [
        each
        for each in shown
        if own.intersects(each.ink)
        and (each.widget is widget or on_screen.intersects(_core(each.on_screen)))
        and shape.intersects(_core(each.ink))
    ]


def _collide(first, second):
    shared = first.ink & second.ink if first.widget is second.widget else first.on_screen & second.on_screen
    if min(shared.width(), shared.height()) <= SLACK:
        return False
    is_halo = first.text == second.text and (first.ink.center() - second.ink.center()).manhattanLength() <= 4
    return not (is_halo and first.widget is second.widget)


def _name(widget):
    return "the window" if widget.isWindow() else type(_scroller(widget) or widget).__name__


def _place(widget):
    around = widget
    while around and not around.objectName().endswith("_panel"):
        around = around.parentWidget()
    return f"{around.objectName().removesuffix('_panel') if around else 'window'}/{_name(widget)}"
