"""The + and − under the diagram's headings, which add and remove units and layers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRect
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from simulator.analysis.exercise import Edit, is_exercise
from simulator.analysis.exercise_numbers import add_output
from simulator.layers.kinds.dense import Dense
from simulator.layers.tape import INPUTS
from simulator.model.model import Model
from simulator.run import Run
from widgets.controls import Button
from widgets.controls.theme import theme
from widgets.features.network.diagram.layout import DiagramLayout
from widgets.features.network.diagram.scene import Scene
from widgets.features.network.round_buttons import RoundButtons
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session

BAR_HEIGHT = 18


@dataclass(frozen=True, slots=True)
class _SizeChange:
    """What one button does, and where it stands."""

    text: str
    label: str  # for its tip, and for Undo
    x: float  # of its centre
    edit: Edit

    @property
    def box(self) -> QRect:
        width = theme.px(BAR_HEIGHT if len(self.text) == 1 else 52)
        return QRect(round(self.x - width / 2), 0, width, theme.px(BAR_HEIGHT))


class SizeButtons(QWidget):
    """A strip of buttons: − and + for each column that can change, and "+ layer" between columns."""

    def __init__(self, diagram: QWidget, session: Session) -> None:
        super().__init__(diagram)
        self._editor = ExerciseEditor(session)
        self._changes: list[_SizeChange] = []
        self._buttons = RoundButtons(self, self._press)
        self._arranged_for: tuple[object, ...] = ()

    def button(self, label: str) -> Button:
        """The button with this label, such as "Add an input"."""
        return self._buttons.named(label)

    def entries_for(self, model: Model, layer: int, unit: int) -> dict[str, Callable[[], None]]:
        """What a unit's context menu offers, by its words."""
        layers = model.network.layers
        is_hidden = 0 <= layer < len(layers) - 1
        edits: dict[str, Edit] = {}
        if model.network.wiring.group(layer).size > 1 and _can_resize(model, layer):
            edits[f"Remove {model.network.unit_name(layer, unit)}"] = lambda run: run.remove_unit(layer, unit)
        if is_hidden:
            edits[f"Add a unit to {layers[layer].name}"] = lambda run: run.add_unit(layer)
            edits[f"Remove {layers[layer].name}"] = lambda run: run.remove_layer(layer)
        if layer < len(layers) - 1:
            edits["Add a layer after this one"] = lambda run: run.add_layer(layer + 1)
        return {label: partial(self._editor.edit, label, edit) for label, edit in edits.items()}

    def arrange(self, model: Model, scene: Scene, layout: DiagramLayout) -> None:
        if (model.network_shape, is_exercise(model), layout) == self._arranged_for:
            return
        self._arranged_for = (model.network_shape, is_exercise(model), layout)
        self._changes = [] if scene.competitive else self._changes_of(model, scene, layout)
        self._buttons.arrange([(each.text, each.label, each.box) for each in self._changes])
        self._show_those_that_fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_those_that_fit()

    def _show_those_that_fit(self) -> None:
        """Zooming carries columns past the edges, and their buttons with them."""
        for button in self._buttons.in_use:
            button.setVisible(button.x() >= 0 and button.x() + button.width() <= self.width())

    def _press(self, place: int) -> None:
        self._editor.edit(self._changes[place].label, self._changes[place].edit)

    def _changes_of(self, model: Model, scene: Scene, layout: DiagramLayout) -> list[_SizeChange]:
        layers = model.network.layers
        changes = []
        apart = theme.px(BAR_HEIGHT) / 2 + 2
        for column, stack in zip(scene.columns, layout.stacks, strict=True):
            if column.layer is None or not column.is_last or layout.spacing < 4 * apart:
                continue
            layer = column.layer
            is_hidden = 0 <= layer < len(layers) - 1
            if _can_resize(model, layer):
                what = "an input" if layer == INPUTS else "an output"
                add, remove = f"Add {what}", f"Remove {what}"
                if is_hidden:
                    add, remove = f"Add a unit to {column.title}", f"Remove a unit from {column.title}"
                if column.count > 1:
                    edit = partial(Run.remove_unit, layer=layer)
                    changes.append(_SizeChange("−", remove, stack.x - apart, edit))
                elif is_hidden:
                    edit = partial(Run.remove_layer, layer=layer)
                    changes.append(_SizeChange("−", f"Remove {column.title}", stack.x - apart, edit))
                grow = add_output if layer == len(layers) - 1 else partial(Run.add_unit, layer=layer)
                changes.append(_SizeChange("+", add, stack.x + apart, grow))
            if layer < len(layers) - 1:
                label = f"Add a layer after {column.title}"
                edit = partial(Run.add_layer, place=layer + 1)
                if layout.spacing >= theme.px(100):
                    changes.append(_SizeChange("+ layer", label, stack.x + layout.spacing / 2, edit))
                elif layer == len(layers) - 2 and not _can_resize(model, layer + 1):
                    # With no room between columns, the last one stands over the outputs, which have no other.
                    changes.append(_SizeChange("+ layer", label, layout.stacks[-1].x, edit))
        return changes


def _can_resize(model: Model, layer: int) -> bool:
    """Whether a layer's units can be added and removed. The data decides the inputs and the outputs."""
    layers = model.network.layers
    return isinstance(layers[layer].settings, Dense) if 0 <= layer < len(layers) - 1 else is_exercise(model)
