"""The open file: its name in the title, saving it, and the question before work is lost."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QEventLoop, QObject

from simulator.model import Model
from simulator.run import Run
from simulator.snapshot import Snapshot
from simulator.storage import save_experiment, save_run
from widgets.files.choosing import Answer, ask, file_to_write, remember
from widgets.files.origin import Marks, Origin
from widgets.jobs import Job
from widgets.main_window import MainWindow
from widgets.moment import Moment


class Document(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.origin = Origin()  # of what is on screen
        self.opened = self.origin  # of the run that was opened last
        self.marks: Marks | None = None  # of what is on screen
        self.given_up: Marks | None = None  # what the user last agreed to lose
        # Undo can bring back a run from before the last Open, and Save must then not write to the new file.
        self._origins: WeakKeyDictionary[Model, Origin] = WeakKeyDictionary()
        self._saving: list[Job] = []
        window.session.opened.connect(self._begin)
        window.session.shown.connect(self._follow)
        window.file_opened.connect(self._name)
        window.guards.append(self.may_discard)

    @property
    def stem(self) -> str:
        """What to call files that are made from this run."""
        if self.origin.path:
            return self.origin.path.stem
        return Path(self.marks.experiment.data.source).stem if self.marks else "run"

    @property
    def unsaved_work(self) -> list[str]:
        return self.origin.unsaved_work(self.marks) if self.marks else []

    # Following the run

    def _begin(self) -> None:
        origin = self.opened = self.origin = Origin()

        def note(found: tuple[Model, Snapshot]) -> None:
            model, snapshot = found
            origin.kept = Marks.of(snapshot)
            self._origins[model] = self._origins[snapshot.model] = self.origin = origin
            if not origin.homeless and origin.kept.pasted and origin.path in (None, origin.kept.table):
                origin.path, origin.homeless = None, "a pasted table"
            if origin.path:
                remember(origin.path)
            self._show_title()

        self._session.send(lambda run: (run.model, run.snapshot()), note)

    def _name(self, name: str) -> None:
        if (path := Path(name).expanduser()).is_file():
            self.opened.path = path.resolve()

    def _follow(self, moment: Moment) -> None:
        self.origin = self._origins.setdefault(moment.model, self.origin)
        self.marks = Marks.of(moment.snapshot)
        self._show_title()

    def _show_title(self) -> None:
        origin = self.origin
        modified = bool(self.marks and origin.modified(self.marks))
        name = origin.path.name if origin.path else "Untitled" if modified else ""
        # Qt puts the platform's own sign of unsaved work in place of [*].
        title = f"{name.replace('[*]', '[*][*]')}[*] – Backprop Studio" if name else "Backprop Studio"
        if (title, modified) != (self._window.windowTitle(), self._window.isWindowModified()):
            self._window.setWindowModified(False)
            self._window.setWindowTitle(title)
            self._window.setWindowModified(modified)

    # Saving

    def save(self) -> None:
        if self.origin.run_file:
            self._save_run(self.origin.run_file)
        else:
            self.save_as()

    def save_as(self) -> None:
        if path := file_to_write(self._window, "Save the run", "Saved runs", f"{self.stem}.bprun"):
            self._save_run(path)

    def _save_run(self, path: Path) -> None:
        def write(run: Run, job: Job) -> Marks:
            save_run(run, path, job.progress)
            return Marks.of(run.snapshot())

        def saved(origin: Origin, marks: Marks) -> str:
            origin.path, origin.kept, origin.homeless = path, marks, ""
            return ""

        self._write(path, write, saved)

    def save_experiment(self) -> None:
        path = file_to_write(self._window, "Save the experiment", "Experiments", f"{self.stem}.toml")
        if path is None:
            return

        def write(run: Run, job: Job) -> Marks:
            save_experiment(run.experiment, path)
            return Marks.of(run.snapshot())

        def saved(origin: Origin, marks: Marks) -> str:
            if origin.kept and not origin.run_file:
                origin.path, origin.kept = path, replace(origin.kept, experiment=marks.experiment)
            lacking = ["the weights that you set"] * bool(marks.by_hand)
            lacking += ["the table's rows"] * bool(
                marks.table and (marks.pasted or not marks.table.is_file())
            )
            advice = f" It holds the settings, but not {' or '.join(lacking)}: save the run to keep those."
            return f"Saved {path.name}.{advice if lacking else ''}"

        self._write(path, write, saved)

    def _write(
        self, path: Path, write: Callable[[Run, Job], Marks], saved: Callable[[Origin, Marks], str]
    ) -> None:
        """Write a copy of the run on a thread of its own, while training goes on."""
        self._finish_saving()
        origin = self.origin

        def start(run: Run) -> None:
            job = self._session.jobs.start(lambda job: write(run, job), done, title=f"Saving {path.name}")
            self._saving.append(job)

        def done(marks: Marks) -> None:
            if message := saved(origin, marks):
                self._session.notify(message)
            remember(path)
            self._show_title()

        self._saving = [self._session.send(Run.copy, start)]

    def _finish_saving(self) -> None:
        """The window keeps painting meanwhile, but takes no input."""
        loop, jobs = QEventLoop(), self._session.jobs
        jobs.polled.connect(loop.quit)
        while not self._session.closed and any(job in jobs.running for job in self._saving):
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        jobs.polled.disconnect(loop.quit)

    # Losing work

    def may_discard(self) -> bool:
        self._finish_saving()
        work = self.unsaved_work
        answer = self._ask(work) if work and self._window.isVisible() else Answer.Discard
        if answer == Answer.Save:
            self.save()
            self._finish_saving()
            return not self.unsaved_work
        if answer == Answer.Discard:
            self.given_up = self.marks
        return answer == Answer.Discard

    def _ask(self, work: list[str]) -> int:
        self._session.pause()
        return ask(
            self._window,
            "Unsaved work",
            f"Save {self.origin.run_file.name if self.origin.run_file else 'this run'} first?",
            f"Not saved yet: {', '.join(work)}.",
            {Answer.Save: "Save", Answer.Discard: "Don't save", Answer.Cancel: "Cancel"},
            Answer.Save,
        )
