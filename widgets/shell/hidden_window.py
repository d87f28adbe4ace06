"""Figures from a window that is never on screen."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEvent, QEventLoop, QPoint, QSize, QSizeF, Qt, QTimer
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QGraphicsView, QScrollBar

from simulator.analysis.rivals.presets import presets
from simulator.base.errors import Progress, StudioError, ignore_progress, suggestion
from simulator.run import Run
from widgets.controls.offscreen import start_application
from widgets.controls.theme import theme
from widgets.features.comparing.compare_panel import ComparePanel
from widgets.features.exporting.animation import as_gif, frame_moves, gif_frame
from widgets.features.exporting.capture import WidgetCapture, as_png
from widgets.features.exporting.figure_alone import close_gaps
from widgets.features.exporting.figure_jobs import report_progress
from widgets.features.exporting.window_view import WindowView
from widgets.features.generalisation.search_panel import SearchPanel
from widgets.features.inspector.witnesses import Witnesses
from widgets.figure_style import MOST_PIXELS, PANEL_SIZE, WINDOW_SIZE, FigureStyle
from widgets.figures import Film, Picture
from widgets.panel import Panel
from widgets.panel.kinds import PANELS
from widgets.session.session import Notice
from widgets.shell.main_window import MainWindow

SPARE_PIXELS = 20  # a panel that grows may enlarge its pictures a little
NO_ROOM = "Part of the panel has no room in the figure. Choose a larger size, or smaller type."
WaitFor = Callable[[Callable[[], bool]], None]  # runs the event loop until a condition holds


def check_panel(run: Run, panel: str) -> None:
    """Refuse a name that is neither "window" nor a panel that applies to the run, and list those that do."""
    names = ["window", *sorted(name for name, kind in PANELS.items() if kind.applies(run.model))]
    if panel in names:
        return
    if panel in PANELS:
        raise StudioError(
            f'The panel "{panel}" does not apply to this experiment. It has {", ".join(names)}.'
        )
    raise StudioError(
        f'There is no panel "{panel}". This experiment has {", ".join(names)}.{suggestion(panel, names)}'
    )


def draw(
    run: Run,
    panel: str,
    style: FigureStyle,
    film: Film | None = None,
    view: WindowView | None = None,
    progress: Progress = ignore_progress,
) -> Picture:
    """A panel, or the whole "window", as it shows the run now. `view` is what a user has chosen in theirs."""
    moves = frame_moves(run, film) if film else []
    with hidden_window(run, style.dark) as (window, wait_for):

        def settle() -> None:
            wait_for(lambda: window.settled and not _awaits_pytorch(window))

        if panel == "window":
            capture = _arrange_window(window, settle, style, view)
        else:
            capture = _arrange_panel(window, settle, panel, style, view)
        page = _page(capture.size, style)
        drawing = capture.drawing()
        note = NO_ROOM if panel != "window" and _overflow(window.panel(panel)) else ""
        frames = []
        for number, move in enumerate(moves):
            progress(number / len(moves))
            move(window.session)
            settle()
            frames.append(gif_frame(capture.drawing().image(page.toSize())))
    return Picture(
        drawing.title,
        (round(page.width()), round(page.height())),
        as_png(drawing, page, style.sharpness),
        drawing.svg(page, style.unit),
        drawing.pdf(page),
        as_gif(frames, film) if film else b"",
        note,
    )


def draw_saved_run(
    path: Path, panel: str, style: FigureStyle, film: Film | None, view: WindowView | None = None
) -> Picture:
    """What `widgets.figure` and the export dialog ask of the drawing process."""
    run = Run.open(path)
    check_panel(run, panel)
    return draw(run, panel, style, film, view, partial(report_progress, path))


def _awaits_pytorch(window: MainWindow) -> bool:
    """Whether a check of a derivative has yet to come back. It is no job of the window's."""
    return any(each.autograd.text().startswith("Asking") for each in window.findChildren(Witnesses))


def _page(laid_out: QSize, style: FigureStyle) -> QSizeF:
    """The figure's size in pixels: the one asked for, unless the widgets needed another."""
    if style.pixels and laid_out.toTuple() == style.layout_size:
        return QSizeF(*style.pixels)
    zoomed = QSizeF(laid_out) * style.zoom
    return zoomed * min(1.0, MOST_PIXELS / max(zoomed.width(), zoomed.height()))


def _arrange_window(
    window: MainWindow, settle: Callable[[], None], style: FigureStyle, view: WindowView | None
) -> WidgetCapture:
    """Give the whole window a figure's size."""
    capture = WidgetCapture(window)
    width, height = style.layout_size or WINDOW_SIZE
    window.resize(width, height + window.height() - capture.size.height())
    if view:
        view.restore(window, settle)
    settle()
    return capture


def _arrange_panel(
    window: MainWindow, settle: Callable[[], None], name: str, style: FigureStyle, view: WindowView | None
) -> WidgetCapture:
    """Show one panel at a figure's size, with no room kept for its buttons."""
    workspace = window.workspace
    workspace.show_panel(name)
    workspace.toggle_maximized(workspace.card_of(name))
    panel = window.panel(name)
    capture = WidgetCapture(window, name)

    def resize(width: int, height: int) -> None:
        margins = capture.size - panel.size()
        panel.setFixedSize(width - margins.width(), height - margins.height())
        window.resize(width + 400, height + 400)  # ample room for the bars and margins around it
        panel.refresh()
        settle()

    resize(*PANEL_SIZE)  # where it has all of its controls
    if view:
        view.restore(window, settle)
    if _start_analysis(panel):
        settle()
    close_gaps(panel)
    width, height = style.layout_size or PANEL_SIZE
    resize(width, height)
    while style.size is None and _overflow(panel) and max(width, height) < MOST_PIXELS:
        missing = _overflow(panel)
        width = min(width + missing.x(), MOST_PIXELS)
        height = min(height + missing.y(), MOST_PIXELS)
        resize(width, height)
    return capture


def _start_analysis(panel: Panel) -> bool:
    """Start what a panel offers first, if it is only a form until then. Returns whether it was one."""
    if isinstance(panel, SearchPanel) and panel.result is None:
        panel.start()
    elif isinstance(panel, ComparePanel) and panel.session.view_state and not panel.race_controller.race:
        panel.set_variants(presets(panel.session.view_state.model)[0].variants)
    else:
        return False
    return True


def _overflow(panel: Panel) -> QPoint:
    """About how much wider and taller a panel must be to show all of itself: nobody can scroll a figure."""
    missing = QPoint()
    for area in panel.findChildren(QAbstractScrollArea):
        if area.isVisible() and not isinstance(area, QGraphicsView):
            across = _hidden_pixels(area.horizontalScrollBar(), area.viewport().width())
            down = _hidden_pixels(area.verticalScrollBar(), area.viewport().height())
            missing = QPoint(max(missing.x(), across), max(missing.y(), down))
    return missing


def _hidden_pixels(bar: QScrollBar, shown: int) -> int:
    """How far a bar scrolls, whether it counts in pixels or in a table's cells."""
    hidden = bar.maximum() * shown // max(1, bar.pageStep())
    return hidden and hidden + SPARE_PIXELS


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
