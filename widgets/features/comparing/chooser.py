"""The page on which rivals are chosen: a ready set, or any setting with typed values."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from simulator.analysis.rivals.presets import Preset, comparable, suggested_text, typed_variants
from simulator.analysis.rivals.race import MOST_RIVALS, Variant, label_of
from simulator.base.errors import StudioError
from simulator.base.schema import settings_of
from simulator.model.model import Model
from simulator.settings.experiment import Experiment
from simulator.settings.form_words import in_form_words
from widgets.controls import STRETCH, Button, Choice, column, label, plain_tip, row
from widgets.controls.forms import WholeText, scrolled
from widgets.controls.stacking import Stacking


class RivalChooser(QWidget):
    """A button for each preset, and a form for any setting. It calls `start` with the variants."""

    def __init__(self, start: Callable[[Sequence[Variant]], object]) -> None:
        super().__init__()
        self._start = start
        self._model: Model | None = None
        self._presets: list[Preset] = []
        self.buttons: dict[str, Button] = {}
        self._grid = QGridLayout()
        self._grid.setColumnStretch(1, 1)
        self._grid.setHorizontalSpacing(12)
        self._grid.setVerticalSpacing(5)
        self.setting = Choice("The setting to vary", on_choice=lambda key: self._suggest())
        self.values = QLineEdit()
        self.values.setAccessibleName("The values to compare")
        self.values.setToolTip("Put commas between values, or semicolons where a value has commas: 4; 8, 8")
        self.values.returnPressed.connect(self._start_typed)
        self.go = Button("Compare", self._start_typed, role="primary", tip="Run one rival for each value")
        self.hint = label(role="small", wrap=True)
        self.problem = label(role="bad", wrap=True)
        about = f"Run up to {MOST_RIVALS} variants of this experiment from the same seed, on one clock."
        layout = column(
            label(about, "muted", wrap=True),
            self._grid,
            label("Or any setting", "title"),
            Stacking(self.setting, row(self.values, self.go)),
            WholeText(self.values, self),
            self.hint,
            self.problem,
            STRETCH,
            spacing=8,
        )
        layout.setContentsMargins(0, 6, 4, 0)
        self.setLayout(column(scrolled(layout)))

    def offer(self, model: Model, presets: list[Preset]) -> None:
        """List the presets and the settings that suit a model."""
        if model is self._model:
            return
        self._model = model
        before = self.setting.value
        settings = comparable(model)
        titles = [each.title for each in settings]
        options = []
        for each in settings:
            section = each.key.partition(".")[0]
            ambiguous = titles.count(each.title) > 1
            options.append((f"{each.title} ({section})" if ambiguous else each.title, each.key))
        self.setting.offer(options)
        if self.setting.value != before:
            self.setting.show_value(f"{'training' if model.architecture else 'competitive'}.learning_rate")
            self._suggest()
        if presets != self._presets:
            self._presets = presets
            self._list_presets()

    def _list_presets(self) -> None:
        while item := self._grid.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        self.buttons = {}
        for line, preset in enumerate(self._presets):
            names = (label_of(each, preset.variants) for each in preset.variants)
            values = label(" · ".join(names), "small", wrap=True)
            button = Button(preset.title, partial(self._start, preset.variants), tip=values.text())
            self.buttons[preset.title] = button
            self._grid.addWidget(button, line, 0)
            self._grid.addWidget(values, line, 1)

    def _suggest(self) -> None:
        """Fill in values to try for the chosen setting."""
        if self._model:
            setting = settings_of(Experiment)[self.setting.value]
            self.values.setText(suggested_text(setting, self._model))
            self.hint.setText(f"{setting.description} {self.values.toolTip()}")
            self.setting.setToolTip(plain_tip(setting.description))
            self.problem.clear()

    def _start_typed(self) -> None:
        if self._model is None:  # its first frame has not come yet
            return
        try:
            self._start(typed_variants(settings_of(Experiment)[self.setting.value], self.values.text()))
        except StudioError as error:
            self.problem.setText(in_form_words(str(error)))
        else:
            self.problem.clear()
            self.values.clearFocus()  # so that Space pauses
