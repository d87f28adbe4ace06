"""The bar that scrubs through the run, and shows what is being worked on."""

import time

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QWidget

from simulator.training.snapshot import Snapshot
from widgets.controls import Button, Caption, holder, label, row
from widgets.controls.actions import Actions
from widgets.controls.theme import theme
from widgets.session.jobs import Job
from widgets.session.session import Session
from widgets.session.tips import show_tip_at_once
from widgets.session.view_state import ViewState
from widgets.window.bar_fitting import parts_that_fit

PATIENCE_SECONDS = 0.3  # quicker jobs show no progress
MARGIN = 10  # pixels at each end of the scrubber's track
LEAST_TRACK = 160  # pixels, before any zoom
PROGRESS_WIDTH = 120
# What the bar leaves out as it runs short of room, in order.
_LEFT_OUT_FIRST = (("title",), ("breakpoints' text",), ("job's title",), ("status",))


class Scrubber(QWidget):
    """A slider over the run's updates, with a mark at each edit. Unlike QSlider, it has no largest value."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._snapshot: Snapshot | None = None
        self._drawn: tuple[object, ...] = ()
        self.setAccessibleName("Timeline")
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(28)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        drawn = (self.x_of(snapshot.update), *(round(self.x_of(edit.update)) for edit in snapshot.edits))
        if drawn != self._drawn:
            self._drawn = drawn
            self.update()

    def x_of(self, update: int) -> float:
        """Where an update is on the track, in pixels."""
        end = self._snapshot.end if self._snapshot else 0
        return MARGIN + (self.width() - 2 * MARGIN) * (update / end if end else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        middle = self.height() / 2 + 2
        here = self.x_of(self._snapshot.update if self._snapshot else 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, right in ((colours.line, self.width() - MARGIN), (colours.ink, here)):
                painter.setBrush(QColor(colour))
                painter.drawRoundedRect(QRectF(MARGIN, middle - 3, right - MARGIN, 6), 3, 3)
            painter.setBrush(QColor(colours.muted))
            edits = self._snapshot.edits if self._snapshot else ()
            for x in {round(self.x_of(edit.update)) for edit in edits}:
                painter.drawPolygon(QPolygonF([QPointF(x - 4, 1), QPointF(x + 4, 1), QPointF(x, 8)]))
            painter.setBrush(QColor(colours.violet))
            painter.drawEllipse(QPointF(here, middle), 8, 8)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._snapshot is None:
            return
        x = event.position().x()
        share = min(1.0, max(0.0, (x - MARGIN) / (self.width() - 2 * MARGIN)))
        near = [edit for edit in self._snapshot.edits if abs(self.x_of(edit.update) - x) < 5]
        on_a_mark = near and event.position().y() < 10
        update = near[0].update if on_a_mark else round(share * self._snapshot.end)
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._session.seek(update)
        else:
            lines = [f"Update {edit.update:,}: {edit.label}" for edit in near[-8:]] or [f"Update {update:,}"]
            show_tip_at_once(self, event, "\n".join(lines))


class TimelineBar(QFrame):
    """The window's bottom bar: the scrubber, any slow job, the status and the breakpoints."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("timeline")
        self._session = session
        self._job: Job | None = None
        self.scrubber = Scrubber(session)
        self.status = Caption("muted", Qt.AlignmentFlag.AlignRight)
        stop_at = actions["breakpoints"]
        self.breakpoints = Button(
            "Stop at…", stop_at.trigger, role="quiet", icon="breakpoint", tip=stop_at.toolTip()
        )
        self.job_title = label(role="muted")
        self.job_progress = QProgressBar(maximum=1000, textVisible=False)
        self.job_progress.setFixedWidth(PROGRESS_WIDTH)
        self.cancel = Button("Cancel", lambda: self._job.cancel() if self._job else None, role="quiet")
        self.job_box = holder(row(self.job_title, self.job_progress, self.cancel))
        self.job_box.hide()
        self._title = label("Timeline", "muted")
        self._stop_at = self.breakpoints.text()
        self._widest_status = ""
        self._fitted: tuple[object, ...] = ()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = row(self._title, self.scrubber, self.job_box, self.status, self.breakpoints)
        layout.setContentsMargins(14, 3, 10, 4)
        self.setLayout(layout)
        session.shown.connect(self._show)
        session.jobs.polled.connect(self._show_job)

    def _show(self, view_state: ViewState) -> None:
        snapshot = view_state.snapshot
        self.scrubber.show_snapshot(snapshot)
        if view_state.playing:
            state = "Training"
        elif snapshot.epochs == view_state.model.last_epoch:
            state = "Finished"
        else:
            state = "Paused"
        later = f" of {snapshot.end:,}" if snapshot.end > snapshot.update else ""
        self.status.setText(f"{state} · update {snapshot.update:,}{later}")
        most = f"{10 ** max(3, len(str(snapshot.end))) - 1:,}".replace("9", "0")  # 0 is the widest digit
        self._widest_status = f"Training · update {most} of {most}"
        count = len(snapshot.breakpoints)
        text = f"Stop at {snapshot.breakpoints[0]}" if count else "Stop at…"
        if count > 1:
            text += f" and {count - 1} more"
        self._stop_at = text
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """Show as many parts as the bar has room for, each of them whole."""
        job = self.job_title.text() if self._job else ""
        inputs = (self.width(), theme.scale, self._widest_status, self._stop_at, job)
        if inputs == self._fitted:
            return
        self._fitted = inputs
        body = QFontMetrics(theme.font())
        widths = {
            "title": body.horizontalAdvance(self._title.text()),
            "track": theme.px(LEAST_TRACK),
            "status": body.horizontalAdvance(self._widest_status) + 8,
            "breakpoints' text": body.horizontalAdvance(self._stop_at),
        }
        if job:
            widths["job"] = PROGRESS_WIDTH + theme.px(70)
            widths["job's title"] = body.horizontalAdvance(job)
        room = self.width() - theme.px(14) - 64  # less the breakpoints' icon, the margins and the gaps
        shown = parts_that_fit(widths, _LEFT_OUT_FIRST, room)
        self._title.setVisible("title" in shown)
        self.job_title.setVisible("job's title" in shown)
        self.status.setVisible("status" in shown)
        self.status.setFixedWidth(widths["status"])
        self.breakpoints.setText(self._stop_at if "breakpoints' text" in shown else "")

    def _show_job(self) -> None:
        started = time.monotonic() - PATIENCE_SECONDS
        slow = (
            job
            for job in self._session.jobs.running
            if job.title and job.began < started and not job.cancelled
        )
        self._job = next(slow, None)
        self.job_box.setVisible(self._job is not None and self._session.view_state is not None)
        if self._job:
            self.job_title.setText(self._job.caption)
            self.job_progress.setValue(round(1000 * self._job.share))
        self._fit()
