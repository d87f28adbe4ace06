import pytest
from PySide6.QtCore import QRect
from PySide6.QtWidgets import QWidget

from widgets.window.placement import LIKELY_FRAME, moved_inside, place, remember_place


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ((100, 100, 600, 400), (100, 100, 600, 400)),
        ((900, 500, 600, 400), (766, 368, 600, 400)),
        ((-50, -50, 1440, 900), (0, 30, 1366, 738)),
    ],
)
def test_a_window_moves_and_shrinks_no_more_than_it_must(window, expected):
    assert moved_inside(QRect(*window), QRect(0, 30, 1366, 738)) == QRect(*expected)


@pytest.mark.parametrize("remembered", [None, (0, 0, 2500, 1400), (3000, 2000, 730, 430)])
def test_the_window_opens_on_the_screen_with_room_for_its_frame(qtbot, remembered):
    earlier, window = QWidget(), QWidget()
    qtbot.addWidget(earlier)
    qtbot.addWidget(window)
    if remembered:
        earlier.setGeometry(*remembered)
        remember_place(earlier)
    place(window)
    assert window.screen().availableGeometry().contains(window.geometry().marginsAdded(LIKELY_FRAME))
