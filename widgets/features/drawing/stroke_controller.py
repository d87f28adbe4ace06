"""Turns the mouse on a plot of the input plane into strokes."""

import time
from functools import cache

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QCursor, QPainter, QPixmap

from simulator.analysis.drawing import Brush, Stroke, Tool
from simulator.base.geometry import Bounds
from widgets.controls.theme import theme
from widgets.features.drawing.strip import ToolStrip
from widgets.features.drawing.toolbox import Toolbox, tools_for
from widgets.plots.plane import PlanePlot
from widgets.plots.plot import Drag, pen
from widgets.plots.points import MOST_SHOWN
from widgets.session.jobs import Job
from widgets.session.session import Session

REACH_PIXELS: dict[Tool, float] = {"add": 12, "spray": 16, "move": 8, "relabel": 10, "erase": 10}
TICK_MILLISECONDS = 40
# During training the timeline keeps the rows after every edit, so strokes on larger data are sent less often.
ROWS_A_SECOND = 40_000


class StrokeController(QObject):
    """Lets the user draw on one plot. It gathers the pointer's path, and sends it to the run on a timer."""

    def __init__(self, plot: PlanePlot, session: Session, toolbox: Toolbox) -> None:
        super().__init__(plot)
        self._plot = plot
        self._session = session
        self.toolbox = toolbox
        self.strip = ToolStrip(plot, self.toolbox)
        self._stroke: Stroke | None = None
        self._path: list[tuple[float, float]] = []  # not yet sent
        self._pointer = (0.0, 0.0)
        self._spraying = False
        self._job: Job | None = None
        self._timer = QTimer(self, interval=TICK_MILLISECONDS)
        self._timer.timeout.connect(self._tick)
        self.toolbox.changed.connect(self.arrange)
        theme.changed.connect(self.arrange)
        plot.installEventFilter(self)
        plot.rows_changed.connect(self.arrange)
        plot.box.sigResized.connect(lambda: self.strip.fit())
        plot.grabbers.insert(0, self.grab)
        plot.released.connect(self.release)

    @property
    def _tools(self) -> list[Tool]:
        return tools_for(self._plot.model, self._plot.labelled) if self._plot.model else []

    @property
    def tool(self) -> Tool | None:
        """The selected tool, if it works on this plot."""
        return self.toolbox.tool if self.toolbox.tool in self._tools else None

    def arrange(self) -> None:
        """Bring the strip, the room for it and the cursor into line with the toolbox."""
        self.strip.offer(self._tools, self._plot.labelled)
        self._plot.keep_room_below(24 if self.strip.is_open else 0)
        if self.tool:
            self._plot.viewport().setCursor(_cursor(self.tool, theme.colours.ink, theme.colours.card))
        else:
            self._plot.viewport().unsetCursor()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self.strip.fit()
        elif event.type() == QEvent.Type.Hide:
            self.release()
        return False

    def grab(self, x: float, y: float) -> Drag | None:
        """Begin a stroke at a press, and return what follows the drag. None leaves the press to others."""
        plot, tool, toolbox = self._plot, self.tool, self.toolbox
        if tool is None or plot.model is None:
            return None
        if tool == "move":  # what a panel lets one drag lies on top of the rows
            others = (grab(x, y) for grab in plot.grabbers if grab != self.grab)
            if drag := next(filter(None, others), None):
                return drag
        self.release()
        pixel_width, pixel_height = plot.box.viewPixelSize()
        reach = (REACH_PIXELS[tool] * pixel_width, REACH_PIXELS[tool] * pixel_height)
        across, up = plot.box.viewRange()
        view = Bounds(*across, *up)
        brush = Brush(tool, reach, view, toolbox.target, toolbox.held_out, plot.labelled, MOST_SHOWN)
        self._stroke = Stroke(brush, plot.model)
        self._spraying = tool == "spray"
        self._pointer = (x, y)
        self._path = [(x, y)]
        self._send()
        self._timer.start()
        return self._drag

    def release(self) -> None:
        """End the stroke."""
        self._send()
        self._timer.stop()
        self._stroke = None

    def _drag(self, x: float, y: float) -> None:
        self._pointer = (x, y)
        if not self._spraying:
            self._path.append(self._pointer)

    def _tick(self) -> None:
        """Send the path so far, unless the last piece is still being applied or was sent too lately."""
        if self._spraying:
            self._path.append(self._pointer)
        job = self._job
        model = self._plot.model
        rows = sum(map(len, model.parts.values())) if model and self._session.playing else 0
        if job is None or (job.finished and time.monotonic() - job.began >= rows / ROWS_A_SECOND):
            self._send()

    def _send(self) -> None:
        stroke, path = self._stroke, self._path
        self._path = []
        if stroke is None or not path:
            return

        def refuse(message: str) -> None:
            if self._stroke is stroke:
                self._path.clear()
                self.release()
            self._session.show_error(message)

        self._job = self._session.edit(lambda run: stroke.extend(run, path), failed=refuse)


@cache
def _cursor(tool: Tool, ink: str, halo: str) -> QCursor:
    """A tool's cursor. For those that act on an area, it is a ring as wide as their reach."""
    if tool in ("add", "move"):
        return QCursor(Qt.CursorShape.CrossCursor if tool == "add" else Qt.CursorShape.SizeAllCursor)
    radius = REACH_PIXELS[tool]
    picture = QPixmap(int(2 * radius + 4), int(2 * radius + 4))
    picture.fill(Qt.GlobalColor.transparent)
    centre = QPointF(radius + 2, radius + 2)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for each in (pen(halo, 3), pen(ink, 1.3, "dotted" if tool == "spray" else "solid")):
            painter.setPen(each)
            painter.drawEllipse(centre, radius, radius)
            if tool == "relabel":
                painter.drawEllipse(centre, 1.5, 1.5)
    return QCursor(picture)
