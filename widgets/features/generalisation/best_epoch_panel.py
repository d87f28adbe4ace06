"""The boundary where the loss on unseen rows was lowest, beside the present one."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QStackedLayout, QWidget

from simulator.base.wording import epoch_number, number
from simulator.model.plane import has_plane
from simulator.run import Run
from simulator.settings.display_names import metric_name, metric_value
from simulator.training.snapshot import Snapshot
from widgets.controls import Caption, column, holder, label, row
from widgets.controls.forms import scrolled
from widgets.controls.shading import ColourBar
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import NetworkDrawing, NetworkPlot
from widgets.plots.output_chooser import OutputChooser
from widgets.plots.plane import SliceChooser
from widgets.session.jobs import Job
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.session.view_state import ViewState

Shown = tuple[Snapshot, NetworkDrawing | None]  # no drawing where the inputs have no plane


class EpochColumn:
    """One half of the panel: the boundary at one epoch, with its scores."""

    def __init__(self, name: str) -> None:
        self.title = Caption("title")
        self.plot = NetworkPlot(name)
        self.colour_bar = ColourBar()
        self.scores = {"train": Caption(), "other": Caption()}
        self.score_box = column(*self.scores.values(), spacing=1)
        placeholder = label(f"{name} will show here.", "muted", wrap=True)
        placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedLayout()
        self._pages.addWidget(placeholder)
        self._pages.addWidget(holder(row(self.plot, self.colour_bar, spacing=0)))
        self._picture = holder(self._pages)
        self.layout = column(self.title, self.score_box, self._picture, spacing=1)
        self.layout.setStretch(2, 1)

    def show(self, title: str, shown: Shown | None, has_boundary: bool) -> None:
        snapshot, drawing = shown or (None, None)
        self.title.setText(title)
        self._pages.setCurrentIndex(int(drawing is not None))
        self._picture.setVisible(has_boundary)
        self.plot.setVisible(drawing is not None)
        if snapshot is None:
            for caption in self.scores.values():
                caption.setText("")
            return
        other = "validation" if "validation" in snapshot.model.parts else "held_out"
        for caption, part in zip(self.scores.values(), ("train", other), strict=True):
            loss, accuracy = (snapshot.metrics.get(f"{part}_{kind}") for kind in ("loss", "accuracy"))
            text = "" if loss is None else f"{metric_name(f'{part}_loss')} {metric_value('loss', loss)}"
            caption.setText(
                text if accuracy is None else f"{text}, {metric_value('accuracy', accuracy)} right"
            )
        if drawing:
            self.plot.show_drawing(drawing)
            self.colour_bar.show_or_hide(drawing.scale, drawing.scale_title)


class BestEpochPanel(Panel):
    """Shows overfitting, by replaying the run to its lowest loss on unseen rows."""

    name = "best_epoch"
    interval = 0.1

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._replayed: tuple[object, Snapshot] | None = None  # which turning point, and the run there
        self._latest_job = LatestJob(session, self)
        self.then = EpochColumn("The boundary at the lowest loss")
        self.now = EpochColumn("The boundary now")
        self.message = label(role="small", wrap=True)
        self.legend = Legend()
        self.slice = SliceChooser()
        self.output = OutputChooser(session)
        for signal in (self.slice.changed, self.then.plot.view_changed, self.now.plot.view_changed):
            signal.connect(self.refresh)
        sides = self._sides = row(self.then.layout, self.now.layout, spacing=10)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        self._choosers = holder(row(self.output, self.slice))
        self._room = QWidget()  # below the scores, where there is no boundary
        layout = column(self.message, self._choosers, sides, self.legend, self._room, spacing=4)
        layout.setStretch(2, 1)
        layout.setStretch(4, 100)
        self.setLayout(column(scrolled(layout)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Stack the two plots in a tall card, where side by side they would be mostly empty."""
        across, down = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
        stacked = self.height() > 0.8 * self.width()
        self._sides.setDirection(down if stacked else across)
        for side in (self.then, self.now):
            side.score_box.setDirection(across if stacked else down)

    def prepare(self, view_state: ViewState) -> list[Shown | None]:
        now = view_state.snapshot
        quick = view_state.playing_fast
        output = view_state.selection.output
        replayed = self._replayed
        then = replayed[1] if replayed and replayed[0] == _identity(now) else None
        if not has_plane(now.model):
            return [(each, None) if each else None for each in (then, now)]
        return [
            (each, side.plot.prepare(each.model, each.values, self.slice.axes, quick, output))
            if each
            else None
            for side, each in ((self.then, then), (self.now, now))
        ]

    def draw(self, view_state: ViewState, prepared: list[Shown | None]) -> None:
        snapshot = view_state.snapshot
        then, now = prepared
        turn = snapshot.turning_point
        wanted = _identity(snapshot)
        known = self._replayed and self._replayed[0] == wanted
        if turn and not known and not self._latest_job.running:
            self._replay(turn.update, wanted)
        has_boundary = has_plane(view_state.model)
        self.slice.offer(view_state.model)
        self.output.show_outputs(view_state)
        self._choosers.setVisible(has_boundary)
        self.legend.setVisible(has_boundary)
        self._room.setVisible(not has_boundary)
        lowest = f"Lowest: epoch {epoch_number(turn.epoch)}" if turn else "No earlier low"
        if turn and not then:
            lowest += ", replaying…"
        self.then.show(lowest, then, has_boundary)
        self.now.show(f"Now: epoch {epoch_number(snapshot.epochs)}", now, has_boundary)
        self.message.setText(_message(snapshot))
        note = [Key(now[1].plane.note)] if now and now[1] and now[1].plane.note else []
        self.legend.show_keys([*self.now.plot.points.keys, *note])

    def release(self) -> None:
        self._latest_job.cancel()
        self._replayed = None

    def _replay(self, update: int, wanted: object) -> None:
        """Seek to an update in the background, on a copy, so that the run stays where it is."""

        def copy(run: Run) -> Run | None:
            has_moved_on = _identity(run.snapshot(shared=True)) != wanted
            return None if has_moved_on else run.copy()

        def seek(run: Run | None) -> None:
            def work(job: Job) -> Snapshot:
                assert run
                run.seek(update, job.progress)
                return run.snapshot(shared=True)

            if run:
                self._latest_job.start(work, keep)

        def keep(snapshot: Snapshot) -> None:
            self._replayed = wanted, snapshot
            self.refresh()

        self._latest_job.send(copy, seek)


def _identity(snapshot: Snapshot) -> tuple[Any, ...] | None:
    """What tells one turning point from another, to know whether a replay is still the right one."""
    turn = snapshot.turning_point
    return (turn.part, turn.update, turn.loss, snapshot.model) if turn else None


def _message(snapshot: Snapshot) -> str:
    turn = snapshot.turning_point
    parts = snapshot.model.parts
    if turn:
        text = (
            f"The {metric_name(turn.part + '_loss')} has risen by {number(turn.gap)} since its lowest point."
        )
        advice = " To stop there fairly, turn on early stopping: it watches validation rows, not these."
        return text + advice if turn.part == "held_out" else text
    if len(parts) > 1:
        return "The loss on unseen rows is at or near its lowest so far. If it rises, that moment shows here."
    if snapshot.sealed:
        return (
            "The held-out rows are sealed, and there are no validation rows, so no lowest point can be shown."
        )
    return "Every row is trained on. Hold some out to see where the network begins to overfit."
