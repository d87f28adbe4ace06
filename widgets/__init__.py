"""The window. It draws snapshots and sends commands; the mathematics is in `simulator`."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from widgets.figures import figure
    from widgets.shell.main_window import MainWindow
    from widgets.solutions import solve

__all__ = ["MainWindow", "figure", "solve"]

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"  # or it would pick PyQt, where that is installed
os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")  # or each large fill would wait for the trainer's core


def __getattr__(name: str) -> Any:
    """Import the public names on first use, so that a missing library can be reported before Qt loads."""
    if name == "MainWindow":
        from widgets.shell.main_window import MainWindow

        return MainWindow
    if name == "figure":
        from widgets.figures import figure

        return figure
    if name == "solve":
        from widgets.solutions import solve

        return solve
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
