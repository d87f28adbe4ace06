"""Every place and step at which a parameter is used, and each one's share of its gradient."""

from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from simulator.analysis.inspector.operations.wording import Wording
from simulator.analysis.inspector.worded_tape import WordedTape
from simulator.base.arrays import Floats
from simulator.model.architecture import Parameter


@dataclass(frozen=True, eq=False)
class ParameterUses:
    """A parameter's uses in the order of the forward pass: a map's places, or a sequence's steps."""

    places: list[tuple[Wording, str, int]]  # for each: its operation, its role there, and the result's cell
    errors: Floats  # (rows, uses): of those cells, with the notation's sign
    inputs: Floats  # (rows, uses): what the parameter was multiplied by

    @classmethod
    def of(cls, tape: WordedTape, parameter: Parameter) -> "ParameterUses":
        """They are gathered once for each tape, since several steps of an explanation need them."""
        known = _gathered.setdefault(tape, {})
        if parameter.index not in known:
            known[parameter.index] = cls._gather(tape, parameter)
        return known[parameter.index]

    @classmethod
    def _gather(cls, tape: WordedTape, parameter: Parameter) -> Self:
        places, errors, inputs = [], [], []
        for wording, role in tape.uses_of(parameter.block):
            cells = wording.cells_of_unit(parameter.unit)
            places += [(wording, role, cell) for cell in cells.tolist()]
            errors.append(tape.reader.errors_at(wording.out, cells))
            inputs.append(wording.multipliers(role, parameter))
        return cls(places, np.hstack(errors), np.hstack(inputs))

    @property
    def shares(self) -> Floats:
        """(rows, uses). A row's add up to the gradient of its loss; the engine keeps only the rows' sum."""
        return self.errors * self.inputs


_gathered: WeakKeyDictionary[WordedTape, dict[int, ParameterUses]] = WeakKeyDictionary()
