"""An application for drawing into files, in a process that shows no window."""

import sys

from PySide6.QtWidgets import QApplication


def start_application() -> None:
    """Make the process's QApplication, if it has none. It needs no display."""
    # Linux's offscreen platform has the system's fonts; elsewhere there is always a window system.
    platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
    _ = QApplication.instance() or QApplication(["backprop-studio", *platform])
