"""One layer's settings, opened from the diagram."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from simulator.settings.form_words import in_form_words
from widgets.controls import STRETCH, Button, column, label, row
from widgets.controls.forms import Dialog
from widgets.features.settings.fields import SettingField
from widgets.features.settings.layer_form import LayerForm
from widgets.session.session import Notice, Session
from widgets.session.view_state import ViewState


class LayerDialog(Dialog):
    """The form's part for layers, with one of them open. Each edit applies at once, as it does there."""

    def __init__(self, window: QWidget, session: Session, layer: int) -> None:
        super().__init__(window, "Layers")
        self._session = session
        self.form = LayerForm(session, self._change)
        self.refusal = label(role="small", wrap=True)
        self.lay_out(
            column(self.form, self.refusal, STRETCH, row(STRETCH, Button("Close", self.close))), (320, 0)
        )
        if session.view_state:
            self._follow(session.view_state)
        self.form.open_layer(layer)
        session.shown.connect(self._follow)
        session.notice_posted.connect(self._repeat_error)

    def _follow(self, view_state: ViewState) -> None:
        if view_state.model is not self.form.model:
            self.form.show_model(view_state.model, offered=True, unfolded=True)

    def _repeat_error(self, notice: Notice | None) -> None:
        """The dialog may cover the window's banner."""
        self.refusal.setText(in_form_words(notice.text) if notice and notice.error else "")

    def _change(self, changes: dict[str, Any], field: SettingField, name: str) -> None:
        self._session.change(changes, name, failed=partial(self._refused, field))

    def _refused(self, field: SettingField, message: str) -> None:
        self._session.show_error(message)
        self.form.arrange()
        field.show_refusal(message)
