"""Painting into a PDF, for worked solutions and for figures."""

from collections.abc import Callable

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter


def pdf_of(title: str, paper: QPageSize, margins: QMarginsF, paint: Callable[[QPdfWriter], object]) -> bytes:
    """The PDF that `paint` draws on the writer that it is given. `margins` are in millimetres."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setCreator("Backprop Studio")
    writer.setPageSize(paper)
    writer.setPageMargins(margins, QPageLayout.Unit.Millimeter)
    paint(writer)
    return bytes(buffer.data().data())
