"""Symbols as numbers: an embedding, aₜ = E[xₜ] + Pₜ, or a unit for each symbol."""

from dataclasses import replace

import numpy as np

from simulator.analysis.inspector import derivations
from simulator.analysis.inspector.arithmetic import Phrase, Step, Subject, Term, equation, summed
from simulator.analysis.inspector.operations.affine import weight_index
from simulator.analysis.inspector.operations.wording import Wording
from simulator.analysis.inspector.reader import block_symbol
from simulator.base.arrays import Floats
from simulator.layers.tape import label_at
from simulator.model.architecture import Parameter


class OneHotWording(Wording):
    """Words one-hot inputs. They are given, not computed, so they are only named where they are used."""

    @property
    def title(self) -> str:
        return ""

    def forward(self, cell: int) -> list[Step]:
        return []


class LookupWording(Wording):
    """Words an embedding. The table of symbols has the role "weights", and that of positions "biases"."""

    @property
    def title(self) -> str:
        return "an embedding"

    def forward(self, cell: int) -> list[Step]:
        step = cell // self.out.units
        entries = [self._entry(role, cell) for role in self.operation.blocks]
        sentence = f"Step {step + 1} looks up the row of {entries[0].name}"
        sentence += ", and adds its position's." if len(entries) > 1 else "."
        total = summed([Phrase.of(each) for each in entries])
        return [equation("forward", sentence, self.reader.term(self.out, cell), total, derivations.LOOKUP)]

    def leading_parameter(self, cell: int) -> int:
        return self._index("weights", cell)

    def multipliers(self, role: str, parameter: Parameter) -> Floats:
        return np.asarray(self._rows_taken(role) == parameter.source, np.float64)

    def multiplier(self, role: str, parameter: Parameter, cell: int) -> Term:
        is_taken = self._index(role, cell) == parameter.index
        return Term("x", "its row is taken" if is_taken else "another row is taken", float(is_taken))

    def _rows_taken(self, role: str) -> Floats:
        """(rows, steps): which row of a table each step takes."""
        symbols = self.reader.workspace.value(self.operation.others["x"])
        return symbols if role == "weights" else np.zeros_like(symbols) + np.arange(symbols.shape[1])

    def _index(self, role: str, cell: int) -> int:
        """Where the entry that a cell takes from a table is, in the flat values."""
        step, unit = divmod(cell, self.out.units)
        row = int(self._rows_taken(role)[self.reader.slot, step])
        return weight_index(self.operation.blocks[role], row, unit)

    def _entry(self, role: str, cell: int) -> Term:
        block, index = self.operation.blocks[role], self._index(role, cell)
        name = label_at(block.row_labels, (index - block.start) // self.out.units)
        entry = Term(block_symbol(block), name, self.reader.values[index])
        return replace(entry, source=Subject(parameter=index))
