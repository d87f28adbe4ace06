import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from tests.widgets.layouts import finish_layouts
from tests.widgets.text_fit.faults import text_faults
from widgets.controls import STRETCH, Button, Caption, Choice, column
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme
from widgets.controls.wrapping import leading_sentences, widest_word, wrapped
from widgets.plots.legend import Key, Legend

WORDS = st.lists(st.text("abW0123.−e", min_size=1, max_size=20), min_size=1, max_size=12)
FIRST = "The largest change of any weight is +3.54e−4."
SENTENCES = f"{FIRST} Click any weight or unit to stay on it, or step to go on."


@pytest.fixture(scope="module")
def metrics(qapp):
    theme.choose()
    return QFontMetrics(theme.font())


@given(WORDS, st.integers(0, 300))
def test_wrapping_keeps_every_word_whole_and_within_the_width(metrics, words, spare):
    text = " ".join(words)
    width = widest_word(text, metrics) + spare
    lines = wrapped(text, metrics, width)
    assert " ".join(lines).split() == words
    assert max(map(metrics.horizontalAdvance, lines)) <= width


def test_a_very_long_name_is_broken_and_a_networks_widths_are_not(metrics):
    lines = wrapped("x" * 80, metrics, 100)
    assert "".join(lines) == "x" * 80 and max(map(metrics.horizontalAdvance, lines)) <= 100
    assert wrapped("units (64, 64)", metrics, 10) == ["units", "(64, 64)"]


def test_only_whole_sentences_are_left_out_and_never_the_first(metrics):
    assert " ".join(leading_sentences(SENTENCES, metrics, 400, 2)) == SENTENCES
    assert " ".join(leading_sentences(SENTENCES, metrics, 200, 2)) == FIRST
    assert " ".join(leading_sentences(SENTENCES, metrics, 70, 2)) == FIRST


def test_controls_give_way_as_their_window_narrows_and_come_back(qtbot, metrics):
    window = QWidget()
    qtbot.addWidget(window)
    theme.apply_style(window)
    caption = Caption()
    caption.setText(SENTENCES)
    legend = Legend()
    legend.show_keys([Key(FIRST, "red"), Key("held out", "blue")])
    choice = Choice("Slice", [("two principal components of the rows", 0)])
    window.setLayout(column(Stacking(Button("Train the model"), choice), caption, legend, STRETCH))
    window.show()
    heights = []
    for width in (700, 300, 130, 700):
        window.setFixedSize(width, 400)
        finish_layouts()
        assert text_faults(window) == []
        assert bool(caption.toolTip()) == (width == 130)
        heights.append([each.height() for each in (caption, legend, choice)])
    assert heights[0] == heights[3]
    assert all(narrow > wide for wide, narrow in zip(heights[0], heights[2], strict=True))
