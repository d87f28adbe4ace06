"""An embedding: a learned vector for each symbol and, if asked, for each position."""

from typing import ClassVar

from pydantic import StrictBool

from simulator.base.schema import setting
from simulator.layers.layer import Layer, LayerKind, Takes
from simulator.layers.recorder import Recorder
from simulator.layers.tape import Block, Tensor, numbered
from simulator.layers.twin import ModuleSpec
from simulator.layers.units import Width


class Embedding(LayerKind):
    """aₜ = E[xₜ] + Pₜ"""

    name: ClassVar[str] = "embedding"
    title: ClassVar[str] = "Embedding"
    takes: ClassVar[Takes] = "symbols"
    width_key: ClassVar[str | None] = "size"

    size: Width = setting(..., "Size", "How many numbers stand for each symbol.")
    positions: StrictBool = setting(
        False, "Positions", "Add a learned vector for each step. Attention knows no order without them."
    )

    def record(self, tape: Recorder, x: Tensor) -> None:
        assert tape.sequence
        table = self._table(tape, "symbols", "E", tuple(f"symbol {each}" for each in tape.sequence.labels))
        positions = (
            self._table(tape, "positions", "P", numbered("position", x.size)) if self.positions else None
        )
        embedded = tape.name(tape.lookup(x, table, positions), "a", "embedding")
        tape.stop_at(tape.name(embedded, "z"))

    def twin(self, layer: Layer) -> list[ModuleSpec]:
        classes = {"symbols": "Embedding", "positions": "Positions"}
        return [
            ModuleSpec(classes[name], block.shape, tensors={"weight": (block.place, block.shape)})
            for name, block in layer.blocks.items()
        ]

    def _table(self, tape: Recorder, name: str, symbol: str, rows: tuple[str, ...]) -> Block:
        """Only one row acts at a time, so its numbers start at about the size of an input."""
        labels = {"row_labels": (rows,), "column_labels": (numbered("unit", self.size),)}
        return tape.parameter("weights", (len(rows), self.size), 1, name, symbol=symbol, fan_out=1, **labels)
