"""The automatic settings of convolutional networks and of sequences, which plain descent trains badly."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Recipe:
    """What "auto" means for one kind of data."""

    hidden: tuple[Any, ...]  # as `network.hidden` is written
    epochs: int
    learning_rate: float = 0.01  # for Adam
    activation: str = "relu"
    optimizer: str = "adam"
    batch_size: int = 32
