"""The editor that suits each setting, chosen from its schema."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSlider, QWidget

from simulator.base.schema import Setting
from simulator.model.model import Model
from simulator.settings.display_names import name_of
from simulator.settings.sources import BUILT_IN
from simulator.settings.typed import as_text, from_text
from widgets.controls import Choice, column, holder, row
from widgets.controls.forms import entry
from widgets.controls.theme import restyle, theme

Commit = Callable[[Any, bool], object]  # the new value, and whether it continues a drag


class SettingField:
    """The editor of one setting. It shows the value in force, with "auto" decided, and commits edits."""

    widget: QWidget

    def __init__(self, setting: Setting, commit: Commit) -> None:
        self.setting = setting
        self.commit = commit

    def show(self, model: Model) -> None:
        raise NotImplementedError

    def value(self, model: Model) -> Any:
        return model.settings.value(self.setting.key)


class TextField(SettingField):
    """A setting that is typed."""

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self.widget = self.line = entry(setting.title)
        self.line.editingFinished.connect(self._finish)

    def _finish(self) -> None:
        if self.line.isModified():
            self.line.setModified(False)
            self.commit(from_text(self.setting, self.line.text()), False)

    def show(self, model: Model) -> None:
        if not self.line.isModified():
            self.line.setText(as_text(self.value(model)))
            self.line.setCursorPosition(0)
            restyle(self.line, "automatic", model.experiment.value(self.setting.key) == "auto")


class _WheelIgnoringSlider(QSlider):
    """A slider that leaves the wheel to the form around it."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a setting must not change it


class SliderField(TextField):
    """A number with a slider beside it."""

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self.slider = _WheelIgnoringSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(setting.title)
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._counts_rows = setting.key == "data.train_rows"  # otherwise it runs from 0 to 1, in hundredths
        self._dragging = False
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderReleased.connect(self._release)
        self.line.setStyleSheet("padding-left: 3px; padding-right: 1px")
        self.widget = holder(row(self.slider, self.line, spacing=4))

    def _slide(self, place: int) -> None:
        value: float | str = place / 100
        if self._counts_rows:
            value = "all" if place == self.slider.maximum() else place
        self.commit(value, self._dragging)
        self._dragging = self.slider.isSliderDown()

    def _release(self) -> None:
        self._dragging = False

    def show(self, model: Model) -> None:
        super().show(model)
        self.line.setFixedWidth(theme.px(46))
        if not self.slider.isSliderDown():
            value = self.value(model)
            available = len(model.dataset.y) - len(model.parts.get("held_out", ()))
            self.slider.blockSignals(True)
            if self._counts_rows:
                self.slider.setRange(min(2, available), available)
                self.slider.setValue(available if value == "all" else min(value, available))
            else:
                self.slider.setRange(0, 100)
                self.slider.setValue(round(100 * value))
            self.slider.blockSignals(False)


class ChoiceField(SettingField):
    """A setting that is chosen from a drop-down list."""

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self.widget = self.choice = Choice(setting.title, on_choice=self._choose)
        self.choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def _choose(self, value: Any) -> None:
        if value != "given":  # that entry only says what is in force
            self.commit(value, False)

    def options(self) -> dict[Any, str]:
        """The text of each value that is offered."""
        return {word: name_of(word) for word in self.setting.choices if word != "auto"}

    def show(self, model: Model) -> None:
        value = self.value(model)
        options = self.options()
        options.setdefault(value, Path(value).name if isinstance(value, str) else as_text(value))
        self.choice.offer([(text, each) for each, text in options.items()])
        self.choice.show_value(value)


class InitialisationField(ChoiceField):
    """How weights start, which shows "given" when the experiment lists them."""

    def value(self, model: Model) -> Any:
        return "given" if model.settings.value("network.start") else super().value(model)


class SourceField(ChoiceField):
    """The built-in data sets, and an entry that opens a table."""

    OPEN = ""  # in place of a source: ask for a table

    def options(self) -> dict[Any, str]:
        titles = {name: source.title for name, source in BUILT_IN.items() if name != "points"}
        return titles | {self.OPEN: "Open a table…"}

    def show(self, model: Model) -> None:
        super().show(model)
        name = self.value(model)
        if name in BUILT_IN:
            self.choice.setItemText(self.choice.currentIndex(), BUILT_IN[name].title)


class ActivationField(ChoiceField):
    """One activation chosen for all hidden layers, or a typed list of one for each."""

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self._line = QLineEdit()
        self.choice.setLineEdit(self._line)
        self.choice.setCompleter(None)  # type: ignore[arg-type]
        self.choice.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        self._line.editingFinished.connect(self._finish)
        self.choice.activated.connect(self.choice.clearFocus)

    def _finish(self) -> None:
        if self._line.isModified():
            self._line.setModified(False)
            typed = from_text(self.setting, self._line.text())
            self.commit(typed[0] if isinstance(typed, list) and len(typed) == 1 else typed, False)
            self.choice.clearFocus()


class CheckBoxField(SettingField):
    """A setting that is on or off."""

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self.widget = self.box = QCheckBox()
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.box.clicked.connect(lambda checked: commit(checked, False))

    def show(self, model: Model) -> None:
        self.box.setChecked(self.value(model))


class MultipleChoiceField(SettingField):
    """A list of words, with a check box for each."""

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self.boxes = {word: QCheckBox(word) for word in setting.forms[0]["items"]["enum"]}
        for box in self.boxes.values():
            box.clicked.connect(
                lambda: commit([word for word, each in self.boxes.items() if each.isChecked()], False)
            )
        self.widget = holder(column(*self.boxes.values(), spacing=3))

    def show(self, model: Model) -> None:
        for word, box in self.boxes.items():
            box.setChecked(word in self.value(model))


_SPECIAL_FIELDS: dict[str, type[SettingField]] = {
    "data.source": SourceField,
    "data.noise": SliderField,
    "data.train_rows": SliderField,
    "data.derived": MultipleChoiceField,
    "network.activation": ActivationField,
    "network.init": InitialisationField,
    "competitive.start": ChoiceField,
}


def field_for(setting: Setting, commit: Commit) -> SettingField:
    """The editor that suits a setting."""
    kinds = {form.get("type") for form in setting.forms}
    usual: type[SettingField] = TextField
    if "boolean" in kinds:
        usual = CheckBoxField
    elif kinds == {"string"} and setting.choices:
        usual = ChoiceField
    return _SPECIAL_FIELDS.get(setting.key, usual)(setting, commit)
