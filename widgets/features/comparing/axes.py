"""The choice of plane for the loss surface."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from simulator.analysis.surface.chart import Pair
from simulator.model.model import Model
from widgets.controls import STRETCH, Choice, row

MOST_LISTED = 300
_TIP = "The parameter on the {} axis. A weight that you select elsewhere is always in this list."


def _usual_pair(model: Model) -> tuple[int, int]:
    """A linear unit's first weight and its bias; in a network, the first weight and the output's first."""
    last = model.network.matrices[-1]
    if last.weights.start:
        return 0, last.weights.start
    return 0, last.biases.start if last.biases else 1


def _parameter_label(model: Model, index: int, selected: bool) -> str:
    name = model.network.parameter_name(index)
    return f"{name} (selected)" if selected else name


class AxisChooser(QWidget):
    """The controls that choose the plane: along the run's path, or across two parameters."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._model: Model | None = None
        self._listed: tuple[object, ...] = ()
        self._chosen: tuple[object, Pair] = (None, None)  # with the shape that it was chosen for
        kinds = [("along the path", False), ("two parameters", True)]
        self.kind = Choice("Which slice to show", kinds, self._choose_kind, "quiet")
        self.across = Choice(
            _TIP.format("horizontal"), on_choice=lambda at: self._choose(0, at), role="quiet"
        )
        self.up = Choice(_TIP.format("vertical"), on_choice=lambda at: self._choose(1, at), role="quiet")
        for choice in (self.across, self.up):
            choice.ask_for_little_width()
        layout = row(self.kind, self.across, self.up, STRETCH, spacing=2)
        layout.setStretch(1, 20)
        layout.setStretch(2, 20)
        self.setLayout(layout)

    def pair_for(self, model: Model) -> Pair:
        """The parameters on the axes, or None for the path's own plane. Safe off the GUI thread."""
        shape, pair = self._chosen
        if shape == model.network_shape:
            return pair
        return _usual_pair(model) if model.network.parameter_count == 2 else None

    def offer(self, model: Model, selected: int | None) -> None:
        """List a model's parameters. A large network lists the first few of each layer."""
        self._model = model
        network = model.network
        pair = self.pair_for(model)
        if (network, pair, selected) == self._listed:
            return
        self._listed = (network, pair, selected)
        count = network.parameter_count
        self.kind.setVisible(count > 2)
        self.kind.show_value(pair is not None)
        each = MOST_LISTED if count <= MOST_LISTED else MOST_LISTED // len(network.layers)
        listed = {at for layer in network.layers for at in range(count)[layer.parameters][:each]}
        listed.update(pair or ())
        if selected is not None and selected < count:
            listed.add(selected)
        order = sorted(listed, key=lambda at: (at != selected, at))  # the selected one first
        for axis, choice in enumerate((self.across, self.up)):
            choice.setVisible(pair is not None and count > 2)
            if pair:
                choice.offer([(_parameter_label(model, at, at == selected), at) for at in order])
                choice.show_value(pair[axis])

    def _choose_kind(self, parameters: bool) -> None:
        if self._model:
            pair = self.pair_for(self._model) or _usual_pair(self._model)
            self._set(self._model, pair if parameters else None)

    def _choose(self, axis: int, parameter: int) -> None:
        if self._model and (old := self.pair_for(self._model)):
            other = old[axis] if old[1 - axis] == parameter else old[1 - axis]  # choosing it twice swaps them
            self._set(self._model, (other, parameter) if axis else (parameter, other))

    def _set(self, model: Model, pair: Pair) -> None:
        self._chosen = model.network_shape, pair
        self.changed.emit()
