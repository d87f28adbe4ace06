"""The check itself: it finds a planted fault of each kind, and nothing once the fault is mended."""

import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QStaticText
from PySide6.QtWidgets import (
    QLabel,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QTableWidget,
    QTableWidgetItem,
    QTextBrowser,
    QWidget,
)

from tests.widgets.text_fit.faults import text_faults
from tests.widgets.text_fit.recording import FORMULA
from widgets.controls.theme import theme
from widgets.controls.typeset import typeset

NUMBER = "+3.54e−4"
SENTENCE = "The weight takes a step against the gradient of the whole batch."


class Painted(QWidget):
    def __init__(self, parent, paint):
        super().__init__(parent)
        self.paint = paint
        self.resize(200, 100)

    def paintEvent(self, event):
        with QPainter(self) as painter:
            self.paint(painter)


def label_too_narrow(window, faulty):
    QLabel(NUMBER, window).resize(40 if faulty else 100, 20)


def button_too_narrow(window, faulty):
    QPushButton(NUMBER, window).resize(40 if faulty else 100, 24)


def field_too_narrow(window, faulty):
    QLineEdit(NUMBER, window).resize(40 if faulty else 100, 24)


def long_field_not_repeated_in_full(window, faulty):
    QLineEdit(SENTENCE, window).resize(100, 24)
    QLabel(SENTENCE[:20] if faulty else SENTENCE, window, wordWrap=True).setGeometry(0, 30, 200, 100)


def label_past_the_window(window, faulty):
    QLabel(NUMBER, window).move(270 if faulty else 100, 0)


def wrapped_label_without_its_last_lines(window, faulty):
    QLabel(SENTENCE, window, wordWrap=True).resize(120, 16 if faulty else 120)


def prose_with_no_scroll_bar(window, faulty):
    prose = QTextBrowser(window, plainText=SENTENCE)
    prose.setVerticalScrollBarPolicy(Qt.ScrollBarAlwaysOff if faulty else Qt.ScrollBarAsNeeded)
    prose.resize(100, 62)


def scrolled_away_and_too_narrow(window, faulty):
    page = QWidget()
    page.resize(150, 600)
    QLabel(SENTENCE[:10], page).move(0, 90)  # half shown, which scrolling mends
    QLabel(NUMBER, page).setGeometry(0, 500, 40 if faulty else 100, 20)
    area = QScrollArea(window)
    area.setWidget(page)
    area.resize(200, 100)


def table_of(window, width, column_width):
    table = QTableWidget(1, 6, window)
    table.verticalHeader().hide()
    table.setWordWrap(False)
    for column in range(6):
        table.setItem(0, column, QTableWidgetItem(NUMBER))
        table.setColumnWidth(column, column_width)
    table.resize(width, 100)


def half_shown_cell(window, faulty):
    table_of(window, 240 if faulty else 202, 100)


def elided_cell(window, faulty):
    table_of(window, 202, 50 if faulty else 100)


def painted_past_the_edge(window, faulty):
    Painted(window, lambda painter: painter.drawText(QPointF(145 if faulty else 100, 50), NUMBER))


def painted_through_a_clip(window, faulty):
    Painted(window, lambda painter: painter.drawText(QRectF(0, 0, 40 if faulty else 100, 20), NUMBER))


def painted_sideways(window, faulty):
    def paint(painter):
        painter.rotate(-90)
        painter.drawText(QPointF(-40 if faulty else -90, 20), NUMBER)

    Painted(window, paint)


def painted_with_dots(window, faulty):
    text = "The weight takes …" if faulty else "x₁ … x₆₄, then Save…"
    Painted(window, lambda painter: painter.drawText(QPointF(0, 50), text))


def painted_labels_collide(window, faulty):
    def paint(painter):
        painter.drawStaticText(10, 40, QStaticText(NUMBER))
        painter.drawStaticText(50 if faulty else 90, 40, QStaticText("0.0012"))

    Painted(window, paint)


def painted_under_a_box(window, faulty):
    def paint(painter):
        painter.drawText(QPointF(10, 50), NUMBER)
        painter.fillRect(QRectF(60 if faulty else 90, 30, 50, 30), "white")

    Painted(window, paint)


def labels_collide(window, faulty):
    QLabel(NUMBER, window).move(0, 0)
    QLabel("0.0012", window).move(30, 4 if faulty else 30)


def same_label_twice(window, faulty):
    QLabel(NUMBER, window).move(0, 0)
    QLabel(NUMBER, window).move(2, 0 if faulty else 30)


def formula_past_the_edge(window, faulty):
    image = typeset(r"w - \eta \frac{\partial L}{\partial w}").image
    Painted(window, lambda painter: painter.drawImage(170 if faulty else 10, 20, image))


def note_wider_than_its_plot(window, faulty):
    plot = pg.PlotWidget(window)
    plot.resize(300, 150)
    plot.setRange(xRange=(0, 1), yRange=(0, 1))
    note = pg.TextItem(SENTENCE if faulty else NUMBER, anchor=(0.5, 0.5))
    note.setPos(0.5, 0.5)
    plot.addItem(note)


def ticks_collide(window, faulty):
    plot = pg.PlotWidget(window)
    plot.resize(300, 150)
    plot.setRange(xRange=(0, 1), yRange=(0, 1))
    plot.getAxis("bottom").setTicks([[(0.3, NUMBER), (0.4 if faulty else 0.7, "0.0012")]])


PLANTED = [
    (label_too_narrow, "cut", NUMBER),
    (button_too_narrow, "cut", NUMBER),
    (field_too_narrow, "cut", NUMBER),
    (long_field_not_repeated_in_full, "cut", SENTENCE),
    (label_past_the_window, "cut", NUMBER),
    (wrapped_label_without_its_last_lines, "cut", SENTENCE),
    (prose_with_no_scroll_bar, "cut", SENTENCE),
    (scrolled_away_and_too_narrow, "cut", NUMBER),
    (half_shown_cell, "cut", NUMBER),
    (elided_cell, "elided", "…"),
    (painted_past_the_edge, "cut", NUMBER),
    (painted_through_a_clip, "cut", NUMBER),
    (painted_sideways, "cut", NUMBER),
    (painted_with_dots, "elided", "takes …"),
    (painted_labels_collide, "overlapped", NUMBER),
    (painted_under_a_box, "overlapped", NUMBER),
    (labels_collide, "overlapped", NUMBER),
    (same_label_twice, "overlapped", NUMBER),
    (formula_past_the_edge, "cut", FORMULA),
    (note_wider_than_its_plot, "cut", SENTENCE),
    (ticks_collide, "overlapped", NUMBER),
]


@pytest.mark.parametrize(("plant", "kind", "text"), PLANTED, ids=[each[0].__name__ for each in PLANTED])
def test_a_planted_fault_is_found_and_its_mended_twin_passes(qtbot, plant, kind, text):
    theme.choose()

    def faults_of(faulty):
        window = QWidget()
        qtbot.addWidget(window)
        window.resize(300, 160)
        plant(window, faulty)
        window.show()
        qtbot.wait(1)
        return text_faults(window)

    assert any(each.kind == kind and text in each.text for each in faults_of(True))
    assert faults_of(False) == []
