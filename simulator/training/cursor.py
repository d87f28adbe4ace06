"""The places that stepping stops at inside one update."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

from simulator.base.errors import StudioError, suggestion
from simulator.model.model import Model

Grain = Literal["neuron", "layer", "phase", "batch", "epoch"]
Phase = Literal["ready", "forward", "loss", "backward", "update", "distances", "winner", "move"]
GRAINS: tuple[Grain, ...] = get_args(Grain)
PHASES: tuple[Phase, ...] = get_args(Phase)


@dataclass(frozen=True, slots=True)
class CursorPosition:
    """A place that stepping stops at, named for what has just been computed."""

    phase: Phase
    layer: int | None = None
    unit: int | None = None

    def units_done(self, phase: Phase, layer: int | None, units: int) -> int:
        """How many of a layer's units have been through a phase by now."""
        if phase != self.phase:
            return units if PHASES.index(phase) < PHASES.index(self.phase) else 0
        if layer == self.layer or layer is None or self.layer is None:
            return units if self.unit is None else self.unit + 1
        passed = layer > self.layer if phase == "backward" else layer < self.layer
        return units if passed else 0

    def reached(self, phase: Phase) -> bool:
        """Whether a phase has begun."""
        return PHASES.index(self.phase) >= PHASES.index(phase)


def places(model: Model) -> tuple[CursorPosition, ...]:
    """Every place in order. A cursor is an index into these, and 0 is before anything is computed."""
    widths = tuple(layer.units for layer in model.architecture.layers) if model.architecture else ()
    return _places(widths, model.unit_count, model.competes)


@lru_cache(maxsize=8)
def _places(widths: tuple[int, ...], competitors: int, has_winner: bool) -> tuple[CursorPosition, ...]:
    def through(phase: Phase, layers: range) -> list[CursorPosition]:
        return [CursorPosition(phase, layer, unit) for layer in layers for unit in range(widths[layer])]

    found = [CursorPosition("ready")]
    layers = range(len(widths))
    if widths:
        found += [*through("forward", layers), CursorPosition("loss"), *through("backward", layers[::-1])]
        found += through("update", layers)
    if competitors:
        found += [CursorPosition("distances", None, unit) for unit in range(competitors)]
        found += (
            [CursorPosition("winner"), CursorPosition("move")] if has_winner else [CursorPosition("move")]
        )
    return tuple(found)


def checked(grain: str) -> Grain:
    """The grain of this name, or an error that lists them."""
    for known in GRAINS:
        if grain == known:
            return known
    raise StudioError(
        f'Cannot step by "{grain}". It must be one of {", ".join(GRAINS)}.{suggestion(grain, GRAINS)}'
    )


def stops(model: Model, grain: Grain) -> list[int]:
    """The cursors at which a neuron, a layer or a phase is complete."""
    parts = {"neuron": 3, "layer": 2, "phase": 1}[grain]  # how much of a place tells two of this grain apart
    keys = [(place.phase, place.layer, place.unit)[:parts] for place in places(model)]
    return [at for at, key in enumerate(keys) if at + 1 == len(keys) or keys[at + 1] != key]
