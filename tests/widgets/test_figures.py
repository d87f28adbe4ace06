import gc
import io
import os
import re
import subprocess
import sys
import threading
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import simulator
import widgets
from simulator import StudioError
from widgets.controls.theme import theme
from widgets.features.exporting.capture import to_pillow


@pytest.fixture(scope="module")
def run(start):
    run = start(data={"rows": 60}, training={"epochs": 20}, cross_validation={"folds": 2})
    run.train()
    run.step("layer")
    return run


def texts(picture):
    return {each.text for each in ElementTree.fromstring(picture.svg).findall(".//{*}text")}


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(picture.png)))


def test_a_figure_saves_as_png_and_svg_and_shows_itself_in_a_notebook(run, tmp_path):
    picture = widgets.figure(run, "boundary", size=(500, 400))
    picture.save(tmp_path / "b.PNG")
    picture.save(str(tmp_path / "b.svg"))
    with Image.open(tmp_path / "b.PNG") as image:
        assert image.size == (1000, 800) and len(image.getcolors(2**24)) > 200
    assert {"Decision boundary", "epoch 20 · forward"} <= texts(picture)
    assert (tmp_path / "b.svg").read_bytes() == picture.svg
    assert picture._repr_png_() == ((tmp_path / "b.PNG").read_bytes(), {"width": 500, "height": 400})
    with pytest.raises(StudioError, match=r"\.png, \.svg, \.pdf or \.gif"):
        picture.save(tmp_path / "b.jpg")


def test_figures_leave_the_run_the_interpreter_and_an_open_window_alone(run, studio, home):
    student = studio(run)

    def state():
        interpreter = (gc.isenabled(), sys.getswitchinterval(), dict(os.environ), set(threading.enumerate()))
        window = (theme.colours, student.window.isVisible(), sorted(home.iterdir()))
        return interpreter, window, (run.update, run.cursor, run.values.tobytes(), run.sealed, run.looks)

    before = state()
    light, dark, again = (widgets.figure(run, "loss", dark=dark) for dark in (False, True, False))
    assert state() == before
    assert pixels(dark).mean() < 60 and pixels(light).mean() > 200
    np.testing.assert_array_equal(pixels(again), pixels(light))


def test_a_cross_validation_figure_shows_the_experiments_results(run):
    result = simulator.cross_validate(run.experiment)
    shown = " ".join(filter(None, texts(widgets.figure(run, "cross_validation"))))
    assert f"★ {result.typical(result.winner):.3f}" in shown and not run.sealed


def test_a_comparison_figure_shows_rivals(run):
    assert "At epoch 20. They move together." in texts(widgets.figure(run, "compare"))


def test_a_figure_keeps_the_seal(run):
    sealed, score = run.copy(), f"held out {run.metrics()['held_out_loss']:.3f}"
    sealed.seal.close()
    assert [score.encode() in widgets.figure(each, "loss").svg for each in (run, sealed)] == [True, False]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"panel": "bondary"}, 'no panel "bondary".*window, .*loss.*Did you mean "boundary"'),
        ({"panel": "centroids"}, "does not apply.*boundary, chain_rule"),
        ({"size": (8, 6)}, "from 200 to 4000"),
        ({"size": "8cmx6in"}, r"like \(800, 600\)"),
        ({"size": (400, 300), "type_size": 18}, "With type of 18 points.*from 400"),
        ({"type_size": float("nan")}, "from 4 to 72"),
        ({"animate": "epoch"}, "timeline, neuron, layer, phase"),
    ],
)
def test_a_figure_names_what_is_wrong(run, arguments, words):
    with pytest.raises(StudioError, match=words):
        widgets.figure(run, **arguments)


def test_a_figure_never_replaces_the_runs_table(start, tmp_path):
    table, text = tmp_path / "table.csv", "a,kind\n" + "".join(f"{i % 7},{'xy'[i % 2]}\n" for i in range(40))
    table.write_text(text)
    (tmp_path / "link.svg").symlink_to(table)
    with pytest.raises(StudioError, match="would be overwritten"):
        widgets.figure(start(data={"source": table}), "loss").save(tmp_path / "link.svg")
    assert table.read_text() == text


def test_a_plain_script_needs_no_display_and_loads_no_qt(tmp_path, pytestconfig):
    (tmp_path / "script.py").write_text(
        "import sys, simulator, widgets\n"
        "widgets.figure(simulator.Run(simulator.Experiment()), 'network').save('network.png')\n"
        "print('PySide6' in sys.modules)"
    )
    kept = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"}
    environment = {**kept, "PYTHONPATH": str(pytestconfig.rootpath)}
    command = [sys.executable, "-W", "error::ResourceWarning", "script.py"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("False\n", "", 0)
    with Image.open(tmp_path / "network.png") as image:
        assert image.size == (1600, 1120) and len(image.getcolors(2**24)) > 200


def test_a_figure_inside_an_update_has_no_moving_signals_and_so_repeats(start, tmp_path):
    run = start()
    run.go_to_phase("backward")
    for name in ("one.png", "two.png"):
        widgets.figure(run, "network").save(tmp_path / name)
    assert (tmp_path / "one.png").read_bytes() == (tmp_path / "two.png").read_bytes()


def test_a_size_on_paper_holds_in_every_format(run):
    picture = widgets.figure(run, "loss", size="3.5x2.5in", type_size=8)
    root = ElementTree.fromstring(picture.svg)
    assert (root.get("width"), root.get("height")) == ("3.5in", "2.5in")
    assert re.search(rb"/MediaBox \[0 0 252(\.0*)? 180(\.0*)?\]", picture.pdf) and b"/FontFile" in picture.pdf
    with Image.open(io.BytesIO(picture.png)) as image:
        assert (image.size, round(image.info["dpi"][0])) == ((1050, 750), 300)


def test_larger_type_in_a_larger_figure_is_the_same_figure(run):
    small = widgets.figure(run, "loss", size=(400, 300))
    large = widgets.figure(run, "loss", size=(800, 600), type_size=18)
    halved = np.asarray(Image.open(io.BytesIO(large.png)).reduce(2), float)
    assert np.abs(halved - pixels(small)).mean() < 1


@pytest.mark.parametrize("panel", ["network", "boundary", "chain_rule"])
def test_an_svg_looks_like_the_png_with_no_font_at_all(run, qtbot, panel):
    picture = widgets.figure(run, panel)
    drawn = QImage(1600, 1120, QImage.Format_RGB32)
    with QPainter(drawn) as painter:
        QSvgRenderer(re.sub(rb"(?s)<text.*?</text>", b"", picture.svg)).render(painter)
    svg, png = (
        np.asarray(each.reduce(8), float) for each in (to_pillow(drawn), Image.open(io.BytesIO(picture.png)))
    )
    assert (np.abs(svg - png).max(axis=2) > 25).mean() < 0.002
    assert {
        each.get("fill-opacity") for each in ElementTree.fromstring(picture.svg).findall(".//{*}text")
    } == {"0"}


def test_formulas_are_shapes(run):
    picture = widgets.figure(run, "chain_rule")
    assert b"<image" not in picture.svg and b"/Subtype /Image" not in picture.pdf


def test_a_figure_with_no_room_for_all_of_its_panel_says_so(run):
    with pytest.warns(UserWarning, match="no room"):
        widgets.figure(run, "code", size=(600, 200))
    assert not widgets.figure(run, "code").note


def test_only_an_animated_figure_saves_as_a_gif(run, tmp_path):
    with pytest.raises(StudioError, match="animate="):
        widgets.figure(run, "loss").save(tmp_path / "pass.gif")
    widgets.figure(run, "network", animate="phase").save(tmp_path / "pass.gif")
    with Image.open(tmp_path / "pass.gif") as film:
        assert film.n_frames == 5
