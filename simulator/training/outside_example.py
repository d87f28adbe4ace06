"""An example that is sent through the network on its own, because it is not in the pending batch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from simulator.base.arrays import Floats
from simulator.data.dataset import Dataset
from simulator.data.split import Part, PartName
from simulator.layers.input_spec import InputSpec
from simulator.layers.tape import Tensor
from simulator.model.evaluation import with_targets
from simulator.model.model import Model
from simulator.model.workspace import PassWorkspace
from simulator.training.cursor import CursorPosition, Grain, Places
from simulator.training.snapshot import Snapshot

_STANDINGS: dict[PartName, str] = {
    "train": "not in this batch",
    "validation": "for validation",
    "held_out": "held out",
}


def find_row(model: Model, row: int) -> tuple[PartName, int] | None:
    """The part that holds a row of the data set, and its place there. A sealed row is in none."""
    for name, part in model.parts.items():
        if len(places := np.flatnonzero(part.rows == row)):
            return name, int(places[0])
    return None


def row_noun(inputs: Dataset | InputSpec) -> str:
    """What one example is called. A picture has rows of its own, so it is not called one."""
    return "picture" if inputs.image_shape else "row"


def row_name(model: Model, row: int) -> str:
    """What an example is called, given its place in the data: "row 5", or "picture 5"."""
    return f"{row_noun(model.dataset)} {row + 1}"


def probe_name(model: Model) -> str:
    """What inputs of the user's own are called."""
    if model.dataset.sequence:
        return "your sequence"
    return "your picture" if model.dataset.image_shape else "your point"


def cells_of_first_steps(tensor: Tensor, steps: int) -> int:
    """How many cells belong to the first steps, in a network with a target at each step."""
    if tensor.step is not None:
        return tensor.size if tensor.step < steps else 0
    return steps * tensor.size // tensor.shape[0]


@dataclass(frozen=True, eq=False)
class OutsideExample:
    """A row of another batch or part, or a point of the user's own. It has no share in the pending update."""

    snapshot: Snapshot
    x: Floats  # (inputs,)
    row: Part | None = None  # a part of this one row; a point has none, and so no target
    part: PartName = "train"
    steps: int | None = None  # of a prompt that is shorter than a row. The rest of `x` is padding
    stepped: bool = False  # inputs of the user's own are being stepped through

    @classmethod
    def of_probe(cls, snapshot: Snapshot, probe: tuple[float, ...], *, stepped: bool = False) -> Self:
        """Inputs of the user's own."""
        sequence = snapshot.model.dataset.sequence
        if sequence and len(probe) < sequence.length:
            return cls(snapshot, sequence.padded(np.array(probe)), steps=len(probe), stepped=stepped)
        return cls(snapshot, np.array(probe), stepped=stepped)

    @classmethod
    def of_row(cls, snapshot: Snapshot, part: PartName, place: int) -> Self:
        row = snapshot.model.parts[part].take(np.array([place]))
        return cls(snapshot, row.x[0], row, part)

    @property
    def name(self) -> str:
        model = self.snapshot.model
        return probe_name(model) if self.row is None else row_name(model, self.row.rows[0])

    @property
    def follows_cursor(self) -> bool:
        """Whether it is shown as far as stepping has come, and not as a whole pass."""
        return self.row is not None or self.stepped

    def given_cells(self, tensor: Tensor) -> int:
        """How many of a tensor's cells, in their order, are not computed from padding."""
        return tensor.size if self.steps is None else cells_of_first_steps(tensor, self.steps)

    def next_forward_stop(self, cursor: int, grain: Grain, *, back: bool = False) -> int | None:
        """The cursor after a step that keeps to the forward pass and skips any padding. None at its end."""
        places, wiring = Places(self.snapshot.model), self.snapshot.model.network.wiring

        def is_given(place: CursorPosition) -> bool:
            assert place.layer is not None and place.unit is not None
            given = self.given_cells(wiring.group(place.layer, place.stop).outputs)
            return given > (place.unit if grain == "neuron" else 0)

        start, end = (0, cursor) if back else (cursor, places.phase_ends["forward"] + 1)
        stops = [each for each in places.stops(grain) if start < each < end]
        given = (each for each in (reversed(stops) if back else stops) if is_given(places[each]))
        return next(given, 0 if back else None)

    @property
    def standing(self) -> str:
        """Why a row has no share in the update, in words that can follow "is"."""
        return _STANDINGS[self.part]

    @cached_property
    def workspace(self) -> PassWorkspace:
        """Its pass, as in evaluation: no dropout or noise. A row also goes backward, to find its errors."""
        workspace = PassWorkspace(self.snapshot.model.network, 1)
        y = None if self.row is None else with_targets(self.snapshot.model, self.snapshot.values, self.row).y
        workspace.forward(self.snapshot.values, self.x[None], y=y)
        if self.row is not None:
            workspace.run_backward(self.snapshot.values)
        return workspace
