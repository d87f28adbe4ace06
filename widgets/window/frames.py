"""From the newest snapshot to the screen: panels prepare on a thread of their own, then draw together."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer, Signal

from widgets.controls.theme import theme
from widgets.panel import Panel
from widgets.session.jobs import explain
from widgets.session.session import Session
from widgets.session.tips import TipRefresher
from widgets.session.view_state import ViewState
from widgets.window.workspace import Workspace

# A little quicker than the default pace. A late frame then catches up with the trainer's reports, and
# is drawn between two of them, when the trainer does not want the GIL.
FRAME_SECONDS = 1 / 64
DRAWING_SECONDS = 0.012  # of drawing panels, between turns of the event loop
AFTER_PAINTING = Qt.EventPriority.LowEventPriority.value - 1  # Qt posts its requests to paint as low


class Frames(QObject):
    """Schedules frames: it takes the newest view state, and has the visible panels prepare and draw it.

    One frame is prepared at a time, so a slow frame skips snapshots and builds up no queue.
    """

    _prepared = Signal(object)

    def __init__(self, session: Session, workspace: Workspace) -> None:
        super().__init__(session)
        self._session, self._workspace = session, workspace
        self._worker = ThreadPoolExecutor(1, "frames")
        self._busy = False  # a frame is being prepared or drawn
        self._wanted = False  # another has been asked for
        self._closed = False
        # The cards and the theme are counted up with each change. A frame is for the count at its start.
        self._arrangement = 0
        self._arrangement_begun = 0
        self._arrangement_drawn = 0
        self._began = self._due = 0.0  # when this frame began, and when the next may
        self._slow_panels_waiting = False  # the last frame left the slower panels out
        self._drawn: dict[Panel, tuple[tuple[object, ...], float]] = {}  # what each shows, and since when
        self._tips = TipRefresher(session, workspace)
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._begin)
        self._prepared.connect(self._draw, Qt.ConnectionType.QueuedConnection)
        for signal in (session.stale, session.pace_changed, workspace.rearranged, theme.changed):
            signal.connect(self._request)
        for signal in (workspace.rearranged, theme.changed):
            signal.connect(self._note_rearrangement)

    @property
    def idle(self) -> bool:
        return not (self._busy or self._wanted or self._workspace.building)

    @property
    def showing_arrangement(self) -> bool:
        """Whether the panels have been drawn since the cards or the theme last changed."""
        return self._arrangement_drawn == self._arrangement and not self._workspace.building

    def _note_rearrangement(self) -> None:
        self._arrangement += 1

    def close(self) -> None:
        self._closed = True
        self._timer.stop()
        self._worker.shutdown()

    def _request(self) -> None:
        """Ask for a frame: at once if paused, and at the frame rate if playing."""
        self._wanted = True
        if not (self._busy or self._closed):
            wait = self._due - time.perf_counter() if self._session.playing else 0
            self._timer.start(max(0, int(1000 * wait)))

    def _begin(self) -> None:
        """Start a frame, by handing the newest view state to the frame thread."""
        self._began = time.perf_counter()
        view_state = self._session.newest()
        if view_state:
            self._workspace.adapt(view_state.model)
        self._timer.stop()
        self._wanted = False
        if view_state is None or self._workspace.building or self._session.stopping:  # each will ask again
            return
        self._busy = True
        self._arrangement_begun = self._arrangement
        # A frame that starts a little late does not make the next one late too.
        self._due = max(self._due, self._began - FRAME_SECONDS / 2) + FRAME_SECONDS
        self._due = min(self._due, self._began + 1.1 * FRAME_SECONDS)
        self._worker.submit(self._prepare, view_state, self._panels_for(view_state))

    def _panels_for(self, view_state: ViewState) -> list[Panel]:
        """Choose the panels that this frame draws, note them as drawn, and release the hidden ones."""
        content = (
            view_state.snapshot,
            view_state.selection,
            view_state.playing,
            view_state.grain,
            theme.colours,
            theme.scale,
        )
        visible = self._workspace.visible_panels()
        for panel in self._drawn.keys() - visible:  # an old snapshot holds all the checkpoints of its run
            del self._drawn[panel]
            panel.release()
        due = []
        for panel in visible:
            shown, since = self._drawn.get(panel, ((), 0.0))
            throttled = view_state.playing_fast and self._began - since < panel.interval
            if panel.stale or (shown != content and not throttled):
                due.append(panel)
        quick = [panel for panel in due if not panel.interval]
        if quick and quick != due and not view_state.playing and not self._slow_panels_waiting:
            due = quick  # the slower panels follow in the next frame
            self._wanted = True
            self._slow_panels_waiting = True
        else:
            self._slow_panels_waiting = False
        for panel in due:
            panel.mark_fresh()
            self._drawn[panel] = (content, self._began)
        return due

    def _prepare(self, view_state: ViewState, panels: list[Panel]) -> None:
        """Prepare the panels, on the frame thread. One that fails is left out, and the others are drawn."""
        results: dict[Panel, Any] = {}
        failures: list[str] = []
        try:  # computed here, so that drawing finds them ready
            _ = view_state.snapshot.metrics
            if not view_state.playing_fast:
                _ = view_state.snapshot.trace
        except Exception as error:
            failures.append(explain(error))
            panels = []
        for panel in panels:
            try:
                results[panel] = panel.prepare(view_state)
            except Exception as error:
                title = panel.kind.title_for(view_state.model)
                failures.append(f"{title} could not be redrawn. {explain(error)}")
        self._prepared.emit((view_state, results, failures[0] if failures else ""))

    def _draw(self, frame: tuple[ViewState, dict[Panel, Any], str]) -> None:
        """Draw the prepared panels, on the GUI thread. A frame also carries its first failure's message."""
        view_state, results, failure = frame
        if self._closed:
            return
        if view_state.playing and not self._session.playing and not failure:
            self._busy = False  # paused since: drawing this would only delay the frame that shows where
            self._request()
            return
        if failure:
            self._session.pause()
            self._session.show_error(failure)
        self._session.set_on_screen(view_state)
        deadline = time.perf_counter() + DRAWING_SECONDS
        try:
            while results and time.perf_counter() < deadline:
                panel = next(iter(results))
                panel.draw(view_state, results.pop(panel))
        finally:  # a panel that fails must not end the frames
            if results:  # out of time: let the window handle input before the rest is drawn
                QTimer.singleShot(3, self, partial(self._draw, (view_state, results, "")))
            else:
                self._finish(view_state)

    def _finish(self, view_state: ViewState) -> None:
        self._busy = False
        if not self._slow_panels_waiting:
            self._arrangement_drawn = self._arrangement_begun
        if self._wanted:
            self._request()
        self._session.shown.emit(view_state)
        QCoreApplication.postEvent(self, QEvent(QEvent.Type.User), AFTER_PAINTING)

    def customEvent(self, event: QEvent) -> None:
        """The frame has been painted."""
        view_state = self._session.view_state
        if self._busy or self._closed or view_state is None:
            return
        if view_state.playing and math.isinf(self._session.pace.rate):
            # At full speed, frames take at most half of the time, so that the trainer gets the GIL too.
            self._due = max(self._due, self._began + 2 * (time.perf_counter() - self._began))
            if self._wanted:
                self._request()
        elif not (view_state.playing or self._wanted):
            self._worker.submit(self._prepare_ahead, view_state, self._workspace.visible_panels())

    def _prepare_ahead(self, view_state: ViewState, panels: list[Panel]) -> None:
        """On the frame thread. A failure is left for the frame that needs the same work to report."""
        for _ in chain.from_iterable(panel.prepare_ahead(view_state) for panel in panels):
            if self._busy or self._wanted or self._closed:
                return
