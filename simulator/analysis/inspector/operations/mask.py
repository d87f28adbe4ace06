"""The mask of dropout and silencing."""

from dataclasses import replace

from simulator.analysis.inspector.arithmetic import Phrase, Step
from simulator.analysis.inspector.operations.wording import Wording


class MaskWording(Wording):
    """Words a mask. It is drawn, not computed, so it has no steps: it is named where it multiplies."""

    @property
    def title(self) -> str:
        return "dropout's scaling" if self.operation.settings["dropout"] else ""

    def forward(self, cell: int) -> list[Step]:
        return []

    def forward_matrices(self, unit: int) -> list[Step]:
        return []

    def as_operand(self, cell: int) -> Phrase:
        keep = self.reader.term(self.out, cell)
        name = self.why_off(cell) or ("kept" if keep.value == 1 else "kept: 1/(1 − p)")
        return Phrase.of(replace(keep, name=name))

    def why_off(self, cell: int) -> str:
        """Whether a unit is "silenced", or "dropped" for the followed row. It is empty for a kept one."""
        enabled = self.reader.row(self.operation.others["enabled"])  # the same at every step
        if enabled[cell % len(enabled)] == 0:
            return "silenced"
        return "dropped" if self.reader.row(self.out)[cell] == 0 else ""
