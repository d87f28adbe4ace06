"""One area of the window: its panels as tabs, and the front one's controls."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QTabBar, QWidget

from widgets.controls import Button, column, holder, row
from widgets.panel import Area, Panel
from widgets.theme import theme


class Card(QWidget):
    turned = Signal()  # another panel is in front
    maximize_toggled = Signal(object)

    def __init__(self, area: Area, panel_named: Callable[[str], Panel | None]) -> None:
        """`panel_named` gives None for a panel that is not built yet; call `turn` once it is."""
        super().__init__()
        self.area = area
        self.front: Panel | None = None
        self.names: list[str] = []
        self._titles: dict[str, str] = {}
        self._wanted: list[str] = []  # the latest wish first
        self._panel_named = panel_named
        self.tabs = QTabBar()
        self.tabs.setExpanding(False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setAccessibleName(f"Panels of the {area}")
        self.tabs.currentChanged.connect(lambda index: self.prefer(self.names[index]))
        self.tabs.tabBarDoubleClicked.connect(lambda: self.maximize_toggled.emit(self))
        self.maximize = Button(
            "",
            lambda: self.maximize_toggled.emit(self),
            role="quiet",
            icon="maximize",
            tip="Maximize or restore",
        )
        self._header = row(self.tabs, self.maximize, spacing=2)
        self._header.setStretch(0, 1)
        theme.dress(heading := holder(self._header))
        self._body = column(heading, spacing=3)
        self._body.addStretch(0)
        self._body.setContentsMargins(12, 6, 8, 7)
        self.setLayout(self._body)
        self.setMinimumSize(190, 90)  # panels squeeze, and never push the window past the screen

    def offer(self, titles: dict[str, str]) -> None:
        """Show tabs for these panels, by name."""
        if titles != self._titles:
            self._titles, self.names = titles, list(titles)
            self.tabs.blockSignals(True)
            while self.tabs.count():
                self.tabs.removeTab(0)
            for title in titles.values():
                self.tabs.addTab(title)
            self.tabs.blockSignals(False)
            self.turn()

    def prefer(self, name: str) -> None:
        """Put a panel in front: now or, if this card does not offer it yet, as soon as it does."""
        self._wanted = [name, *(other for other in self._wanted if other != name)]
        self.turn()

    @property
    def wanted(self) -> str:
        """The name of the panel that is in front, or will be once it is built."""
        return next((each for each in (*self._wanted, *self.names) if each in self.names), "")

    def turn(self) -> None:
        name = self.wanted
        if name:
            self.tabs.blockSignals(True)
            self.tabs.setCurrentIndex(self.names.index(name))
            self.tabs.blockSignals(False)
        old, new = self.front, self._panel_named(name) if name else None
        if old is new or (name and new is None):
            return
        self.front = new
        if old and old.parent() is self:  # another card may have taken it in
            old.hide()
            old.corner_widget.hide()
        if self.front:
            if self.front.parent() is not self:
                self.take_in(self.front)
            self.front.show()
            self.front.corner_widget.show()
        self.turned.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.rect().adjusted(6, 6, -6, -6).contains(event.rect()):
                painter.fillRect(event.rect(), theme.colours.card)
                return
            painter.setPen(theme.colours.line)
            painter.setBrush(QColor(theme.colours.card))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)

    def take_in(self, panel: Panel) -> None:
        panel.hide()
        panel.corner_widget.hide()
        panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._body.insertWidget(1, panel, 1)
        self._header.insertWidget(1, panel.corner_widget)
