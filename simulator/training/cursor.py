"""The places that stepping stops at inside one update."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, get_args

from simulator.base.errors import StudioError, suggestion
from simulator.model.model import Model

Grain = Literal["neuron", "layer", "phase", "batch", "epoch"]
Phase = Literal["ready", "forward", "loss", "backward", "update", "distances", "winner", "move"]
GRAINS: tuple[Grain, ...] = get_args(Grain)
PHASES: tuple[Phase, ...] = get_args(Phase)
INSIDE_UPDATE: tuple[Grain, ...] = ("neuron", "layer", "phase")  # the grains that only move the cursor


@dataclass(frozen=True, slots=True)
class CursorPosition:
    """A place that stepping stops at, named for what has just been computed."""

    phase: Phase
    layer: int | None = None
    unit: int | None = None  # of maps or a sequence: a cell in their order, but in the update a whole unit
    stop: int = 0  # which of the layer's stops the unit is in

    def units_done(self, phase: Phase, layer: int | None, units: int, stop: int = 0) -> int:
        """How many of the units of one of a layer's stops have been through a phase by now."""
        if phase != self.phase:
            return units if PHASES.index(phase) < PHASES.index(self.phase) else 0
        if layer is None or self.layer is None or (layer, stop) == (self.layer, self.stop):
            return units if self.unit is None else self.unit + 1
        is_later = (layer, stop) > (self.layer, self.stop)
        passed = is_later if phase == "backward" else not is_later
        return units if passed else 0

    def reached(self, phase: Phase) -> bool:
        """Whether a phase has begun."""
        return PHASES.index(self.phase) >= PHASES.index(phase)


@dataclass(frozen=True, slots=True)
class _Stretch:
    """Places that differ only in their unit. Without `units`, it is a single place."""

    phase: Phase
    layer: int | None = None
    units: int | None = None
    stop: int = 0


class Places:
    """Every place of an update in order. A cursor is an index into these; at 0 nothing is computed yet.

    A place is made only when it is asked for, so the cost does not grow with the number of units.
    """

    def __init__(self, model: Model) -> None:
        self._stretches = _stretches(model)
        self._starts = [0, *accumulate(each.units or 1 for each in self._stretches)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, cursor: int) -> CursorPosition:
        cursor = range(len(self))[cursor]
        at = bisect_right(self._starts, cursor) - 1
        stretch = self._stretches[at]
        unit = None if stretch.units is None else cursor - self._starts[at]
        return CursorPosition(stretch.phase, stretch.layer, unit, stretch.stop)

    @property
    def phase_ends(self) -> dict[Phase, int]:
        """The cursor at which each phase is complete."""
        return {each.phase: end - 1 for each, end in zip(self._stretches, self._starts[1:], strict=True)}

    def stops(self, grain: Grain) -> Sequence[int]:
        """The cursors at which a neuron, a layer or a phase is complete, in order."""
        if grain == "neuron":
            return range(len(self))
        return [end - 1 for end in self._starts[1:]] if grain == "layer" else list(self.phase_ends.values())


def _stretches(model: Model) -> list[_Stretch]:
    found = [_Stretch("ready")]
    if model.architecture:
        network = model.architecture
        groups = network.wiring.groups[1:]
        stepped = [(each.layer, each.size, each.stop) for each in groups if each.stepped]
        found += [_Stretch("forward", *stop) for stop in stepped]
        found.append(_Stretch("loss"))
        found += [_Stretch("backward", *stop) for stop in reversed(stepped)]
        # A block changes once, however often it is used: with the units or filters that it belongs to.
        updated = set(map(network.updating_group, network.blocks))
        found += [
            _Stretch("update", each.layer, each.outputs.units, each.stop)
            for each in groups
            if each in updated
        ]
    if model.unit_count:
        found.append(_Stretch("distances", units=model.unit_count))
        found += [_Stretch("winner"), _Stretch("move")] if model.competes else [_Stretch("move")]
    return found


def checked(grain: str) -> Grain:
    """The grain of this name, or an error that lists them."""
    for known in GRAINS:
        if grain == known:
            return known
    raise StudioError(
        f'Cannot step by "{grain}". It must be one of {", ".join(GRAINS)}.{suggestion(grain, GRAINS)}'
    )
