"""A row of controls that becomes a column where it would be crushed."""

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QBoxLayout, QLayout, QLayoutItem, QSizePolicy, QWidget

from widgets.controls import row
from widgets.controls.theme import theme

SENTENCE_WIDTH = 130  # pixels, for a part that asks for no width, such as a caption or a legend


class Stacking(QWidget):
    """Holds parts side by side while each has the width that it asks for, and else one below another."""

    def __init__(self, *parts: QWidget | QLayout, spacing: int = 6) -> None:
        super().__init__()
        self.box = row(*parts, spacing=spacing)
        self.setLayout(self.box)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def _shown_parts(self) -> list[QLayoutItem]:
        parts = map(self.box.itemAt, range(self.box.count()))
        return [part for part in parts if part is not None and not part.isEmpty()]

    def minimumSizeHint(self) -> QSize:
        """The width of the column, so that a layout may make the row too narrow."""
        width = max((part.minimumSize().width() for part in self._shown_parts()), default=0)
        return QSize(width, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            widths = [part.sizeHint().width() or theme.px(SENTENCE_WIDTH) for part in self._shown_parts()]
            fits = sum(widths) + self.box.spacing() * (len(widths) - 1) <= self.width()
            self.box.setDirection(
                QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom
            )
        return super().event(event)
