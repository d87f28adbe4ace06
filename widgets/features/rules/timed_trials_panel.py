"""TD(0)'s value and prediction error by the time within a trial: in the latest trial, and in all so far."""

import math

import numpy as np
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGridLayout

from simulator.analysis.rules import conditioning, temporal_difference
from simulator.analysis.rules.temporal_difference import TimedTrials
from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.base.round_numbers import round_up
from widgets.controls import Caption, column, holder
from widgets.controls.shading import ColourBar, Scale
from widgets.controls.theme import theme
from widgets.features.rules.schedule_panel import SchedulePanel
from widgets.features.rules.stems import paint_stems
from widgets.plots.canvas import PlotCanvas, PlotPainter
from widgets.plots.legend import Key, Legend
from widgets.plots.plot import Plot, pen
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_ROOM_FOR_BOTH = 260  # pixels of height; with less, the latest trial has no plot of its own


class TimeCourse:
    """One quantity by time: the latest trial as stems, above every trial as a row of shaded cells."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.latest = Plot(f"The {name} in the latest trial", "", name)
        self.every = Plot(f"The {name} in every trial", "time since the cue", "trial")
        self.bar = ColourBar()
        self.every.x_axis.whole = self.every.y_axis.whole = self.latest.x_axis.whole = True
        self.every.show_grid(x=False, y=False)
        self.latest.show_grid(x=False, y=True)
        self._trials: TimedTrials | None = None
        self._numbers = np.zeros((0, 0))
        self._painters = [
            PlotPainter(self.latest, 1, self._paint_latest),
            PlotPainter(self.every, 1, self._paint_every),
        ]

    def show(self, trials: TimedTrials, numbers: Floats, last_trial: int) -> None:
        self._trials = trials
        self._numbers = numbers
        largest = float(np.nanmax(np.abs(numbers), initial=0))
        reach = 1.0 if largest < 1 + 1e-9 else round_up(largest)
        self.bar.show_scale(Scale.signed(reach), self._name)
        left, right = trials.times[0] - 0.5, trials.times[-1] + 0.5
        low = -reach if np.nanmin(numbers, initial=0) < -1e-3 * reach else 0.0
        margin = 0.15 * (reach - low)
        self.latest.set_view(Bounds(left, right, low - margin, reach + margin))
        spare = 0.04 * (last_trial - trials.first)
        self.every.set_view(Bounds(left, right, trials.first + 0.5, last_trial + 0.5 + spare))
        for painter in self._painters:
            painter.update()

    def _paint_latest(self, canvas: PlotCanvas) -> None:
        if self._trials and self._trials.latest:
            tips = np.column_stack([self._trials.times, self._numbers[-1]])
            paint_stems(canvas, tips[~np.isnan(tips[:, 1])])

    def _paint_every(self, canvas: PlotCanvas) -> None:
        trials, scale = self._trials, self.bar.scale
        if trials is None or scale is None:
            return
        bottom, top = trials.first + 0.5, trials.first + len(self._numbers) + 0.5
        if trials.latest:
            bounds = Bounds(trials.times[0] - 0.5, trials.times[-1] + 0.5, bottom, top)
            canvas.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            canvas.shade(scale.pixels(np.nan_to_num(self._numbers)), bounds)
        for time, style in ((0.0, "dotted"), (trials.times[-2], "dashed")):
            canvas.segments(np.array([[[time, bottom], [time, top]]]), pen(theme.colours.muted, 1, style))


class TimedTrialsPanel(SchedulePanel):
    """Shows how TD(0) moves the prediction error from the reward back to the cue."""

    name = "timed_trials"
    interval = 0.08
    rule = "TD(0)"
    setup = "temporal_difference"
    presets = temporal_difference.PRESETS

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.trials: TimedTrials | None = None
        self.legend = Legend()
        self.sentence = Caption(role="")
        self.values = TimeCourse("value")
        self.errors = TimeCourse("error")
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(0)
        for place, course in enumerate((self.values, self.errors)):
            self._grid.addWidget(course.latest, 0, 2 * place)
            self._grid.addWidget(course.every, 1, 2 * place)
            self._grid.addWidget(course.bar, 1, 2 * place + 1)
            course.every.clicked.connect(self._go_to)
            course.every.hovered.connect(self._show_tip)
        self._grid.setRowStretch(1, 3)
        self.lay_out(column(self.legend, holder(self._grid), self.sentence, spacing=0))

    def _cell_at(self, time: float, trial: float) -> tuple[int, int]:
        assert self.trials is not None
        step = int(np.abs(self.trials.times - time).argmin())
        return round(trial) - 1 - self.trials.first, step

    def _go_to(self, time: float, trial: float) -> None:
        if self.trials:
            self.session.seek(max(0, self.trials.update_after(*self._cell_at(time, trial))))

    def _show_tip(self, place: tuple[float, float] | None) -> None:
        tip = ""
        if place and self.trials:
            trial, step = self._cell_at(*place)
            if 0 <= trial < len(self.trials.errors) and not np.isnan(self.trials.errors[trial, step]):
                tip = temporal_difference.describe_step(self.trials, trial, step)
        for course in (self.values, self.errors):
            course.every.setToolTip(tip)

    def prepare(self, view_state: ViewState) -> TimedTrials | None:
        if not temporal_difference.has_whole_trials(view_state.model):
            return None
        return temporal_difference.timed_trials(view_state.snapshot)

    def draw(self, view_state: ViewState, prepared: TimedTrials | None) -> None:
        model = view_state.model
        self.trials = prepared
        departures = conditioning.departures(model) or ([] if prepared else ["time steps left out"])
        self.show_schedule(model, departures, with_charts=prepared is not None)
        if prepared is None:
            return
        steps = len(prepared.times)
        reached = prepared.first + len(prepared.errors)
        length = min(len(model.train), temporal_difference.MOST_STEPS_SHOWN) // steps
        last_trial = length * max(1, math.ceil(reached / length))  # of this pass
        has_room = self.height() > theme.px(_ROOM_FOR_BOTH)
        self._grid.setRowStretch(0, 2 if has_room else 0)
        for course, numbers in ((self.values, prepared.values), (self.errors, prepared.errors)):
            course.latest.setVisible(has_room)
            course.show(prepared, numbers, last_trial)
        keys = [
            Key("cue", theme.colours.muted, "dotted"),
            Key("reward due", theme.colours.muted, "dashed"),
            Key(f"error = reward + {model.settings.training.discount:g} × value − the value before"),
        ]
        if has_room and reached:
            keys.append(Key(f"top: trial {reached:,}"))
        self.legend.show_keys(keys)
        self.sentence.setText(temporal_difference.describe(model, prepared))
