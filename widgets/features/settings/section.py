"""One section of the settings form, which shows only the keys that matter."""

from collections.abc import Collection
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QWidget

from simulator.base.schema import settings_of
from simulator.model.descriptions import data_summary
from simulator.model.model import Model
from simulator.model.relevance import is_relevant
from simulator.settings.experiment import Experiment
from simulator.settings.sources import BUILT_IN, TABLE_KEYS
from widgets.controls import STRETCH, Button, column, holder, label, plain_tip, row
from widgets.controls.theme import theme
from widgets.features.settings.fields import SettingField, SourceField, field_for
from widgets.session.session import Session

# The first keys of each section. All others that can be edited in a form come under "more".
USUAL = {
    "Data": "data.source data.trials data.classes data.noise data.train_rows data.held_out",
    "Network": "network.hidden network.activation network.output",
    "Training": "training.optimizer training.learning_rate training.batch_size "
    "training.weight_decay training.epochs",
    "Competitive layer": "competitive.rule competitive.units competitive.learning_rate",
}
_EDITED_ELSEWHERE = {
    *(f"data.{key}" for key in (*TABLE_KEYS, "x", "y", "seed")),
    *(f"data.{key}" for key in ("held_out_rows", "validation_rows", "added", "erased")),
    *(f"network.{key}" for key in ("start", "frozen", "silenced")),
}


class FormSection(QWidget):
    """One of the experiment's sections as a heading that folds, and a field for each relevant setting."""

    def __init__(self, title: str, session: Session) -> None:
        super().__init__()
        self._session = session
        self._usual = USUAL[title].split()
        self.prefix = self._usual[0].partition(".")[0]
        others = [
            key
            for key in settings_of(Experiment)
            if key.startswith(f"{self.prefix}.") and key not in _EDITED_ELSEWHERE
        ]
        if self.prefix == "training":
            others.append("seed")
        self.keys = list(dict.fromkeys([*self._usual, *others]))
        self.fields: dict[str, tuple[QLabel, SettingField]] = {}  # made when first shown
        self.model: Model | None = None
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
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._heading = holder(row(self.header, STRETCH, self.columns, self.more, self.switch, spacing=4))
        self.setLayout(column(self._heading, self._grid, self.summary, spacing=2))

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

    def _switch(self, on: bool) -> None:
        """Add this section to the experiment, or remove it."""
        self.header.setChecked(True)
        self._session.change({self.prefix: {} if on else None}, failed=self._refused)

    def _commit(self, key: str, value: Any, merge: bool) -> None:
        """Apply an edit. With `merge`, it continues a drag, and joins the last step of Undo."""
        if (key, value) == ("data.source", SourceField.OPEN):
            self.arrange()
            self._session.action_wanted.emit("open_table")
            return
        if self.model and value in (None, self.model.experiment.value(key)):
            self.arrange()  # the run may not change, and then nothing else would tidy what was typed
        self._session.change({key: value}, merge=merge, failed=self._refused)

    def _refused(self, message: str) -> None:
        self._session.show_error(message)
        self.arrange()

    def _field(self, key: str) -> tuple[QLabel, SettingField]:
        """A setting's label and editor, which are made when first asked for."""
        if key not in self.fields:
            setting = settings_of(Experiment)[key]
            name = label(setting.title, "muted", wrap=True)
            field = field_for(setting, partial(self._commit, key))
            self.fields[key] = name, field
            effect = "Changes at once." if setting.live else "Starts the run again."
            for place, widget in enumerate((name, field.widget)):
                widget.setToolTip(plain_tip(f"{setting.description}\n{effect}"))
                self._grid.addWidget(widget, self.keys.index(key), place)
            field.widget.setObjectName(key)
            field.widget.setAccessibleName(setting.title)
        return self.fields[key]

    def arrange(self) -> None:
        """Show the fields that matter now, with their values, and hide the rest."""
        model = self.model
        if model is None:
            return
        relevant = [key for key in self.keys if is_relevant(key, model)]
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
        for key in (*self.fields, *shown):
            name, field = self._field(key)
            name.setVisible(key in shown)
            field.widget.setVisible(key in shown)
            if key in shown:
                name.setFixedWidth(theme.px(88))
                field.show(model)
        present = model.settings.value(self.prefix) is not None
        has_target = model.dataset.supervised
        has_both = bool(model.architecture and model.unit_count)  # a network and a competitive layer
        self.header.show_icon("down" if shown else "right")
        self.more.setVisible(self.header.isChecked() and len(always_shown) < len(relevant))
        self.switch.setVisible(
            self.prefix in ("network", "competitive") and has_target and (has_both or not present)
        )
        self.switch.setChecked(present)
        self.columns.setVisible(self.prefix == "data" and model.settings.data.source not in BUILT_IN)
        self._heading.setVisible(self._only is None)
        self.summary.setText(
            data_summary(model) if self.prefix == "data" and shown and self._only is None else ""
        )
        self.summary.setVisible(bool(self.summary.text()))
        self.setVisible(bool(relevant or has_target) if self._only is None else bool(shown))
