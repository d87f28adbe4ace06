"""One area of the window: its panels as tabs, and the front one's controls."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QTabBar, QWidget

from widgets.controls import STRETCH, Button, column, holder, row
from widgets.controls.theme import theme
from widgets.controls.wheel import accept_only_turns
from widgets.panel import Area, Panel

TAB_GAP = 15  # as in the style sheet


class Card(QWidget):
    """A rounded box that shows one of its panels at a time, under a row of tabs."""

    front_changed = Signal()  # another panel is in front
    maximize_toggled = Signal(object)
    front: Panel | None = None

    def __init__(self, area: Area, panel_named: Callable[[str], Panel | None]) -> None:
        """`panel_named` gives None for a panel that is not built yet; call `update_front` once it is."""
        super().__init__()
        self.area = area
        self.names: list[str] = []
        self._titles: dict[str, str] = {}
        self._tabbed: list[tuple[str, str]] = []  # the names and titles that have room for a tab
        self._wanted: list[str] = []  # the names given to `prefer`, the latest first
        self._panel_named = panel_named
        self.tabs = QTabBar()
        accept_only_turns(self.tabs)
        self.tabs.setExpanding(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setAccessibleName(f"Panels of the {area}")
        self.tabs.currentChanged.connect(lambda index: self.prefer(self._tabbed[index][0]))
        self.tabs.tabBarDoubleClicked.connect(lambda: self.maximize_toggled.emit(self))
        self.maximize = Button(
            "",
            lambda: self.maximize_toggled.emit(self),
            role="quiet",
            icon="maximize",
            tip="Maximize or restore",
        )
        self.others = Button("", self._list_others, role="quiet", icon="down", tip="More panels")
        self.others.hide()
        self._header = row(self.tabs, self.others, STRETCH, self.maximize, spacing=2)
        heading = holder(self._header)
        theme.apply_style(heading)
        self._body = column(heading, spacing=3)
        self._body.addStretch(0)
        self._body.setContentsMargins(12, 6, 8, 7)
        self.setLayout(self._body)
        self.setMinimumSize(190, 90)  # panels squeeze, and never push the window past the screen

    def offer(self, titles: dict[str, str]) -> None:
        """Show tabs for these panels, by name."""
        if titles != self._titles:
            self._titles = titles
            self.names = list(titles)
            self.update_front()

    def prefer(self, name: str) -> None:
        """Put a panel in front: now or, if this card does not offer it yet, as soon as it does."""
        self._wanted = [name, *(other for other in self._wanted if other != name)]
        self.update_front()

    @property
    def wanted(self) -> str:
        """The name of the panel that is in front, or will be once it is built."""
        return next((each for each in (*self._wanted, *self.names) if each in self.names), "")

    def update_front(self) -> None:
        """Show the wanted panel. The old one stays in front until that is built."""
        name = self.wanted
        old = self.front
        new = self._panel_named(name) if name else None
        self.front = old if name and new is None else new
        self._fit_tabs()
        if old is self.front:
            return
        if old and old.parent() is self:  # another card may have adopted it
            old.hide()
            old.corner_widget.hide()
        if self.front:
            if self.front.parent() is not self:
                self.adopt(self.front)
            self.front.show()
            self.front.corner_widget.show()
        self.front_changed.emit()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest) and self.front:
            self._fit_tabs()
        return super().event(event)

    def _fit_tabs(self) -> None:
        """Tabs that have no room go into a menu. The front one always stays."""
        metrics = QFontMetrics(theme.font(bold=True))
        tabbed = dict(self._titles)
        room = self.width() - theme.px(54)  # less the margins and the maximize button
        if self.front:
            room -= self.front.corner_widget.sizeHint().width()
        for name in reversed(self.names):
            needed = sum(metrics.horizontalAdvance(title) + TAB_GAP for title in tabbed.values())
            if tabbed != self._titles:
                needed += theme.px(26)  # for the button that lists the others
            if name != self.wanted and needed > room:
                del tabbed[name]
        self.others.setVisible(tabbed != self._titles)
        self.tabs.blockSignals(True)
        if list(tabbed.items()) != self._tabbed:
            self._tabbed = list(tabbed.items())
            while self.tabs.count():
                self.tabs.removeTab(0)
            for title in tabbed.values():
                self.tabs.addTab(title)
        if tabbed:
            self.tabs.setCurrentIndex(list(tabbed).index(self.wanted))
        self.tabs.blockSignals(False)

    def _list_others(self) -> None:
        menu = QMenu(self.others)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name, title in self._titles.items():
            if (name, title) not in self._tabbed:
                menu.addAction(title, partial(self.prefer, name))
        menu.popup(self.others.mapToGlobal(self.others.rect().bottomLeft()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.rect().adjusted(6, 6, -6, -6).contains(event.rect()):  # clear of the border
                painter.fillRect(event.rect(), theme.colours.card)
                return
            painter.setPen(theme.colours.line)
            painter.setBrush(QColor(theme.colours.card))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)

    def adopt(self, panel: Panel) -> None:
        """Make a panel and its header controls children of this card, hidden for now."""
        panel.hide()
        panel.corner_widget.hide()
        panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._body.insertWidget(1, panel, 1)
        self._header.insertWidget(3, panel.corner_widget)
