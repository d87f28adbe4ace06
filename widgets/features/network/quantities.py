"""What a diagram can show of each weight: its value, its gradient or a change."""

from typing import Literal

import numpy as np

from simulator.base.arrays import Floats
from simulator.training.snapshot import Snapshot

Quantity = Literal["weights", "gradients", "change", "update"]  # change: the last; update: the pending one
QUANTITIES: tuple[tuple[str, Quantity], ...] = (
    ("weights", "weights"),
    ("gradients", "gradients"),
    ("last change", "change"),
)  # to choose from
QUANTITY_NAMES: dict[Quantity, str] = {
    "weights": "weight",
    "gradients": "gradient",
    "change": "last change",
    "update": "change Δw",
}
QUANTITY_SYMBOLS: dict[Quantity, str] = {"weights": "w", "gradients": "∇w", "change": "Δw", "update": "Δw"}


def quantity_of(snapshot: Snapshot, quantity: Quantity) -> Floats:
    """A quantity for every weight, laid out like the values. Competitive units get a gradient of 0."""
    if quantity == "gradients":
        gradient = snapshot.trace.gradient
        return np.pad(gradient, (0, len(snapshot.values) - len(gradient)))
    if quantity == "update":
        return snapshot.trace.network_change
    return snapshot.values if quantity == "weights" else snapshot.last_change
