"""Every number of an update, in order, on a page that follows the cursor."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from simulator.analysis.exercise import is_exercise
from simulator.analysis.inspector.arithmetic import Subject
from simulator.base.wording import counted
from simulator.export.solution.document import Anchor, Equation, Solution
from simulator.export.solution.latex import lines_latex
from simulator.export.solution.limits import MOST_UPDATES, check_size
from simulator.export.solution.worked import coming_updates, worked_solution
from simulator.settings.form_words import in_form_words
from simulator.training.snapshot import Snapshot
from widgets.controls import Button, Choice, column, label
from widgets.controls.theme import theme
from widgets.features.inspector.step_card import PreparedStep, prepare_step
from widgets.features.solution.layout import WrappedLine, lay_out
from widgets.features.solution.saving import print_solution, save
from widgets.features.solution.solution_view import MARGIN, SolutionView
from widgets.features.solution.type_boxes import load_math_font
from widgets.panel import Panel
from widgets.session.jobs import Job
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.session.view_state import ViewState
from widgets.solutions import FORMATS

UPDATE_COUNTS = (1, 2, 3, 4, 5, 10, MOST_UPDATES)
FASTEST_FOLLOWED = 20  # steps a second; past this the page waits, and takes no time from playing
FASTEST_EXPLAINED = 3  # the same, for the card
PATIENCE = 150  # milliseconds for which an outdated page may stay, so that typing does not make it blink


@dataclass(frozen=True, eq=False)
class _Worked:
    """A solution, with the moment before each of its updates."""

    solution: Solution
    moments: dict[int, Snapshot]  # by update


class SolutionPanel(Panel):
    """The worked solution of the pending update and the next few. A job works it out and lays it out."""

    name = "solution"
    interval = 0.25
    wants_room = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        load_math_font()
        self._job = LatestJob(session, self)
        self._card_job = LatestJob(session, self)
        self._view_state: ViewState | None = None
        self._worked: _Worked | None = None  # None while it is outdated
        self._asked: tuple[object, ...] = ()  # what the solution depends on
        self._width = 0  # of the layout
        self._cursor: tuple[object, ...] = ()  # where it was last followed to
        self._selected = Subject()
        self.view = SolutionView()
        self.page = self.view.page
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.hide()
        counts = [(counted(count, "update"), count) for count in UPDATE_COUNTS]
        self.updates = Choice("How many updates to work through", counts, lambda _: self.refresh(), "quiet")
        tip = "Copy the highlighted step. Click any line to highlight it"
        self.copy_button = Button("Copy as LaTeX", self.copy_latex, role="pill", tip=tip)
        self.save_button = Button("Save…", self._offer_formats, role="pill", tip="Save or print the solution")
        self.save_menu = QMenu(self)
        for suffix, kind in FORMATS.items():
            self.save_menu.addAction(f"Save as {kind}…", partial(self._save, suffix))
        self.save_menu.addAction("Print…", self._print)
        for widget in (self.updates, self.copy_button, self.save_button):
            self.corner.addWidget(widget)
        self.setLayout(column(self.view, self.message))
        self._outdated = QTimer(self, singleShot=True, interval=PATIENCE)
        self._outdated.timeout.connect(partial(self._say, "Working it out…"))
        self.page.chosen.connect(lambda position: self._light([position]))

    def draw(self, view_state: ViewState, prepared: None) -> None:
        if view_state.playing_fast or self._plays_faster_than(view_state, FASTEST_FOLLOWED):
            self.release()
            self._say("Pause, or play slowly by neuron, layer or phase, to see the worked solution.")
            return
        self._view_state = view_state
        snapshot = view_state.snapshot
        numbers = tuple(each.tobytes() for each in snapshot.state.arrays.values())
        asked = (
            snapshot.model.settings,
            snapshot.model.train,
            snapshot.notation,
            self.updates.value,
            numbers,
        )
        width = int((self.width() - self.view.verticalScrollBar().sizeHint().width()) / theme.scale) - MARGIN
        if asked != self._asked:
            self._worked = None
            self._card_job.cancel()
            if not self._outdated.isActive():
                self._outdated.start()
        if (asked, width) != (self._asked, self._width):
            self._asked = asked
            self._width = width
            work = partial(_work_out, snapshot, self.updates.value, width, self._worked)
            self._job.start(work, self._show, failed=lambda reason: self._say(in_form_words(reason)))
        elif not self._job.running:
            self._follow()

    def _plays_faster_than(self, view_state: ViewState, rate: float) -> bool:
        return view_state.playing and self.session.pace.rate > rate

    def left_out_of_pictures(self) -> list[QWidget]:
        return [self.updates, self.copy_button, self.save_button]

    def release(self) -> None:
        self._job.cancel()
        self._card_job.cancel()
        self._view_state = None
        self._worked = None
        self._asked = ()

    def _say(self, text: str) -> None:
        """Show words in place of the page."""
        self._outdated.stop()
        self.page.clearFocus()  # or hiding it would pass the focus, and so Space, to the list of updates
        self.view.hide()
        self.message.setText(text)
        self.message.show()
        self.copy_button.setEnabled(False)

    def _show(self, result: tuple[_Worked, list[WrappedLine]]) -> None:
        self._outdated.stop()
        worked, paragraphs = result
        kept = list(self.page.lit) if worked is self._worked else []  # only the width has changed
        self._worked = worked
        self.message.hide()
        self.view.show()
        self.copy_button.setEnabled(True)
        self.page.show_paragraphs(paragraphs)
        if kept:
            self._light(kept)
        self._follow(is_new_page=not kept)

    def _follow(self, is_new_page: bool = False) -> None:
        """Light the lines of what was just selected, or else those that the cursor is on."""
        if not (self._view_state and self._worked):
            return
        view_state = self._view_state
        snapshot, selection, slot = view_state.snapshot, view_state.selection, view_state.slot
        selected = Subject(selection.parameter, selection.unit, selection.competitor, stop=selection.stop)
        cursor = (snapshot.update, snapshot.place, slot, view_state.playing)
        has_moved = cursor != self._cursor
        if not (has_moved or is_new_page or selected != self._selected):
            return
        self._cursor = cursor
        self._selected = selected
        anchors = {
            position: each.line.anchor
            for position, each in enumerate(self.page.paragraphs)
            if each.line and each.line.anchor
        }
        lit = []
        if not (has_moved or is_new_page):
            lit = [at for at, anchor in anchors.items() if anchor.is_about(selected, snapshot.update, slot)]
        lit = lit or [at for at, anchor in anchors.items() if anchor.is_at(snapshot, slot)]
        self._light(lit)
        if not lit and has_moved:
            self.view.verticalScrollBar().setValue(0)

    def _light(self, positions: list[int]) -> None:
        """Highlight lines, and have the card explain the last of them."""
        line = self.page.paragraphs[positions[-1]].line if positions else None
        view_state = self._view_state
        has_time = view_state and not self._plays_faster_than(view_state, FASTEST_EXPLAINED)
        if line and line.anchor and self._worked and view_state and has_time and not line.has_matrices:
            moment = self._worked.moments[line.anchor.update]
            work = partial(_explained, moment, line.anchor, view_state.slot)
            self._card_job.start(work, partial(self._show_card, positions))
            return
        self._card_job.cancel()
        self.page.light(positions, with_card=False)
        self.view.reveal()

    def _show_card(self, positions: list[int], step: PreparedStep) -> None:
        self.page.card.show_step(step)
        self.page.light(positions, with_card=True)
        self.view.reveal()

    def copy_latex(self) -> None:
        """Put the highlighted lines on the clipboard."""
        lines = [self.page.paragraphs[position].line for position in self.page.lit]
        equations = [item for line in lines if line for item in line.items if isinstance(item, Equation)]
        if equations:
            QGuiApplication.clipboard().setText(lines_latex(equations))
            self.session.notify("Copied the step as LaTeX.")
        else:
            self.session.notify("Click a line that has numbers, and then copy it.")

    def _offer_formats(self) -> None:
        self.save_menu.popup(self.save_button.mapToGlobal(self.save_button.rect().bottomLeft()))

    def _save(self, suffix: str) -> None:
        save(self, self.session, suffix, self.updates.value)

    def _print(self) -> None:
        print_solution(self, self.session, self.updates.value)


def _work_out(
    snapshot: Snapshot, updates: int, width: int, worked: _Worked | None, job: Job
) -> tuple[_Worked, list[WrappedLine]]:
    """Lay a solution out, after working it out if it is not `worked` already."""
    if worked is None:
        check_size(snapshot.model, updates)
        moments = {each.update: each for each in coming_updates(snapshot, updates)}
        worked = _Worked(worked_solution(snapshot, updates, job.progress), moments)
    # The tab is the title, and an exercise has what is given beside it.
    shown = worked.solution.from_heading(2 if is_exercise(snapshot.model) else 1)
    return worked, lay_out(shown, width, job.progress)


def _explained(moment: Snapshot, anchor: Anchor, followed_slot: int, job: Job) -> PreparedStep:
    """The inspector's steps for a line. One about the whole batch follows the row that the user does."""
    slot = min(followed_slot, len(moment.trace.batch) - 1) if anchor.slot is None else anchor.slot
    return prepare_step(moment, anchor.subject, slot, anchor.place.phase)
