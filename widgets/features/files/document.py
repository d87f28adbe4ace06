"""The open file: its name in the title, saving it, and the question before work is lost."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from PySide6.QtCore import QEventLoop, QObject

from simulator.run import Run
from simulator.storage.experiment_file import save_experiment
from simulator.training.snapshot import Snapshot
from simulator.training.undo import RunIdentity
from widgets.features.files.origin import RunOrigin, SaveFingerprint
from widgets.session.jobs import Job
from widgets.session.view_state import ViewState
from widgets.window.file_dialogs import Answer, ask, file_to_write, remember
from widgets.window.window import Window

T = TypeVar("T")


class Document(QObject):
    """Tracks which file the run on screen belongs to and what is unsaved, and saves it."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._session = window.session
        self.origin = RunOrigin()  # of what is on screen
        self.opened = self.origin  # of the run that was opened last
        self.fingerprint: SaveFingerprint | None = None  # of what is on screen
        self.discarded: SaveFingerprint | None = None  # what the user last agreed to lose
        # Undo can bring back a run from before the last Open, and Save must then not write to the new file.
        self._origins: WeakKeyDictionary[RunIdentity, RunOrigin] = WeakKeyDictionary()
        self._saving: list[Job] = []
        window.session.replaced.connect(self._on_run_replaced)
        window.session.shown.connect(self._on_shown)
        window.file_opened.connect(self._on_file_opened)
        window.guards.append(self.may_discard)

    @property
    def stem(self) -> str:
        """What to call files that are made from this run."""
        if self.origin.path:
            return self.origin.path.stem
        return Path(self.fingerprint.experiment.data.source).stem if self.fingerprint else "run"

    @property
    def unsaved_work(self) -> list[str]:
        return self.origin.unsaved_work(self.fingerprint) if self.fingerprint else []

    def mark_recovered(self) -> None:
        """Count the run that was just opened as unsaved work, since it is in no file of the user's."""
        self.opened.unsaved_reason = "a recovered run"

    def mark_as_set_task(self) -> None:
        """Count what is on screen as no unsaved work: a lesson asked for it, and has recorded it as done."""
        if self._session.view_state and not self.origin.path:
            self.origin.last_saved = SaveFingerprint.of(self._session.view_state.snapshot)
            self._show_title()

    # Following the run

    def _origin_of(self, identity: RunIdentity) -> RunOrigin:
        return self._origins.setdefault(identity, RunOrigin())

    def _on_run_replaced(self, first: Snapshot) -> None:
        origin = self.opened = self._origin_of(first.identity)
        origin.last_saved = SaveFingerprint.of(first)
        origin.unsaved_reason = "a pasted table" if origin.last_saved.pasted else ""
        if first.model.experiment.data.text:  # until a file is known to hold it
            origin.unsaved_reason = "your text"
        self._show_title()

    def _on_file_opened(self, name: str) -> None:
        origin = self.opened
        path = Path(name).expanduser().resolve()
        is_pasted_table = origin.last_saved and origin.last_saved.pasted and path == origin.last_saved.table
        if path.exists() and not is_pasted_table:
            origin.path = path
            origin.unsaved_reason = ""
            remember(path)
            self._show_title()

    def _on_shown(self, view_state: ViewState) -> None:
        self.origin = self._origin_of(view_state.snapshot.identity)
        self.fingerprint = SaveFingerprint.of(view_state.snapshot)
        self._show_title()

    def _show_title(self) -> None:
        origin = self.origin
        modified = bool(self.fingerprint and origin.modified(self.fingerprint))
        name = "Untitled" if modified else ""
        if origin.path:
            name = origin.path.name
        # Qt puts the platform's own sign of unsaved work in place of [*].
        title = f"{name.replace('[*]', '[*][*]')}[*] – Backprop Studio" if name else "Backprop Studio"
        if (title, modified) != (self._window.windowTitle(), self._window.isWindowModified()):
            self._window.setWindowModified(False)
            self._window.setWindowTitle(title)
            self._window.setWindowModified(modified)

    # Saving

    def save(self) -> None:
        self._with_copy(lambda run, origin: self._save_run(run, origin, origin.run_file))

    def save_as(self) -> None:
        self._with_copy(lambda run, origin: self._save_run(run, origin, None))

    def save_experiment(self) -> None:
        self._with_copy(self._save_experiment)

    def _with_copy(self, save: Callable[[Run, RunOrigin], None]) -> None:
        """Call `save` with a copy of the run and that copy's origin: the screen may lag behind an Undo."""
        self._finish_saving()
        self._saving = [self._session.send(Run.copy, lambda run: save(run, self._origin_of(run.identity)))]

    def _save_run(self, run: Run, origin: RunOrigin, known_path: Path | None) -> None:
        path = known_path or file_to_write(self._window, "Save the run", "Saved runs", f"{self.stem}.bprun")
        if path is None:
            return

        def write(job: Job) -> SaveFingerprint:
            run.save(path, job.progress)
            return SaveFingerprint.of(run.snapshot(shared=True))

        def saved(fingerprint: SaveFingerprint) -> None:
            origin.path = path
            origin.last_saved = fingerprint
            origin.unsaved_reason = ""

        self._write(path, write, saved)

    def _save_experiment(self, run: Run, origin: RunOrigin) -> None:
        path = file_to_write(self._window, "Save the experiment", "Experiments", f"{self.stem}.toml")
        if path is None:
            return

        def write(job: Job) -> tuple[SaveFingerprint, bool]:
            experiment, has_start = run.experiment_with_start()
            save_experiment(experiment, path)
            return SaveFingerprint.of(run.snapshot(shared=True)), has_start

        def saved(written: tuple[SaveFingerprint, bool]) -> None:
            fingerprint, has_start = written
            lacking = []
            if not has_start or any(edit.update for edit in fingerprint.weight_edits):
                lacking.append("the weights that you set")
            if origin.last_saved and not origin.run_file:
                origin.path = path
                origin.last_saved = (
                    replace(origin.last_saved, experiment=fingerprint.experiment) if lacking else fingerprint
                )
            if fingerprint.table and (fingerprint.pasted or not fingerprint.table.exists()):
                lacking.append("the table's rows")
            advice = f" It holds the settings, but not {' or '.join(lacking)}: save the run to keep those."
            self._session.notify(f"Saved {path.name}.{advice if lacking else ''}")

        self._write(path, write, saved)

    def _write(self, path: Path, write: Callable[[Job], T], saved: Callable[[T], None]) -> None:
        """Write on a thread of its own, while training goes on."""

        def done(written: T) -> None:
            saved(written)
            remember(path)
            self._show_title()

        self._saving.append(self._session.jobs.start(write, done, title=f"Saving {path.name}"))

    def _finish_saving(self) -> None:
        """Wait for any saving to end. The window keeps painting meanwhile, but takes no input."""
        loop = QEventLoop()
        jobs = self._session.jobs
        jobs.polled.connect(loop.quit)
        while not self._session.closed and any(job in jobs.running for job in self._saving):
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        jobs.polled.disconnect(loop.quit)

    # Losing work

    def may_discard(self) -> bool:
        """Whether the run may be replaced. If that would lose work, the user is asked, and may save."""
        self._finish_saving()
        work = self.unsaved_work
        answer = self._ask(work) if work and self._window.isVisible() else Answer.Discard
        if answer == Answer.Save:
            self.save()
            self._finish_saving()
            return not self.unsaved_work
        if answer == Answer.Discard:
            self.discarded = self.fingerprint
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
