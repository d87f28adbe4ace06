import pytest
from PySide6.QtCore import Qt

from tests.widgets.layouts import finish_layouts
from tests.widgets.text_fit.faults import text_faults
from widgets.controls.theme import theme
from widgets.plots.score_sheet import Cell, ScoreSheet


def sheet_of(qtbot, width, rows, columns):
    theme.choose()
    sheet = ScoreSheet("Scores", least_width=98)
    qtbot.addWidget(sheet)
    theme.apply_style(sheet)
    sheet.setFixedWidth(width)
    sheet.show_cells(
        [f"hidden units ({2**row}, {2**row})" for row in range(rows)],
        [f"weight decay {column}" for column in range(columns)],
        lambda row, column: Cell(f"{row}.{column}71 ± 1.229"),
    )
    sheet.show()
    finish_layouts()
    return sheet


@pytest.mark.parametrize("width", [600, 340, 240])
def test_a_narrow_sheet_becomes_a_list_whose_cells_mean_the_same(qtbot, width):
    sheet = sheet_of(qtbot, width, 3, 2)
    assert sheet.is_list == (width == 240)
    assert text_faults(sheet) == [] and not sheet.horizontalScrollBar().isVisible()
    sheet.bring_into_view(2, 1)
    index = sheet.index_of(2, 1)
    assert index.data() == "2.171 ± 1.229"
    with qtbot.waitSignal(sheet.picked) as picked:
        qtbot.mouseClick(sheet.viewport(), Qt.LeftButton, pos=sheet.visualRect(index).center())
    assert picked.args == [2, 1]


@pytest.mark.parametrize(("width", "columns"), [(1300, 9), (400, 9), (200, 9), (200, 1)])
def test_a_large_sheet_shows_only_whole_cells_and_never_scrolls_sideways(qtbot, width, columns):
    sheet = sheet_of(qtbot, width, 12, columns)
    assert sheet.is_list == (width < 1300 and columns > 1)
    for row in (0, 6, 11):
        sheet.bring_into_view(row, columns - 1)
        assert sheet.viewport().rect().contains(sheet.visualRect(sheet.index_of(row, columns - 1)))
        assert text_faults(sheet) == [] and not sheet.horizontalScrollBar().isVisible()


def test_a_long_number_far_down_a_sheet_gets_its_room(qtbot):
    sheet = sheet_of(qtbot, 420, 1, 1)
    rows = [f"run {row}" for row in range(300)]
    sheet.show_cells(
        rows, ["a", "b", "c"], lambda row, _: Cell("−123,456.789 ± 12,345.678" if row == 250 else "1")
    )
    assert not sheet.is_list
    sheet.bring_into_view(250, 2)
    assert list(map(str, text_faults(sheet))) == []
    assert sheet.is_list and sheet.viewport().rect().contains(sheet.visualRect(sheet.index_of(250, 2)))
