"""Checking a lesson before it is opened or saved."""

from simulator.base.errors import Progress, StudioError, ignore_progress, suggestion
from simulator.lessons.files import at, verify
from simulator.lessons.lesson import Lesson
from simulator.lessons.markup import spans
from widgets.features.course.prose import lay_out
from widgets.panel.kinds import PANELS


def check_for_the_window(lesson: Lesson, report: Progress = ignore_progress) -> None:
    """Verify a lesson, and also what only the window can judge: its panels' names and its formulas."""
    verify(lesson)
    plan = lesson.plan
    named = [("lesson.panels", name) for name in plan.panels]
    named += [(f"task {n}, check.panel", task.check.panel or "") for n, task in enumerate(plan.tasks, 1)]
    named += [("lesson.why.figure", plan.why.figure)] if plan.why else []
    passages = list(plan.passages())
    for done, (place, text) in enumerate(passages):
        report(done / len(passages))
        named += [(place, span.link.target) for span in spans(text) if span.link and span.link.verb == "show"]
        with at(place):
            lay_out(spans(text))
    for place, name in named:
        if name and name not in PANELS:
            raise StudioError(f'{place}: there is no panel "{name:.60}".{suggestion(name, PANELS)}')
