import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from widgets.features.predicting.dialog import PredictionsDialog

LONG = "0.123456789012345678901234"


@pytest.fixture
def shown(studio, tmp_path, monkeypatch):
    """A student, and the dialog of predictions for 300 rows, of which the last is far away."""
    (tmp_path / "old.csv").write_text("a,price\n" + "".join(f"{a % 9 / 9},{a * 10**7}\n" for a in range(40)))
    (tmp_path / "new.csv").write_text("id,a\n" + "007,0.5\n" * 298 + f"008,{LONG}\n009,40\n")
    student = studio(data={"source": tmp_path / "old.csv"})
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "new.csv"), ""))
    student.trigger("predict")
    student.until(lambda: student.window.findChild(PredictionsDialog))
    return student, student.window.findChild(PredictionsDialog)


def first_row(dialog):
    cells = dialog.view.model()
    places = range(cells.columnCount())
    return {cells.headerData(place, Qt.Horizontal): cells.index(0, place).data() for place in places}


def test_predictions_show_whole_beside_the_tables_cells(shown):
    student, dialog = shown
    row = first_row(dialog)
    assert (row["id"], row["a"], row["prediction"].isdigit(), len(row["prediction"])) == (
        "007",
        "0.5",
        True,
        9,
    )
    dialog.view.scrollToBottom()
    assert dialog.view.columnWidth(list(row).index("a")) > dialog.view.fontMetrics().horizontalAdvance(LONG)
    dialog.only_flagged.setFocus()
    student.qtbot.keyClick(dialog.only_flagged, Qt.Key_Space)
    assert dialog.view.model().rowCount() == 1
    assert (first_row(dialog)["id"], first_row(dialog)["far outside training range"]) == ("009", "a")


def test_saving_spares_both_tables(shown, tmp_path, monkeypatch):
    student, dialog = shown
    before = {path: path.read_bytes() for path in tmp_path.glob("*.csv")}
    names = ["out.csv", "new.csv", "old.csv"]
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / names.pop()), ""))
    for name in ("old.csv", "new.csv"):
        student.click(dialog.save)
        assert dialog.problem.text().startswith(name)
    student.click(dialog.save)
    student.until(lambda: student.window.banner.message.text() == "Wrote 300 rows to out.csv.")
    assert all(path.read_bytes() == content for path, content in before.items())
    assert list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))[299][1:3] == [
        "008",
        LONG,
    ]


def test_a_job_that_panics_ends_with_a_message(studio):
    def panic(job):
        raise BaseException("a library panicked")

    student, messages = studio(), []
    student.session.jobs.start(panic, failed=messages.append)
    student.until(lambda: messages)
    assert "a library panicked" in messages[0]
