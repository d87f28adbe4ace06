"""One section of the settings form, which shows only the keys that matter."""

from collections.abc import Collection
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from simulator.base.schema import settings_of
from simulator.model.descriptions import comes_from_table, data_summary
from simulator.model.model import Model
from simulator.model.relevance import is_relevant
from simulator.settings.experiment import Experiment
from simulator.settings.hidden_layers import all_dense, retyped
from simulator.settings.sources import TABLE_KEYS
from widgets.controls import STRETCH, Button, column, holder, label, row
from widgets.features.settings.fields import SettingField, SourceField
from widgets.features.settings.layer_form import LayerForm
from widgets.features.settings.rows import FieldRows
from widgets.session.session import Notice, Session

# The keys of each section that show whenever they matter. All others that a form can edit come under "more".
USUAL = {
    "Data": "data.source data.trials data.delay data.classes data.length",
    "Network": "network.hidden network.activation network.step_at_zero",
    "Training": "training.optimizer training.learning_rate training.schedule_epochs training.schedule_factor "
    "training.saliences training.discount training.batch_size",
    "Competitive layer": "competitive.rule competitive.units competitive.rows competitive.columns "
    "competitive.learning_rate competitive.schedule_epochs competitive.schedule_factor",
}
# Keys that stand right under the one that they belong to, in its section.
_UNDER = {
    "data.source": "keep_weights task shape length",
    "data.classes": "noise train_rows held_out validation",
    "network.activation": "output one_per_class step_at_zero",
    "training.optimizer": "momentum nesterov beta1 beta2 epsilon",
    "training.learning_rate": "schedule schedule_epochs schedule_factor clip",
    "training.batch_size": "weight_decay decay_biases l1 epochs shift flip",
    "competitive.learning_rate": "schedule schedule_epochs schedule_factor half_life",
}
_EDITED_ELSEWHERE = {
    *(f"data.{key}" for key in (*TABLE_KEYS, "x", "y", "text", "seed") if key != "task"),
    *(f"data.{key}" for key in ("held_out_rows", "validation_rows", "added", "erased")),
    *(f"network.{key}" for key in ("start", "frozen", "silenced")),
}


def _ordered_keys(prefix: str, usual: list[str]) -> list[str]:
    """A section's keys from top to bottom: the usual ones first, each with those that belong to it."""
    editable = [
        key
        for key in settings_of(Experiment)
        if key.startswith(f"{prefix}.") and key not in _EDITED_ELSEWHERE
    ]
    keys = []
    for key in (*usual, *editable):
        keys += [key, *(f"{prefix}.{name}" for name in _UNDER.get(key, "").split())]
    if prefix == "training":
        keys.append("seed")
    return [key for key in dict.fromkeys(keys) if key in settings_of(Experiment)]


class FormSection(QWidget):
    """One of the experiment's sections as a heading that folds, and a field for each relevant setting."""

    def __init__(self, title: str, session: Session) -> None:
        super().__init__()
        self._session = session
        self._usual = USUAL[title].split()
        self.prefix = self._usual[0].partition(".")[0]
        self.keys = _ordered_keys(self.prefix, self._usual)
        self.rows = FieldRows([settings_of(Experiment)[key] for key in self.keys], self._commit)
        self.layer_form = LayerForm(session, self._change) if self.prefix == "network" else None
        self.model: Model | None = None
        self._refusal = ""  # why the last edit was refused, while the window says so
        self._only: Collection[str] | None = None
        self.header = Button(title, self.arrange, role="section", icon="down", checkable=True)
        self.header.setChecked(True)
        self.more = Button("more", self.arrange, role="quiet", tip=f"More settings: {title}", checkable=True)
        self.switch = QCheckBox()
        self.switch.setToolTip(f"Whether the experiment has a {title.lower()}")
        self.switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.switch.setAccessibleName(self.switch.toolTip())
        self.switch.clicked.connect(self._switch)
        self.summary = label(role="small", wrap=True)
        self.columns = Button(
            "Columns…",
            partial(session.action_wanted.emit, "table_columns"),
            role="quiet",
            tip="See how the table was read, and choose its target and inputs",
        )
        self._heading = holder(row(self.header, STRETCH, self.columns, self.more, self.switch, spacing=4))
        layout = column(self._heading, self.rows, self.summary, spacing=2)
        if self.layer_form:
            layout.addWidget(self.layer_form)
        self.setLayout(layout)
        session.notice_posted.connect(self._drop_refused_text)

    def show_model(self, model: Model) -> None:
        """Show this model's settings. Beside a network, the competitive layer's section starts folded."""
        if self.prefix == "competitive" and (self.model is None or not model.architecture):
            self.header.setChecked(model.architecture is None)
        self.model = model
        self.arrange()

    def show_only(self, keys: Collection[str] | None) -> None:
        """Show just these settings, with no heading. None lifts the restriction."""
        self._only = keys
        self.arrange()

    def _is_part_of(self, model: Model) -> bool:
        """Whether the experiment has this section. It may lack a network, or a competitive layer."""
        return model.settings.value(self.prefix) is not None

    def _switch(self, on: bool) -> None:
        """Add this section to the experiment, or remove it."""
        self.header.setChecked(True)
        self._session.change({self.prefix: {} if on else None}, failed=self._refused)

    def _commit(self, key: str, value: Any, merge: bool) -> None:
        """Apply an edit. With `merge`, it continues a drag, and joins the last step of Undo."""
        if self.model and not self._is_part_of(self.model):
            return  # the section has gone, and hiding its field ended the typing
        if key == "data.source" and value in SourceField.ACTIONS:
            self.arrange()
            self._session.action_wanted.emit(value)
            return
        if self.model and value in (None, self.model.experiment.value(key)):
            self.arrange()  # the run may not change, and then nothing else would tidy what was typed
        changes = {key: value}
        if self.model and key == "network.hidden" and isinstance(value, list):
            in_force = self.model.settings.value
            changes = retyped(in_force(key), in_force("network.activation"), value)
        self._change(changes, self.rows.field(key), merge=merge)

    def _change(
        self, changes: dict[str, Any], field: SettingField, name: str = "", merge: bool = False
    ) -> None:
        self._session.change(changes, name, merge=merge, failed=partial(self._refused, field=field))

    def _refused(self, message: str, field: SettingField | None = None) -> None:
        self._session.show_error(message)
        self._refusal = message if field else ""
        self.arrange()
        if field:
            field.show_refusal(message)

    def _drop_refused_text(self, notice: Notice | None) -> None:
        """What was refused stays in its field only as long as the message that says why."""
        if notice is None and self._refusal:
            self._refusal = ""
            self.arrange()

    def arrange(self) -> None:
        """Show the fields that matter now, with their values, and hide the rest."""
        model = self.model
        if model is None:
            return
        present = self._is_part_of(model)
        # A setting that stands in the way of an edit must be within reach, even if it does nothing now.
        relevant = [key for key in self.keys if is_relevant(key, model) or (present and key in self._refusal)]
        # A setting that is off its default affects the result, so it is never tucked away.
        changed = [
            key
            for key in relevant
            if model.experiment.value(key) != settings_of(Experiment)[key].field.default
        ]
        always_shown = [key for key in relevant if key in self._usual or key in changed]
        if self._only is not None:
            shown = [key for key in relevant if key in self._only]
        elif self.header.isChecked():
            shown = relevant if self.more.isChecked() else always_shown
        else:
            shown = []
        if self._only is None and not all_dense(model.settings.value("network.hidden") or ()):
            shown = [key for key in shown if key != "network.hidden"]  # the layers are listed below
        for field in self.rows.show_rows(shown, after=self.switch):
            field.show(model)
        if self.layer_form:
            QWidget.setTabOrder(self.rows.last_control or self.switch, self.layer_form.choice)
            unfolded = self.header.isChecked() and self._only is None
            self.layer_form.show_model(model, offered=unfolded and self.more.isChecked(), unfolded=unfolded)
            if self._only is None and not unfolded:
                self.layer_form.hide()
        has_target = model.dataset.supervised
        has_both = bool(model.architecture and model.unit_count)  # a network and a competitive layer
        lists_layers = self.layer_form is not None and not self.layer_form.isHidden()
        self.header.show_icon("down" if shown or lists_layers else "right")
        self.more.setVisible(self.header.isChecked() and len(always_shown) < len(relevant))
        self.switch.setVisible(
            self.prefix in ("network", "competitive") and has_target and (has_both or not present)
        )
        self.switch.setChecked(present)
        self.columns.setVisible(self.prefix == "data" and comes_from_table(model))
        self._heading.setVisible(self._only is None)
        self.summary.setText(
            data_summary(model) if self.prefix == "data" and shown and self._only is None else ""
        )
        self.summary.setVisible(bool(self.summary.text()))
        self.setVisible(bool(relevant or has_target) if self._only is None else bool(shown))
