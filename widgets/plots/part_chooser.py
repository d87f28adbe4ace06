"""The list from which the user picks the training, validation or held-out rows."""

from collections.abc import Callable

from simulator.data.split import PartName
from simulator.model.model import Model
from simulator.settings.display_names import PART_NAMES
from widgets.controls import Choice


class PartChooser(Choice):
    """Offers a model's parts. It remembers the `wanted` one while that is sealed or empty."""

    def __init__(self, name: str, wanted: PartName, changed: Callable[[], object]) -> None:
        super().__init__(name, on_choice=self.want, role="quiet")
        self.wanted = wanted  # a plain attribute, which the frame thread may read
        self._changed = changed

    def want(self, part: PartName) -> None:
        self.wanted = part
        self._changed()

    def show_part(self, model: Model, part: PartName) -> None:
        self.offer([(f"rows: {PART_NAMES[name]}", name) for name in model.parts])
        self.show_value(part)
