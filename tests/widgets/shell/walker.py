"""A user who does whatever the window offers, at random."""

import random
import sys
import time
import traceback
from collections import deque
from functools import cache
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

from simulator import Run
from simulator.lessons import course
from simulator.lessons.markup import spans
from widgets.features.course.controller import LessonController

SAVE = Run.save
HANG_SECONDS = 150
TYPED = [
    *["0", "1", "2", "3", "7", "0.01", "0.3", "0,5", "1e6", "-1", "", "8, 8", "40", "1/3", "1e300"],
    *["none", "full", "relu", "<b>x", "A+, AB-", "x * sin(x)", "a b c", "the cat", "1 2 3 4", "gru 3"],
]
PROSE = "The cat sat on the mat.\nA dog came by, and saw <b>it</b> there!\nOff they ran.\n" * 6
COPIED = ["[[0.1, 0.4], [0.8, 0.6]]", "1 0", "a\tb\n1\t2\n3\t4\n5\t7", PROSE, ""]
KEYS = [
    *[Qt.Key_Up, Qt.Key_Down, Qt.Key_Left, Qt.Key_Right, Qt.Key_PageDown, Qt.Key_Tab, Qt.Key_Delete],
    *[Qt.Key_W, Qt.Key_F, Qt.Key_Plus, Qt.Key_Minus, Qt.Key_Return, Qt.Key_Escape],
]
QT_CONTROLS = (
    QAbstractButton,
    QAbstractSlider,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QAbstractItemView,
)
INPUT_HANDLERS = {"mousePressEvent", "mouseReleaseEvent", "mouseMoveEvent", "keyPressEvent", "wheelEvent"}
FREQUENT = [
    *["play", "step", "step", "step", "step_back", "undo", "undo", "open", "save"],
    *["by_neuron", "by_phase", "by_epoch"],
]


@cache
def takes_input(kind):
    """Whether a class of widget is one of Qt's controls, or one of ours that answers the mouse or keys."""
    ours = [each for each in kind.__mro__ if each.__module__.startswith("widgets.")]
    return issubclass(kind, QT_CONTROLS) or any(INPUT_HANDLERS & vars(each).keys() for each in ours)


class Walker:
    """Uses one window, and mostly does not wait for the results.

    `runs` lists, for each panel's name, the saved runs that it applies to. `reached` gathers those drawn.
    """

    def __init__(self, window, folder, seed, runs, reached):
        self.window, self.folder, self.random = window, folder, random.Random(seed)
        self.runs, self.reached = runs, reached
        self.visited = None  # the name of the panel whose controls are used most
        self.trail = deque(maxlen=12)
        self.owners = {}  # of each saved run, the piece of work that was last opened from it or saved as it
        self.writable = set()  # the files that a save dialog has named
        self.named = self.opened = None
        self.contents = self.read_files()
        window.session.replaced.connect(lambda first: setattr(self, "opened", first.identity))
        window.session.shown.connect(self.note_drawn_panels)
        window.file_opened.connect(lambda name: self.owners.setdefault(Path(name), set()).add(self.opened))

    def note_drawn_panels(self):
        self.reached.update(each.name for each in self.window.workspace.visible_panels() if not each.stale)

    def read_files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("[!.]*") if path.is_file()}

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
        weights = {
            self.use_a_control: 22,
            self.use_the_visited_panel: 30,
            self.pick_from_a_menu: 13,
            self.pick_a_frequent_action: 17,
            self.visit_a_panel: 5,
            self.open_a_lesson: 1,
            self.follow_a_link: 3,
            self.resize: 2,
            self.linger: 7,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()
        QApplication.processEvents()

    def wait_until(self, condition):
        deadline = time.monotonic() + HANG_SECONDS
        while not (condition() or self.window.session.closed):
            assert time.monotonic() < deadline, self.describe_hang()
            QTest.qWait(1)
            time.sleep(0.004)  # `qWait` keeps Python's lock from the other threads

    def wait_for_the_screen(self):
        def is_drawn():
            self.window.session.pause()  # each time, since a lesson's link plays only once its run is ready
            return self.window.session.caught_up and self.window.frames.idle

        self.wait_until(is_drawn)

    def describe_hang(self):
        session = self.window.session
        stacks = ["".join(traceback.format_stack(frame, 8)) for frame in sys._current_frames().values()]
        state = f"jobs {[job.title for job in session.jobs.running]}, caught up {session.caught_up}"
        return "\n".join([f"The window hangs after {list(self.trail)}, with {state}. Threads:", *stacks])

    def open(self, name):
        self.trail.append(f"open {Path(name).name}")
        self.window.open(str(name))

    def open_a_lesson(self):
        self.open(self.random.choice(sorted(course.names())))
        self.visited = "lesson"

    def follow_a_link(self):
        controller = self.window.findChild(LessonController)
        passages = controller.lesson.plan.passages() if controller.lesson else []
        if links := [span.link for _, text in passages for span in spans(text) if span.link]:
            link = self.random.choice(links)
            self.trail.append(f"link {link.verb}:{link.target}")
            controller.follow(link)

    def visit_a_panel(self):
        """Bring a panel to the front, if possible one that is yet to be drawn, on a run that suits it."""
        name = self.random.choice(sorted(self.runs.keys() - self.reached or self.runs))
        if name not in self.window.workspace.applicable() or self.random.random() < 0.3:
            self.open(self.random.choice(self.runs[name]))
            self.wait_for_the_screen()
        self.trail.append(f"show {name}")
        self.visited = name
        self.window.session.panel_wanted.emit(name)
        if name not in self.reached:
            self.wait_for_the_screen()

    def use_the_visited_panel(self):
        shown = [each for each in self.window.workspace.visible_panels() if each.name == self.visited]
        panel = self.random.choice(shown or self.window.workspace.visible_panels() or [None])
        self.use_a_control(panel and self.random.choice([panel, panel, panel, panel.corner_widget]))

    def pick_from_a_menu(self):
        names = [name for name, (_, action) in self.window.action_table.rows.items() if action.isEnabled()]
        self.trigger(self.random.choice([name for name in names if name != "quit"]))

    def pick_a_frequent_action(self):
        self.trigger(self.random.choice(FREQUENT))

    def trigger(self, name):
        self.trail.append(name)
        QApplication.clipboard().setText(self.random.choice(COPIED))
        self.window.action_table[name].trigger()

    def resize(self):
        self.window.resize(self.random.randint(960, 1600), self.random.randint(540, 1000))

    def linger(self):
        end = time.monotonic() + self.random.choice([0.005, 0.02, 0.06])
        self.wait_until(lambda: time.monotonic() > end)

    def use_a_control(self, within=None):
        found = (within or self.window).findChildren(QWidget)
        usable = [each for each in found if takes_input(type(each)) and each.isVisible() and each.isEnabled()]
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
        elif isinstance(control, QLineEdit | QPlainTextEdit) and self.random.random() < 0.9:
            self.type_into(control)
        elif isinstance(control, QTabBar) and control.count():
            control.setCurrentIndex(self.random.randrange(control.count()))
        elif not isinstance(control, QComboBox | QTabBar):
            self.drag_over(control.viewport() if isinstance(control, QAbstractScrollArea) else control)
            QTest.keyClick(control, self.random.choice(KEYS))

    def type_into(self, box):
        box.selectAll()
        if self.random.random() < 0.15:
            QApplication.clipboard().setText(self.random.choice(COPIED))
            QTest.keyClick(box, Qt.Key_V, Qt.ControlModifier)
        else:
            QTest.keyClick(box, Qt.Key_Delete)
            QTest.keyClicks(box, self.random.choice(TYPED))
        QTest.keyClick(box, Qt.Key_Return)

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
        if self.random.random() < 0.15:
            QTest.mouseDClick(widget, Qt.LeftButton, pos=end)
        elif self.random.random() < 0.15:
            event = QContextMenuEvent(QContextMenuEvent.Mouse, end, widget.mapToGlobal(end))
            QApplication.sendEvent(widget, event)

    def answer_dialogs(self):
        """Called through two timers: a dialog may run an event loop of its own, even from in here."""
        if popup := QApplication.activePopupWidget():
            entries = [each for each in popup.actions() if each.isEnabled() and not each.menu()]
            if entries and isinstance(popup, QMenu):
                entry = self.random.choice(entries)
                self.trail.append(f"menu {entry.text()}")
                popup.setActiveAction(entry)
                QTest.keyClick(popup, Qt.Key_Return)
                return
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

    def files_to_open(self, *_, **__):
        return [self.file_to_open()[0]], ""

    def folder_to_open(self, *_, **__):
        return str(self.folder / "pictures")
