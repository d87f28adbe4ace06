"""What the setting of a hidden layer's activation takes."""

from typing import TYPE_CHECKING, Literal

from simulator.engine.functions import FUNCTIONS

if TYPE_CHECKING:
    Activation = str
else:
    Activation = Literal[tuple(name for name, each in FUNCTIONS.items() if each.activation)]
