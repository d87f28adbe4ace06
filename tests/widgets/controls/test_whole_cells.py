"""However narrow a table is, it shows at least one column, and no part of a cell."""

import pytest

from tests.widgets.layouts import finish_layouts
from tests.widgets.text_fit.faults import text_faults


@pytest.mark.parametrize(("name", "table_of"), [("weights", "table"), ("activities", "view")])
def test_a_narrow_table_with_long_names_shows_a_whole_column(studio, name, table_of):
    student = studio(data={"source": "breast_cancer"}, network={"hidden": [3]})
    table = getattr(student.panel(name), table_of)
    for width in (400, 260, 190):
        table.setFixedWidth(width)
        student.settle()
        finish_layouts()
        for column in (0, 1, table.model().columnCount() - 1):
            index = table.model().index(0, column)
            table.scrollTo(index)
            assert table.viewport().rect().contains(table.visualRect(index))
            assert list(map(str, text_faults(table))) == []
