"""One sequence's pass through a network, as symbols, answers and sizes of errors."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats
from simulator.base.wording import number
from simulator.layers.input_spec import SequenceSpec
from simulator.layers.tape import STEP_PAIRS, Tensor
from simulator.layers.wiring import UnitGroup
from simulator.model.evaluation import classify
from simulator.model.model import Model
from simulator.model.sequence_structure import Unrolled
from simulator.model.workspace import PassWorkspace

if TYPE_CHECKING:
    from simulator.analysis.inspector.parameter_uses import ParameterUses


@dataclass(frozen=True, eq=False)
class SequenceReading:
    """The row in one `slot` of a pass. Without a target, it has not gone backward."""

    model: Model
    workspace: PassWorkspace
    slot: int
    has_target: bool
    given_steps: int | None = None  # of a short prompt. The others are padding, which has no label

    @property
    def sequence(self) -> SequenceSpec:
        sequence = self.model.network.inputs.sequence
        assert sequence
        return sequence

    def value(self, tensor: Tensor) -> Floats:
        values: Floats = self.workspace.value(tensor)[self.slot]
        return values

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """What each step holds: its symbol or its one number. A step of several numbers has no label."""
        x = self.value(self.model.network.tape.x).reshape(self.sequence.length, -1)
        if labels := self.sequence.labels:
            given = tuple(labels[int(each)] for each in x[: self.given_steps, 0])
            return given + ("",) * (len(x) - len(given))
        return tuple(_two_places(each) for each in x[:, 0]) if x.shape[1] == 1 else ()

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.dataset.classes

    @cached_property
    def says(self) -> tuple[str, ...]:
        """The network's answer at each step, or its one answer: a class, or else the first output."""
        last = self.model.network.layers[-1]
        both = np.stack([self.value(each).reshape(-1, last.units) for each in (last.sums, last.output)])
        return self._worded(classify(self.model, both) if self.classes else both[1, :, 0])

    @cached_property
    def targets(self) -> tuple[str, ...]:
        """The right answers, like `says`."""
        y = self.model.network.tape.y
        return self._worded(self.value(y).reshape(-1, y.units)[:, 0]) if self.has_target else ()

    def _worded(self, answers: NDArray[np.float64] | NDArray[np.int64]) -> tuple[str, ...]:
        return tuple(self.classes[int(each)] if self.classes else _two_places(each) for each in answers)

    def masked(self, group: UnitGroup) -> NDArray[np.bool_] | None:
        """The pairs of steps that play no part, since one would look at a later one."""
        if group.outputs.axes != STEP_PAIRS or not self.sequence.causal:
            return None
        return ~np.tri(self.sequence.length, dtype=np.bool_)

    def error_sizes(self, unrolled: Unrolled) -> Floats:
        """At each step, the length of the δ of all that it carries on: the state, and any cell."""
        errors = [
            np.concatenate([self.workspace.error(step[each].sums)[self.slot] for each in unrolled.carried])
            for step in unrolled.steps
        ]
        sizes: Floats = np.hypot.reduce(np.abs(errors), axis=1)  # squares of a vanished error would be 0
        return sizes

    def uses_by_step(self, values: Floats, index: int) -> "ParameterUses | None":
        """The uses of the parameter at `index` of the values, if it has one at each step."""
        # The inspector is slow to import.
        from simulator.analysis.inspector.parameter_uses import ParameterUses
        from simulator.analysis.inspector.reader import TapeReader
        from simulator.analysis.inspector.worded_tape import WordedTape

        network = self.model.network
        parameter = network.parameter(index)
        reader = TapeReader(self.workspace, values, self.slot, network.layers[parameter.layer])
        uses = ParameterUses.of(WordedTape(reader), parameter)
        return uses if len(uses.places) == self.sequence.length else None

    def errors_enter_early(self, unrolled: Unrolled) -> bool:
        """Whether a layer's earlier steps get errors from the layer after it, and not through time alone."""
        return bool(self.workspace.error(unrolled.layer.output)[self.slot, :-1].any())


def _two_places(value: float) -> str:
    return number(round(float(value), 2), 2)
