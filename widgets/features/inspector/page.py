"""Which steps of an explanation there is room for, written out and typeset. This runs off the GUI thread."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

from simulator.analysis.inspector.arithmetic import MatrixTerm, Stage, Step, Subject
from simulator.analysis.inspector.explanation import Explanation, explain, subject_at
from simulator.analysis.inspector.nudge import Nudge, nudge
from simulator.analysis.inspector.rounding import WrittenStep, write_out
from simulator.analysis.narration import completed_grain
from simulator.training.cursor import CursorPosition, Grain, Places
from simulator.training.outside_example import OutsideExample, find_row
from widgets.controls.theme import theme
from widgets.features.inspector.boxes import CELL_HEIGHT, CHAIN, MATRIX_LABEL_HEIGHT, NAMED_CHAIN
from widgets.features.inspector.strips import HEADING_HEIGHT, step_strip, typeset_ahead, width_on_one_line
from widgets.session.view_state import ViewState

# Lengths in pixels, before any zoom.
LINE_GAP = 10  # between steps
DETAIL_HEIGHT = 110  # to allow for a reason or a nudge
MARGIN = 12  # for the bar that marks the current step among several
NARROWEST_CELL = 44  # of a matrix, as a rule
TERM_WIDTH = 160  # to allow for each term of a sum
RESULT_WIDTH = 260  # to allow for the rest of its line
MOST_CELLS = 8  # along each side of a matrix
FEWEST_ROWS, FEWEST_COLUMNS = 3, 2  # of a matrix, counting the dots that stand for the others
FEWEST_TERMS = 2  # of a long sum: its largest, and all the others as one
COLUMN_GAP = 32  # between the forward and the backward pass, side by side
PAIR_WIDTH = 1100  # that those need

Detail = Literal["why", "nudge"]  # what is open about the current step


@dataclass(frozen=True, slots=True)
class ChosenStep:
    """A step that the user turned to. Its stage holds for other subjects too, until the cursor moves."""

    place: CursorPosition
    subject: Subject
    stage: Stage
    step: int


@dataclass(frozen=True, eq=False)
class InspectorPage:
    """The part of an explanation that is on show: one or two columns of steps, one of them current."""

    explanation: Explanation
    lines: dict[int, WrittenStep]  # by position in the explanation's steps
    current: int  # a position, too
    columns: dict[int, list[int]]  # each column's positions, by the one that it always has room for
    zoom: float
    roomy: bool  # there is height enough for the terms' names under a chain
    selected: bool  # the user chose the subject; otherwise it follows the cursor
    with_reason: bool
    nudge: Nudge | None
    detail_alone: bool  # the reason or the nudge stands in the step's place, for want of room
    picture_room: float = 0  # the height that a step may have with its picture. A quiz has none

    @property
    def line(self) -> WrittenStep:
        return self.lines[self.current]


def lay_out(
    view_state: ViewState,
    size: tuple[int, int],
    chosen: ChosenStep | None,
    quizzing: bool,
    last_subject: Subject | None,
    detail: Detail | None,
    ahead: Grain | None = None,
) -> InspectorPage:
    """Explain the selection, or what the cursor is on, in as many steps as fit in `size`.

    `quizzing` hides the steps after the current one. During fast play `last_subject` is kept, so that the
    page holds still. With `ahead`, it is the page after one more step of that grain, within this update.
    """
    snapshot, selection = view_state.snapshot, view_state.selection
    place = snapshot.place
    grain = ahead or completed_grain(snapshot, view_state.grain)
    if ahead:
        every = Places(view_state.model)
        stops = every.stops(ahead)
        place = every[stops[min(bisect_right(stops, snapshot.cursor), len(stops) - 1)]]
    subject = Subject(selection.parameter, selection.unit, selection.competitor, stop=selection.stop)
    selected = subject != Subject()
    outside = _outside_example(view_state)
    if not selected:
        if quizzing:  # ask about the next place, since the diagram already shows the cursor's own number
            every = Places(view_state.model)
            place = every[min(snapshot.cursor + 1, len(every) - 1)]
        if last_subject and view_state.playing_fast:
            subject = last_subject
        else:
            whole_layer = not quizzing and grain != "neuron"
            subject = subject_at(snapshot, view_state.slot, place, outside, whole_layer=whole_layer)

    zoom = _zoom(*size)
    width, height = size[0] / zoom, size[1] / zoom
    if chosen and chosen.place != snapshot.place:
        chosen = None

    def explained(width: float) -> tuple[Explanation, int]:
        """The explanation and its current step. Maps and sequences give up terms until that step fits."""
        most_terms = max(3, int(width - RESULT_WIDTH) // TERM_WIDTH)
        while True:
            found = explain(snapshot, subject, view_state.slot, most_terms, outside)
            current = _current_step(found, chosen, place, quizzing)
            if not view_state.model.has_maps_or_steps or most_terms == FEWEST_TERMS:
                return found, current
            if _fits(found.steps[current], width, height, quizzing):
                return found, current
            most_terms -= 1

    explanation, current = explained(width)
    pictures = pictures_of_both_passes(explanation, current)
    side_by_side = bool(pictures) and width >= PAIR_WIDTH and not (quizzing or detail)
    if side_by_side:
        explanation, current = explained((width - COLUMN_GAP) / 2)

    nudging = detail == "nudge" and can_nudge(view_state, explanation)
    nudged = nudge(snapshot.trace, explanation, current) if nudging else None
    has_detail = detail == "why" or nudged is not None
    if has_detail:
        height -= DETAIL_HEIGHT
    roomy = height > HEADING_HEIGHT + NAMED_CHAIN.height + LINE_GAP

    # Steps with matrices never share a page with the others.
    stage = explanation.steps[current].stage
    in_matrices = stage == "matrices"
    candidates = [
        position
        for position, step in enumerate(explanation.steps)
        if (step.stage == "matrices") == in_matrices and (position <= current or not quizzing)
    ]
    cells_height = (height + LINE_GAP) / len(candidates) - LINE_GAP - HEADING_HEIGHT - MATRIX_LABEL_HEIGHT
    rows = int(min(MOST_CELLS, max(FEWEST_ROWS, cells_height // CELL_HEIGHT)))
    body_height = CHAIN.height + LINE_GAP if roomy else CHAIN.height
    if in_matrices:
        body_height = MATRIX_LABEL_HEIGHT + rows * CELL_HEIGHT + 4
    count = max(1, int((height + LINE_GAP) // (HEADING_HEIGHT + body_height + LINE_GAP)))
    # Start where the stage does, if the current step then shows; or earlier, if that fills the page.
    first = max(explanation.steps_of(stage)[0], current - count + 1)
    first = max(candidates[0], min(first, candidates[-1] - count + 1))
    columns = {current: [each for each in candidates if first <= each < first + count]}
    if side_by_side:
        anchors = (pictures | {stage: current}).items()
        columns = {
            at: [each for each in explanation.steps_of(side) if abs(each - at) < count]
            for side, at in anchors
        }
    lines = {
        position: _write_to_fit(explanation.steps[position], rows, width - MARGIN)
        for column in columns.values()
        for position in column
    }
    for position, line in lines.items():
        typeset_ahead(line, detail == "why" and position == current, nudged)
    alone = has_detail and height < CHAIN.height
    picture_room = 0 if quizzing else height
    return InspectorPage(
        explanation,
        lines,
        current,
        columns,
        zoom,
        roomy,
        selected,
        detail == "why",
        nudged,
        alone,
        picture_room,
    )


def _outside_example(view_state: ViewState) -> OutsideExample | None:
    """The example to explain in place of the batch's row. Maps and sequences hold one still in fast play."""
    model, held = view_state.model, view_state.held_example
    is_held = view_state.playing_fast and model.has_maps_or_steps
    if is_held and held and (found := find_row(model, int(held.rows[0]))):
        return OutsideExample.of_row(view_state.snapshot, *found)
    return view_state.outside


def _fits(step: Step, width: float, height: float, quizzing: bool) -> bool:
    """Whether a step can be shown at its full size. Matrices are cropped to fit later."""
    if isinstance(step.result, MatrixTerm):
        return True
    room = 0 if quizzing else height
    return step_strip(write_out(step), width, "", roomy=False, picture_room=room).height <= height + 1


def pictures_of_both_passes(explanation: Explanation, current: int) -> dict[Stage, int]:
    """The position of each pass's last picture, if both have one and the current step is of either."""
    last = {step.stage: position for position, step in enumerate(explanation.steps) if step.picture}
    return last if len(last) == 2 and explanation.steps[current].stage in last else {}


def can_nudge(view_state: ViewState, explanation: Explanation) -> bool:
    """A nudge follows a row of the batch, and needs a derivative to compare with."""
    return _outside_example(view_state) is None and (
        explanation.cell is None or "backward" in explanation.key_steps
    )


def _zoom(width: int, height: int) -> float:
    """Enlarge a wide page a little if it is tall, or if it has room to spare but not for a second line."""
    one_line = theme.px(HEADING_HEIGHT + CHAIN.height)
    has_room = height > theme.px(650) or 1.3 * one_line < height < 2 * one_line - theme.px(LINE_GAP)
    return theme.scale * (1.12 if has_room and width > theme.px(700) else 1.0)


def _write_to_fit(step: Step, rows: int, width: float) -> WrittenStep:
    """Write a step out, with as many columns of its matrices as fit in `width`."""
    leaves = (step.result, *step.expression.parts())
    counts = [each.value.shape[1] for each in leaves if isinstance(each, MatrixTerm)]
    for most in range(min(MOST_CELLS, max(counts, default=0)), FEWEST_COLUMNS, -1):
        if NARROWEST_CELL * sum(min(each, most - 1) for each in counts) <= width:  # it is worth measuring
            line = write_out(step, rows, most)
            if width_on_one_line(line) <= width:
                return line
    return write_out(step, rows, FEWEST_COLUMNS)


def _current_step(
    explanation: Explanation, chosen: ChosenStep | None, place: CursorPosition, quizzing: bool
) -> int:
    """The position of the user's chosen step, or else the cursor's. A quiz starts at a stage's first."""
    if chosen and chosen.stage in explanation.key_steps and not (quizzing and chosen.stage == "matrices"):
        if chosen.subject == explanation.subject and chosen.step in explanation.steps_of(chosen.stage):
            return chosen.step
        position = explanation.key_steps[chosen.stage]
    else:
        position = explanation.step_for(place.phase)
    return explanation.steps_of(explanation.steps[position].stage)[0] if quizzing else position
