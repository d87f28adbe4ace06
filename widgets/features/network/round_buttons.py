"""The small round buttons that lie on a diagram, such as the − and + of a layer."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRect
from PySide6.QtWidgets import QWidget

from widgets.controls import Button, plain_tip


class RoundButtons:
    """Buttons that are reused as a diagram changes. `pressed` gets the index of the one that was."""

    def __init__(self, parent: QWidget, pressed: Callable[[int], object]) -> None:
        self._parent = parent
        self._pressed = pressed
        self._buttons: list[Button] = []
        self.in_use: list[Button] = []

    def named(self, label: str) -> Button:
        """The button with this label, such as "Add an input"."""
        return self.in_use[[each.accessibleName() for each in self.in_use].index(label)]

    def arrange(self, places: Sequence[tuple[str, str, QRect]]) -> None:
        """Show a button for each (text, label, box), and hide the others. The label is its tip."""
        while len(self._buttons) < len(places):
            button = Button("", partial(self._pressed, len(self._buttons)), role="pill")
            button.setParent(self._parent)
            button.setStyleSheet("QPushButton { padding: 0; border-radius: 8px; }")
            self._buttons.append(button)
        self.in_use = self._buttons[: len(places)]
        for button, (text, label, box) in zip(self.in_use, places, strict=True):
            if button.accessibleName() != label:
                button.setAccessibleName(label)
                button.setToolTip(plain_tip(label))
            button.setText(text)
            button.setGeometry(box)
        for index, button in enumerate(self._buttons):
            button.setVisible(index < len(places))
