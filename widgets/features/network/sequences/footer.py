"""What lies under the chain: the layer in detail with its weights, and each step's share of a gradient."""

from PySide6.QtCore import QRectF

from widgets.controls.theme import theme
from widgets.features.network.sequences import pieces
from widgets.features.network.sequences.marks import Chip
from widgets.features.network.sequences.pieces import OUTPUT_WIDTH, line_at
from widgets.features.network.sequences.shown_sequence import ShownSequence
from widgets.features.network.sequences.step_bars import StepBars
from widgets.features.network.tensors.heading import LayerHeading
from widgets.features.network.tensors.pages import STEPS, Pages
from widgets.features.network.tensors.parts import LEFT, LINE, DiagramPart, Text, text_width

BAND = 76  # the height of the shares and the weights
LEAST_ABOVE = 130  # the band is left out, rather than leave the chain less height than this
_LEAST_PITCH = 46  # of bars with numbers


class Footer:
    """A line for one layer at the bottom of the room and, above it, a band for any weights on show."""

    def __init__(self, sequence: ShownSequence, layer: int, room: QRectF) -> None:
        self._sequence = sequence
        self._layer = sequence.network.layers[sequence.block.layer if sequence.block else max(0, layer)]
        self._line = line_at(room, -1)
        has_band = sequence.block and room.height() >= theme.px(LINE + BAND + LEAST_ABOVE)
        height = theme.px(BAND) if has_band else 0
        self._band = QRectF(room.left(), self._line.top() - height - 2, room.width(), height)
        self.room_above = QRectF(room.topLeft(), self._band.topRight())

    def parts(self, pages: Pages, rows: range, step: int | None) -> list[DiagramPart]:
        """`rows` are the steps that the chain has in view."""
        length, line = self._sequence.length, QRectF(self._line)
        turner = line.adjusted(line.width() - theme.px(112), 0, 0, 0)
        if len(rows) < length:
            line.setRight(turner.left() - 4)
        return [
            *self._names(line),
            *pages.turner(STEPS, turner, rows, length, "steps"),
            *self._in_band(rows, step),
        ]

    def _names(self, line: QRectF) -> list[DiagramPart]:
        """The layer's name, and those of its blocks of weights for as long as they fit."""
        sequence, layer = self._sequence, self._layer
        title = pieces.layer_title(layer)
        if sum(pieces.layer_title(each) == title for each in sequence.network.layers) > 1:
            title = f"{layer.name}: {title}"
        box = QRectF(line.left(), line.top(), min(line.width(), text_width(title) + 1), line.height())
        parts: list[DiagramPart] = [LayerHeading(box, [title], layer, LEFT)]
        blocks = [each for each in layer.blocks.values() if each.kind == "weights"]
        for block in (None, *blocks):
            name = pieces.block_name(sequence, block) if block else "weights:"
            box = QRectF(box.right() + 4, box.top(), text_width(name, "tiny") + theme.px(12), box.height())
            if box.right() > line.right():
                break
            is_shown = block is not None and sequence.block is block
            text = Text(box, name, "violet" if is_shown else "muted", "tiny")
            fill = "violet_wash" if is_shown else "well"
            parts.append(Chip(text, sequence.pick_among(block), fill) if block else text)
        return parts

    def _in_band(self, rows: range, step: int | None) -> list[DiagramPart]:
        sequence, band = self._sequence, self._band
        if not (band.height() and sequence.block):
            return []
        side = band.adjusted(band.width() - min(theme.px(1.3 * OUTPUT_WIDTH), band.width() / 3), 2, 0, 0)
        parts = pieces.weight_grid(sequence, sequence.block, side)
        if sequence.shares:
            label = QRectF(band.left(), band.top(), min(theme.px(120), band.width() / 4), band.height())
            box = QRectF(label.topRight(), side.bottomLeft()).adjusted(0, theme.px(LINE), -8, 0)
            steps = (
                range(sequence.length) if box.width() >= theme.px(_LEAST_PITCH) * sequence.length else rows
            )
            pitch = min(theme.px(2 * _LEAST_PITCH), box.width() / len(steps))
            centres = {each: box.left() + (place + 0.5) * pitch for place, each in enumerate(steps)}
            parts += [
                *pieces.bars_label(label, sequence.shares),
                StepBars(box, sequence.shares, centres, pitch, step),
            ]
            labels = [f"{at + 1}: {held}" for at, held in enumerate(sequence.reading.inputs)]
            if not labels or any(text_width(labels[each], "tiny") > pitch - 6 for each in steps):
                labels = [str(at + 1) for at in range(sequence.length)]
            for each, x in centres.items():
                name = QRectF(x - pitch / 2 + 1, band.top(), pitch - 2, theme.px(LINE))
                parts.append(Text(name, labels[each], size="tiny"))
        return parts
