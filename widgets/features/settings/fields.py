"""The editor that suits each setting, chosen from its schema."""

import re
from collections.abc import Callable
from pathlib import Path
from types import MappingProxyType
from typing import Any, get_args

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSlider, QWidget

from simulator.base.schema import Setting
from simulator.model.model import Model
from simulator.settings.data_section import keys_of
from simulator.settings.display_names import name_of
from simulator.settings.hidden_layers import width_or_kind
from simulator.settings.network_section import NetworkSettings
from simulator.settings.sources import BUILT_IN, Task
from simulator.settings.typed import as_text, from_text
from widgets.controls import Choice, column, holder, row
from widgets.controls.forms import entry
from widgets.controls.theme import restyle, theme

Commit = Callable[[Any, bool], object]  # the new value, and whether it continues a drag
INHERITED = "as network"  # shown for a setting that a layer leaves open


class SettingField:
    """The editor of one setting. It shows the value in force, with "auto" decided, and commits edits."""

    widget: QWidget
    line: QLineEdit  # only in those that are typed in
    is_typed = False

    def __init__(self, setting: Setting, commit: Commit) -> None:
        self.setting = setting
        self.commit = commit

    def show(self, model: Model) -> None:
        self.show_value(self.value(model), automatic=model.experiment.value(self.setting.key) == "auto")

    def show_value(self, value: Any, *, automatic: bool = False) -> None:
        """Show a value. None is that of a layer's setting which is left to the network."""
        raise NotImplementedError

    def show_refusal(self, message: str) -> None:
        """Called when the last edit was refused, once the value in force is shown again."""

    def value(self, model: Model) -> Any:
        return model.settings.value(self.setting.key)


class _SelectOnEntry(QObject):
    """Selects a line's text at the click that enters it, so that typing replaces the value."""

    def __init__(self, line: QLineEdit) -> None:
        super().__init__(line)
        self._line = line
        self._entering = False
        line.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent):
            self._entering = event.gotFocus() and event.reason() == Qt.FocusReason.MouseFocusReason
        elif event.type() == QEvent.Type.MouseButtonRelease and self._entering:
            self._entering = False
            if not self._line.hasSelectedText():  # a drag has chosen its own part
                self._line.selectAll()
        return False


class TextField(SettingField):
    """A setting that is typed."""

    is_typed = True

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self.widget = self.line = entry(setting.title)
        self.line.editingFinished.connect(self._finish)
        _SelectOnEntry(self.line)

    def _finish(self) -> None:
        if self.line.isModified():
            self.line.setModified(False)
            self.commit(from_text(self.setting, self.line.text()), False)

    def show_value(self, value: Any, *, automatic: bool = False) -> None:
        if not self.line.isModified():
            self.line.setText("" if value is None else as_text(value))
            left_open = INHERITED if self.setting.key in NetworkSettings.model_fields else "auto"
            self.line.setPlaceholderText(left_open if value is None else "")
            self.line.setCursorPosition(0)
            restyle(self.line, "automatic", automatic)


class PictureShapeField(TextField):
    """The channels, height and width of pictures, such as "3 × 32 × 32". Grey ones show no channels."""

    def show(self, model: Model) -> None:
        shape = model.dataset.image_shape or ()
        text = " × ".join(map(str, shape[1:] if shape[:1] == (1,) else shape))
        self.show_value(text or None, automatic=model.experiment.data.shape is None)
        self.line.setPlaceholderText("such as 28 × 28")


class WidthsField(TextField):
    """The hidden layers' widths. Their other settings are shown apart."""

    def value(self, model: Model) -> Any:
        return [width_or_kind(entry) for entry in super().value(model)]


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
        self.choice.ask_for_little_width()

    def _choose(self, value: Any) -> None:
        if value != "given":  # that entry only says what is in force
            self.commit(value, False)

    def options(self) -> dict[Any, str]:
        """The text of each value that is offered."""
        options: dict[Any, str] = {None: INHERITED} if self.setting.field.default is None else {}
        if {"type": "boolean"} in self.setting.forms:
            options |= {True: as_text(True), False: as_text(False)}
        return options | {word: name_of(word) for word in self.setting.choices}

    def text_of(self, value: Any) -> str:
        """The text of a value that is in force, though it is not offered."""
        return as_text(value)

    def show_value(self, value: Any, *, automatic: bool = False) -> None:
        options = self.options()
        if automatic:  # "auto" is only offered as the way back from a choice
            options.pop("auto", None)
        if value not in options:
            options[value] = self.text_of(value)
        self.choice.offer([(text, each) for each, text in options.items()])
        self.choice.show_value(value)


class InitialisationField(ChoiceField):
    """How weights start, which shows "given" when the experiment lists them."""

    def value(self, model: Model) -> Any:
        return "given" if model.settings.value("network.start") else super().value(model)


class SourceField(ChoiceField):
    """The built-in data sets, and entries that open the user's own."""

    # In place of a source, these name the window's action that asks for one.
    ACTIONS = MappingProxyType(
        {"open_table": "Open a table…", "open_pictures": "Open pictures…", "open_text": "Learn from a text…"}
    )

    def options(self) -> dict[Any, str]:
        titles = {name: source.title for name, source in BUILT_IN.items() if name not in ("points", "text")}
        return {**titles, **self.ACTIONS}

    def text_of(self, value: Any) -> str:
        return BUILT_IN[value].title if value in BUILT_IN else Path(value).name


class TaskField(ChoiceField):
    """What is learned. A built-in source has only its own target to predict, or its inputs."""

    _any_task = False

    def options(self) -> dict[Any, str]:
        if self._any_task:
            return {task: task for task in get_args(Task) if task != "text"}
        return {None: "predict target", "autoencoder": "autoencoder"}

    def show(self, model: Model) -> None:
        self._any_task = "task" in keys_of(model.settings.data)
        task = self.value(model)
        self.show_value(task or model.dataset.chosen_task if self._any_task else task)


class _KeysAndFocus(QObject):
    """Calls back when Escape is pressed in a widget, and when the focus leaves it."""

    def __init__(self, widget: QWidget, escaped: Callable[[], None], left: Callable[[], None]) -> None:
        super().__init__(widget)
        self._escaped = escaped
        self._left = left
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()  # which keeps it from the window's own shortcut
            if event.type() == QEvent.Type.KeyPress:
                self._escaped()
            return True
        if event.type() == QEvent.Type.FocusOut:
            self._left()
        return False


class ActivationField(ChoiceField):
    """An activation that is chosen, or typed: a formula or, for the whole network, one for each layer."""

    FORMULA = ""  # in place of an activation: empty the field, to type in
    is_typed = True

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self.line = QLineEdit(placeholderText="x * sigmoid(x)")
        self._in_force: Any = None
        self._typed = ""  # the text of the last edit
        self.choice.setLineEdit(self.line)
        self.choice.setCompleter(None)  # type: ignore[arg-type]
        self.choice.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        self.line.editingFinished.connect(self._finish)
        _KeysAndFocus(self.choice, self._abandon, self._refill)

    def options(self) -> dict[Any, str]:
        return super().options() | {self.FORMULA: "Type a formula…"}

    def show_value(self, value: Any, *, automatic: bool = False) -> None:
        self._in_force = value
        if not self.line.isModified():
            super().show_value(value)
            self.line.setText(self.choice.itemText(self.choice.currentIndex()))
            self.line.setCursorPosition(0)
            self.choice.setStyleSheet("")

    def show_refusal(self, message: str) -> None:
        """Bring back what was typed, marked as not in force, with the cursor where the message points."""
        if not self._typed:
            return
        self.line.setText(self._typed)
        self.choice.setStyleSheet(f"QComboBox {{ border-color: {theme.colours.bad} }}")
        self.choice.setFocus()
        if marked := re.search(r'"([^"]*)▸([^"]*)"', message):
            self.line.setCursorPosition(self._typed.find(marked[1] + marked[2]) + len(marked[1]))

    def _choose(self, value: Any) -> None:
        self._typed = ""
        self.line.setModified(False)
        if value == self.FORMULA:
            self.line.setText("")
            self.choice.setFocus()
        else:
            self.commit(value, False)
            self.choice.clearFocus()

    def _finish(self) -> None:
        if self.line.isModified():
            self.line.setModified(False)
            self._typed = self.line.text()
            self.commit(from_text(self.setting, self._typed), False)
            self.choice.clearFocus()

    def _abandon(self) -> None:
        self.line.setModified(False)
        self.show_value(self._in_force)
        self.choice.clearFocus()

    def _refill(self) -> None:
        if not self.line.text():
            self.show_value(self._in_force)


class CheckBoxField(SettingField):
    """A setting that is on or off."""

    def __init__(self, setting: Setting, commit: Commit) -> None:
        super().__init__(setting, commit)
        self.widget = self.box = QCheckBox()
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.box.clicked.connect(lambda checked: commit(checked, False))

    def show_value(self, value: Any, *, automatic: bool = False) -> None:
        self.box.setChecked(value)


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

    def show_value(self, value: Any, *, automatic: bool = False) -> None:
        for word, box in self.boxes.items():
            box.setChecked(word in value)


_SPECIAL_FIELDS: dict[str, type[SettingField]] = {
    "data.source": SourceField,
    "data.noise": SliderField,
    "data.train_rows": SliderField,
    "data.derived": MultipleChoiceField,
    "data.shape": PictureShapeField,
    "data.task": TaskField,
    "network.hidden": WidthsField,
    "activation": ActivationField,  # of one layer
    "network.activation": ActivationField,
    "network.init": InitialisationField,
    "competitive.start": ChoiceField,
}


def field_for(setting: Setting, commit: Commit) -> SettingField:
    """The editor that suits a setting."""
    kinds = {form.get("type") for form in setting.forms}
    usual: type[SettingField] = TextField
    if "boolean" in kinds:
        usual = ChoiceField if setting.field.default is None else CheckBoxField
    elif kinds == {"string"} and setting.choices:
        usual = ChoiceField
    return _SPECIAL_FIELDS.get(setting.key, usual)(setting, commit)
