"""Figures from a window that is never on screen."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from simulator.errors import Progress, StudioError, suggestion
from simulator.run import Run
from widgets.exporting.figure import Figure, bring_into_view, write_picture
from widgets.exporting.film import Recording, write_gif
from widgets.main_window import MainWindow
from widgets.panel import panel_classes
from widgets.session import Notice
from widgets.theme import theme

WINDOW_SIZE, PANEL_SIZE = (1440, 870), (800, 560)


def check_panel(run: Run, panel: str) -> None:
    names = [name for name, kind in panel_classes().items() if kind.applies(run.model)]
    if panel and panel not in names:
        raise StudioError(
            f'This experiment has no panel "{panel}". It has window, {", ".join(sorted(names))}.'
            + suggestion(panel, names)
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
    """By the path's suffix. With no panel's name, the whole window."""
    with hidden_window(run, dark) as (window, wait_for):
        width, height = size or (PANEL_SIZE if panel else WINDOW_SIZE)
        if panel:
            bring_into_view(window, panel, large=True)
            widget = window.panel(panel)
            margins = Figure(window, panel).size - widget.size()
            widget.setFixedSize(width - margins.width(), height - margins.height())
            window.resize(width + 400, height + 400)
            widget.refresh()
        else:
            window.resize(width, height + window.height() - Figure(window).size.height())
        wait_for(lambda: window.settled)
        if path.suffix.lower() != ".gif":
            write_picture(Figure(window, panel).drawing(), path)
        else:
            images: list[QImage] = []
            recording = Recording(window, panel, run.snapshot(), frames)
            recording.progressed.connect(progress)
            recording.finished.connect(images.extend)
            wait_for(lambda: bool(images))
            write_gif(images, path)


@contextmanager
def hidden_window(run: Run, dark: bool) -> Iterator[tuple[MainWindow, Callable[[Callable[[], bool]], None]]]:
    problems: list[str] = []

    def hear(notice: Notice | None) -> None:
        if notice and notice.error:
            problems.append(notice.text)

    def wait_for(condition: Callable[[], bool]) -> None:
        while True:
            QTimer.singleShot(30, loop.quit)
            loop.exec()
            if problems:
                raise StudioError(problems[0])
            if condition():
                return

    # Linux's offscreen platform has the system's fonts; elsewhere there is always a window system.
    platform = ["-platform", "offscreen"] * (sys.platform == "linux")
    _ = QApplication.instance() or QApplication(["backprop-studio", *platform])
    loop = QEventLoop()
    with _empty_home():
        theme.choose("dark" if dark else "light")
        window = MainWindow(run)
        try:
            window.session.noticed.connect(hear)
            window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            window.show()
            wait_for(lambda: window.settled)
            yield window, wait_for
        finally:
            window.guards.clear()
            window.close()


@contextmanager
def _empty_home() -> Iterator[None]:
    """So that a figure neither depends on the user's layout nor changes it, nor claims a recovery file."""
    before = os.environ.get("BACKPROP_STUDIO_HOME", "")
    with TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["BACKPROP_STUDIO_HOME"]:
        try:
            yield
        finally:
            os.environ["BACKPROP_STUDIO_HOME"] = before
