"""The real window under abuse. ACTIONS, SEED and WINDOWS in the environment make the tests longer."""

import logging
import math
import os
import random
from collections import deque
from functools import partial
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QTabBar,
    QWidget,
)

from simulator import Run
from widgets import MainWindow
from widgets.features.network.diagram.view import Diagram
from widgets.plots.plot import Plot
from widgets.window.timeline_bar import Scrubber

SAVE = Run.save
TYPED = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "0.01",
    "0.3",
    "0,5",
    "1e6",
    "-1",
    "",
    "8, 8",
    "40",
    "none",
    "full",
    "relu",
    "<b>x",
    "A+, AB-",
]
KEYS = [Qt.Key_Up, Qt.Key_Down, Qt.Key_W, Qt.Key_F, Qt.Key_Plus, Qt.Key_Minus, Qt.Key_Return, Qt.Key_Escape]
CONTROLS = (
    QAbstractButton,
    QAbstractSlider,
    QComboBox,
    QLineEdit,
    QTabBar,
    QAbstractItemView,
    Diagram,
    Plot,
    Scrubber,
)
FREQUENT = [
    "play",
    "step",
    "step",
    "step_back",
    "undo",
    "undo",
    "open",
    "save",
    "by_neuron",
    "by_phase",
    "by_epoch",
]


class Walker:
    """Does whatever a window offers, at random, and does not wait for the results."""

    def __init__(self, window, folder, seed):
        self.window, self.folder, self.random = window, folder, random.Random(seed)
        self.trail = deque(maxlen=12)
        self.owners = {}  # of each saved run, the piece of work that was last opened from it or saved as it
        self.writable = set()  # the files that a save dialog has named
        self.named = self.opened = None
        self.contents = self.read_files()
        window.session.replaced.connect(lambda first: setattr(self, "opened", first.identity))
        window.file_opened.connect(lambda name: self.owners.setdefault(Path(name), set()).add(self.opened))

    def read_files(self):
        return {path: path.read_bytes() for path in self.folder.glob("[!.]*") if path.is_file()}

    def check_files(self):
        """No file has gone, and only those named in a dialog, or opened as runs, have changed."""
        now = self.read_files()
        changed = {path for path, content in self.contents.items() if now.get(path) != content}
        assert changed <= {*self.writable, *self.owners} & now.keys(), list(self.trail)
        assert self.folder / "table.csv" not in changed

    def save_run(self, run, path, progress, private=False):
        """Wraps `Run.save`. Without a dialog, a run goes only to its own file."""
        if path == self.named:
            self.owners.setdefault(path, set()).add(run.identity)
        assert private or run.identity in self.owners[path], list(self.trail)
        SAVE(run, path, progress, private=private)

    def act(self):
        self.random.choices(
            [
                self.use_a_control,
                self.pick_from_a_menu,
                self.pick_a_frequent_action,
                self.resize,
                self.linger,
            ],
            weights=[48, 22, 20, 2, 8],
        )[0]()
        QApplication.processEvents()

    def pick_from_a_menu(self):
        names = [name for name, (_, action) in self.window.action_table.rows.items() if action.isEnabled()]
        self.trigger(self.random.choice([name for name in names if name != "quit"]))

    def pick_a_frequent_action(self):
        self.trigger(self.random.choice(FREQUENT))

    def trigger(self, name):
        self.trail.append(name)
        self.window.action_table[name].trigger()

    def resize(self):
        self.window.resize(self.random.randint(1024, 1600), self.random.randint(600, 1000))

    def linger(self):
        QTest.qWait(self.random.choice([5, 20, 60]))

    def use_a_control(self, within=None):
        found = (within or self.window).findChildren(QWidget)
        usable = [
            each for each in found if isinstance(each, CONTROLS) and each.isVisible() and each.isEnabled()
        ]
        if usable:
            control = self.random.choice(usable)
            self.trail.append(f"{type(control).__name__} {control.accessibleName()}")
            self.use(control)

    def use(self, control):
        if isinstance(control, QAbstractButton):
            control.click()
        elif isinstance(control, QComboBox) and control.count():
            control.setCurrentIndex(self.random.randrange(control.count()))
            control.activated.emit(control.currentIndex())
        elif isinstance(control, QAbstractSlider):
            control.setValue(self.random.randint(control.minimum(), control.maximum()))
        elif isinstance(control, QLineEdit):
            control.selectAll()
            QTest.keyClick(control, Qt.Key_Delete)
            QTest.keyClicks(control, self.random.choice(TYPED))
            QTest.keyClick(control, Qt.Key_Return)
        elif isinstance(control, QTabBar) and control.count():
            control.setCurrentIndex(self.random.randrange(control.count()))
        elif not isinstance(control, QComboBox | QTabBar):
            self.drag_over(control.viewport() if isinstance(control, Plot | QAbstractItemView) else control)

    def drag_over(self, widget):
        start, end = (
            QPoint(self.random.randint(1, widget.width() + 1), self.random.randint(1, widget.height() + 1))
            for _ in "xy"
        )
        end = self.random.choice([start, end])
        QTest.mousePress(widget, Qt.LeftButton, pos=start)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, Qt.LeftButton, pos=end)
        turn = QPoint(0, self.random.choice([-120, 120]))
        QApplication.sendEvent(
            widget,
            QWheelEvent(
                QPointF(end),
                QPointF(end),
                QPoint(),
                turn,
                Qt.NoButton,
                Qt.NoModifier,
                Qt.NoScrollPhase,
                False,
            ),
        )
        if isinstance(widget, Diagram):
            QTest.keyClick(widget, self.random.choice(KEYS))

    def answer_dialogs(self):
        """Called through two timers: a dialog may run an event loop of its own, even from in here."""
        if popup := QApplication.activePopupWidget():
            popup.close()
        shown = [each for each in self.window.findChildren(QDialog) if each.isVisible()]
        shown.sort(key=lambda each: each is QApplication.activeModalWidget())
        for dialog in shown[-1:]:  # only one, since answering it may delete the others
            if self.random.random() < 0.6 and not isinstance(dialog, QFileDialog):
                self.use_a_control(dialog)
            else:
                dialog.reject()

    def file_to_save(self, parent, caption, proposed="", kinds="", *_, **__):
        self.named = self.folder / f"{self.random.randrange(2)}-{Path(proposed).name or 'run.bprun'}"
        self.writable.add(self.named)
        if self.named.suffix == ".py":  # the question about the files beside a script is answered at random
            self.writable.update(self.folder.glob(f"{self.named.stem}.*.safetensors"))
        if self.named.suffix == ".csv" and self.source == str(self.folder / "table.csv"):
            return self.source, ""  # which must be refused
        return str(self.named), ""

    @property
    def source(self):
        return self.window.session.view_state.model.experiment.data.source

    def file_to_open(self, *_, **__):
        return str(self.random.choice(sorted(path for path in self.folder.iterdir() if path.is_file()))), ""


@pytest.mark.timeout(0 if "ACTIONS" in os.environ else 180)
def test_a_random_walk_meets_no_exception_warning_hang_leaked_thread_or_overwritten_file(
    studio, start, tmp_path, monkeypatch, caplog
):
    rows = [f"{i % 7},{i * i % 11},{'ab'[i % 2]}" for i in range(40)]
    (tmp_path / "table.csv").write_text("\n".join(["width,height,kind", *rows]))
    sealed = start()
    sealed.seal.close()
    sealed.save(tmp_path / "sealed.bprun")
    remaining, seed = int(os.environ.get("ACTIONS", 400)), int(os.environ.get("SEED", 0))
    while remaining > 0:  # a new window every so often, so that closing is part of the walk
        student = studio()
        walker = Walker(student.window, tmp_path, seed + remaining)
        monkeypatch.setattr(QFileDialog, "getSaveFileName", walker.file_to_save)
        monkeypatch.setattr(QFileDialog, "getOpenFileName", walker.file_to_open)
        monkeypatch.setattr(
            Run, "save", lambda *given, walker=walker, **options: walker.save_run(*given, **options)
        )
        timer = QTimer(interval=15, timeout=partial(QTimer.singleShot, 0, walker.answer_dialogs))
        timer.start()
        for _ in range(min(remaining, 200)):
            walker.act()
            assert not [each for each in caplog.records if each.levelno >= logging.ERROR], list(walker.trail)
        remaining -= 200
        timer.stop()
        student.window.guards.clear()
        student.window.close()
        walker.check_files()


@pytest.mark.timeout(0 if "WINDOWS" in os.environ else 180)
def test_closing_at_any_moment_of_training_never_aborts(qtbot, start):
    run, chance = start(network={}, competitive={}, training={"epochs": 10**9}), random.Random(0)
    for _ in range(int(os.environ.get("WINDOWS", 15))):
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
