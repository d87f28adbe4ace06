"""Every group of a network as a plain grid of cells."""

from PySide6.QtCore import QRectF

from widgets.features.network.tensors.cells import CellGrid
from widgets.features.network.tensors.heading import LayerHeading
from widgets.features.network.tensors.pages import Pages
from widgets.features.network.tensors.parts import DiagramPart
from widgets.features.network.tensors.shown_pass import ShownPass


class MapsScene:
    """What each layer passes on, side by side."""

    def __init__(self, shown: ShownPass) -> None:
        self.shown = shown
        self.sentence = ""
        self._cells = [shown.cells(each) for each in shown.network.wiring.groups if each.is_last]

    def arrange(self, room: QRectF, pages: Pages) -> list[DiagramPart]:
        parts: list[DiagramPart] = []
        width = room.width() / len(self._cells)
        for place, (cells, layer) in enumerate(
            zip(self._cells, (None, *self.shown.network.layers), strict=True)
        ):
            box = QRectF(place * width + 8, 0, width - 16, room.height())
            lines = (layer.name if layer else "Input", " × ".join(map(str, cells.values.shape)))
            parts.append(LayerHeading(QRectF(box.left(), 0, box.width(), 32), lines, layer))
            grid = cells.rearranged(lambda each: each.reshape(-1, each.shape[-1]))
            parts.append(CellGrid(box.adjusted(0, 40, 0, -4), grid))
        return parts
