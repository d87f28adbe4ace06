"""What cross-validation and sweeps share: starting, cancelling, and saying how far they are."""

from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QWidget

from simulator.analysis.generalisation.candidates import check_count
from simulator.analysis.generalisation.search import Search
from simulator.base.errors import Progress, StudioError
from simulator.base.wording import counted
from simulator.model.model import Model
from simulator.settings.experiment import Experiment
from simulator.settings.form_words import in_form_words
from widgets.controls import Button, Caption, column, holder, label, row
from widgets.controls.forms import scrolled
from widgets.controls.stacking import Stacking
from widgets.controls.theme import restyle, theme
from widgets.features.generalisation.fit_viewer import FitViewer
from widgets.features.generalisation.sealing import seal, seal_text
from widgets.panel import Panel
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.session.view_state import ViewState

S = TypeVar("S", bound=Search)


class SearchPanel(Panel, Generic[S]):
    """The base of a panel that runs a search: a form above, the results below, and a footer."""

    finished = Signal(object)  # the Search, with every fit done
    chosen_trained = Signal(object)  # the chosen model's metrics, once they are revealed

    wants_room = True
    kept_in_figures = ("result", "selected", "touched", "opened_fits")
    interval = 0.1
    introduction: ClassVar[str]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shown_output = 0  # which of several targets `prepare_result` is to picture
        self.result: S | None = None
        self.selected = (0, 0)  # a candidate, and one of its trials
        self.touched = False  # the user or a lesson has filled the form, so defaults leave it alone
        self._model: Model | None = None  # that the form was last adapted to
        self._latest_job = LatestJob(session, self)
        self._fit_viewer = FitViewer(session, self)
        self._following = True  # the selection goes with the training until the user picks
        self._view: tuple[object, ...] = ()  # all that `_prepared` depends on
        self._redraws = 0
        self._size = (0, 0)
        self._drawn: Any = None
        self._prepared: Any = None
        self.run_button = Button(
            "Run", self._start_or_cancel, role="primary", tip="Start, or cancel, the fits"
        )
        self.status = label(role="small", wrap=True)
        self.seal_state = Caption()
        self.blank = label(self.introduction, "muted", wrap=True)
        self.blank.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.blank.setMargin(8)

        self.back = Button(
            "Back to my run", self._fit_viewer.go_back, tip="Leave this fit, and return to your own run"
        )
        self.choose = Button(
            "Train the chosen model",
            self.train_chosen,
            role="primary",
            tip="Train the winner on all of the training rows, then look at its held-out score",
        )
        session.opened.connect(self.clear)
        theme.changed.connect(self.size_to_font)
        self._latest_job.interrupted.connect(self.cancel)
        self._fit_viewer.changed.connect(self.refresh)
        self._fit_viewer.revealed.connect(self.chosen_trained)

    def lay_out(self, form: QLayout, results: QLayout) -> None:
        """Put a subclass's form and results in place. Its constructor calls this."""
        self.results = holder(results)
        self.results.hide()
        footer = Stacking(self.seal_state, row(self.back, self.choose), spacing=2)
        self._form = holder(form)
        layout = column(self._form, self.status, self.blank, self.results, spacing=5)
        layout.setStretchFactor(self.blank, 1)
        layout.setStretchFactor(self.results, 1)
        self.setLayout(column(scrolled(layout), footer, spacing=5))
        self.size_to_font()

    @property
    def opened_fits(self) -> tuple[list[Experiment], Experiment | None, str]:
        """The runs that this search has put in the window. Without them, a figure would call it outdated."""
        return self._fit_viewer.fits, self._fit_viewer.chosen, self._fit_viewer.outcome

    @opened_fits.setter
    def opened_fits(self, opened: tuple[list[Experiment], Experiment | None, str]) -> None:
        self._fit_viewer.remember(*opened)

    def left_out_of_pictures(self) -> list[QWidget]:
        return [self._form]

    # What each kind of search supplies

    def adapt(self, model: Model) -> None:
        """Offer the settings that apply and, unless `touched`, fill the form with defaults."""
        raise NotImplementedError

    def size_to_font(self) -> None:
        """Set the sizes that depend on the size of the font."""
        raise NotImplementedError

    def fit_count(self, model: Model) -> int:
        """How many fits the form asks for. Raises StudioError if it cannot be read."""
        raise NotImplementedError

    def planner(self) -> Callable[[Model, Progress], S]:
        """Read the form. The function that it returns runs off the GUI thread."""
        raise NotImplementedError

    def verdict(self, result: S) -> str:
        """The sentence that sums up a finished search."""
        raise NotImplementedError

    def prepare_result(self, result: S, selected: tuple[int, int]) -> Any:
        """Compute what `draw_result` needs. This runs off the GUI thread."""

    def draw_result(self, result: S, selected: tuple[int, int], prepared: Any) -> None:
        raise NotImplementedError

    # Running

    @property
    def running(self) -> bool:
        return self._latest_job.running

    def start(self) -> None:
        """Run what the form says. `finished` follows, unless it is refused or cancelled."""
        self.cancel()
        self.session.notice_posted.emit(None)
        view_state = self.session.view_state
        if view_state and view_state.model.experiment in self._fit_viewer.fits:
            self._fit_viewer.go_back()
        self._latest_job.send(lambda run: run.model, self._plan, failed=self._refused)
        self.refresh()

    def cancel(self) -> None:
        self._latest_job.cancel()
        self._fit_viewer.latest_job.cancel()
        self.refresh()

    def clear(self) -> None:
        self.cancel()
        self._fit_viewer.forget()
        self.result = None
        self._model = None
        self.touched = False

    def form_edited(self) -> None:
        self.touched = True
        self.refresh()

    def _start_or_cancel(self) -> None:
        if self.running:
            self.cancel()
        else:
            self.start()

    def _refused(self, message: str) -> None:
        self.cancel()
        self.session.show_error(message)

    def _plan(self, model: Model) -> None:
        try:
            if model.architecture:
                self.adapt(model)
            plan = self.planner()
        except StudioError as error:
            self._refused(str(error))
        else:
            self._latest_job.start(
                lambda job: plan(model, job.progress),
                self._begin,
                title=self.kind.title,
                failed=self._refused,
            )

    def _begin(self, plan: S) -> None:
        self.session.send(seal)
        self.selected = (0, 0)
        self._following = True
        self._fit_viewer.forget()
        self._show(plan)
        self._latest_job.start(
            lambda job: plan.completed(job.progress, job.publish),
            self._finish,
            title=f"{self.kind.title}: {plan.fit_count:,} fits",
            partial=self._show,
            failed=self._refused,
        )

    def _show(self, result: S) -> None:
        self.result = result
        if self._following:
            begun = (place for place in reversed(range(len(result.begun))) if result.begun[place])
            self.selected = divmod(next(begun, 0), len(result.trials))
        self.refresh()

    def _finish(self, result: S) -> None:
        self._show(result)
        if self._following:
            self.selected = (result.winner or 0, 0)
        self.finished.emit(result)

    # The main view

    def open_fit(self, index: int, trial: int) -> None:
        """Select a fit and show it in the main view, with its whole timeline."""
        if result := self.result:
            self.selected = (index, trial)
            self._following = False
            self._fit_viewer.open_fit(result, index, trial)

    def train_chosen(self) -> None:
        """Refit the winner on all training rows, and reveal its held-out score. `chosen_trained` follows."""
        if result := self.result:
            self._fit_viewer.train_chosen(result)

    # Drawing

    def redraw(self) -> None:
        """Prepare and draw the same result again, after a change to how it is shown."""
        self._redraws += 1
        self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size = (self.width(), self.height())
        self.refresh()

    def prepare(self, view_state: ViewState) -> Any:
        result = self.result
        selected = self.selected
        self.shown_output = view_state.selection.output
        view = (result, selected, self.shown_output, self._redraws, theme.colours, theme.scale, self._size)
        if view != self._view:
            self._view = view
            self._prepared = (result, selected, self.prepare_result(result, selected)) if result else None
        return self._prepared

    def draw(self, view_state: ViewState, prepared: Any) -> None:
        snapshot = view_state.snapshot
        experiment = view_state.model.experiment
        result = self.result
        shows_a_fit = experiment in self._fit_viewer.fits
        if view_state.model is not self._model and not shows_a_fit:
            self._model = view_state.model
            self.adapt(view_state.model)
        current = bool(
            result and (shows_a_fit or experiment in (result.base.experiment, self._fit_viewer.chosen))
        )
        text, bad = self._status(result, current)
        try:
            check_count(count := self.fit_count(self._model or view_state.model))
            self.run_button.setText("Cancel" if self.running else f"Run {counted(count, 'fit')}")
        except StudioError as error:
            self.run_button.setText("Cancel" if self.running else "Run")
            text = in_form_words(str(error))
            bad = True
        if (
            not bad
            and self._fit_viewer.outcome
            and experiment == self._fit_viewer.chosen
            and not snapshot.sealed
        ):
            text += f" {self._fit_viewer.outcome}"
        if result and shows_a_fit and (view_state.model.stops_early or result.rows_vary):
            text += " In the main view, the rows that score this fit are sealed with the held-out rows."
        self.status.setText(text)
        self.status.setVisible(bool(text))
        restyle(self.status, "role", "bad" if bad else "small")
        self.seal_state.setText(seal_text(snapshot))
        self.back.setVisible(shows_a_fit and self._fit_viewer.own_run is not None)
        self.choose.setEnabled(bool(current and result and result.winner is not None))
        self.blank.setVisible(prepared is None)
        self.results.setVisible(prepared is not None)
        if prepared and prepared is not self._drawn:
            self._drawn = prepared
            self.draw_result(*prepared)

    def _status(self, result: S | None, current: bool) -> tuple[str, bool]:
        """The status line, and whether it reports a problem."""
        if result is None:
            return "", False
        if not current:
            return "The experiment has changed: these results are out of date. Run again.", True
        if not result.finished:
            done = f"{result.finished_count:,} of {result.fit_count:,} fits"
            return f"Training: {done} done." if self.running else f"Stopped after {done}.", False
        if result.winner is None:
            return "Every setting diverged, so none can be chosen. Try a smaller learning rate.", True
        reason = result.criterion.reason
        explanation = f" The {result.criterion.name} is {reason}." if reason else ""
        return self.verdict(result) + explanation, False
