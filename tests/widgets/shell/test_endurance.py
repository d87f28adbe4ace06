"""The real window under abuse. ACTIONS, SEED and WINDOWS in the environment make the tests longer."""

import logging
import math
import os
import random
import traceback
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog

from simulator import Run
from simulator.analysis.exercise import blank_exercise, perceptron_exercise
from simulator.analysis.rules.setups import SETUPS
from tests.kinds_of_experiment import KINDS, SHAPED_KINDS
from tests.sampling import how_many
from tests.widgets.shell.walker import PROSE, Walker
from widgets import MainWindow
from widgets.features.solution import solution_panel
from widgets.panel.kinds import PANELS

ACTIONS_PER_WINDOW = 250  # so that closing is part of the walk
LONG_WALK = 1500  # actions. Such a walk must reach every panel, and opens runs in both precisions
ACTIONS = int(os.environ.get("ACTIONS", how_many(80, LONG_WALK)))


@pytest.fixture
def users_files(tmp_path):
    """A table, a series, a text and a folder of pictures, and the `[data]` that reads each."""
    rows = [f"{i % 7},{i * i % 11},{'ab'[i % 2]}" for i in range(40)]
    (tmp_path / "table.csv").write_text("\n".join(["width,height,kind", *rows]))
    (tmp_path / "series.csv").write_text("\n".join(["level", *(f"{math.sin(i / 3):.3f}" for i in range(90))]))
    (tmp_path / "story.txt").write_text(PROSE)
    for number, pixels in enumerate(
        np.random.default_rng(0).integers(256, size=(16, 8, 8, 3), dtype=np.uint8)
    ):
        path = tmp_path / "pictures" / "ab"[number % 2] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
    return {
        "table": {"source": tmp_path / "table.csv"},
        "series": {"source": tmp_path / "series.csv", "task": "forecast", "length": 5},
        "story": {"source": tmp_path / "story.txt", "length": 6},
        "pictures": {"source": tmp_path / "pictures"},
    }


@pytest.fixture
def runs_by_panel(start, users_files, tmp_path):
    """Save a run of every kind, and list those that each panel applies to."""
    sections = KINDS | SHAPED_KINDS | {name: {"data": data} for name, data in users_files.items()}
    sections |= {name: {"data": setup.data, **setup.sections} for name, setup in SETUPS.items()}
    sections["pixels"] = {"data": users_files["pictures"], "network": {"hidden": [4]}, "competitive": {}}
    runs = {name.replace("/", " or "): start(**each) for name, each in sections.items()}
    runs |= {
        "exercise": Run(blank_exercise()),
        "step exercise": Run(perceptron_exercise()),
        "sealed": start(),
    }
    if ACTIONS >= LONG_WALK:
        runs |= {
            f"{name} in float32": Run(run.model.experiment.changed({"training.precision": "float32"}))
            for name, run in runs.items()
        }
    runs["sealed"].seal.close()
    files = {tmp_path / f"{name}.bprun": run for name, run in runs.items()}
    for path, run in files.items():
        run.save(path)
    return {
        kind.name: [path for path, run in files.items() if kind.applies(run.model)]
        for kind in PANELS.values()
    }


@pytest.mark.usefixtures("studio")  # which checks for leaked threads
@pytest.mark.timeout(0 if ACTIONS > ACTIONS_PER_WINDOW else 180)
def test_a_random_walk_meets_no_exception_warning_hang_leaked_thread_or_overwritten_file(
    qtbot, runs_by_panel, tmp_path, caplog
):
    assert [name for name, runs in runs_by_panel.items() if not runs] == []
    seed = os.environ.get("SEED", "0")
    reached, faults = set(), {}  # each fault's traceback, with the actions that first led to it
    for done in range(0, ACTIONS, ACTIONS_PER_WINDOW):
        window = MainWindow()
        walker = Walker(window, tmp_path, f"{seed} {done}", runs_by_panel, reached)
        with walking(walker, qtbot), qtbot.captureExceptions() as raised:
            for _ in range(min(ACTIONS - done, ACTIONS_PER_WINDOW)):
                walker.act()
                note_faults(faults, raised, caplog, walker.trail)
        note_faults(faults, raised, caplog, walker.trail)
        walker.check_files()
    assert not faults, "\n".join(f"After {trail}:\n{fault}" for fault, trail in faults.items())
    assert ACTIONS < LONG_WALK or reached == runs_by_panel.keys()


@contextmanager
def walking(walker, qtbot):
    """Show the walker's window and let it answer every dialog. Then close the window, and free it."""
    window = walker.window
    timer = QTimer(interval=15, timeout=partial(QTimer.singleShot, 0, walker.answer_dialogs))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(QFileDialog, "getSaveFileName", walker.file_to_save)
        patch.setattr(QFileDialog, "getOpenFileName", walker.file_to_open)
        patch.setattr(QFileDialog, "getOpenFileNames", walker.files_to_open)
        patch.setattr(QFileDialog, "getExistingDirectory", walker.folder_to_open)
        patch.setattr(Run, "save", lambda *given, **options: walker.save_run(*given, **options))
        patch.setattr(solution_panel, "print_solution", lambda *_: None)  # it would find real printers
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        try:
            walker.wait_for_the_screen()
            timer.start()
            yield
        finally:
            timer.stop()
            window.guards.clear()
            window.close()
            qtbot.wait(1)  # for the timer's last answer
            window.deleteLater()
            qtbot.wait(1)


def note_faults(faults, raised, caplog, trail):
    """Move the errors that were raised in slots or logged to `faults`, so that one walk can find several."""
    logged = [each for each in caplog.records if each.levelno >= logging.ERROR]
    texts = ["".join(traceback.format_exception(*each)) for each in raised]
    for text in (*texts, *map(logging.Formatter().format, logged)):
        if text not in faults:
            print(f"After {list(trail)}:\n{text}")  # at once, for a long walk under `pytest -s`
        faults.setdefault(text, list(trail))
    raised.clear()
    caplog.clear()


@pytest.mark.timeout(0 if "WINDOWS" in os.environ else 180)
def test_closing_at_any_moment_of_training_never_aborts(qtbot, start):
    run, chance = start(network={}, competitive={}, training={"epochs": 10**9}), random.Random(0)
    for _ in range(int(os.environ.get("WINDOWS", how_many(6, 15)))):
        window = MainWindow(run)
        window.show()
        window.session.set_pace(rate=math.inf)
        window.session.play()
        qtbot.wait(chance.choice([0, 5, 50, 200]))
        assert window.close()
        assert window.session.closed
        window.deleteLater()
    qtbot.wait(1)


def test_an_unexpected_error_is_shown_and_logged_and_the_run_can_be_saved(
    studio, monkeypatch, caplog, tmp_path
):
    student = studio()
    student.trigger("by_epoch")
    student.trigger("step")
    with monkeypatch.context() as patch:
        patch.setattr(Run, "advance", lambda *_, **__: 1 / 0)
        student.trigger("play")
        student.until(lambda: student.window.banner.isVisible())
    assert "ZeroDivisionError" in student.window.banner.message.text()
    assert "ZeroDivisionError" in caplog.text
    assert not student.session.playing
    student.session.send(lambda run: run.save(tmp_path / "rescued.bprun"))
    student.settle()
    assert Run.open(tmp_path / "rescued.bprun").update == 1
