"""Every action is a row of data, and gets its menu entry and shortcut from that row."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

MENUS = ("&File", "&Edit", "&Run", "&Analyse", "&View", "&Course", "&Help")


@dataclass(frozen=True, slots=True)
class Action:
    """One thing that the user can do from a menu or a shortcut."""

    name: str  # the QAction's object name
    menu: str  # such as "File", or "File/Export" for a submenu
    text: str
    trigger: Callable[[], object]
    shortcut: str = ""
    tip: str = ""
    checked: Callable[[], bool] | None = None  # makes it checkable
    enabled: Callable[[], bool] | None = None


class Actions:
    """A window's table of actions. It builds the menus, and gives each QAction by name."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._menus = {title.replace("&", ""): window.menuBar().addMenu(title) for title in MENUS}
        self.rows: dict[str, tuple[Action, QAction]] = {}
        for menu in self._menus.values():
            menu.menuAction().setVisible(False)
            menu.aboutToShow.connect(self.refresh)

    def __getitem__(self, name: str) -> QAction:
        return self.rows[name][1]

    def menu(self, path: str) -> QMenu:
        """The menu at a path such as "File/Export", which is made and shown if need be."""
        if path not in self._menus:
            parent, _, title = path.rpartition("/")
            self._menus[path] = self.menu(parent).addMenu(title)
        self._menus[path].menuAction().setVisible(True)
        self._menus[path].setToolTipsVisible(True)
        return self._menus[path]

    def add(self, *group: Action) -> None:
        """Add a group, set off from those before it in its menu."""
        self.menu(group[0].menu).addSeparator()
        for row in group:
            action = QAction(row.text, self._window)
            action.setObjectName(row.name)
            action.setShortcut(QKeySequence(row.shortcut))
            action.setToolTip(row.tip)
            action.setCheckable(row.checked is not None)
            # A checkable action also answers to `setChecked`, as programs that drive the window expect.
            signal = action.toggled if row.checked else action.triggered
            signal.connect(lambda _=False, row=row: self._perform(row))
            self.menu(row.menu).addAction(action)
            self.rows[row.name] = row, action
        self.refresh()

    def _perform(self, row: Action) -> None:
        """Trigger an action, unless its check mark was only being brought up to date by `refresh`."""
        if row.checked is None or row.checked() != self[row.name].isChecked():
            row.trigger()
            self.refresh()

    def refresh(self) -> None:
        """Bring every action's checked and enabled state up to date."""
        for row, action in self.rows.values():
            if row.checked:
                action.setChecked(row.checked())
            if row.enabled:
                action.setEnabled(row.enabled())
