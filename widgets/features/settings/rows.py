"""The rows of a form: each setting's title and editor and, where its text does not fit, all of that text."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from simulator.base.schema import Setting
from widgets.controls import label, plain_tip
from widgets.controls.forms import WholeText
from widgets.controls.theme import theme
from widgets.features.settings.fields import SettingField, field_for

TITLE_WIDTH = 88


class FieldRows(QWidget):
    """A row for each of some settings, in their order. Each is made when it is first wanted."""

    def __init__(
        self, settings: Sequence[Setting], commit: Callable[[str, Any, bool], object], indent: int = 0
    ) -> None:
        """`commit` gets a key, its new value, and whether that continues a drag."""
        super().__init__()
        self._settings = {each.key: each for each in settings}
        self._commit = commit
        self._indent = indent  # of the titles
        self._fields: dict[str, SettingField] = {}
        self._titles: dict[str, QLabel] = {}
        self._whole_texts: dict[str, WholeText] = {}
        self.last_control: QWidget | None = None  # of those shown, for the Tab key to go on from
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(2)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)

    def field(self, key: str) -> SettingField:
        if key not in self._fields:
            self._add_row(self._settings[key])
        return self._fields[key]

    def show_rows(self, keys: Collection[str], after: QWidget) -> list[SettingField]:
        """Show just these rows, and return their editors. The Tab key comes to them `after` that control."""
        shown = [self.field(key) for key in self._settings if key in keys]
        for key, field in self._fields.items():
            self._titles[key].setFixedWidth(theme.px(TITLE_WIDTH))
            self._titles[key].setVisible(key in keys)
            field.widget.setVisible(key in keys)
            if key in self._whole_texts and key not in keys:
                self._whole_texts[key].hide()
        controls = [control for field in shown for control in _tab_stops(field.widget)]
        for earlier, later in pairwise([after, *controls]):
            QWidget.setTabOrder(earlier, later)
        self.last_control = controls[-1] if controls else None
        self.setVisible(bool(shown))
        return shown

    def _add_row(self, setting: Setting) -> None:
        key = setting.key
        self._titles[key] = title = label(setting.title, "muted", wrap=True)
        title.setIndent(self._indent)
        self._fields[key] = field = field_for(setting, partial(self._commit, key))
        grid_row = 2 * list(self._settings).index(key)
        effect = "Changes at once." if setting.live else "Starts the run again."
        for place, widget in enumerate((title, field.widget)):
            widget.setToolTip(plain_tip(f"{setting.description}\n{effect}"))
            self._grid.addWidget(widget, grid_row, place)
            widget.hide()
        field.widget.setObjectName(key)
        field.widget.setAccessibleName(setting.title)
        if field.is_typed:
            self._whole_texts[key] = WholeText(field.line, self)
            self._grid.addWidget(self._whole_texts[key], grid_row + 1, 0, 1, 2)


def _tab_stops(editor: QWidget) -> Iterable[QWidget]:
    """The editor itself or, if it only holds controls, those."""
    if editor.focusPolicy() != Qt.FocusPolicy.NoFocus:
        return [editor]
    return [child for child in editor.children() if isinstance(child, QWidget)]
