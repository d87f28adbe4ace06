"""The window that features are installed in. It only composes: bars, panels and features do the work."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QChildEvent, QCoreApplication, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QWidget

from simulator.base.errors import StudioError
from simulator.opening import FIRST_EXPERIMENT, locate, open_any
from simulator.run import Run
from widgets.controls import column
from widgets.controls.actions import Actions
from widgets.controls.theme import theme
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState
from widgets.window.banner import Banner
from widgets.window.frames import Frames
from widgets.window.paint_delay import PaintDelay
from widgets.window.placement import place, remember_place
from widgets.window.splash import Splash
from widgets.window.timeline_bar import TimelineBar
from widgets.window.transport import Transport
from widgets.window.workspace import Workspace

Opener = Callable[[str], bool]  # given a name to open, it says whether it has taken it


class _Page(QWidget):
    """The background behind the bars and cards."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.colours.page)


class Window(QMainWindow):
    """What a feature can reach: the session, the panels, the actions, and the way to open files."""

    file_opened = Signal(str)  # by `open`, where no opener took the name
    resized = Signal()

    def __init__(self, run: Run | None, install_features: Callable[["Window"], None]) -> None:
        """Show a copy of `run`, or the first experiment. The bars need the actions that the features add."""
        super().__init__()
        theme.choose()
        self.setWindowTitle("Backprop Studio")
        self.setWindowIcon(theme.icon("app"))
        self._first_update = run.update if run else 0
        # Each is asked before the run is replaced or the window closes, and may refuse by returning False.
        self.guards: list[Callable[[], bool]] = []
        self.openers: list[Opener] = []
        self.on_close: list[Callable[[], object]] = []  # called once the threads have stopped
        # A program that passes a run expects Step to train it.
        self.session = Session(self, steps_inside=run is None)
        copy = run and run.copy()
        self.session.open(lambda progress: copy or Run(FIRST_EXPERIMENT))
        self.workspace = Workspace(self.session)
        self.frames = Frames(self.session, self.workspace)
        self.banner = Banner(self.session)
        self.action_table = Actions(self)
        install_features(self)
        self.transport = Transport(self.session, self.action_table)
        self.timeline = TimelineBar(self.session, self.action_table)
        self.splash = Splash(self.session)
        layout = column(self.transport, self.splash, self.workspace, self.timeline, spacing=0)
        layout.setStretchFactor(self.splash, 1)
        layout.setStretchFactor(self.workspace, 1)
        self.workspace.hide()
        page = _Page()
        page.setLayout(layout)
        self.setCentralWidget(page)
        self.banner.float_over(self.menuBar(), self.timeline)
        page.setFocus()
        theme.apply_style(self.menuBar(), self.transport, self.banner, self.splash, self.timeline)
        theme.changed.connect(self.update)
        self.paint_delay = PaintDelay(self, lambda: self.frames.showing_arrangement and theme.visible_settled)
        for signal in (theme.changed, self.workspace.rearranged):
            signal.connect(self.paint_delay.begin)
        self.session.shown.connect(self._after_frame)
        self.session.action_wanted.connect(lambda name: self.action_table[name].trigger())
        self.session.pace_changed.connect(self.action_table.refresh)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._shut_down)
        place(self)

    @property
    def shown_update(self) -> int:
        """The update of the snapshot on screen."""
        return self.session.view_state.snapshot.update if self.session.view_state else self._first_update

    @property
    def settled(self) -> bool:
        """Whether every command and job so far has finished, and the panels show the result."""
        drawn = self.frames.idle and theme.settled and not self.paint_delay.active
        return self.session.caught_up and drawn and not self.session.jobs.running

    def panel(self, name: str) -> Panel:
        return self.workspace.panel(name)

    def open(self, name: str) -> None:
        """Open a lesson or a file, if the user lets the present run go."""
        try:
            locate(name)
        except StudioError as error:
            self.session.show_error(str(error))
            return
        if self.may_discard() and not any(opener(name) for opener in self.openers):
            self.session.open(partial(open_any, name), done=lambda: self.file_opened.emit(name))

    def may_discard(self) -> bool:
        """Whether the run may be replaced or closed. The guards may ask the user."""
        return all(guard() for guard in self.guards)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.closed:
            return
        if not self.may_discard():
            event.ignore()
            return
        if self.session.view_state:
            remember_place(self)
            self.workspace.remember()
        self.hide()
        self._shut_down()

    def _shut_down(self) -> None:
        self.frames.close()
        self.session.close()
        while self.on_close:
            self.on_close.pop()()
        if QGuiApplication.platformName() == "offscreen":
            QGuiApplication.clipboard().clear()  # that platform frees it after Python has gone, and crashes

    def childEvent(self, event: QChildEvent) -> None:
        """Give each dialog and menu the theme's style sheet, just before it is first shown."""
        if event.polished():
            child = event.child()
            if isinstance(child, QDialog | QMenu):
                theme.apply_style(child)
        super().childEvent(event)

    def _after_frame(self, view_state: ViewState) -> None:
        if self.workspace.isHidden():
            self.splash.hide()
            self.workspace.show()
        if not view_state.playing_fast:
            self.action_table.refresh()
