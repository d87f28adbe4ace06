"""From the newest snapshot to the screen: panels prepare on a thread of their own, then draw together."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from widgets.jobs import explain
from widgets.moment import Moment
from widgets.panel import Panel
from widgets.session import Session
from widgets.theme import theme
from widgets.workspace import Workspace

FRAME_SECONDS = 1 / 60


class Frames(QObject):
    """One frame is prepared at a time, so a slow frame skips snapshots and builds up no queue."""

    _prepared = Signal(object)

    def __init__(self, session: Session, workspace: Workspace) -> None:
        super().__init__(session)
        self._session, self._workspace = session, workspace
        self._worker = ThreadPoolExecutor(1, "frames")
        self._busy = self._wanted = self._closed = False
        self._began = 0.0
        self._drawn: dict[Panel, tuple[tuple[object, ...], float]] = {}  # what each shows, and since when
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._begin)
        self._prepared.connect(self._draw, Qt.ConnectionType.QueuedConnection)
        for signal in (session.stale, session.paced, workspace.rearranged, theme.changed):
            signal.connect(self._request)

    @property
    def idle(self) -> bool:
        return not (self._busy or self._wanted or self._workspace.building)

    def close(self) -> None:
        self._closed = True
        self._timer.stop()
        self._worker.shutdown()

    def _request(self) -> None:
        self._wanted = True
        if not (self._busy or self._closed or self._timer.isActive()):
            self._timer.start(max(0, int(1000 * (self._began + FRAME_SECONDS - time.perf_counter()))))

    def _begin(self) -> None:
        # A frame that starts a little late does not make the next one late too.
        self._began = max(self._began + FRAME_SECONDS, time.perf_counter() - FRAME_SECONDS / 2)
        moment = self._session.newest()
        if moment:
            self._workspace.adapt(moment.model)
        self._timer.stop()
        self._wanted = False
        if moment is None or self._workspace.building:  # either will ask again
            return
        self._busy = True
        content = (
            moment.snapshot,
            moment.selection,
            moment.playing,
            moment.grain,
            theme.colours,
            theme.scale,
        )
        due = []
        for panel in self._workspace.visible_panels():
            shown, since = self._drawn.get(panel, ((), 0.0))
            resting = moment.racing and self._began - since < panel.interval
            if panel.interval and self._session.moment is None:
                self._wanted = True  # the very first frame does not wait for the slower panels
            elif panel.stale or (shown != content and not resting):
                panel.stale, self._drawn[panel] = False, (content, self._began)
                due.append(panel)
        self._worker.submit(self._prepare, moment, due)

    def _prepare(self, moment: Moment, panels: list[Panel]) -> None:
        results: dict[Panel, Any] = {}
        failure = None
        try:
            _ = (
                moment.snapshot.metrics,
                moment.racing or moment.snapshot.trace,
            )  # so that drawing finds them ready
            for panel in panels:
                results[panel] = panel.prepare(moment)
        except Exception as error:
            failure = error
        self._prepared.emit((moment, results, failure))

    def _draw(self, frame: tuple[Moment, dict[Panel, Any], Exception | None]) -> None:
        moment, results, failure = frame
        self._busy = False
        if self._closed:
            return
        if self._wanted:
            self._request()
        if failure:
            self._session.pause()
            self._session.complain(explain(failure))
        self._session.moment = moment
        for panel, prepared in results.items():
            panel.draw(moment, prepared)
        self._session.shown.emit(moment)
