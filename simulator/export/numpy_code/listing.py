"""Lines of NumPy code, with the step that each belongs to and the run's own value of each variable."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from simulator.base.arrays import Floats
from simulator.export.numpy_code.repeats import turn_of
from simulator.layers.wiring import UnitGroup
from simulator.settings.notation import Notation
from simulator.training.cursor import CursorPosition, Phase
from simulator.training.state import State
from simulator.training.trace import Trace

INDENT = "    "
# Finds a value in the pending update. The number is the followed row's place in the batch.
Reader = Callable[[Trace, int], ArrayLike]


@dataclass(frozen=True, slots=True)
class CodeLine:
    """One line with its indentation, and where stepping executes it."""

    text: str
    phase: Phase | None = None
    groups: tuple[UnitGroup, ...] = ()  # several in a loop, and none where it belongs to the whole phase
    counter: str = ""  # if the line opens a loop over steps or heads

    def runs_at(self, place: CursorPosition) -> bool:
        return self.phase == place.phase and (not self.groups or self._group_at(place) is not None)

    def text_at(self, place: CursorPosition) -> str:
        """The text. While stepping is inside a loop that it opens, it says which turn that is in."""
        turn = self.turn_at(place)
        return self.text if turn is None else f"{self.text}  # now {self.counter} = {turn}"

    def turn_at(self, place: CursorPosition) -> int | None:
        group = self._group_at(place) if self.counter and self.phase == place.phase else None
        return turn_of(group.outputs) if group else None

    def _group_at(self, place: CursorPosition) -> UnitGroup | None:
        return next(
            (each for each in self.groups if (each.layer, each.stop) == (place.layer, place.stop)), None
        )


@dataclass(frozen=True, slots=True)
class CodeVariable:
    """What a name in the code stands for. One that an update changes has a value `after` it too."""

    meaning: str
    read: Reader
    after: Reader | None = None
    by_example: bool = False  # if it has more than two axes, the first counts the batch's examples
    counter: str = ""  # of the loop that keeps it in a dictionary; `read` then stacks the turns


@dataclass
class Listing:
    """The code of one model in one notation. The other modules of this folder write it, line by line.

    In the notation W @ x, every array is the transpose of the engine's: an example is a column.
    Networks on maps or sequences always have their examples first.
    """

    notation: Notation
    setup: list[str] = field(default_factory=list)  # the lines before the loop
    loop: list[CodeLine] = field(default_factory=list)
    variables: dict[str, CodeVariable] = field(default_factory=dict)
    # What a script must supply: constants, weights from the flat values, and counts from the state.
    constants: dict[str, Floats] = field(default_factory=dict)
    weights: dict[str, Callable[[Floats], Floats]] = field(default_factory=dict)
    counts: dict[str, Callable[[State], ArrayLike]] = field(default_factory=dict)
    # How the next lines are written.
    depth: int = 0
    phase: Phase | None = None
    groups: tuple[UnitGroup, ...] = ()

    @property
    def lines(self) -> list[CodeLine]:
        return [*map(CodeLine, self.setup), CodeLine(""), *self.loop]

    def add(self, text: str) -> None:
        self.loop.append(CodeLine(INDENT * self.depth + text, self.phase, self.groups))

    def open_loop(self, header: str, counter: str = "") -> None:
        """Write a loop's first line. One over steps or heads gives its `counter`."""
        self.loop.append(CodeLine(INDENT * self.depth + header, self.phase, self.groups, counter))
        self.depth += 1

    def add_before_loop(self, text: str) -> None:
        """A line that prepares the open loop over steps or heads. It is executed with the first turn."""
        place = max((place for place, line in enumerate(self.loop) if line.counter), default=None)
        if place is not None:
            header = self.loop[place]
            goes_back = self.phase == "backward"
            first = header.groups[-1:] if goes_back else header.groups[:1]
            self.loop.insert(place, CodeLine(INDENT * (self.depth - 1) + text, self.phase, first))

    def begin(self, phase: Phase | None, heading: str) -> None:
        """Start a paragraph under a comment. Its lines are executed in `phase`."""
        if not self.loop[-1].text.endswith(":"):
            self.loop.append(CodeLine(""))
        self.loop.append(CodeLine(f"{INDENT * self.depth}# {heading}"))
        self.phase = phase
        self.groups = ()

    def define(self, name: str, meaning: str, read: Reader) -> str:
        self.variables[name] = CodeVariable(meaning, read)
        return name

    def define_changing(self, name: str, meaning: str, read: Callable[[State], ArrayLike]) -> str:
        """A variable that is carried from one update to the next."""
        self.variables[name] = CodeVariable(
            meaning, lambda trace, _: read(trace.before), lambda trace, _: read(trace.after)
        )
        return name

    def define_weights(self, name: str, meaning: str, read: Callable[[Floats], Floats]) -> str:
        self.weights[name] = read
        return self.define_changing(name, meaning, lambda state: read(state.values))

    def define_constant(self, name: str, meaning: str, array: Floats) -> str:
        self.constants[name] = array
        return self.define(name, meaning, lambda trace, _: array)

    def define_setting(self, name: str, meaning: str, value: float) -> str:
        """A number with a line of its own before the loop, which is written once."""
        if name not in self.variables:
            self.setup.append(f"{name} = {value!r}")
        return self.define(name, meaning, lambda trace, _: value)

    def oriented(self, array: Floats) -> Floats:
        """One of the engine's arrays, as the code holds it."""
        return np.atleast_2d(array).T if self.notation.transposed else array

    def either(self, for_rows: str, for_columns: str) -> str:
        """The text that suits the notation: where each example is a row, or where it is a column."""
        return for_columns if self.notation.transposed else for_rows
