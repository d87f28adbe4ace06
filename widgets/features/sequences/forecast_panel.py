"""A series over time, with the network's forecasts beside those of repeating the last value."""

import numpy as np
from PySide6.QtCore import QRectF, Qt

from simulator.analysis.sequences.forecasts import Forecasts
from simulator.base.arrays import Floats, Integers
from simulator.base.geometry import Bounds, padded
from simulator.base.wording import cell_text, short_number
from simulator.model.model import Model
from simulator.settings.display_names import PART_NAMES, metric_value
from widgets.controls import Choice, column, plain_tip
from widgets.controls.theme import faded, theme
from widgets.controls.wrapping import first_that_fits
from widgets.features.sequences.trailing_job import TrailingJob
from widgets.panel import Panel
from widgets.plots.canvas import PlotCanvas, PlotPainter
from widgets.plots.legend import Key, Legend
from widgets.plots.plot import Plot, decimated, pen
from widgets.plots.points import part_colour
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_SPANS = (30, 100, 300, 1_000, 10_000)  # steps in view
_MOST_AT_FIRST, _SPAN_AT_FIRST = 300, 100  # a longer series would be a blur, and starts with this span
_MOST_WIDE_STEPS = 150
_PIXELS_PER_TICK = 90
_MOST_NAME = 24  # characters of the series' name, or of a time


class ForecastPanel(Panel):
    """The series, both forecasts and their errors. A click follows a row, which a closer view keeps to."""

    name = "forecast"
    interval = 0.1

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._job = TrailingJob(session, self)
        self._model: Model | None = None  # that the forecasts are of
        self.forecasts: Forecasts | None = None
        self._chosen: int | None = None  # the row that the user follows
        self.span = Choice("The steps in view", (), lambda _: self._show(), role="quiet")
        self.plot = Plot(self.kind.title)
        self.legend = Legend()
        self.series, self.last_values, self.network = (self.plot.line(z) for z in (2, 1, 3))
        self._marks = PlotPainter(self.plot, -5, self._paint_marks)
        self.plot.clicked.connect(self._follow)
        self.plot.hovered.connect(lambda place: self.plot.setToolTip(self.tip_at(place[0]) if place else ""))
        self.corner.addWidget(self.span)
        self.setLayout(column(self.legend, self.plot, spacing=0))
        self.release()

    def prepare(self, view_state: ViewState) -> int | None:
        """The row that the user has chosen, if any."""
        selection = view_state.selection
        if selection.probe or (selection.row is None and selection.unseen_row is None):
            return None
        return (
            selection.unseen_row if selection.row is None else int(view_state.model.train.rows[selection.row])
        )

    def draw(self, view_state: ViewState, chosen: int | None) -> None:
        snapshot = view_state.snapshot
        self._chosen = chosen
        old = self._model
        if old and (
            old.dataset is not snapshot.model.dataset or old.parts.keys() != snapshot.model.parts.keys()
        ):
            self.release()  # it may have been sealed since
        self._job.follow(
            view_state,
            None,
            lambda job: Forecasts.of(snapshot, job.progress),
            lambda forecasts: self._take(snapshot.model, forecasts),
            self.session.show_error,
        )
        if self.forecasts and not view_state.playing_fast:
            self._show()

    def release(self) -> None:
        self._job.cancel()
        self._model = self.forecasts = None
        self.legend.show_keys([Key("Forecasting…")])
        for axis in (self.plot.x_axis, self.plot.y_axis):
            axis.setTicks([[]])
        for line in (self.series, self.last_values, self.network):
            line.setData([], [])

    def _take(self, model: Model, forecasts: Forecasts) -> None:
        steps = len(forecasts.places)
        offered = self.span.count()
        self.span.offer(
            [("all steps", None), *((f"{each:,} steps", each) for each in _SPANS if each < steps)]
        )
        if steps > _MOST_AT_FIRST and self.span.count() != offered:
            self.span.show_value(_SPAN_AT_FIRST)
        self._model, self.forecasts = model, forecasts
        self._show()

    def _show(self) -> None:
        if not (self.forecasts and self._model):
            return
        forecasts, colours = self.forecasts, theme.colours
        first, last = self._ends_in_view(forecasts)
        stretches = forecasts.stretches.values()
        # A wide pen is very slow on a curve that zigzags in every column of pixels.
        width = 1.4 * theme.scale if last - first < _MOST_WIDE_STEPS else 1
        curves = {
            self.series: ([(forecasts.places, forecasts.values)], pen(colours.ink, width)),
            self.last_values: ([(each.rows, each.last_values) for each in stretches], pen(colours.faint)),
            self.network: ([(each.rows, each.forecasts) for each in stretches], pen(colours.blue, width)),
        }
        points = []
        for line, (pieces, with_pen) in curves.items():
            shown = [_between(*piece, first, last) for piece in pieces]
            x, y = np.concatenate(shown).T
            joined = np.concatenate([np.arange(len(each)) < len(each) - 1 for each in shown])
            line.setData(x, y, connect=joined, pen=with_pen)
            points += shown
        _, _, low, high = padded(np.concatenate(points), margin=0.06)
        self.plot.set_view(Bounds(first - 0.5, last + 0.5, low, high + 0.1 * (high - low)))  # room for names
        self.plot.y_axis.setTicks(None)
        self.plot.x_axis.setTicks([self._ticks(self._model, first, last)])
        keys = _keys(self._model, forecasts)
        if self.session.playing:  # the run has moved on since
            keys.append(Key(f"at update {forecasts.update:,}"))
        self.legend.show_keys(keys)
        self._marks.update()

    def _ends_in_view(self, forecasts: Forecasts) -> tuple[int, int]:
        """The first and the last place: around the chosen row, or else around the end of training."""
        first, last = int(forecasts.places[0]), int(forecasts.places[-1])
        if span := self.span.value:
            middle = int(forecasts.stretches["train"].rows[-1]) if self._chosen is None else self._chosen
            last = min(last, max(middle + span // 2, first + span - 1))
            first = last - span + 1
        return first, last

    def _ticks(self, model: Model, first: int, last: int) -> list[tuple[int, str]]:
        """A few rows, evenly spread, by their times."""
        count = max(1, self.plot.width() // theme.px(_PIXELS_PER_TICK) - 1)
        rows = {round(first + (last - first) * (each + 0.5) / count) for each in range(count)}
        return [(row, _time_of(model, row)) for row in sorted(rows) if row >= 0]

    def _paint_marks(self, canvas: PlotCanvas) -> None:
        """Tint and name each part's stretch, and mark the chosen row."""
        painter, area = canvas.painter, canvas.area
        painter.setFont(theme.font("tiny"))
        for name, stretch in self.forecasts.stretches.items() if self.forecasts else ():
            ends = np.array([[stretch.rows[0] - 0.5, 0], [stretch.rows[-1] + 0.5, 0]])
            left, right = canvas.pixels(ends)[:, 0]
            box = QRectF(left, area.top(), right - left, area.height()) & area
            painter.fillRect(box, faded(part_colour(name), 0.04 if name == "train" else 0.12))
            painter.setPen(theme.colours.muted if name == "train" else part_colour(name))
            text = first_that_fits(painter.fontMetrics(), box.width(), PART_NAMES[name])
            painter.drawText(box, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop, text)
        if self.forecasts and self._chosen is not None:
            x = round(canvas.pixels(np.array([self._chosen, 0.0]))[0])
            painter.setPen(pen(theme.colours.violet, 1.5))
            painter.drawLine(x, round(area.top()) + painter.fontMetrics().height(), x, round(area.bottom()))

    def _follow(self, x: float, _: float) -> None:
        if self._model:
            self.session.follow_row(self._model, round(x))

    def tip_at(self, x: float) -> str:
        """The value at a place in time, and both forecasts of it."""
        row = round(x)
        for name, stretch in self.forecasts.stretches.items() if self.forecasts else ():
            if self._model and len(at := np.flatnonzero(stretch.rows == row)):
                numbers = {
                    "value": stretch.values,
                    "network": stretch.forecasts,
                    "same as the last value": stretch.last_values,
                }
                lines = [f"{what}: {short_number(each[at[0]], digits=6)}" for what, each in numbers.items()]
                title = f"{_time_of(self._model, row)} (row {row + 1:,}, {PART_NAMES[name]})"
                return plain_tip("\n".join([title, *lines]))
        return ""


def _between(places: Integers, values: Floats, first: int, last: int) -> Floats:
    """The (count, 2) points that draw a curve from one place to another."""
    inside = (places >= first) & (places <= last)
    return np.column_stack(decimated(places[inside].astype(np.float64), values[inside], columns=300))


def _time_of(model: Model, row: int) -> str:
    return cell_text(model.dataset.row_names[0].cells[row], _MOST_NAME)


def _keys(model: Model, forecasts: Forecasts) -> list[Key]:
    """The three lines, each forecast with its error on each part, in the series' units."""

    def errors(of_parts: list[float]) -> str:
        named = zip(forecasts.stretches, of_parts, strict=True)
        return ", ".join(f"{metric_value('rmse', error)} {PART_NAMES[name]}" for name, error in named)

    stretches, colours = forecasts.stretches.values(), theme.colours
    return [
        Key(cell_text(model.target_names[0], _MOST_NAME), colours.ink),
        Key(f"network: RMS error {errors([each.error for each in stretches])}", colours.blue),
        Key(
            f"same as the last value: {errors([each.last_value_error for each in stretches])}", colours.faint
        ),
    ]
