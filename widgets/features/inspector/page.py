"""Which steps of an explanation there is room for, written out and typeset. This runs off the GUI thread."""

from dataclasses import dataclass

import numpy as np

from simulator.analysis.inspector.arithmetic import MatrixTerm, Stage, Step, Subject
from simulator.analysis.inspector.explanation import Explanation, explain, subject_at
from simulator.analysis.inspector.rounding import WrittenStep, WrittenTerm, write_out
from simulator.training.cursor import CursorPosition, places
from widgets.controls.theme import theme
from widgets.controls.typeset import outline
from widgets.session.view_state import ViewState

# Lengths before any zoom.
HEADING, TILE, BETWEEN = 22, 66, 10
MATRIX_LABEL, CELL_HEIGHT, CELL_WIDTH = 20, 14, 52


@dataclass(frozen=True, slots=True)
class Pick:
    """A step that the user turned to. Its stage holds for other subjects too, until the cursor moves."""

    place: CursorPosition
    subject: Subject
    stage: Stage
    step: int


@dataclass(frozen=True, eq=False)
class InspectorPage:
    explanation: Explanation
    lines: dict[int, WrittenStep]  # by place in the explanation's steps
    current: int
    zoom: float
    body: int  # the height of a line's tiles
    selected: bool  # and not just following the cursor

    @property
    def line(self) -> WrittenStep:
        return self.lines[self.current]


def lay_out(
    view_state: ViewState, size: tuple[int, int], pick: Pick | None, asking: bool, last: Subject | None
) -> InspectorPage:
    """`asking` stops at the current step. `last` stays while updates race by, to hold the card still."""
    snapshot, selection, place = view_state.snapshot, view_state.selection, view_state.snapshot.place
    subject = Subject(selection.parameter, selection.unit, selection.competitor)
    selected, probe = subject != Subject(), np.array(selection.probe) if selection.probe else None
    if not selected:
        every = places(view_state.model)
        if asking:  # the diagram already shows the cursor's own number
            place = every[min(snapshot.cursor + 1, len(every) - 1)]
        subject = (
            last if last and view_state.playing_fast else subject_at(snapshot, view_state.slot, place, probe)
        )

    one_line = theme.px(HEADING + TILE)
    large = size[1] > theme.px(650) or 1.3 * one_line < size[1] < 2 * one_line - theme.px(BETWEEN)
    zoom = theme.scale * (1.12 if large and size[0] > theme.px(700) else 1.0)
    width, height = size[0] / zoom, size[1] / zoom
    found = explain(snapshot, subject, view_state.slot, max(3, int(width - 260) // 160), probe)
    current = _current(found, pick if pick and pick.place == snapshot.place else None, place, asking)

    stage = found.steps[current].stage
    alike = [at for at, step in enumerate(found.steps) if (step.stage == "matrices") == (stage == "matrices")]
    alike = [at for at in alike if at <= current or not asking]
    spare = (height + BETWEEN) / len(alike) - BETWEEN - HEADING - MATRIX_LABEL
    rows = int(min(8, max(3, spare // CELL_HEIGHT)))
    body = max(TILE, MATRIX_LABEL + rows * CELL_HEIGHT + 4) if stage == "matrices" else TILE
    count = max(1, int((height + 3 * BETWEEN) // (HEADING + body + BETWEEN)))
    first = max(found.places_of(stage)[0], current - count + 1)
    first = max(alike[0], min(first, alike[-1] - count + 1))
    lines = {at: _written(found.steps[at], rows, width) for at in alike if first <= at < first + count}
    for line in lines.values():
        outline(line.step.formula)
        outline(line.result.of.symbol, False)
        for part in (*line.parts, line.result):
            if isinstance(part, WrittenTerm):
                outline(part.of.symbol)
    return InspectorPage(found, lines, current, zoom, body, selected)


def _written(step: Step, rows: int, width: float) -> WrittenStep:
    """With as many columns of its matrices as fit."""
    across = [
        each.value.shape[1]
        for each in (step.result, *step.expression.parts())
        if isinstance(each, MatrixTerm)
    ]
    room = (width - 40 * len(across)) / CELL_WIDTH
    fitting = [most for most in range(3, 9) if sum(min(each, most) for each in across) <= room]
    return write_out(step, rows, max(fitting, default=3))


def _current(found: Explanation, pick: Pick | None, place: CursorPosition, asking: bool) -> int:
    if pick and pick.stage in found.headlines and not (asking and pick.stage == "matrices"):
        if pick.subject == found.subject and pick.step in found.places_of(pick.stage):
            return pick.step
        at = found.headlines[pick.stage]
    else:
        at = found.step_for(place.phase)
    return found.places_of(found.steps[at].stage)[0] if asking else at
