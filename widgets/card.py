"""One area of the window: its panels as tabs, and the front one's controls."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QTabBar

from widgets.controls import Button, column, row
from widgets.panel import Area, Panel


class Card(QFrame):
    turned = Signal()  # another panel is in front
    maximize_toggled = Signal(object)

    def __init__(self, area: Area, panel_named: Callable[[str], Panel]) -> None:
        super().__init__()
        self.setObjectName("card")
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
        self._body = column(self._header, spacing=3)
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
            self._turn()

    def prefer(self, name: str) -> None:
        """Put a panel in front: now or, if this card does not offer it yet, as soon as it does."""
        self._wanted = [name, *(other for other in self._wanted if other != name)]
        self._turn()

    def _turn(self) -> None:
        name = next((each for each in (*self._wanted, *self.names) if each in self.names), "")
        if name:
            self.tabs.blockSignals(True)
            self.tabs.setCurrentIndex(self.names.index(name))
            self.tabs.blockSignals(False)
        old, self.front = self.front, self._panel_named(name) if name else None
        if old is self.front:
            return
        if old and old.parent() is self:  # another card may have taken it in
            old.hide()
            old.corner_widget.hide()
        if self.front:
            if self.front.parent() is not self:
                self.take_in(self.front)
            self.front.show()
            self.front.corner_widget.show()
        self.turned.emit()

    def take_in(self, panel: Panel) -> None:
        panel.hide()
        panel.corner_widget.hide()
        panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._body.addWidget(panel, 1)
        self._header.insertWidget(1, panel.corner_widget)
