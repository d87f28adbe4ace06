"""The process around the window: its log, uncaught exceptions, and Ctrl-C."""

import contextlib
import logging
import os
import signal
import sys
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from simulator.base.folders import user_folder
from widgets.session.jobs import explain, log
from widgets.shell.main_window import MainWindow
from widgets.window.placement import keep_on_screen

FRAME_WAIT = 300  # milliseconds, by which a window manager has given the window its frame


def launch(source: str | None) -> int:
    """Show the window, with a lesson or file if one is named, and return the exit status when it closes."""
    _start_log()
    qInstallMessageHandler(_leave_if_there_is_no_screen)
    application = QApplication(["backprop-studio"])
    qInstallMessageHandler(None)
    window = MainWindow()
    if source:
        window.open(source)

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        window.session.pause()
        window.session.show_error(explain(error))

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: application.exit(130))  # a shell's status for Ctrl-C
    window.show()
    QTimer.singleShot(FRAME_WAIT, window, lambda: keep_on_screen(window))
    window.session.garbage_collector.freeze()
    return application.exec()


def _start_log() -> None:
    with contextlib.suppress(OSError):  # with no file to write to, errors go to standard error
        user_folder().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            user_folder() / "errors.log", maxBytes=2**20, backupCount=1, encoding="utf-8"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(handler)


def _leave_if_there_is_no_screen(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """Handle Qt's messages while it starts, so that a fatal one ends the program with advice."""
    if kind == QtMsgType.QtFatalMsg:  # Qt would abort on return
        advice = "To train without one, use: backprop-studio train LESSON or FILE"
        print(f"backprop-studio: Qt cannot reach a display. {advice}", file=sys.stderr, flush=True)
        os._exit(2)
    print(message, file=sys.stderr)
