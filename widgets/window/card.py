"""One area of the window: its panels as tabs, and the front one's controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QSplitter, QTabBar, QWidget

from widgets.controls import STRETCH, Button, column, holder, row
from widgets.controls.geometry import update_geometry_soon
from widgets.controls.theme import theme
from widgets.controls.wheel import accept_only_turns
from widgets.panel import Panel
from widgets.panel.kinds import Area

TAB_GAP = 15  # as in the style sheet
CROSS = 16  # the side of a tab's close button, before any zoom


@dataclass(frozen=True, slots=True)
class Tab:
    """A panel that belongs in a card. One that is not open is only listed in the card's menu."""

    name: str
    title: str
    is_open: bool
    closable: bool


class Card(QWidget):
    """A rounded box that shows one of its panels at a time, under a row of tabs."""

    panel_chosen = Signal(str)  # by its tab, or from the menu
    panel_closed = Signal(str)
    maximize_toggled = Signal(object)
    front: Panel | None = None

    def __init__(
        self, column_of_cards: QSplitter, area: Area, panel_named: Callable[[str], Panel | None]
    ) -> None:
        """`panel_named` gives None for a panel that is not built yet; call `update_front` once it is."""
        super().__init__(column_of_cards)
        self.area = area
        self.names: list[str] = []  # of the open panels
        self.wanted = ""  # the name of the panel that is in front, or will be once it is built
        self._all: Sequence[Tab] = ()
        self._tabbed: list[Tab] = []  # those that are open and have room
        self._tabbed_at_scale = 0.0
        self._panel_named = panel_named
        self.tabs = QTabBar()
        accept_only_turns(self.tabs)
        self.tabs.setExpanding(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.setAccessibleName(f"Panels of the {area}")
        self.tabs.currentChanged.connect(lambda index: self.panel_chosen.emit(self._tabbed[index].name))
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
        self._second_line = row(STRETCH)  # for the front panel's controls, if they have no room by its tab
        heading = holder(column(self._header, self._second_line, spacing=0))
        self._body = column(heading, spacing=3)
        self._body.addStretch(0)
        self._body.setContentsMargins(12, 6, 8, 7)
        self.setLayout(self._body)
        theme.apply_style(heading)

    def offer(self, tabs: Sequence[Tab], wanted: str) -> None:
        """Show these tabs, with one of them in front."""
        self._all = tabs
        self.names = [tab.name for tab in tabs if tab.is_open]
        self.wanted = wanted
        self.update_front()

    def update_front(self) -> None:
        """Show the wanted panel. The old one stays in front until that is built."""
        old = self.front if self.front and self.front.parent() is self else None  # unless it has moved
        new = self._panel_named(self.wanted) if self.wanted else None
        self.front = old if self.wanted and new is None else new
        if old and old is not self.front:
            old.hide()
            old.corner_widget.hide()
        if self.front and self.front.parent() is not self:
            self.adopt(self.front)
        self._fit_header()
        if self.front:
            self.front.show()
            self.front.corner_widget.show()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest) and self.front:
            self._fit_header()
        return super().event(event)

    def _fit_header(self) -> None:
        """Tabs that have no room go into a menu. The front one always stays, and its controls go under it."""
        metrics = QFontMetrics(theme.font(bold=True))
        button = theme.px(14) + 12
        margins = self._body.contentsMargins()

        def width_of(tabs: list[Tab]) -> int:
            crosses = sum(theme.px(CROSS) + 4 for tab in tabs if tab.closable)
            menu = button if len(tabs) < len(self._all) else 0
            return sum(metrics.horizontalAdvance(tab.title) + TAB_GAP for tab in tabs) + crosses + menu

        room = self.width() - margins.left() - margins.right() - button
        if self.front and self.front.parent() is self:
            corner = self.front.corner_widget
            needed = corner.sizeHint().width() + 2
            beside = width_of([tab for tab in self._all if tab.name == self.wanted]) + needed <= room
            if beside:
                room -= needed
            if beside and self._header.indexOf(corner) < 0:
                self._header.insertWidget(3, corner)
            elif not beside and self._second_line.indexOf(corner) < 0:
                self._second_line.addWidget(corner)
        tabbed = [tab for tab in self._all if tab.is_open]
        for tab in tabbed[::-1]:
            if tab.name != self.wanted and width_of(tabbed) > room:
                tabbed.remove(tab)
        self.others.setVisible(len(tabbed) < len(self._all))
        self._show_tabs(tabbed)

    def _show_tabs(self, tabbed: list[Tab]) -> None:
        self.tabs.blockSignals(True)
        if tabbed != self._tabbed or theme.scale != self._tabbed_at_scale:
            self._tabbed = tabbed
            self._tabbed_at_scale = theme.scale
            while self.tabs.count():
                self.tabs.removeTab(0)
            for tab in tabbed:
                index = self.tabs.addTab(tab.title)
                if tab.closable:
                    close = partial(self.panel_closed.emit, tab.name)
                    cross = Button("", close, role="cross", icon="close", tip=f"Close {tab.title}")
                    cross.setFixedSize(theme.px(CROSS), theme.px(CROSS))
                    self.tabs.setTabButton(index, QTabBar.ButtonPosition.RightSide, cross)
            update_geometry_soon(self.tabs)
        if tabbed:
            self.tabs.setCurrentIndex([tab.name for tab in tabbed].index(self.wanted))
        self.tabs.blockSignals(False)

    def _list_others(self) -> None:
        """Pop up a menu of the open panels that have no room for a tab, and then of those not yet open."""
        menu = QMenu(self.others)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for is_open in (True, False):
            menu.addSeparator()
            for tab in self._all:
                if tab.is_open == is_open and tab not in self._tabbed:
                    menu.addAction(tab.title, partial(self.panel_chosen.emit, tab.name))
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
