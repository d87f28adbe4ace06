"""Painting a panel without its controls. What a chooser or a box says stays, as plain text."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QRegion
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QAbstractSlider,
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QToolButton,
    QWidget,
)

from widgets.controls.theme import theme
from widgets.panel import Panel

_WORDLESS = (QPushButton, QToolButton, QAbstractSlider, QProgressBar)  # a scroll bar is a slider
_WORDED = (QComboBox, QAbstractSpinBox, QLineEdit, QCheckBox)
# A sentence that asks for a click or a key, which nobody can give a figure. A column's name does not match.
_PROMPT = re.compile(
    r"(?:^|(?<=\. ))(?:Click (?:a|any) |Drag the |Following the cursor|Pause to |Pause, |Point at a "
    r"|Press Play|Scroll to |Select a cell|Step to light|Tab goes to "
    r"|Type (?:over|or paste|in a cell)|Typing a number)"
    r"[^.]*\.? ?"
)


def without_prompts(text: str) -> str:
    return _PROMPT.sub("", text)


def words_of(control: QWidget) -> str:
    """What a control says that a figure needs. A button says nothing, unless it is a section's heading."""
    if isinstance(control, QComboBox):
        return control.currentText()
    if isinstance(control, QCheckBox):
        return f"{control.text()} {'on' if control.isChecked() else 'off'}".strip()
    if isinstance(control, QLineEdit | QAbstractSpinBox):
        return control.text()
    if isinstance(control, QPushButton) and control.property("role") == "section":
        return control.text()
    return ""


def controls_in(widget: QWidget) -> list[QWidget]:
    """The controls in a widget, shown or not, without those that are part of another."""
    found: list[QWidget] = []
    for child in widget.children():
        if isinstance(child, _WORDLESS + _WORDED):
            found.append(child)
        elif isinstance(child, QWidget) and not child.isWindow():
            found += controls_in(child)
    return found


def header_words(panel: Panel) -> list[str]:
    """What a panel's part of its card's header says."""
    corner = panel.corner_widget
    shown = [each for each in _kept(panel, controls_in(corner)) if each.isVisibleTo(corner)]
    labels = [each for each in corner.findChildren(QLabel) if each.isVisibleTo(corner)]
    return list(filter(None, [*map(words_of, shown), *(each.text() for each in labels)]))


def close_gaps(panel: Panel) -> None:
    """Give a figure the room of the controls that it omits. The panel is of no use in a window afterwards."""
    for area in panel.findChildren(QAbstractScrollArea):
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    wordless = [each for each in controls_in(panel) if isinstance(each, _WORDLESS) and not words_of(each)]
    for widget in (*wordless, *panel.left_out_of_pictures()):
        widget.setFixedSize(0, 0)  # the panel would show a hidden one again


def paint_alone(panel: Panel, painter: QPainter, at: QPoint) -> None:
    """Paint a panel with its top left corner `at` a place, with text where its choosers and boxes are."""
    controls = controls_in(panel)
    with _unpainted([*controls, *panel.left_out_of_pictures()]), _labels_without_prompts(panel):
        panel.render(painter, at, QRegion(), QWidget.RenderFlag.DrawChildren)
    for control in _kept(panel, controls):
        if control.isVisibleTo(panel) and words_of(control):
            painter.save()
            painter.translate(at + control.mapTo(panel, QPoint()))
            painter.setClipRect(_unclipped_part(control, panel))
            _paint_words(painter, control)
            painter.restore()


def _kept(panel: Panel, controls: list[QWidget]) -> list[QWidget]:
    """The controls that are in no part that the panel leaves out of pictures."""
    omitted = panel.left_out_of_pictures()
    return [each for each in controls if not any(part.isAncestorOf(each) for part in omitted)]


def _unclipped_part(control: QWidget, panel: Panel) -> QRect:
    """The part of a control that no scroll area hides."""
    part = control.rect()
    parent = control.parentWidget()
    while parent and parent is not panel:
        part &= parent.rect().translated(-control.mapTo(parent, QPoint()))
        parent = parent.parentWidget()
    return part


def _paint_words(painter: QPainter, control: QWidget) -> None:
    """Paint what a control says, in its place. A text that is too long gets smaller type, and is not cut."""
    words = words_of(control)
    font = control.font()
    area = control.rect().adjusted(2, 0, -2, 0)
    while font.pixelSize() > 5 and QFontMetrics(font).horizontalAdvance(words) > area.width():
        font.setPixelSize(font.pixelSize() - 1)
    alignment = control.alignment() if isinstance(control, QLineEdit) else Qt.AlignmentFlag.AlignLeft
    if isinstance(control, QLineEdit) and alignment & Qt.AlignmentFlag.AlignHCenter:
        painter.fillRect(control.rect(), theme.colours.card)  # it may lie on a diagram's lines
    painter.setFont(font)
    painter.setPen(theme.colours.muted if control.property("role") == "quiet" else theme.colours.ink)
    painter.drawText(area, alignment | Qt.AlignmentFlag.AlignVCenter, words)


class _PaintBlocker(QObject):
    """An event filter that keeps widgets from painting."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.Paint


@contextmanager
def _unpainted(widgets: list[QWidget]) -> Iterator[None]:
    """Keep widgets and their children from painting. Hiding them would move their neighbours on screen."""
    blocked = [each for widget in widgets for each in (widget, *widget.findChildren(QWidget))]
    blocker = _PaintBlocker()
    for widget in blocked:
        widget.installEventFilter(blocker)
    try:
        yield
    finally:
        for widget in blocked:
            widget.removeEventFilter(blocker)


@contextmanager
def _labels_without_prompts(panel: Panel) -> Iterator[None]:
    """Reword labels before they wrap, since a prompt cannot be told from its second line."""
    with ExitStack() as restoring:
        for label in panel.findChildren(QLabel):
            text = label.text()
            if without_prompts(text) != text:
                restoring.callback(label.setText, text)
                label.setText(without_prompts(text))
        yield
