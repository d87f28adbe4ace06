"""Moving along a timeline: training, stepping and seeking, and stopping where something says so."""

import math
import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.engine.blas import one_blas_thread
from simulator.model.model import Model
from simulator.training import cursor, stopping
from simulator.training.background import Background, is_slow
from simulator.training.compiled_loop import NEVER
from simulator.training.cursor import Places
from simulator.training.stopping import Breakpoint, Stop
from simulator.training.timeline import Bookmark, Timeline

# How long a slow model trains in the background before the player catches up, which costs a copy of its
# state. A caller with a time limit is drawing the run, and wants to see it move.
BACKGROUND_SECONDS = 1.0
BACKGROUND_SECONDS_WITH_TIME_LIMIT = 0.03


@dataclass(frozen=True, slots=True)
class _Goal:
    """Where to train to: an update or the start of an epoch, whichever comes first."""

    update: int = NEVER
    epoch: int = NEVER
    may_stop: bool = True  # early stopping and breakpoints apply; a seek passes them


class Player:
    """A place on a timeline, and the ways to move it. `Editor` adds editing and undo."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.cursor = 0  # an index into `Places`: how far the pending update has been stepped through
        self.stop: Stop | None = None  # why training last stopped by itself
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self.breakpoints_met: set[Breakpoint] = set()  # those whose condition was true at the last check
        self._background: Background[Player] | None = None
        self._background_start: tuple[object, ...] = ()  # all that its result depends on

    @property
    def model(self) -> Model:
        return self._timeline.model

    @property
    def update(self) -> int:
        """Updates applied so far."""
        return self._timeline.state.update

    @property
    def epoch(self) -> int:
        """Epochs completed so far."""
        return self._timeline.state.epoch

    def bookmark(self) -> Bookmark:
        """The whole timeline and the place on it, frozen."""
        return self._timeline.bookmark()

    def train(self, epochs: int | None = None, progress: Progress = ignore_progress) -> None:
        """Train for `epochs` more, or to the experiment's own count. `stop` says if it ended sooner."""
        if epochs is not None:
            self.advance(epoch=self.epoch + _whole_number("epochs", epochs), progress=progress)
        elif not self._timeline.stopped_early:
            self.advance(epoch=self._timeline.last_epoch, progress=progress)

    def advance(
        self,
        update: int = NEVER,
        epoch: int = NEVER,
        seconds: float = math.inf,
        progress: Progress = ignore_progress,
    ) -> None:
        """Train until an update, the start of an epoch, a time limit or a `stop`, whichever is first."""
        self._train_to(_Goal(update, epoch), progress, deadline=time.perf_counter() + seconds)

    def seek(self, update: int, progress: Progress = ignore_progress) -> None:
        """Go to any update, earlier or later. Only divergence stops it."""
        self._seek(_Goal(update=_whole_number("update", update), may_stop=False), progress)

    def step(
        self, grain: str = "batch", progress: Progress = ignore_progress, seconds: float = math.inf
    ) -> None:
        """Go on by a neuron, a layer, a phase, a batch or an epoch, unless that takes over `seconds`."""
        size = cursor.checked(grain)
        if size == "epoch":
            self.advance(epoch=self.epoch + 1, seconds=seconds, progress=progress)
            return
        stops = [] if size == "batch" else Places(self.model).stops(size)
        following = bisect_right(stops, self.cursor)
        if following < len(stops):
            self.cursor = stops[following]
            self.stop = None
        else:  # passing the end of the pending update applies it
            self.advance(update=self.update + 1, seconds=seconds, progress=progress)

    def step_back(self, grain: str = "batch", progress: Progress = ignore_progress) -> None:
        """Go back to the start of this neuron, layer, phase, batch or epoch, or else of the one before."""
        size = cursor.checked(grain)
        inside_update = self.cursor > 0
        if size == "epoch":
            inside_epoch = inside_update or self._timeline.state.offset > 0
            epoch = self.epoch if inside_epoch else max(0, self.epoch - 1)
            self._seek(_Goal(epoch=epoch, may_stop=False), progress)
        elif size == "batch":
            self.seek(self.update if inside_update else max(0, self.update - 1), progress)
        elif inside_update:
            stops = Places(self.model).stops(size)
            self.cursor = stops[bisect_left(stops, self.cursor) - 1]
        elif self.update:
            self.seek(self.update - 1, progress)
            self.cursor = len(Places(self.model)) - 1

    def go_to_phase(self, phase: str) -> None:
        """Put the cursor at the end of a phase of the pending update."""
        for each, end in Places(self.model).phase_ends.items():
            if each == phase:
                self.cursor = end

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        """Replace the breakpoints. A new one that this run could never meet is refused."""
        for each in set(breakpoints) - set(self.breakpoints):
            each.check(self.model, self._timeline.state)
        self.breakpoints = tuple(dict.fromkeys(breakpoints))
        self.breakpoints_met &= set(breakpoints)

    def _take_position_of(self, other: "Player") -> None:
        """Take all that says where a player stands, beyond its update."""
        self.cursor = other.cursor
        self.stop = other.stop
        self.breakpoints_met = set(other.breakpoints_met)

    def _seek(self, goal: _Goal, progress: Progress) -> None:
        self._timeline.rewind(goal.update, goal.epoch)
        self.cursor = 0
        self._train_to(goal, progress, deadline=math.inf)
        self.breakpoints_met = stopping.breakpoints_met(self.breakpoints, self.model, self._timeline.state)

    def _is_short_of(self, goal: _Goal) -> bool:
        return self.update < goal.update and self.epoch < goal.epoch and not self.stop

    def _updates_to(self, update: int, epoch: int) -> int:
        return min(update - self.update, self._timeline.state.updates_until(self.model, epoch))

    def _train_to(self, goal: _Goal, progress: Progress, deadline: float) -> None:
        """Train in pieces of a few milliseconds, between which `progress` or the deadline can end it."""
        first_update = self.update
        self.stop = None
        judged_model = None  # the one that `slow` is about: replaying an edit can change the model
        slow = False
        with one_blas_thread:
            while self._is_short_of(goal):
                done = self.update - first_update
                progress(done / (done + self._updates_to(goal.update, goal.epoch)))
                if self.model is not judged_model:
                    judged_model = self.model
                    slow = is_slow(
                        self.model, scores_every_epoch=self.model.stops_early or bool(self.breakpoints)
                    )
                if slow:
                    self._train_in_background(goal, has_time_limit=math.isfinite(deadline))
                else:
                    self._train_briefly(goal)
                if time.perf_counter() > deadline:
                    break

    def _train_briefly(self, goal: _Goal) -> None:
        """Train towards a goal for a few milliseconds, or for one update if that takes longer."""
        first_epoch = self.epoch
        checks_breakpoints = goal.may_stop and self.breakpoints
        last_epoch = first_epoch + 1 if checks_breakpoints else goal.epoch
        self.cursor = 0
        finite = self._timeline.advance(self._updates_to(goal.update, last_epoch))
        state = self._timeline.state
        if not finite:
            self.stop = stopping.divergence(self.model, state)
        elif goal.may_stop and state.best.restored_at == self.update:
            self.stop = stopping.early_stop(self.model, state)
        elif checks_breakpoints and self.epoch > first_epoch:
            met_before = self.breakpoints_met
            self.breakpoints_met = stopping.breakpoints_met(self.breakpoints, self.model, state)
            if crossed := [each for each in self.breakpoints if each in self.breakpoints_met - met_before]:
                self.stop = Stop("breakpoint", f"Paused at the breakpoint: {crossed[0]}.")

    def _train_in_background(self, goal: _Goal, has_time_limit: bool) -> None:
        """Wait briefly for a copy that trains ahead. Catch up with it, if it began from the run as it is."""
        start = (self._timeline, self._timeline.edits, self.update, self.breakpoints, goal.may_stop)
        if self._background is None:
            copy = Player(Timeline(self.bookmark()))
            copy.breakpoints = self.breakpoints
            copy.breakpoints_met = set(self.breakpoints_met)
            seconds = BACKGROUND_SECONDS_WITH_TIME_LIMIT if has_time_limit else BACKGROUND_SECONDS
            self._background = Background(partial(copy._train_and_measure, goal, seconds))
            self._background_start = start
        if not self._background.finishes_soon():
            return
        finished, self._background = self._background, None
        ahead = finished.result()
        if self._background_start == start and ahead._timeline.state.is_within(goal.update, goal.epoch):
            self._timeline = ahead._timeline
            self._take_position_of(ahead)
        self._background_start = ()

    def _train_and_measure(self, goal: _Goal, seconds: float) -> "Player":
        """Train towards a goal for about `seconds`, and leave no point of the curves to be measured later."""
        deadline = time.perf_counter() + seconds
        while self._is_short_of(goal):
            self._train_briefly(goal)
            self._timeline.measure()
            if time.perf_counter() > deadline:
                break
        self._timeline = Timeline(self.bookmark())  # whose buffers take no memory, since they are not used
        return self


def _whole_number(name: str, count: int) -> int:
    if not isinstance(count, int | np.integer) or count < 0:
        raise StudioError(f"{name} cannot be {count!r}. It must be a whole number that is at least 0.")
    return int(count)
