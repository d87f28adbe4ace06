"""The question that is asked before loading weights that were made elsewhere."""

from collections.abc import Callable, Sequence
from typing import get_args

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from simulator.layers.activation import Activation
from simulator.settings.display_names import name_of
from widgets.controls import STRETCH, Button, Choice, column, holder, label, row
from widgets.controls.forms import Dialog
from widgets.controls.theme import theme

LAYERS_PER_COLUMN = 6  # so that the deepest network fits the smallest window


class ActivationDialog(Dialog):
    """Asks which activation a file's hidden layers had. None is preselected, since any would be a guess."""

    def __init__(
        self,
        window: QWidget,
        file_name: str,
        hidden_layers: int,
        load: Callable[[str | Sequence[str]], object],
    ) -> None:
        super().__init__(window, "Load weights")
        options = [("Choose…", None), *((name_of(name), name) for name in get_args(Activation))]
        self.all_layers = Choice("Activation", options, self._choose_for_all)
        self.layers = [
            Choice(f"Hidden {number}", options, lambda _: self._refresh())
            for number in range(1, hidden_layers + 1)
        ]
        grid = QGridLayout()
        for index, choice in enumerate(self.layers):
            across, down = divmod(index, LAYERS_PER_COLUMN)
            grid.addLayout(row(label(choice.accessibleName()), choice, spacing=12), down, across)
        self._by_layer = holder(grid)
        self.differs = QCheckBox("It differs between layers")
        self.differs.toggled.connect(self._refresh)
        self.load = Button("Load", self.accept, role="primary")
        self.load.setDefault(True)
        self.accepted.connect(lambda: load(self._answer()))
        question = label(
            f"Which activation was {file_name} trained with? The file does not say, "
            "and with any other the network's answers would be wrong.",
            wrap=True,
        )
        question.setMinimumWidth(theme.px(380))
        layout = column(
            question,
            row(self.all_layers, self.differs, STRETCH, spacing=12),
            self._by_layer,
            row(STRETCH, Button("Cancel", self.reject), self.load),
            spacing=10,
        )
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.lay_out(layout)
        self.differs.setVisible(hidden_layers > 1)
        self._refresh()

    def _choose_for_all(self, activation: str | None) -> None:
        for choice in self.layers:
            choice.show_value(activation)
        self._refresh()

    def _refresh(self) -> None:
        by_layer = self.differs.isChecked()
        self._by_layer.setVisible(by_layer)
        self.all_layers.setEnabled(not by_layer)
        self.load.setEnabled(all(choice.value for choice in self._choices_in_use()))

    def _answer(self) -> str | list[str]:
        """One name where all layers share it, as the settings have it."""
        chosen: list[str] = [choice.value for choice in self._choices_in_use()]
        return chosen[0] if len(set(chosen)) == 1 else chosen

    def _choices_in_use(self) -> list[Choice]:
        return self.layers if self.differs.isChecked() else [self.all_layers]
