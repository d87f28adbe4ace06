"""What every part of the window shares: the way to the run, the selection, the pace and the jobs."""

import atexit
import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from simulator.analysis.exercise import is_exercise
from simulator.base.errors import Progress
from simulator.model.changing import Conflict, describe
from simulator.model.model import Model
from simulator.run import Run
from simulator.training.cursor import INSIDE_UPDATE, Grain, Phase
from simulator.training.outside_example import OutsideExample, find_row
from simulator.training.snapshot import Snapshot
from simulator.training.warm_up import warm_up
from widgets.session.garbage_collector import GarbageCollector
from widgets.session.jobs import Callback, Job, Jobs
from widgets.session.trainer import Pace, Trainer, TrainerReport
from widgets.session.view_state import Selection, ViewState, same_shape

RunMaker = Callable[[Progress], Run]
# Steps a second, for each grain, until the user chooses otherwise.
WATCHABLE_RATES: dict[Grain, float] = {"neuron": 2, "layer": 1, "phase": 1, "batch": 30, "epoch": 60}
MOST_UNITS_STEPPED_SINGLY = 32  # a larger network is stepped by layer, until the user chooses otherwise


@dataclass(frozen=True, slots=True)
class Notice:
    """A message for the banner."""

    text: str
    error: bool = False
    offer: tuple[str, Callable[[], object]] | None = None  # a button's text, and what it does


class Session(QObject):
    """The widgets' only way to the run: it sends commands to the trainer, and takes its snapshots.

    Its methods are for the GUI thread, and return at once.
    """

    stale = Signal()  # there is something new to draw
    shown = Signal(object)  # a ViewState is on screen
    pace_changed = Signal()  # `playing`, `pace` or `step_grain` changed
    opened = Signal()  # another run has replaced the last; always before its first frame
    replaced = Signal(object)  # just before `opened`, with the first Snapshot of the new run
    edited = Signal()  # the user changed the run: a setting or a value
    inspected = Signal(object)  # the index of the parameter that the inspector shows, or None
    cell_inspected = Signal(object)  # the (layer, cell) that it shows, or None
    notice_posted = Signal(object)  # a Notice for the banner, or None to clear it
    action_wanted = Signal(str)  # trigger the action of this name
    panel_wanted = Signal(str)  # bring the panel of this name to the front

    def __init__(self, parent: QObject, *, steps_inside: bool) -> None:
        """With `steps_inside`, Step starts by going through an update; otherwise, by Play's grain."""
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.view_state: ViewState | None = None  # on screen
        self.selection = Selection()
        self.playing = False
        self.pace = Pace()
        self._pace_chosen = False  # for this run; until then it follows the experiment
        self.step_grain: Grain = self.pace.grain  # how far Step and Back go
        self._step_chosen = False
        self._steps_inside = steps_inside
        self._moved_by = self.step_grain  # the grain that brought the cursor to where it is
        self._rates = dict(WATCHABLE_RATES)
        # Of each run that the trainer has opened: its first snapshot, and what to call once it is announced.
        self._unannounced: deque[tuple[Snapshot, Callable[[], object] | None]] = deque()
        self._held_report: TrainerReport | None = None  # it waits for those announcements
        self._snapshot: Snapshot | None = None  # the newest taken from the trainer
        self._generation = 0  # how many commands that snapshot reflects
        self._reported_playing = False
        self.closed = False
        self._trainer = Trainer()
        self._trainer.reported.connect(self.stale)
        self._trainer.failed.connect(self._halt)
        self.jobs.failed.connect(self.show_error)
        self.garbage_collector = GarbageCollector(self)
        QTimer.singleShot(0, self, self._start_trainer)  # loading the engine would slow building the window
        # Also for a window that is deleted, or a program that ends, without closing.
        parent.destroyed.connect(lambda: self.close())
        atexit.register(self.close)
        self._command(lambda trainer: warm_up(self.progress), "Loading the engine")

    # Commands

    def send(
        self,
        command: Callable[[Run], Any],
        done: Callback = None,
        *,
        title: str = "Working",
        key: str = "",
        failed: Callback = None,
    ) -> Job:
        """Run `command(run)` on the trainer's thread; `done` gets its result on the GUI thread.

        A long command passes `session.progress` on. Of waiting commands with one `key`, only the last runs.
        """
        return self._command(lambda trainer: trainer.live and command(trainer.live), title, done, key, failed)

    def edit(self, command: Callable[[Run], Any], *, key: str = "", failed: Callback = None) -> Job:
        """`send`, for a command that is the user's own work."""
        self.notice_posted.emit(None)
        return self.send(command, lambda _: self.edited.emit(), key=key, failed=failed)

    def edit_shown(self, command: Callable[[Run], Any], *, key: str = "") -> Job:
        """`edit`, for a command that names weights or units on screen. A run of another shape ignores it."""
        shown = self.view_state and self.view_state.model
        return self.edit(lambda run: shown and same_shape(shown, run.model) and command(run), key=key)

    def change(
        self,
        changes: Mapping[str, Any],
        label: str = "",
        *,
        merge: bool = False,
        failed: Callback = None,
        keep_weights: bool | None = None,
    ) -> Job:
        """Set dotted keys. `merge` continues the last change, as a drag does. See `Run.change`."""
        key = " ".join(changes) if merge else ""
        if list(changes) == ["data.source"]:  # other data gets the pace that suits it
            self._pace_chosen = self._step_chosen = False
        self.notice_posted.emit(None)

        def attempt(run: Run) -> str | Conflict:
            try:
                return run.change(
                    changes, label, merge=merge, keep_weights=keep_weights, progress=self.progress
                )
            except Conflict as conflict:
                return conflict

        def report(outcome: str | Conflict) -> None:
            if isinstance(outcome, Conflict):
                (failed or self.show_error)(str(outcome))
                offer = ("Change both", lambda: self.change(outcome.remedy, describe(changes), failed=failed))
                self.notice_posted.emit(Notice(str(outcome), error=True, offer=offer))
                return
            self.edited.emit()
            if outcome:
                self.notify(outcome)

        return self.send(attempt, report, key=key, failed=failed)

    def open(self, opener: RunMaker, title: str = "Opening", done: Callable[[], object] | None = None) -> Job:
        """Replace the run, paused. Undo brings the old one back, and an error leaves it untouched."""

        def swap(trainer: Trainer) -> None:
            run = opener(self.progress)
            self.progress(1.0)  # the last chance to cancel
            self._unannounced.append((trainer.replace_run(run, title), done))

        self.pause()
        self._pace_chosen = self._step_chosen = False
        return self._command(swap, title, lambda _: self._announce_runs())

    def _announce_runs(self) -> None:
        while self._unannounced and not self.closed:
            first, done = self._unannounced.popleft()
            self.replaced.emit(first)
            self.opened.emit()
            if done:
                done()
            self.stale.emit()

    def _announce_in_order(self) -> None:
        """Deliver the results of earlier commands, then announce even a run whose cancel came too late."""
        self.jobs.poll()
        self._announce_runs()

    def progress(self, share: float) -> None:
        """The `Progress` of the command that is running."""
        if job := self._trainer.current:
            job.progress(share)

    def _command(
        self,
        work: Callable[[Trainer], Any],
        title: str = "",
        done: Callback = None,
        key: str = "",
        failed: Callback = None,
    ) -> Job:
        """Queue work for the trainer's thread, as a job whose result comes back to this one."""
        job = self.jobs.watch(Job(work, title, done, None, failed))
        self._trainer.send(job, key)
        return job

    # Transport

    def play(self) -> None:
        self.notice_posted.emit(None)
        self.selection = replace(self.selection, probe=None)
        self._set_playing(True)

    def pause(self) -> None:
        if self.playing:
            self._set_playing(False)

    def _set_playing(self, playing: bool) -> None:
        self.playing = playing
        pace = self.pace if playing else None
        self._command(lambda trainer: trainer.set_pace(pace))
        self.pace_changed.emit()

    def set_pace(self, grain: Grain | None = None, rate: float | None = None) -> None:
        """Set one grain for both Step and Play, or Play's steps a second. See `set_play_grain`."""
        if grain:
            self.set_step_grain(grain)
        self.set_play_grain(grain or self.pace.grain, rate)

    def set_step_grain(self, grain: Grain) -> None:
        """Set how far Step and Back go."""
        self.step_grain = grain
        self._step_chosen = True
        self.pace_changed.emit()

    def set_play_grain(self, grain: Grain, rate: float | None = None) -> None:
        """Set the size of Play's steps, and how many it takes a second. Each grain remembers its own rate.

        An infinite rate is full speed; 0 returns from it.
        """
        self._pace_chosen = True
        if rate and math.isfinite(rate):
            self._rates[grain] = rate
        pace = self.pace = Pace(grain, rate or self._rates[grain])
        self._command(lambda trainer: trainer.retime(pace), key="pace")
        self.pace_changed.emit()

    def move(self, command: Callable[[Run], Any], key: str = "") -> None:
        """Pause, then send a command that goes to another point of the timeline."""
        self.pause()
        self.notice_posted.emit(None)
        self.selection = replace(self.selection, probe=None)
        self._moved_by = "neuron"  # true of any place, unless the caller knows better
        self.send(command, title="Replaying", key=key)

    def step(self, back: bool = False) -> None:
        """Go on or back by `step_grain`. A sequence or a picture of the user's own is stepped through too."""
        grain, probe = self.step_grain, self.selection.probe
        if probe and self.view_state and self.view_state.model.has_maps_or_steps and grain in INSIDE_UPDATE:
            self._step_probe(probe, grain, back)
        else:
            self.move(lambda run: (run.step_back if back else run.step)(grain, self.progress))
        self._moved_by = grain

    def _step_probe(self, probe: tuple[float, ...], grain: Grain, back: bool) -> None:
        """Step through the probe's forward pass, from its start. It has no target, so it ends there."""
        has_begun = self.selection.steps_probe

        def step(run: Run) -> str:
            example = OutsideExample.of_probe(run.snapshot(shared=True), probe)
            cursor = example.next_forward_stop(run.cursor if has_begun else 0, grain, back=back)
            if cursor is None:
                return f"{example.name.capitalize()} has no target, so it only goes forward."
            run.cursor = cursor
            return ""

        def leave_at_the_end(reason: str) -> None:
            if reason and self.selection.probe == probe:
                self.selection = replace(self.selection, probe=None)
                self.notify(f"{reason} Step now goes on with the training data.")
                self.stale.emit()

        self.pause()
        self.selection = replace(self.selection, steps_probe=True)
        self.send(step, leave_at_the_end)

    def go_to_phase(self, phase: Phase) -> None:
        """Go to the end of a phase of the pending update. Step then stays inside the update."""
        if self.step_grain not in INSIDE_UPDATE:
            self.set_step_grain("phase")
        self.move(lambda run: run.go_to_phase(phase))
        self._moved_by = "phase"

    def seek(self, update: int) -> None:
        self.move(lambda run: run.seek(update, self.progress), key="seek")

    # Selection and messages

    def select(
        self,
        parameter: int | None = None,
        unit: tuple[int, int] | None = None,
        competitor: int | None = None,
        stop: int = -1,
    ) -> None:
        """Select a parameter, a network's unit or a competitive unit in every panel, or nothing."""
        self.selection = replace(
            self.selection, parameter=parameter, unit=unit, competitor=competitor, stop=stop
        )
        self.stale.emit()

    def follow(self, row: int | None = None, probe: tuple[float, ...] | None = None) -> None:
        """Follow a training row, or send inputs of the user's own through the network."""
        if probe:
            self.selection = replace(self.selection, probe=probe, steps_probe=False)
        else:
            self.selection = replace(self.selection, row=row, probe=None, unseen_row=None)
        self.stale.emit()

    def follow_row(self, model: Model, row: int) -> None:
        """Follow a row of any part of the model on screen, given by its place in the data."""
        found = find_row(model, row)
        if found and found[0] == "train":
            self.follow(found[1])
        elif found:
            self.selection = replace(self.selection, row=None, probe=None, unseen_row=row)
            self.stale.emit()

    def conceal(self, asker: str, concealed: bool) -> None:
        """Keep the diagram from showing numbers ahead of the cursor, while someone asks the user for them."""
        others = self.selection.concealed_by - {asker}
        self.selection = replace(self.selection, concealed_by=others | {asker} if concealed else others)
        self.stale.emit()

    def choose_output(self, output: int) -> None:
        """Show this one of several targets in every plot that shows one."""
        self.selection = replace(self.selection, output=output)
        self.stale.emit()

    def notify(self, text: str, offer: tuple[str, Callable[[], object]] | None = None) -> None:
        """Show a message in the banner, with a button if there is an `offer`."""
        self.notice_posted.emit(Notice(text, offer=offer))

    def show_error(self, text: str) -> None:
        self.notice_posted.emit(Notice(text, error=True))

    def _halt(self, text: str) -> None:
        self._set_playing(False)
        self.show_error(text)

    # For the frames

    def newest(self) -> ViewState | None:
        """The view state for the next frame, from the trainer's latest report.

        None before the first, and while a new run has yet to be announced. `stale` follows either.
        """
        report = self._trainer.take() or self._held_report
        if self._unannounced:  # read after the report, since the trainer notes a run before it reports it
            self._held_report = report
            QTimer.singleShot(0, self, self._announce_in_order)  # not here: a listener may open a dialog
            return None
        self._held_report = None
        if report:
            if self._snapshot and self._snapshot.model is not report.snapshot.model:
                self.selection = self.selection.carried(self._snapshot.model, report.snapshot.model)
            self._snapshot, self._generation = report.snapshot, report.generation
            self._reported_playing = report.playing
            self._suit_pace(report.snapshot.model)
            if self.playing and not report.playing and report.generation == self._trainer.sent:
                self.playing = False  # it stopped by itself
                self.pace_changed.emit()
        if self._snapshot is None:
            return None
        self.selection = self.selection.within(self._snapshot.model)
        if self.playing:
            self._moved_by = self.pace.grain
        return ViewState(self._snapshot, self.selection, self.playing, self._moved_by)

    def set_on_screen(self, view_state: ViewState) -> None:
        """Note which view state the panels are drawing. `shown` follows once all have."""
        self.view_state = view_state

    def _suit_pace(self, model: Model) -> None:
        """Play and step by the grains that suit a model, unless the user has chosen them.

        A competitive layer alone, or a schedule of trials, is over within an epoch or two. An exercise is
        about what happens inside one update.
        """
        by_row = model.architecture is None or model.settings.data.source == "conditioning"
        grain: Grain = "batch" if by_row else "epoch"
        if is_exercise(model):
            grain = "neuron"
        if not self._pace_chosen and grain != self.pace.grain:
            self.set_play_grain(grain, self.pace.rate if math.isinf(self.pace.rate) else None)
            self._pace_chosen = False
        if self._steps_inside and grain == "epoch":
            units_so_far = accumulate(group.size for group in model.network.wiring.groups[1:])
            grain = "layer" if any(units > MOST_UNITS_STEPPED_SINGLY for units in units_so_far) else "neuron"
        if not self._step_chosen and grain != self.step_grain:
            self.step_grain = grain
            self.pace_changed.emit()

    @property
    def stopping(self) -> bool:
        """Pause has been asked for, and the trainer has yet to say where it stopped."""
        return self._reported_playing and not self.playing

    @property
    def caught_up(self) -> bool:
        """Whether the screen shows the effect of every command and selection so far."""
        shown = self.view_state
        if shown is None or self._generation != self._trainer.sent:
            return False
        if shown.snapshot.is_rough and not shown.playing:  # another report will bring the exact metrics
            return False
        return shown.snapshot is self._snapshot and shown.selection == self.selection

    # Threads

    def _start_trainer(self) -> None:
        if not self.closed:
            self._trainer.start()

    def close(self) -> None:
        """Stop every thread. Safe to call again."""
        if not self.closed:
            self.closed = True
            atexit.unregister(self.close)
            self.jobs.cancel_all()
            self._trainer.shut_down()
            self.jobs.wait()
            self.garbage_collector.close()
