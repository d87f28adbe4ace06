"""Typing the numbers of one filter."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from simulator.analysis.filters import filter_bias, filter_name, filter_weights, paste_filter
from simulator.base.wording import sentence_case
from simulator.model.model import Model
from widgets.controls import STRETCH, Button, Choice, column, label, row
from widgets.controls.forms import Dialog
from widgets.controls.number_box import NumberBox
from widgets.controls.theme import theme
from widgets.session.session import Session
from widgets.session.view_state import ViewState, same_shape
from widgets.session.weight_editor import WeightEditor


class FilterDialog(Dialog):
    """A box for each of a filter's weights on one channel, and for its bias. Each edit applies at once."""

    def __init__(self, window: QWidget, session: Session, model: Model, layer: int, index: int) -> None:
        owner = model.network.layers[layer]
        super().__init__(window, sentence_case(filter_name(owner, index)))
        weights = filter_weights(owner)
        assert weights is not None
        self._session = session
        self._model = model
        self._weights = weights[index]  # (channels, rows, columns)
        self._bias = filter_bias(owner, index)
        self.channel = Choice("The channel that these weights multiply", on_choice=lambda _: self._show())
        self.channel.offer([(f"channel {each + 1} of {owner.inputs}", each) for each in range(owner.inputs)])
        self.boxes: list[NumberBox] = []  # the weights row by row, and then any bias
        grid = QGridLayout()
        grid.setSpacing(4)
        for down, across in np.ndindex(self._weights.shape[1:]):
            grid.addWidget(self._add_box(f"Row {down + 1}, column {across + 1}"), down, across)
        bias = [] if self._bias is None else [label("Bias", "muted"), self._add_box("Bias")]
        layout = column(self.channel, grid, row(*bias, STRETCH, Button("Close", self.close)), spacing=10)
        self.lay_out(layout)
        self.channel.setVisible(owner.inputs > 1)
        session.pause()
        session.shown.connect(self._follow)
        self._show()
        self.boxes[0].setFocus()

    def _add_box(self, name: str) -> NumberBox:
        box = NumberBox()
        box.setAccessibleName(name)
        box.setFixedWidth(theme.px(88))
        box.typed.connect(partial(self._type_in, len(self.boxes)))
        box.matrix_pasted.connect(self._paste)
        self.boxes.append(box)
        return box

    @property
    def _indices(self) -> list[int]:
        """Of the value that each box shows."""
        weights: list[int] = self._weights[self.channel.value or 0].ravel().tolist()
        return weights if self._bias is None else [*weights, self._bias]

    def _type_in(self, place: int, text: str) -> None:
        WeightEditor(self._session).type_in(self._indices[place], text)
        self._session.stale.emit()  # so that a number which is refused goes back to the run's

    def _paste(self, text: str) -> None:
        indices = self._weights[self.channel.value or 0]
        self._session.edit_shown(lambda run: paste_filter(run, indices, text))

    def _follow(self, view_state: ViewState) -> None:
        if same_shape(self._model, view_state.model):
            self._show()
        else:
            self.close()

    def _show(self) -> None:
        if view_state := self._session.view_state:
            for box, value in zip(self.boxes, view_state.snapshot.values[self._indices], strict=True):
                box.show_number(f"{value:.4g}", caught_up=self._session.caught_up)
