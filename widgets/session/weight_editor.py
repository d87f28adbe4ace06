"""Editing a run by hand, the same way from the diagram and from the table."""

import time
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QMenu, QWidget

from simulator.analysis.exercise import edit_at_start
from simulator.base.errors import StudioError
from simulator.layers.tape import VECTOR
from simulator.layers.units import ActivatedKind
from simulator.model.model import Model
from simulator.run import Run
from simulator.settings.typed import typed_number
from widgets.controls.wheel import notches
from widgets.session.session import Session
from widgets.session.view_state import Selection

NOTCH = 0.1  # what one click of the wheel adds to a weight
GESTURE_SECONDS = 1.0  # turns of the wheel closer than this are undone together


class WeightEditor:
    """Turns typing, the wheel and menu choices into edits of the run. An `index` is into its values."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._scrolled = (-1, 0.0)  # the index last scrolled, and when

    def type_in(self, index: int, text: str) -> None:
        """Set a value to the number that the user typed, or say why it is none.

        In an exercise it is a starting value, and the run goes back to its start.
        """
        try:
            value = typed_number(text)
        except StudioError as error:
            self._session.show_error(str(error))
            return
        self._session.pause()

        def set_value(run: Run) -> None:
            run.set_values(index, value, _label(run, index))

        self._session.edit_shown(lambda run: edit_at_start(run, _label(run, index), set_value))

    def scroll(self, index: int, event: QWheelEvent) -> None:
        """Nudge a value by a turn of the wheel: a tenth as far with Shift."""
        fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        change = notches(event) * NOTCH / (10 if fine else 1)
        now = time.monotonic()
        merge = self._scrolled[0] == index and now - self._scrolled[1] < GESTURE_SECONDS
        self._scrolled = (index, now)
        self._session.edit_shown(
            lambda run: run.set_values(index, run.values[index] + change, _label(run, index), merge=merge)
        )

    def toggle(self, key: str, item: object) -> None:
        """Put an item into "network.frozen" or "network.silenced", or take it out."""
        self._session.edit_shown(
            lambda run: run.change({key: sorted(set(run.experiment.value(key)) ^ {item})})
        )

    def toggles(self, model: Model, selection: Selection) -> dict[str, tuple[str, object]]:
        """What can be toggled for a selection: the arguments of `toggle`, by a menu's words."""
        found: dict[str, tuple[str, object]] = {}
        parameter = selection.parameter
        unit = selection.unit
        if model.architecture and parameter is not None and parameter < model.architecture.parameter_count:
            verb = "Thaw" if parameter in model.settings.value("network.frozen") else "Freeze"
            found[f"{verb} {model.value_name(parameter)}"] = ("network.frozen", parameter)
        if unit and model.architecture and 0 <= unit[0] < len(model.network.layers) - 1:
            layer = model.network.layers[unit[0]]
            if isinstance(layer.settings, ActivatedKind) or layer.output.axes == VECTOR:
                whole = (layer.index, layer.output.unit_of(unit[1]))  # at every place or step
                verb = "Restore" if whole in model.settings.value("network.silenced") else "Silence"
                if model.network.wiring.group(layer.index, selection.stop).is_last:
                    found[f"{verb} {layer.name.lower()} unit {whole[1] + 1}"] = ("network.silenced", whole)
        return found

    def toggle_selected(self, model: Model) -> None:
        """Freeze or thaw the selected weight, or silence or restore the selected unit."""
        for arguments in self.toggles(model, self._session.selection).values():
            self.toggle(*arguments)

    def menu(self, parent: QWidget, model: Model, selection: Selection) -> QMenu:
        """A context menu of the `toggles`."""
        menu = QMenu(parent)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, arguments in self.toggles(model, selection).items():
            menu.addAction(text.replace("&", "&&"), partial(self.toggle, *arguments))
        return menu


def _label(run: Run, index: int) -> str:
    return f"Edit {run.model.value_name(index)}"
