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
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMessageBox
from safetensors.numpy import save_file

import widgets
from simulator import Run, StudioError
from simulator.training.cursor import Places
from widgets.commands import export
from widgets.controls.theme import LIGHT, theme
from widgets.features.exporting.activation_dialog import ActivationDialog
from widgets.features.exporting.animation import frame_cursors, frame_updates
from widgets.features.exporting.capture import to_pillow
from widgets.features.exporting.dialog import PictureDialog


@pytest.fixture(autouse=True)
def no_pause_before_a_preview(monkeypatch):
    monkeypatch.setattr("widgets.features.exporting.dialog.PAUSE_MILLISECONDS", 0)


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
    student.window.action_table["export_picture"].trigger()  # with no wait, which would preview another panel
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


def texts(svg):
    return {each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_a_png_of_the_screen_is_the_window_twice_as_sharp(trained, tmp_path):
    dialog = open_dialog(trained, "The window, as on screen", "PNG picture")
    screen = to_pillow(trained.window.centralWidget().grab().toImage())
    trained.click(dialog.save)
    with Image.open(tmp_path / "moons-window.png") as picture:
        assert picture.size == (2 * screen.width, 2 * screen.height)
        assert unlikeness(picture, screen) < 0.004


def test_the_dialog_draws_what_python_draws_and_leaves_the_window_alone(trained, tmp_path):
    run = trained.session.send(lambda run: run.save(tmp_path / "r.bprun"))
    trained.until(lambda: run.finished)
    shown = trained.window.workspace.visible_panels()
    dialog = open_dialog(trained, "Accuracy", "PNG picture")
    trained.choose(dialog.style_form.preset, "One column of a paper")
    trained.choose(dialog.style_form.theme, "Dark")
    trained.until(dialog.save.isEnabled)
    assert dialog.width() <= 960 - 30 and dialog.height() <= 540 - 50
    trained.click(dialog.save)
    expected = widgets.figure(
        Run.open(tmp_path / "r.bprun"), "score", size="8.5x6.5cm", type_size=8, dark=True
    )
    assert (tmp_path / "moons-score.png").read_bytes() == expected.png
    assert (trained.window.workspace.visible_panels(), theme.colours) == (shown, LIGHT)


def test_a_figure_has_the_choices_made_in_the_panel_as_text(trained):
    trained.choose(trained.panel("weights").layer, "Hidden 2")
    trained.click(open_dialog(trained, "Weight table", "SVG drawing").copy)
    clipboard = QGuiApplication.clipboard()
    shown = texts(bytes(clipboard.mimeData().data("image/svg+xml").data()))
    assert {"Hidden 2", "unit 3"} <= shown and "unit 5" not in shown
    assert clipboard.image().width() == 1600
    clipboard.clear()


@pytest.mark.parametrize("grain", ["neuron", "layer"])
def test_a_figure_of_a_step_says_what_the_window_says(trained, grain):
    trained.trigger(f"by_{grain}")
    trained.trigger("step")
    trained.click(open_dialog(trained, "Network", "SVG drawing").copy)
    clipboard = QGuiApplication.clipboard()
    assert trained.panel("network").sentence.text() in texts(
        bytes(clipboard.mimeData().data("image/svg+xml").data())
    )
    clipboard.clear()


def test_a_figure_shows_the_users_own_search_and_rivals(trained):
    def copied(subject):
        trained.click(open_dialog(trained, subject, "SVG drawing").copy)
        svg = bytes(QGuiApplication.clipboard().mimeData().data("image/svg+xml").data())
        QGuiApplication.clipboard().clear()
        return " ".join(texts(svg))

    trained.panel("compare").set_variants([{"training.learning_rate": 0.123}])
    trained.settle()
    assert "0.123" in copied("Compare")
    search = trained.panel("cross_validation")
    search.start()
    trained.until(lambda: search.result and search.result.finished)
    shown = copied("Cross-validation")
    assert f"★ {search.result.typical(search.result.winner):.3f}" in shown and "out of date" not in shown


def test_a_size_that_cannot_be_drawn_is_explained_and_cannot_be_saved(trained):
    dialog = open_dialog(trained, "Loss", "PNG picture")
    dialog.style_form.width.setValue(50)
    assert "from 200 to 4000 px" in dialog.note.text() and not dialog.save.isEnabled()
    dialog.reject()


@pytest.mark.parametrize(
    ("typed", "written"),
    [("x.pdf", ["x.pdf"]), ("x", ["x.png"]), ("rate 0.1", ["rate 0.1.png"]), ("x.jpg", [])],
)
def test_a_typed_suffix_is_obeyed_or_refused(trained, tmp_path, monkeypatch, typed, written):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / typed), ""))
    dialog = open_dialog(trained, "The window, as on screen", "PNG picture")
    trained.click(dialog.save)
    assert [each.name for each in tmp_path.iterdir()] == written
    if written:
        assert (tmp_path / written[0]).read_bytes()[1:4].decode().lower() == written[0][-3:]
    else:
        assert "must end in .png or .svg or .pdf" in dialog.note.text()


def test_a_key_copies_a_panel(trained):
    trained.press(Qt.Key_C, Qt.ControlModifier | Qt.ShiftModifier)
    assert len(to_pillow(QGuiApplication.clipboard().image()).getcolors(2**24)) > 50
    QGuiApplication.clipboard().clear()


# By layer: the start, three layers forward, the loss, three backward and three updated.
@pytest.mark.parametrize(("shows", "frames"), [("The whole timeline", 7), ("One pass, by layer", 11)])
def test_a_gif_has_every_step_and_leaves_the_run_where_it_was(trained, tmp_path, shows, frames):
    before, path = trained.snapshot, tmp_path / "moons-network.gif"
    dialog = open_dialog(trained, "Network", "GIF animation")
    trained.choose(dialog.animate, shows)
    trained.click(dialog.save)
    trained.until(path.exists)
    trained.settle()
    with Image.open(path) as film:
        assert (film.n_frames, film.size) == (frames, (800, 560))
    after = trained.snapshot
    assert (after.update, after.cursor, after.values.tobytes()) == (6, before.cursor, before.values.tobytes())


def test_a_pass_stops_before_the_competitive_layer_and_refuses_too_many_frames(start):
    model = start(network={}, competitive={"units": 3}).model
    phases = [Places(model)[cursor].phase for cursor in frame_cursors(model, "phase")]
    assert phases == ["ready", "forward", "loss", "backward", "update"]
    with pytest.raises(StudioError, match="605 frames"):
        frame_cursors(start(network={"hidden": [200]}).model, "neuron")


@pytest.mark.parametrize("end", [1, 59, 60, 61, 10**7])
def test_frames_run_from_start_to_end_without_repeating(end):
    updates = frame_updates(end, 60)
    assert (updates[0], updates[-1], len(set(updates))) == (0, end, min(60, end + 1))


def test_every_export_of_numbers_is_in_the_menu(trained, tmp_path, monkeypatch):
    for name in ("history", "weights", "predictions", "activities", "tensors", "script"):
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


def test_no_export_of_the_window_replaces_the_runs_table(studio, tmp_path, monkeypatch):
    table = tmp_path / "table.csv"
    table.write_text(TABLE)
    student = studio(data={"source": table})
    for action, name in [
        ("export_history", "table.csv"),
        ("export_predictions", "table"),
        ("export_weights", "link.csv"),
        ("export_tensors", "link.safetensors"),
        ("export_script", "link.py"),
        ("export_picture", "link.png"),
    ]:
        path = tmp_path / name
        if name.startswith("link"):
            path.symlink_to(table)
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, path=path: (str(path), ""))
        student.session.notify("The last refusal has gone.")
        if action == "export_picture":
            student.click(open_dialog(student, "Loss", "PNG picture").save)
        else:
            student.trigger(action)
        assert "would be overwritten" in student.window.banner.message.text(), action
        assert table.read_text() == TABLE


# Cancelling ends the drawing process, so this comes after the tests that use it.
def test_a_cancelled_gif_writes_nothing(trained, tmp_path):
    dialog = open_dialog(trained, "Loss", "GIF animation")
    dialog.save.click()
    trained.until(lambda: dialog.progress.value() > 0)
    dialog.reject()
    trained.settle()
    assert (trained.snapshot.update, list(tmp_path.iterdir())) == (6, [])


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


def test_the_command_films_the_first_pass_of_an_untrained_experiment(command, qtbot, capsys):
    command("e.toml pass.gif --panel network --animate phase")
    assert "at epoch 0" in capsys.readouterr().out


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
        ("e.toml out.csv --sheet first", "given to --predict"),
        ("e.toml out.png --size big", "800x600"),
        ("e.toml out.pdf --size 3x3cm", "from 5.292 to 105.8 cm"),
        ("e.toml out.pdf --type-size 0", "from 4 to 72 points"),
        ("e.toml out.csv --type-size 9", "--type-size is for"),
        ("e.toml out.png --animate layer", "--animate is for"),
        ("e.toml out.gif --animate layer --frames 5", "a frame for each step"),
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
