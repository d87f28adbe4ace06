import threading
from pathlib import Path

import openpyxl
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from simulator.data import tables
from widgets.features.tables.preview import TablePreview

SAMPLES = Path(__file__).parents[3] / "simulator/data/tables/meaning/samples"
ROWS = ("1.5,2.5,clay,oak", "NA,1.5,sand,elm", "0.5,3.5,clay,", "2.5,1,sand,elm") * 3
TREES = "id,height,girth,soil,species\n" + "".join(f"{7 * i},{row}\n" for i, row in enumerate(ROWS))


@pytest.fixture
def trees(tmp_path):
    (tmp_path / "trees.csv").write_text(TREES)
    return tmp_path / "trees.csv"


def shown_preview(student):
    student.until(lambda: any(each.isVisible() for each in student.window.findChildren(TablePreview)))
    student.settle()
    return next(each for each in student.window.findChildren(TablePreview) if each.isVisible())


def preview_of(student, path):
    student.window.open(str(path))
    return shown_preview(student)


def cells(view, row):
    return [view.model().index(row, place).data() for place in range(view.model().columnCount())]


def give_role(student, preview, row, text):
    view = preview.columns
    student.click(view.viewport(), QPointF(view.visualRect(view.model().index(row, 1)).center()))
    action = next(each for each in view.menu.actions() if each.text() == text)
    student.click(view.menu, QPointF(view.menu.actionGeometry(action).center()))


def test_the_preview_tells_what_happens_to_each_column_and_parses_once(studio, trees, monkeypatch):
    parses, parse = [], tables.parse_table
    monkeypatch.setattr(tables, "parse_table", lambda *a, **k: parses.append(a) or parse(*a, **k))
    student = studio()
    preview = preview_of(student, trees)
    assert cells(preview.columns, 0)[:6] == ["id", "Left out ▾", "numbers", "0 to 77", "", "it is an id"]
    assert cells(preview.columns, 1)[5] == "3 missing, filled from the training rows"
    assert cells(preview.columns, 4)[1:3] == ["Target ▾", "2 categories"]
    assert cells(preview.columns, 4)[5] == "3 missing, and those rows dropped"
    assert cells(preview.rows, 1) == ["7", "NA", "1.5", "sand", "elm"]
    assert student.snapshot.model.experiment.data.source == "moons"

    give_role(student, preview, 3, "Left out")
    student.choose(preview.target, "girth")
    assert preview.task.currentText() == "regression"
    student.click(preview.use)
    model = student.snapshot.model
    assert [feature.name for feature in model.dataset.features] == ["height", "species"]
    assert (model.dataset.target.name, model.experiment.data.roles) == ("girth", {"soil": "ignored"})
    assert len(parses) == 1
    student.trigger("undo")
    assert student.snapshot.model.experiment.data.source == "moons"


def test_targets_are_added_and_taken_away_by_their_roles(studio, trees):
    student = studio()
    preview = preview_of(student, trees)
    give_role(student, preview, 3, "Add as a target")
    assert (preview.target.currentText(), preview.task.currentText()) == ("soil, species", "classification")
    give_role(student, preview, 2, "Add as a target")
    assert preview.task.currentText() == "regression"
    give_role(student, preview, 4, "Input")
    student.click(preview.use)
    model = student.snapshot.model
    assert model.experiment.data.target == model.target_names == ("girth", "soil")
    assert [feature.name for feature in model.dataset.features] == ["height", "species"]


def test_a_run_that_keeps_its_weights_moves_to_another_table(studio, trees, tmp_path, monkeypatch):
    student = studio()
    student.click(preview_of(student, trees).use)
    student.window.session.change({"data.keep_weights": True})
    student.window.session.send(lambda run: run.train(5))
    student.until(lambda: student.snapshot.update == 5)
    trained = student.snapshot.values.tolist()
    (tmp_path / "more.csv").write_text(TREES.replace("2.5", "4.5"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "more.csv"), ""))
    student.trigger("open_table")
    student.click(shown_preview(student).use)
    student.until(lambda: student.snapshot.model.experiment.data.source.endswith("more.csv"))
    assert (student.snapshot.update, student.snapshot.values.tolist()) == (5, trained)


def test_an_autoencoder_is_chosen_as_the_task(studio, trees):
    student = studio()
    preview = preview_of(student, trees)
    student.choose(preview.task, "autoencoder")
    assert preview.summary.text().startswith("Reconstruct 2 columns for 12 rows.")
    student.click(preview.use)
    assert student.snapshot.model.target_names == ("height", "girth")


def test_an_impossible_choice_is_explained_and_taken_back(studio, trees):
    student = studio()
    preview = preview_of(student, trees)
    student.choose(preview.task, "regression")
    assert "holds words" in preview.problem.text()
    assert preview.task.currentText() == "classification"
    student.choose(preview.task, "clustering")
    assert not preview.problem.isVisible()
    student.click(preview.use)
    assert student.snapshot.model.architecture is None


def test_ambiguities_are_settled_in_the_preview(studio, tmp_path):
    path = tmp_path / "doubt.csv"
    path.write_bytes("длина\tвид\n1,250\tа\n2,500\tб\n3,125\tа\n".encode("cp1251"))
    student = studio()
    preview = preview_of(student, path)
    assert "thousands mark" in preview.problem.text()
    assert not preview.use.isEnabled()
    student.choose(preview.decimal, "comma: 1,5")
    assert "Western" in preview.notes.text()
    student.choose(preview.encoding, "Cyrillic (cp1251)")
    student.choose(preview.header, "none")
    assert cells(preview.columns, 0)[0] == "column 1"
    student.choose(preview.header, "first row")
    student.click(preview.use)
    dataset = student.snapshot.model.dataset
    assert (dataset.features[0].name, dataset.x[:, 0].tolist()) == ("длина", [1.25, 2.5, 3.125])


def test_another_sheet_is_chosen_from_the_file_menu(studio, tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for sheet, name in ((book.active, "first"), (book.create_sheet("More"), "second")):
        for row in [[name, "label"], *([i / 3, "ab"[i % 2]] for i in range(12))]:
            sheet.append(row)
    book.save(tmp_path / "two.xlsx")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "two.xlsx"), ""))
    student = studio()
    student.trigger("open_table")
    preview = shown_preview(student)
    student.choose(preview.sheet, "More")
    student.click(preview.use)
    assert student.panel("boundary").plot.plane.labels[0].startswith("second")


def test_reopening_keeps_the_choices_and_the_settings_and_asks_first(studio, trees):
    student = studio(data={"source": trees, "roles": {"SOIL": "ignored"}}, network={"hidden": [7]})
    student.trigger("table_columns")
    preview = shown_preview(student)
    assert cells(preview.columns, 3)[1] == "Left out ▾"
    give_role(student, preview, 3, "Input")
    student.window.guards[:] = [lambda: False]
    student.click(preview.use)
    assert len(student.snapshot.model.dataset.features) == 2
    student.window.guards.clear()
    student.click(preview.use)
    model = student.snapshot.model
    assert (len(model.dataset.features), model.experiment.network.hidden) == (3, (7,))


def test_cancelling_stops_the_read_and_keeps_the_run(studio, trees, monkeypatch):
    def endless(path, progress, **options):
        while not threading.Event().wait(0.005):
            progress(0.4)

    monkeypatch.setattr(tables, "parse_table", endless)
    student = studio()
    student.window.open(str(trees))
    preview = student.window.findChild(TablePreview)
    student.until(lambda: preview.progress.isVisible() and preview.progress.value() == 400)
    student.click(preview.cancel)
    assert student.snapshot.model.experiment.data.source == "moons"


def test_a_pasted_table_is_previewed_and_other_text_is_refused(studio, home):
    student = studio()
    QApplication.clipboard().setText("a word")
    student.press(Qt.Key_V, Qt.ControlModifier)
    assert "no table" in student.window.banner.notice.text
    QApplication.clipboard().setText(TREES.replace(",", "\t"))
    student.press(Qt.Key_V, Qt.ControlModifier)
    preview = shown_preview(student)
    assert preview.path.is_relative_to(home.resolve())
    assert preview.reading.text().startswith("12 rows × 5 columns")


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")  # PySide6 6.8 takes no QPointF
def test_dropped_files_are_opened(studio, trees, tmp_path):
    def drop(path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPoint(600, 300), Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier)
            QApplication.sendEvent(student.window.windowHandle(), event)

    student = studio()
    (tmp_path / "gate.toml").write_text('[data]\nsource = "xor"\n')
    drop(tmp_path / "gate.toml")
    student.until(lambda: student.snapshot.model.experiment.data.source == "xor")
    drop(trees)
    assert shown_preview(student).target.currentText() == "species"


def test_the_preview_offers_to_leave_out_the_parts_of_the_target(studio):
    student = studio()
    preview = preview_of(student, SAMPLES / "parts_sum_to_target.csv")
    assert '"visitors" is exactly "adults" + "children"' in preview.leak.text()
    student.click(preview.leave_out)
    assert not preview.leave_out.isVisible()
    student.click(preview.use)
    dataset = student.snapshot.model.dataset
    assert (dataset.target.name, [feature.name for feature in dataset.features]) == ("visitors", ["rain"])


def test_missing_codes_are_typed_in_the_preview_and_the_ranges_follow(studio):
    student = studio()
    preview = preview_of(student, SAMPLES / "sentinel_missing.csv")
    assert "999" not in cells(preview.columns, 0)[3]
    for typed in ("lots", "none"):
        preview.missing.setFocus()
        preview.missing.selectAll()
        QTest.keyClicks(preview.missing, typed)
        QTest.keyClick(preview.missing, Qt.Key_Return)
        student.settle()
        assert preview.problem.isVisible() == (typed == "lots")
    assert cells(preview.columns, 0)[3].startswith("−999 to ")
    student.click(preview.use)
    model = student.snapshot.model
    assert (model.experiment.data.missing, len(model.dataset.y)) == ((), 120)


def test_the_positive_class_is_chosen_in_the_preview_and_goes_with_its_target(studio, trees):
    student = studio()
    preview = preview_of(student, trees)
    student.choose(preview.positive, "elm")
    student.choose(preview.target, "girth")
    assert not preview.positive.isVisible() and not preview.problem.isVisible()
    student.choose(preview.target, "soil")
    student.choose(preview.positive, "clay")
    student.click(preview.use)
    assert student.snapshot.model.dataset.classes == ("sand", "clay")


@pytest.mark.parametrize(
    ("panel", "task"),
    [("centroids", "clustering"), ("boundary", "regression"), ("predictions", "regression")],
)
def test_a_points_tooltip_names_its_row_as_plain_text(studio, tmp_path, panel, task):
    path = tmp_path / "tools.csv"
    path.write_text("tool,a,b,price\n<b>saw</b>,1.5,4,2.5\naxe,2.5,1,7.5\nawl,4.5,3,4.5\n")
    student = studio(data={"source": path, "task": task})
    student.window.session.panel_wanted.emit(panel)
    student.settle()
    shown, model = student.panel(panel), student.snapshot.model
    if panel == "predictions":
        place = shown.prepare(student.window.session.view_state)[0]["train"][0]
    else:
        place = shown.plot.places(model.train.x, model.train.y)[0]
    shown.plot.hovered.emit(tuple(place))
    assert "tool: &lt;b>saw&lt;/b><br>Row 1" in shown.plot.toolTip()
    shown.plot.hovered.emit(None)
    assert not shown.plot.toolTip()
