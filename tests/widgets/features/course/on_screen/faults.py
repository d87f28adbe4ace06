"""Compares what a lesson's card says with what the panels beside it show at that moment."""

import numpy as np

from simulator.lessons.claims import claimed_range, measured
from simulator.lessons.markup import spans
from tests.widgets.features.course.on_screen.readouts import GIVEN, PRINTED, TIPS, panels_that_draw
from tests.widgets.features.course.on_screen.walk import LessonWalk, screen_text, tips_of
from widgets.panel.kinds import PANELS

POINTING = "point at"  # tells the reader that a number is drawn, and is printed only under the pointer


def faults_on_screen(student, name):
    """Take a lesson, and return a sentence for each claim that the window contradicts or does not show."""
    found = []
    for passage in LessonWalk(student, name).passages():
        screen = screen_text(student.window)
        if POINTING in passage.text.lower():
            drawing = {name for claim in passage.claims_about_now for name in panels_that_draw(claim.measure)}
            screen[TIPS] = " ".join(tips_of(student.window.panel(name)) for name in drawing & set(screen))
        faults = [
            f'it says "{claim.says}", but {fault}'
            for claim in passage.claims_about_now
            if (fault := _claim_fault(claim, passage, measured(claim, student.snapshot), screen))
        ]
        faults += [
            f"it names {title}, which has no tab" for title in _missing_panels(passage, student, screen)
        ]
        found += [f"{passage.place}: {fault}." for fault in faults]
    return found


def _claim_fault(claim, passage, values, screen):
    """Why the screen does not bear a claim out, or empty text. `values` are the run's own."""
    # A claim about a difference has its other half in an earlier run, so only this half can be read.
    claimed = (values.min(), values.max()) if claim.minus else claimed_range(claim)
    readouts = PRINTED.get(claim.measure, ())
    readings = [(each.panel, *reading) for each in readouts for reading in each.read(screen)]
    if claim.index is None and len(values) == 1:  # every reading is of this one number
        for panel, words, shown in readings:
            if not (_overlap(shown, claimed) and _overlap(shown, (values[0], values[0]))):
                return f'{panel} says "{words}"'
    if not all(_overlap(claimed, (value, value)) for value in values):
        return f"the run on screen has {values[:8]}"
    is_in_words = claim.above is not None or claim.below is not None
    fine_enough = [shown for *_, shown in readings if is_in_words or np.ptp(shown) < 1.1 * np.ptp(claimed)]
    is_printed = all(any(_overlap(shown, (value, value)) for shown in fine_enough) for value in values)
    if is_printed or claim.measure in GIVEN or claim.says == passage.worked_answer:
        return ""
    drawing = panels_that_draw(claim.measure) if is_in_words else []
    if any(panel in screen for panel in drawing):
        return ""
    expected = ", ".join(dict.fromkeys([*(each.panel for each in readouts), *drawing])) or "no known panel"
    return f"nothing on screen shows its {claim.measure} (looked in {expected})"


def _overlap(one, other):
    return one[0] <= other[1] and other[0] <= one[1]


def _missing_panels(passage, student, screen):
    """The panels that a passage names in bold, and that the student has no tab for."""
    workspace, model = student.window.workspace, student.snapshot.model
    titles = {name: kind.title_for(model) for name, kind in PANELS.items()}
    bold = {span.text for span in spans(passage.text) if span.style == "bold"}
    at_hand = " ".join([*(titles[name] for name in workspace.offered()), *screen.values()])
    return sorted(title for title in bold & set(titles.values()) if title not in at_hand)
