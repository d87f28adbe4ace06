"""Showing a search's fits, and its chosen model, in the main view."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from simulator.analysis.generalisation.search import Search
from simulator.base.errors import Progress
from simulator.run import Run
from simulator.settings.display_names import metric_name, metric_value
from simulator.settings.experiment import Experiment
from widgets.features.generalisation.sealing import seal
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session


class FitViewer(QObject):
    """Trains a fit or the chosen model again, and makes it the window's run, which can be undone."""

    changed = Signal()
    revealed = Signal(object)  # the chosen model's metrics

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self._session = session
        self.latest_job = LatestJob(session, self)
        self.forget()

    def forget(self) -> None:
        self.fits: list[Experiment] = []  # those that were opened
        self.own_run: Run | None = None  # the user's run, which they replaced
        self.chosen: Experiment | None = None
        self.outcome = ""  # of training the chosen model

    def remember(self, fits: list[Experiment], chosen: Experiment | None, outcome: str) -> None:
        """Take over what another window's viewer has opened."""
        self.fits = fits
        self.chosen = chosen
        self.outcome = outcome

    def open_fit(self, search: Search, index: int, trial: int) -> None:
        name = f"{search.trials[trial].name} of {search.candidates[index].label}"
        self._train(f"Open {name}", lambda progress: search.replay(index, trial, progress), self._adopt_fit)

    def train_chosen(self, search: Search) -> None:
        self._train("Train the chosen model", search.train_chosen, self._adopt_chosen)

    def go_back(self) -> None:
        if own := self.own_run:
            self._session.move(lambda run: run.adopt(own, "Back to my run"))

    def _train(self, title: str, make: Callable[[Progress], Run], use: Callable[[Run, str], None]) -> None:
        self.latest_job.start(lambda job: make(job.progress), lambda run: use(run, title), title=title)
        self.changed.emit()

    def _adopt_fit(self, fit: Run, title: str) -> None:
        """Make a fit the window's run, still sealed, and keep the user's own run to go back to."""
        earlier = list(self.fits)
        self.fits.append(fit.experiment)

        def adopt(run: Run) -> Run | None:
            own = None if run.experiment in earlier else run.copy()
            seal(run)  # first, so that opening a fit is no look
            run.adopt(fit, title)
            seal(run)  # the run that it replaced may have had no rows to seal
            return own

        def keep(own: Run | None) -> None:
            self.own_run = own or self.own_run
            self.changed.emit()

        self._session.pause()
        self._session.send(adopt, keep)

    def _adopt_chosen(self, chosen: Run, title: str) -> None:
        """Make the chosen model the window's run, and reveal its held-out score."""

        def adopt(run: Run) -> tuple[dict[str, float], int]:
            if run.sealed or run.experiment != chosen.experiment:  # the same score again is no new look
                seal(run)
            run.adopt(chosen, title)
            run.reveal()
            return run.metrics(), run.looks

        def announce(revealed: tuple[dict[str, float], int]) -> None:
            self.outcome = _outcome(*revealed, diverged=bool(chosen.stop and chosen.stop.kind == "diverged"))
            self.changed.emit()
            self.revealed.emit(revealed[0])

        self.chosen = chosen.experiment
        self._session.pause()
        self._session.send(adopt, announce)


def _outcome(metrics: dict[str, float], looks: int, diverged: bool) -> str:
    """A sentence on how the chosen model did on the held-out rows."""
    if diverged:
        return "Trained on all training rows, it diverged."
    wanted = [name for name in ("held_out_accuracy", "held_out_rmse") if name in metrics]
    if not wanted:
        return "It is now trained on all rows."
    score = f"Retrained, its {metric_name(wanted[0])} is {metric_value(wanted[0], metrics[wanted[0]])}"
    return f"{score}." if looks == 1 else f"{score}, but this is look {looks:,}: each one makes it less fair."
