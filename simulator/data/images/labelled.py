"""Pictures and their classes, as a reader of files hands them over."""

from collections.abc import Sequence
from dataclasses import dataclass

from simulator.base.arrays import Cells
from simulator.layers.input_spec import ImageShape


@dataclass(frozen=True, slots=True, eq=False)
class LabelledPictures:
    """What a folder or some IDX files hold, before the task is settled."""

    x: Cells  # (pictures, pixels)
    shape: ImageShape
    labels: Sequence[str]  # each picture's class; empty where there are none
    notes: tuple[str, ...]
    held_out: int = 0  # how many, at the end, are the source's own test pictures
    files: Sequence[str] = ()  # each picture's own file, if it has one
