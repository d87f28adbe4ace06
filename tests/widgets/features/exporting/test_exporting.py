import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QFileDialog, QMessageBox
from safetensors.numpy import save_file

from simulator import Run, StudioError
from widgets.commands import export
from widgets.features.exporting.activation_dialog import ActivationDialog
from widgets.features.exporting.animation import frame_updates
from widgets.features.exporting.capture import WidgetCapture, to_pillow
from widgets.features.exporting.dialog import PictureDialog


@pytest.fixture
def trained(studio, start, tmp_path, monkeypatch):
    """A student who accepts every suggested name, in a folder of the test's own."""
    monkeypatch.setattr(
        QFileDialog,
        "getSaveFileName",
        lambda parent, title, name, kinds: (str(tmp_path / Path(name).name), ""),
    )
    run = start(data={"rows": 80})
    run.train(6)
    run.step("layer")
    return studio(run)


def open_dialog(student, subject, kind):
    student.trigger("export_picture")
    dialog = student.window.findChildren(PictureDialog)[-1]
    student.choose(dialog.subject, subject)
    student.choose(dialog.format, kind)
    student.until(dialog.save.isEnabled)
    return dialog


def unlikeness(one, other):
    """The share of patches whose colours clearly differ."""
    size = (other.width // 6, other.height // 6)
    first, second = (np.asarray(each.convert("RGB").resize(size, Image.BOX), float) for each in (one, other))
    return (np.abs(first - second).max(axis=2) > 45).mean()


def test_a_png_is_the_window_twice_as_sharp(trained, tmp_path):
    dialog = open_dialog(trained, "The whole window", "PNG picture")
    screen = to_pillow(trained.window.centralWidget().grab().toImage())
    trained.click(dialog.save)
    with Image.open(tmp_path / "moons-window.png") as picture:
        assert picture.size == (2 * screen.width, 2 * screen.height)
        assert unlikeness(picture, screen) < 0.004


@pytest.mark.parametrize(("subject", "name"), [("Decision boundary", "boundary"), ("Network", "network")])
def test_an_svg_looks_like_the_panel_and_is_made_of_shapes(trained, tmp_path, subject, name):
    dialog = open_dialog(trained, subject, "SVG drawing")
    screen = WidgetCapture(trained.window, name).as_shown()
    trained.click(dialog.save)
    path, drawn = tmp_path / f"moons-{name}.svg", QImage(screen.size(), QImage.Format_RGB32)
    with QPainter(drawn) as painter:
        QSvgRenderer(str(path)).render(painter)
    assert unlikeness(to_pillow(drawn), to_pillow(screen)) < 0.01
    root = ElementTree.parse(path)
    assert len(root.findall(".//{*}g/{*}path")) > (80 if name == "boundary" else 28)
    assert {subject, "epoch 6"} <= {each.text for each in root.findall(".//{*}text")}
    assert all(each.get("vector-effect") != "non-scaling-stroke" for each in root.findall(".//{*}g/{*}path"))


def test_a_panel_is_copied_as_large_as_the_window_and_the_layout_comes_back(trained):
    trained.panel("surface")
    dialog = open_dialog(trained, "Weight table", "SVG drawing")
    dialog.large.click()
    trained.until(dialog.copy.isEnabled)
    trained.click(dialog.copy)
    clipboard = QGuiApplication.clipboard()
    assert b"hidden 1" in bytes(clipboard.mimeData().data("image/svg+xml").data()).lower()
    assert clipboard.image().width() > 2000 and trained.window.workspace.maximized is None
    clipboard.clear()


def test_a_key_copies_a_panel(trained):
    trained.press(Qt.Key_C, Qt.ControlModifier | Qt.ShiftModifier)
    assert len(to_pillow(QGuiApplication.clipboard().image()).getcolors(2**24)) > 50
    QGuiApplication.clipboard().clear()


def test_a_gif_covers_the_timeline_and_leaves_the_run_where_it_was(trained, tmp_path):
    before, path = trained.snapshot, tmp_path / "moons-boundary.gif"
    dialog = open_dialog(trained, "Decision boundary", "GIF animation")
    screen = to_pillow(WidgetCapture(trained.window, "boundary").as_shown())
    trained.click(dialog.save)
    trained.until(path.exists)
    trained.settle()
    with Image.open(path) as film:
        assert film.n_frames == 7 and unlikeness(film, screen) > 0.002
        film.seek(6)
        assert unlikeness(film, screen) == 0
    after = trained.snapshot
    assert (after.update, after.cursor, after.values.tobytes()) == (6, before.cursor, before.values.tobytes())


def test_a_cancelled_gif_writes_nothing(trained, tmp_path):
    dialog = open_dialog(trained, "Loss", "GIF animation")
    dialog.save.click()
    dialog.reject()
    trained.settle()
    assert (trained.snapshot.update, list(tmp_path.iterdir())) == (6, [])


@pytest.mark.parametrize("end", [1, 59, 60, 61, 10**7])
def test_frames_run_from_start_to_end_without_repeating(end):
    updates = frame_updates(end, 60)
    assert (updates[0], updates[-1], len(set(updates))) == (0, end, min(60, end + 1))


def test_every_export_of_numbers_is_in_the_menu(trained, tmp_path, monkeypatch):
    for name in ("history", "weights", "predictions", "tensors", "script"):
        trained.trigger(f"export_{name}")
        assert trained.window.banner.message.text().startswith("Wrote")
    assert len((tmp_path / "moons-predictions.csv").read_text(encoding="utf-8").splitlines()) == 81
    assert "nn.Linear(2, 5)" in (tmp_path / "train_moons.py").read_text()

    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "moons.safetensors"), ""))
    values = trained.snapshot.values
    trained.trigger("new_weights")
    trained.trigger("load_weights")
    assert trained.snapshot.values.tobytes() == values.tobytes()


TABLE = "a,b,kind\n" + "".join(f"{i % 7},{i % 5}.5,{'xy'[i % 2]}\n" for i in range(40))


@pytest.mark.parametrize(
    ("action", "name"),
    [
        ("export_history", "table.csv"),
        ("export_predictions", "table"),
        ("export_weights", "link.csv"),
        ("export_tensors", "link.safetensors"),
        ("export_script", "link.py"),
        ("export_picture", "link.png"),
    ],
)
def test_no_export_of_the_window_replaces_the_runs_table(studio, tmp_path, monkeypatch, action, name):
    table = tmp_path / "table.csv"
    table.write_text(TABLE)
    if name.startswith("link"):
        (tmp_path / name).symlink_to(table)
    student = studio(data={"source": table})
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
    if action == "export_picture":
        student.click(open_dialog(student, "Loss", "PNG picture").save)
    else:
        student.trigger(action)
    assert "would be overwritten" in student.window.banner.message.text()
    assert table.read_text() == TABLE


@pytest.mark.parametrize(
    ("button", "kept", "files"), [("Replace", False, 3), ("Keep both", True, 4), ("Cancel", True, 1)]
)
def test_the_window_asks_about_files_beside_a_script(trained, tmp_path, button, kept, files):
    theirs, questions = tmp_path / "train_moons.data.safetensors", []
    theirs.write_text("mine")

    def answer():
        box = trained.window.findChild(QMessageBox)
        questions.append(box.text())
        next(each for each in box.buttons() if each.text() == button).click()

    QTimer.singleShot(0, answer)
    trained.trigger("export_script")
    assert questions == ["Replace train_moons.data.safetensors?"]
    assert (theirs.read_bytes() == b"mine", len(list(tmp_path.iterdir()))) == (kept, files)


def save_foreign_weights(path):
    """A network 2 → 3 → 3 → 1 in a file with no metadata."""
    shapes = {"0.weight": (3, 2), "2.weight": (3, 3), "4.weight": (1, 3)}
    save_file({name: np.full(shape, 0.25) for name, shape in shapes.items()}, path)


def test_the_window_asks_for_the_activation_of_weights_made_elsewhere(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "w.safetensors"), ""))
    save_foreign_weights(tmp_path / "w.safetensors")

    def question():
        trained.trigger("load_weights")
        return trained.window.findChildren(ActivationDialog)[-1]

    dialog = question()
    assert not dialog.load.isEnabled()
    dialog.reject()
    trained.settle()
    assert (trained.snapshot.update, trained.snapshot.undo_label) == (6, "")

    dialog = question()
    trained.choose(dialog.all_layers, "ReLU")
    trained.click(dialog.load)
    assert trained.snapshot.model.settings.network.activation == "relu"
    assert (trained.snapshot.values == 0.25).all()

    dialog = question()
    trained.choose(dialog.all_layers, "sigmoid")
    dialog.differs.click()
    trained.choose(dialog.layers[1], "tanh")
    trained.click(dialog.load)
    assert trained.snapshot.model.settings.network.activation == ("sigmoid", "tanh")


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "e.toml").write_text("[data]\nrows = 40\n[training]\nepochs = 20\n")
    export.add_arguments(parser := ArgumentParser())
    return lambda line: export.main(parser.parse_args(line.split()))


def test_the_command_trains_an_experiment_but_not_a_saved_run(command, tmp_path):
    command("e.toml r.bprun --epochs 5")
    command("r.bprun r.bprun")
    command("e.toml h.csv")
    command("r.bprun w.safetensors")
    command("e.toml loaded.bprun --weights w.safetensors")
    assert (tmp_path / "h.csv").read_text(encoding="utf-8").splitlines()[-1].startswith("20,")
    saved, loaded = Run.open("r.bprun"), Run.open("loaded.bprun")
    assert (saved.update, loaded.update, saved.values.tobytes()) == (5, 0, loaded.values.tobytes())


def test_the_command_takes_the_activation_of_weights_made_elsewhere(command):
    save_foreign_weights("w.safetensors")
    with pytest.raises(StudioError, match="--activation relu"):
        command("e.toml r.bprun --weights w.safetensors")
    for typed, expected in [("relu", "relu"), ("relu,gelu", ("relu", "gelu"))]:
        command(f"e.toml r.bprun --weights w.safetensors --activation {typed}")
        assert Run.open("r.bprun").experiment.network.activation == expected


@pytest.mark.parametrize("out", ["table.csv", "link.bprun", "link.toml", "link.png", "link.py"])
def test_the_command_never_replaces_the_table(command, tmp_path, out):
    table = tmp_path / "table.csv"
    table.write_text(TABLE)
    (tmp_path / "e.toml").write_text('[data]\nsource = "table.csv"')
    if out != table.name:
        (tmp_path / out).symlink_to(table)
    with pytest.raises(StudioError, match="would be overwritten"):
        command(f"e.toml {out}")
    assert table.read_text() == TABLE


def test_the_command_replaces_files_beside_a_script_only_on_request(command, tmp_path):
    theirs = tmp_path / "train.start.safetensors"
    theirs.write_text("mine")
    command("e.toml train.py")
    assert theirs.read_text() == "mine"
    command("e.toml train.py --replace")
    assert theirs.read_bytes() != b"mine"


def test_the_command_films_a_panel_and_leaves_the_users_folder_alone(command, qtbot, home, tmp_path):
    command("e.toml loss.gif --panel loss --frames 4 --size 400x300")
    with Image.open(tmp_path / "loss.gif") as film:
        assert (film.n_frames, film.size) == (4, (400, 300))
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("e.toml out.jpg", "must end in"),
        ("e.toml out.csv --panel loss", "--panel is for"),
        ("e.toml out.png --panel los", 'Did you mean "loss"'),
        ("e.toml out.csv --activation relu", "needs that option"),
        ("e.toml out.png --size big", "800x600"),
        ("e.toml out.gif --epochs 0", "nothing to animate"),
        ("e.toml missing/out.csv", "no folder"),
        ("e.toml e.toml", "would be overwritten"),
    ],
)
def test_the_command_names_what_is_wrong(command, qtbot, line, words):
    with pytest.raises(StudioError, match=words):
        command(line)


def test_the_command_needs_no_display_and_loads_qt_only_for_figures(command, tmp_path, pytestconfig):
    program = (
        "import sys; from simulator.commands import cli\n"
        "for out in ('p.csv', 'w.png'):\n"
        "    cli.run(['export', 'e.toml', out], '', {'export': 'widgets.commands.export'})\n"
        "    print('PySide6' in sys.modules)"
    )
    kept = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"}
    environment = {**kept, "PYTHONPATH": str(pytestconfig.rootpath)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (done.stdout.splitlines()[1::2], done.stderr, done.returncode) == (["False", "True"], "", 0)
    with Image.open(tmp_path / "w.png") as picture:
        assert picture.size == (2880, 1740) and len(picture.getcolors(2**24)) > 1000


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("relu", "relu"), ("max(x, sin(x))", "max(x, sin(x))"), ("relu, max(0, x)", ["relu", "max(0, x)"])],
)
def test_a_comma_inside_a_formula_does_not_separate_activations(typed, meant):
    parser = ArgumentParser()
    export.add_arguments(parser)
    assert parser.parse_args(["in.toml", "out.png", "--activation", typed]).activation == meant
