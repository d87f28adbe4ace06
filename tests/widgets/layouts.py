from PySide6.QtWidgets import QApplication

TURNS = 10


def finish_layouts():
    """Let Qt lay out what has changed. Each level of nesting, and each scroll bar, takes a turn of its loop.

    Waiting for a time does not do this: on a busy machine, the time can pass within one turn.
    """
    for _ in range(TURNS):
        QApplication.processEvents()
