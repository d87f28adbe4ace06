"""Figures from a window that is never on screen."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QScrollArea

from simulator.analysis.rivals.presets import presets
from simulator.base.errors import Progress, StudioError, suggestion
from simulator.run import Run
from widgets.controls.offscreen import start_application
from widgets.controls.theme import theme
from widgets.features.comparing.compare_panel import ComparePanel
from widgets.features.exporting.animation import Recording, write_gif
from widgets.features.exporting.capture import WidgetCapture, as_png, bring_into_view, write_picture
from widgets.features.exporting.vector_drawing import VectorDrawing
from widgets.features.generalisation.search_panel import SearchPanel
from widgets.figures import MOST_PIXELS
from widgets.panel import Panel
from widgets.session.session import Notice
from widgets.shell.main_window import PANELS, MainWindow

WINDOW_SIZE = (1440, 870)
PANEL_SIZE = (800, 560)
SPARE_PIXELS = 20  # a panel that loses its scroll bar is wider, and its pictures grow a little
WaitFor = Callable[[Callable[[], bool]], None]  # runs the event loop until a condition holds


def check_panel(run: Run, panel: str) -> None:
    """Refuse a name that is neither "window" nor a panel that applies to the run, and list those that do."""
    names = ["window", *sorted(kind.name for kind in PANELS if kind.applies(run.model))]
    if panel in names:
        return
    if any(kind.name == panel for kind in PANELS):
        raise StudioError(
            f'The panel "{panel}" does not apply to this experiment. It has {", ".join(names)}.'
        )
    raise StudioError(
        f'There is no panel "{panel}". This experiment has {", ".join(names)}.{suggestion(panel, names)}'
    )


def write_figure(
    run: Run,
    path: Path,
    panel: str,
    size: tuple[int, int] | None,
    dark: bool,
    frames: int,
    progress: Progress,
) -> None:
    """Write a picture or an animation, by the path's suffix."""
    if path.suffix.lower() != ".gif":
        write_picture(draw(run, panel, size, dark), path)
        return
    images: list[QImage] = []
    with hidden_window(run, dark) as (window, wait_for):
        shown = _arrange(window, wait_for, panel, size)
        recording = Recording(window, shown, run.snapshot(), frames)
        recording.progressed.connect(progress)
        recording.finished.connect(images.extend)
        wait_for(lambda: bool(images))
    write_gif(images, path)


def draw(run: Run, panel: str, size: tuple[int, int] | None, dark: bool) -> VectorDrawing:
    """A panel, or the whole "window", as it shows the run now."""
    with hidden_window(run, dark) as (window, wait_for):
        return WidgetCapture(window, _arrange(window, wait_for, panel, size)).drawing()


def draw_saved_run(
    path: Path, panel: str, size: tuple[int, int] | None, dark: bool
) -> tuple[str, tuple[int, int], bytes, bytes]:
    """What `widgets.figure` asks of the drawing process: a figure's title, size, PNG and SVG."""
    run = Run.open(path)
    check_panel(run, panel)
    drawing = draw(run, panel, size, dark)
    return drawing.title, (drawing.size.width(), drawing.size.height()), as_png(drawing), drawing.svg()


def _arrange(window: MainWindow, wait_for: WaitFor, panel: str, size: tuple[int, int] | None) -> str:
    """Show the panel or the window at a size, and return the name by which `WidgetCapture` knows it."""
    if panel == "window":
        width, height = size or WINDOW_SIZE
        window.resize(width, height + window.height() - WidgetCapture(window).size.height())
        wait_for(lambda: window.settled)
        return ""
    bring_into_view(window, panel, large=True)
    widget = window.panel(panel)

    def resize(width: int, height: int) -> None:
        margins = WidgetCapture(window, panel).size - widget.size()
        widget.setFixedSize(width - margins.width(), height - margins.height())
        window.resize(width + 400, height + 400)  # ample room for the bars and margins around it
        widget.refresh()
        wait_for(lambda: window.settled)

    resize(*(size or PANEL_SIZE))
    if _start_analysis(widget):
        wait_for(lambda: window.settled)
    overflow = _overflow(widget)
    if size is None and overflow:
        resize(PANEL_SIZE[0], min(PANEL_SIZE[1] + overflow + SPARE_PIXELS, MOST_PIXELS))
    return panel


def _start_analysis(panel: Panel) -> bool:
    """Start what a panel offers first, if it is only a form until then. Returns whether it was one."""
    if isinstance(panel, SearchPanel):
        panel.start()
    elif isinstance(panel, ComparePanel) and panel.session.view_state:
        panel.set_variants(presets(panel.session.view_state.model)[0].variants)
    else:
        return False
    return True


def _overflow(panel: Panel) -> int:
    """How many pixels taller a panel must be to show all of itself, since nobody can scroll a figure."""
    areas = [area for area in panel.findChildren(QScrollArea) if area.isVisible()]
    return max((area.verticalScrollBar().maximum() for area in areas), default=0)


@contextmanager
def hidden_window(run: Run, dark: bool) -> Iterator[tuple[MainWindow, WaitFor]]:
    """A window on a copy of the run that is never on screen, with a way to wait for it."""
    problems: list[str] = []

    def collect_error(notice: Notice | None) -> None:
        if notice and notice.error:
            problems.append(notice.text)

    def wait_for(condition: Callable[[], bool]) -> None:
        # It must hold twice in a row, since layouts follow a drawing only on later turns of the loop.
        times_held = 0
        while times_held < 2:
            QTimer.singleShot(15, loop.quit)
            loop.exec()
            if problems:
                raise StudioError(problems[0])
            times_held = times_held + 1 if condition() else 0

    start_application()
    loop = QEventLoop()
    with _empty_home():
        theme.choose("dark" if dark else "light")
        window = MainWindow(run)
        try:
            window.session.notice_posted.connect(collect_error)
            window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            window.show()
            wait_for(lambda: window.settled)
            yield window, wait_for
        finally:
            window.guards.clear()
            window.close()
            window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # no event loop is running


@contextmanager
def _empty_home() -> Iterator[None]:
    """Use an empty user folder, so that a figure leaves the user's layout and recovery files alone."""
    before = os.environ.get("BACKPROP_STUDIO_HOME", "")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["BACKPROP_STUDIO_HOME"] = folder
        try:
            yield
        finally:
            os.environ["BACKPROP_STUDIO_HOME"] = before
