"""Asking a layout for another height, from a widget whose height follows its width."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget


def update_geometry_soon(widget: QWidget) -> None:
    """Tell the layout of a new size hint. Told while it is resizing the widget, it would not notice."""
    QTimer.singleShot(0, widget, widget.updateGeometry)
