import threading
from functools import partial

import pytest
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QAction

from simulator import Experiment, Run
from simulator.model.torch_process import torch_process
from tests.widgets.layouts import finish_layouts
from widgets import MainWindow
from widgets.controls.theme import theme


class Student:
    """Uses a window through its mouse, keys and menus, and waits for the screen to catch up."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session

    @property
    def snapshot(self):
        return self.session.view_state.snapshot

    def wait(self, seconds):
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()
        finish_layouts()

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()))

    def settle(self):
        self.until(lambda: self.window.settled)

    def open(self, run):
        """Show a copy of another run, in the usual layout. It is much quicker than another window."""
        self.window.workspace.restore_default()
        self.session.open(lambda progress: run.copy())
        self.settle()

    def panel(self, name):
        """Bring a panel to the front."""
        self.window.workspace.show_panel(name)
        self.settle()
        return self.window.panel(name)

    def trigger(self, name):
        self.window.findChild(QAction, name).trigger()
        self._catch_up()

    def click(self, widget, at=None):
        self.qtbot.mouseClick(
            widget, Qt.LeftButton, pos=widget.rect().center() if at is None else at.toPoint()
        )
        self._catch_up()

    def click_plot(self, plot, x, y):
        self.click(plot.viewport(), plot.pixel_of(x, y))

    def press(self, key, modifier=Qt.NoModifier):
        self.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifier)
        self._catch_up()

    def type(self, line, text):
        line.setFocus()
        line.selectAll()
        self.qtbot.keyClicks(line, text)
        self.qtbot.keyClick(line, Qt.Key_Return)
        self._catch_up()

    def choose(self, box, text):
        box.setCurrentIndex(box.findText(text))
        assert box.currentText() == text
        box.activated.emit(box.currentIndex())
        self._catch_up()

    def _catch_up(self):
        if not self.session.playing:
            self.settle()


@pytest.fixture
def qtbot(qtbot):
    """Its waits give up after two minutes. The usual five seconds can pass on a busy machine."""
    for name in ("waitUntil", "waitSignal", "waitActive"):
        setattr(qtbot, name, partial(getattr(qtbot, name), timeout=120_000))
    return qtbot


@pytest.fixture(autouse=True, scope="session")
def one_pytorch_process():
    """A closing window ends its calls to PyTorch, but leaves the process, which takes seconds to start."""

    def end_calls():
        with torch_process._lock:
            queue, torch_process._queue = torch_process._queue, None
        if queue:
            queue.shutdown(cancel_futures=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch_process, "close", end_calls)
        yield
    torch_process.close()


@pytest.fixture
def studio(qtbot):
    """Open a window on a run, on an experiment's sections, or on the first experiment.

    Its arithmetic is open, as it is after a step, unless the test is of the `first_screen`.
    """
    threads, windows = set(threading.enumerate()), []

    def open_window(run=None, size=(1280, 720), first_screen=False, **sections):
        window = MainWindow(Run(Experiment.from_dict(sections)) if sections else run)
        windows.append(window)
        window.resize(*size)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        student = Student(qtbot, window)
        student.settle()
        if not first_screen:
            window.workspace.suggest_panel("chain_rule")
            student.settle()
        return student

    yield open_window
    for window in windows:
        window.guards.clear()
        window.close()
        window.deleteLater()
    qtbot.wait(1)
    theme.choose("system", presenting=False)
    assert not [each for each in set(threading.enumerate()) - threads if _outlives_its_window(each)]


def _outlives_its_window(thread):
    """Python keeps a stand-in for ever for each of Qt's threads. An abandoned slow update ends by itself."""
    if isinstance(thread, threading._DummyThread):
        return False
    if thread.name == "slow update":
        thread.join(60)
    return thread.is_alive()
