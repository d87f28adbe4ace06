import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from widgets.features.predicting.dialog import PredictionsDialog


@pytest.fixture
def pets(tmp_path):
    random = np.random.default_rng(0)
    for name in (f"pets/{kind}/{number}.png" for kind in ("cat", "dog") for number in range(4)):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(256, size=(8, 8), dtype=np.uint8)).save(tmp_path / name)
    (tmp_path / "pets/cat/notes.txt").write_text("no picture")
    return tmp_path / "pets"


def test_a_folder_opens_from_the_menu_with_its_notes_and_then_predicts(studio, pets, monkeypatch):
    student = studio()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(pets))
    student.trigger("open_pictures")
    student.until(lambda: student.window.windowTitle().startswith("pets"))
    labels = student.panel("settings").findChildren(QLabel)
    student.until(lambda: any("cat/notes.txt" in each.text() for each in labels))
    assert not student.window.action_table["table_columns"].isEnabled()

    chosen = [str(pets / "dog/1.png"), str(pets / "dog/3.png")]
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (chosen, ""))
    student.trigger("predict_pictures")
    student.until(lambda: student.window.findChild(PredictionsDialog))
    cells = student.window.findChild(PredictionsDialog).cells
    assert [cells.index(row, cells.columnCount() - 1).data() for row in range(2)] == ["1.png", "3.png"]
    seen = cells.index(1, 0).data(Qt.DecorationRole)
    assert seen.pixelColor(0, 0).red() == pytest.approx(
        Image.open(chosen[1]).convert("L").getpixel((0, 0)), abs=2
    )


def test_a_dropped_folder_opens(studio, pets):
    student = studio()
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(str(pets))])
    for event in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(
            student.window, event(QPointF(9, 9), Qt.CopyAction, dragged, Qt.LeftButton, Qt.NoModifier)
        )
    student.until(lambda: student.window.session.view_state.model.dataset.classes == ("cat", "dog"))
