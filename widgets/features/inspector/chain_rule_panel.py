"""The inspector: the arithmetic of the selected weight or unit, in symbols and in the run's own numbers."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication, QResizeEvent

from simulator.analysis.inspector.arithmetic import Stage, Subject
from simulator.base.wording import number
from simulator.export.solution.latex import step_latex
from simulator.run import Run
from simulator.training.cursor import INSIDE_UPDATE, Places
from simulator.training.history import WeightPath
from widgets.controls import Button, Caption, Choice, column, holder, label, plain_tip, row
from widgets.controls.theme import theme
from widgets.features.inspector.page import (
    ChosenStep,
    Detail,
    InspectorPage,
    can_nudge,
    lay_out,
    pictures_of_both_passes,
)
from widgets.features.inspector.quiz import Quiz
from widgets.features.inspector.strips import NUDGE_TIP
from widgets.features.inspector.witnesses import Witnesses
from widgets.features.inspector.worksheet import Worksheet
from widgets.panel import Panel
from widgets.plots.curves import Curve, CurvePlot
from widgets.session.session import Session
from widgets.session.view_state import ViewState

STAGE_TIPS: dict[Stage, str] = {
    "forward": "The weighted sum and the activation",
    "loss": "The followed row's loss",
    "backward": "The unit's error, and the gradient for the followed row",
    "batch": "How the rows' losses and gradients make the batch's",
    "update": "How decay and the optimizer give the new value",
    "matrices": "The same for the whole layer and the whole batch",
    "distance": "The unit's squared distance to the row",
    "response": "The unit's response to the row",
    "winner": "Which unit is nearest",
    "move": "The unit's change",
}


class ChainRulePanel(Panel):
    """Pages through the steps of an explanation, with the weight's history, checks and a quiz."""

    name = "chain_rule"
    interval = 0.25
    kept_in_figures = ("_chosen", "_detail")
    answered = Signal(bool)  # in "Work it out myself": whether the typed number was right

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chosen: ChosenStep | None = None
        self._view_state: ViewState | None = None
        self._pinned_at: tuple[Subject, int, int] | None = None  # the selection, with its update and cursor
        # Plain copies of the widgets' state for `prepare`, which runs off the GUI thread.
        self._size = (640, 90)
        self._quizzing = False
        self._detail: Detail | None = None
        self._plotting = False  # the history is shown in place of the arithmetic
        self._wide = False  # the history fits beside the arithmetic
        self.stage_list = Choice("Stage", on_choice=self._open_stage, role="quiet")
        self.history = Button(
            "History", self._toggle_history, role="quiet", tip="Plot the weight over the run", checkable=True
        )
        self.subject = Caption()
        self.count = label(role="small")
        self.sheet = Worksheet()
        self.witnesses = Witnesses(session)
        self.quiz = Quiz(self._next_question)
        self.plot: CurvePlot | None = None
        self.earlier = Button(
            "", partial(self._turn_by, -1), role="quiet", icon="left", tip="The step before"
        )
        self.later = Button("", partial(self._turn_by, 1), role="quiet", icon="right", tip="The step after")
        tip = "Hide the next number until you have typed it"
        self.quiz_button = Button(
            "Work it out myself", self._toggle_quiz, role="pill", tip=tip, checkable=True
        )
        self.why = Button(
            "Why?",
            partial(self._toggle_detail, "why"),
            role="pill",
            tip="The reason for this step",
            checkable=True,
        )
        self.nudge = Button(
            "Nudge it", partial(self._toggle_detail, "nudge"), role="pill", tip=NUDGE_TIP, checkable=True
        )
        tip = "The panel stays on your selection while you step. Let go of it, and follow the cursor again"
        self.unpin = Button("Pinned · Follow again", session.select, role="pill", tip=tip)
        self.copy = Button(
            "Copy as LaTeX", self.copy_step, role="quiet", tip="Copy this step, with its numbers"
        )
        self.corner.addWidget(self.copy)
        self.corner.addWidget(self.quiz_button)
        self._body = row(spacing=10)
        self._body.addWidget(self.sheet, 3)
        pager = row(self.earlier, self.count, self.later, spacing=0)
        footer = row(self.witnesses, self.quiz, self.unpin, pager, self.why, self.nudge, spacing=4)
        footer.setStretch(0, 1)
        footer.setStretch(1, 1)
        self._footer = holder(footer)
        layout = column(
            row(self.subject, self.stage_list, self.history, spacing=0),
            self._body,
            self._footer,
            spacing=2,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for widget in (self.quiz, self.unpin):
            widget.hide()
        self.sheet.resized.connect(self._note_sheet_size)
        self.sheet.step_chosen.connect(self._turn_to)
        self.sheet.source_clicked.connect(self._select_source)
        self.quiz.revealed.connect(self.refresh)
        self.quiz.answered.connect(self.answered)
        session.opened.connect(self._start_afresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wide = self.width() > theme.px(950)
        self.refresh()

    def _note_sheet_size(self) -> None:
        self._size = (self.sheet.width(), self.sheet.height())
        self.refresh()

    def _turn_to(self, position: int) -> None:
        page = self.sheet.page
        if page and self._view_state and 0 <= position < len(page.explanation.steps):
            explanation = page.explanation
            self._chosen = ChosenStep(
                self._view_state.snapshot.place,
                explanation.subject,
                explanation.steps[position].stage,
                position,
            )
        self._plotting = False
        self.refresh()

    def _turn_by(self, steps: int) -> None:
        if self.sheet.page:
            self._turn_to(self.sheet.page.current + steps)

    def _open_stage(self, stage: Stage) -> None:
        page = self.sheet.page
        if page and stage in page.explanation.key_steps:
            explanation = page.explanation
            self._turn_to(explanation.steps_of(stage)[0] if self._quizzing else explanation.key_steps[stage])

    def _select_source(self, source: Subject) -> None:
        if source.row is None:
            self.session.select(source.parameter, source.unit, source.competitor, source.stop)
        else:
            self.session.follow(source.row)

    def _toggle_history(self) -> None:
        self._plotting = not self._plotting
        self.refresh()

    def _toggle_detail(self, detail: Detail) -> None:
        self._detail = None if self._detail == detail else detail
        self.refresh()

    def copy_step(self) -> None:
        """Put the current step on the clipboard, as LaTeX."""
        if self.sheet.hiding:
            self.session.notify("Answer first: the copy would give the number away.")
        elif self.sheet.page:
            QGuiApplication.clipboard().setText(step_latex(self.sheet.page.line))
            self.session.notify("The step is copied as LaTeX.")

    def _start_afresh(self) -> None:
        """End the quiz, and show the arithmetic again, now that a lesson or another run has opened."""
        self._detail = None
        self.quiz_button.setChecked(False)
        self._toggle_quiz()

    def _toggle_quiz(self) -> None:
        self._quizzing = self.quiz_button.isChecked()
        self._plotting = False
        self.session.conceal("quiz", self._quizzing)
        if self._quizzing:
            self.session.pause()
            self._detail = None
            self._chosen = None
            page = self.sheet.page
            if page and page.selected and page.line.step.stage != "matrices":
                self._open_stage(page.line.step.stage)
        self.quiz.entry.clearFocus()  # or hiding it would pass the focus to the pager
        self.quiz.next.clearFocus()
        self.witnesses.setVisible(not self._quizzing)
        self.quiz.setVisible(self._quizzing)
        if self._quizzing:
            self.quiz.entry.show()
            self.quiz.entry.setFocus()
        self.refresh()

    def _next_question(self) -> None:
        """Turn to the next step or, when the steps of this question are done, move the run on."""
        page = self.sheet.page
        if not (page and self._view_state):
            return
        steps = page.explanation.steps
        following = steps[page.current + 1].stage if page.current + 1 < len(steps) else "matrices"
        if following == page.line.step.stage or (page.selected and following != "matrices"):
            self._turn_by(1)
            return
        self._chosen = None
        self.session.move(Run.step if page.selected else _step_to_the_next_question)

    def prepare(self, view_state: ViewState) -> tuple[InspectorPage, WeightPath | None]:
        shown, before = self.sheet.page, self._view_state
        last_subject = (
            shown.explanation.subject if shown and before and before.model is view_state.model else None
        )
        page = lay_out(view_state, self._size, self._chosen, self._quizzing, last_subject, self._detail)
        pictured = pictures_of_both_passes(page.explanation, page.current)
        needs_the_width = page.line.step.stage == "matrices" or bool(pictured)
        plotted = not needs_the_width if self._wide else self._plotting
        index = page.explanation.index
        return page, view_state.snapshot.path([index]) if plotted and index is not None else None

    def prepare_ahead(self, view_state: ViewState) -> Iterator[None]:
        """Typeset the pages that Step can lead to: a new formula takes several milliseconds."""
        for grain in sorted(INSIDE_UPDATE, key=lambda each: each != view_state.grain):
            yield
            lay_out(view_state, self._size, None, False, None, self._detail, ahead=grain)

    def draw(self, view_state: ViewState, prepared: tuple[InspectorPage, WeightPath | None]) -> None:
        page, path = prepared
        explanation, step = page.explanation, page.line.step
        self._view_state = view_state
        if self._chosen and self._chosen.place != view_state.snapshot.place:
            self._chosen = None
        quizzing = self._quizzing and step.stage != "matrices"
        plotting = self._plotting and not self._wide and path is not None
        name = "" if explanation.index is None else view_state.model.value_name(explanation.index)
        title = explanation.title_at(page.current)
        if plotting and path:
            title = f"{name}: {number(path.values[0, 0], 2)} to {number(path.values[-1, 0], 2)}"
        self.subject.setText(title)
        narrow = self.width() < theme.px(590)
        offered = [stage for stage in explanation.key_steps if not (self._quizzing and stage == "matrices")]
        self.stage_list.offer([(stage.capitalize(), stage) for stage in offered])
        self.stage_list.show_value(step.stage)
        self.stage_list.setToolTip(STAGE_TIPS[step.stage])
        pinned = self._is_pinned(view_state, page)
        self.unpin.setVisible(pinned)
        self.count.setVisible(not (narrow or self._quizzing))  # it counts a unit's steps, and not questions
        self.copy.setVisible(not narrow)
        self.why.setVisible(not self._quizzing)
        self.why.setChecked(page.with_reason)
        self.nudge.setVisible(not self._quizzing)
        self.nudge.setEnabled(can_nudge(view_state, explanation))
        self.nudge.setChecked(page.nudge is not None)
        self.history.setVisible(not self._wide and explanation.index is not None)
        self.history.setChecked(plotting)
        self.count.setText(f"{page.current + 1} of {len(explanation.steps)}")
        self.earlier.setEnabled(page.current > 0)
        self.later.setEnabled(any(each.stage in offered for each in explanation.steps[page.current + 1 :]))
        self.quiz.ask(page.line if quizzing else None, explanation.title)
        self.sheet.show_page(page, quizzing and self.quiz.unanswered)
        self.sheet.setVisible(not plotting)
        self._footer.setVisible(not plotting)
        self._draw_history(path, name)
        about_a_parameter = (
            explanation.subject.parameter is not None
            or step.stage in ("batch", "update", "move")
            or explanation.title_at(page.current) != explanation.title
        )
        self.session.inspected.emit(explanation.index if about_a_parameter else None)
        self.session.cell_inspected.emit(None if about_a_parameter else explanation.subject.unit)
        claim = step.claim or explanation.steps[max(page.columns)].claim  # that of the column on the right
        if view_state.playing:
            self.witnesses.say("Pause to check these numbers.")
        elif claim and not quizzing:
            may_start_pytorch = page.selected or view_state.snapshot.cursor > 0  # not merely for a launch
            self.witnesses.ask(view_state.snapshot, claim, may_start_pytorch, self._room_for_witnesses())
        elif page.selected:
            self.witnesses.say("")
        else:
            self.witnesses.say("Following the cursor. Click a weight or unit to stay on it.")

    def _room_for_witnesses(self) -> int:
        others = (self.unpin, self.earlier, self.count, self.later, self.why, self.nudge)
        return self.width() - sum(each.sizeHint().width() + 3 for each in others if not each.isHidden())

    def _is_pinned(self, view_state: ViewState, page: InspectorPage) -> bool:
        """Whether a selection holds the panel while the cursor is inside an update, or has moved since."""
        snapshot = view_state.snapshot
        now = (page.explanation.subject, snapshot.update, snapshot.cursor)
        if not page.selected or self._quizzing:
            self._pinned_at = None
            return False
        if self._pinned_at is None or self._pinned_at[0] != page.explanation.subject:
            self._pinned_at = now
        return snapshot.cursor > 0 or now != self._pinned_at

    def release(self) -> None:
        self._view_state = None
        self.session.inspected.emit(None)
        self.session.cell_inspected.emit(None)
        self.witnesses.say("")

    def _draw_history(self, path: WeightPath | None, name: str) -> None:
        """Plot the weight over the run, or hide the plot. It is built when it is first needed."""
        if path and not self.plot:
            self.plot = CurvePlot("History of the weight")
            self._latest_dot = self.plot.dots()
            self._body.addWidget(self.plot, 1)
        if self.plot:
            self.plot.setVisible(path is not None)
        if self.plot and path:
            values = path.values[:, 0]
            violet = theme.colours.violet
            self.plot.set_titles("epoch", "value")
            self.plot.setToolTip(plain_tip(f"{name}, over the run"))
            self.plot.show_curves([Curve(path.epochs, values, violet)])
            self._latest_dot.setData(path.epochs[-1:], values[-1:], size=theme.px(7), brush=violet, pen=None)


def _step_to_the_next_question(run: Run) -> None:
    run.step("neuron")
    if run.cursor == len(Places(run.model)) - 1:  # the last place has no next to ask about
        run.step("neuron")
