"""The settings form. It shows only what makes a difference to the experiment."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QWidget

from widgets.controls import STRETCH, Button, column
from widgets.controls.forms import scrolled
from widgets.controls.theme import theme
from widgets.features.settings.fields import SettingField
from widgets.features.settings.section import USUAL, FormSection
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

LAYOUT_WAIT = 50  # milliseconds


class SettingsPanel(Panel):
    """The form in which the experiment is edited, with one section for each of its parts."""

    name = "settings"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sections = [FormSection(title, session) for title in USUAL]
        self._shown: tuple[object, ...] = ()
        self._only: Collection[str] | None = None
        self.everything = Button(
            "Show all", self._restrict, role="quiet", tip="Show every setting", checkable=True
        )
        self.corner.addWidget(self.everything)
        self.everything.hide()
        form = column(*self.sections, STRETCH, spacing=6)
        form.setContentsMargins(0, 0, 4, 0)
        self._area = scrolled(form)
        self.setLayout(column(self._area))
        self._form = form
        for section in self.sections:
            if section.layer_form:
                section.layer_form.opened.connect(partial(self._scroll_to, section.layer_form))

    def _scroll_to(self, part: QWidget) -> None:
        """Bring a part of the form into view, once its new rows have been laid out."""
        QTimer.singleShot(LAYOUT_WAIT, self, lambda: self._area.ensureWidgetVisible(part, 0, 4))

    def sizeHint(self) -> QSize:
        """All of the form, with no scrolling."""
        return QSize(
            self.width(), max(self._form.heightForWidth(self.width()), self._form.minimumSize().height())
        )

    def field(self, key: str) -> SettingField:
        return next(section.rows.field(key) for section in self.sections if key in section.keys)

    def show_only(self, keys: Collection[str] | None) -> None:
        """Show just these settings until the user asks for all. None lifts the restriction."""
        self._only = keys
        self.everything.setVisible(keys is not None)
        self.everything.setChecked(False)
        self._restrict()

    def _restrict(self) -> None:
        for section in self.sections:
            section.show_only(None if self.everything.isChecked() else self._only)
        self.refresh()

    def draw(self, view_state: ViewState, prepared: None) -> None:
        if (view_state.model, theme.scale) != self._shown:
            self._shown = (view_state.model, theme.scale)
            for section in self.sections:
                section.show_model(view_state.model)
