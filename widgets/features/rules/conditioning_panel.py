"""A schedule of conditioning trials, with each cue's strength and the prediction error by trial."""

import math

import numpy as np

from simulator.analysis.rules import conditioning
from simulator.analysis.rules.conditioning import PRESETS, Trials
from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.base.round_numbers import round_up
from simulator.base.wording import number
from simulator.model.saliences import cue_saliences
from widgets.controls import Caption, column
from widgets.controls.theme import theme
from widgets.features.rules.schedule_panel import SchedulePanel
from widgets.features.rules.stems import MOST_DOTS, paint_stems
from widgets.plots.canvas import PlotCanvas, PlotPainter
from widgets.plots.legend import Key, Legend
from widgets.plots.marks import LineMark
from widgets.plots.plot import DASHES, Plot, pen
from widgets.plots.points import brush
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_DIAMOND = "d"  # pyqtgraph's symbol
_MOST_PROBES_NAMED = 4  # the latest, in the legend


def _cue_style(cue: int) -> tuple[str, str]:
    """A cue's colour and dashes. Cues often have the same strength, so colour alone would hide one."""
    return theme.series_colour(cue), list(DASHES)[cue % len(DASHES)]


class ConditioningPanel(SchedulePanel):
    """Plots each cue's strength, the probes' responses and the prediction error, for the trials so far."""

    name = "conditioning"
    interval = 0.04
    rule = "Rescorla-Wagner"
    setup = "conditioning"
    presets = PRESETS

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.legend = Legend()
        self.sentence = Caption(role="")
        self.strengths = Plot("Each cue's strength by trial", "", "strength V")
        self.errors = Plot("The prediction error by trial", "trial", "error")
        self.trials: Trials | None = None
        self._lines: list[LineMark] = []
        self._stages: list[tuple[int, int, str]] = []
        self._painters = [
            PlotPainter(self.strengths, -1, self._paint_stages),
            PlotPainter(self.strengths, 2, self._paint_probes),
            PlotPainter(self.errors, 1, self._paint_errors),
        ]
        for plot in (self.strengths, self.errors):
            plot.x_axis.whole = True
            plot.clicked.connect(self._go_to)
        charts = column(self.legend, self.strengths, self.errors, self.sentence, spacing=0)
        charts.setStretchFactor(self.strengths, 3)
        charts.setStretchFactor(self.errors, 2)
        self.lay_out(charts)

    def _go_to(self, trial: float, height: float) -> None:
        self.session.seek(max(0, round(trial)))

    def prepare(self, view_state: ViewState) -> Trials | None:
        return (
            conditioning.trials_so_far(view_state.snapshot)
            if conditioning.has_strengths(view_state.model)
            else None
        )

    def draw(self, view_state: ViewState, prepared: Trials | None) -> None:
        model = view_state.model
        self.trials = prepared
        self.show_schedule(model, conditioning.departures(model), with_charts=prepared is not None)
        if prepared:
            self._draw_trials(view_state, prepared)

    def _draw_trials(self, view_state: ViewState, trials: Trials) -> None:
        model = view_state.model
        cues = trials.strengths.shape[1]
        self._stages = conditioning.stages(model)
        self._lines += [self.strengths.line() for _ in range(cues - len(self._lines))]
        width = 2.2 * theme.scale if len(trials.errors) <= 2 * MOST_DOTS else 1  # wide pens are slow
        for cue, line in enumerate(self._lines):
            line.setVisible(cue < cues)
            if cue < cues:
                colour, style = _cue_style(cue)
                line.setData(trials.numbers, trials.strengths[:, cue], pen=pen(colour, width, style))
        length = min(len(model.train), conditioning.MOST_TRIALS_SHOWN)
        end = length * max(1, math.ceil(view_state.snapshot.update / length))  # of this pass
        for plot, values, headroom in (
            (self.strengths, np.append(trials.strengths, [each.response for each in trials.probes]), 0.2),
            (self.errors, trials.errors, 0.1),
        ):
            low, high = _axis_limits(values)
            plot.set_view(
                Bounds(
                    trials.first,
                    end + 0.02 * (end - trials.first),
                    low - 0.08 * (high - low),
                    high + headroom * (high - low),
                )
            )
        for painter in self._painters:
            painter.update()
        keys = []
        for cue, (name, salience) in enumerate(cue_saliences(model).items()):
            note = f" (α = {salience:g})" if model.settings.training.saliences else ""
            keys.append(Key(f"{name} {number(trials.strengths[-1, cue])}{note}", *_cue_style(cue)))
        for probe in trials.probes[-_MOST_PROBES_NAMED:]:
            text = f"{probe.cues}? {number(probe.response)} after trial {probe.after:,}"
            keys.append(Key(text, theme.colours.muted, _DIAMOND))
        keys.append(Key("error = outcome − prediction, before the trial teaches"))
        if trials.first > 0:
            keys.append(Key(f"from trial {trials.first + 1:,}"))
        self.legend.show_keys(keys)
        self.sentence.setText(conditioning.describe(view_state.snapshot, trials))

    def _paint_stages(self, canvas: PlotCanvas) -> None:
        """Shade every other stage of the schedule, and name each one that has room."""
        painter, area = canvas.painter, canvas.area
        painter.setFont(theme.font("small"))
        for place, (start, stop, text) in enumerate(self._stages):
            (left, _), (right, _) = canvas.pixels(np.array([[start, 0.0], [stop, 0.0]])).tolist()
            band = area.adjusted(max(0, left - area.left()), 0, min(0, right - area.right()), 0)
            if place % 2 and band.isValid():
                painter.fillRect(band, brush(theme.colours.well))
            if painter.fontMetrics().horizontalAdvance(text) + 8 < band.width():
                painter.setPen(theme.colours.muted)
                painter.drawText(band.adjusted(6, 2, 0, 0), text)

    def _paint_errors(self, canvas: PlotCanvas) -> None:
        """Paint each trial's error as a stem from zero, coloured by its sign."""
        if self.trials:
            paint_stems(canvas, np.column_stack([self.trials.numbers[1:], self.trials.errors]))

    def _paint_probes(self, canvas: PlotCanvas) -> None:
        """Mark each probe's response."""
        if self.trials and self.trials.probes:
            places = np.array([(each.after, each.response) for each in self.trials.probes])
            canvas.stamp(places, _DIAMOND, 9, theme.colours.muted, theme.colours.card)


def _axis_limits(values: Floats) -> tuple[float, float]:
    """Round limits that hold the values, and always 0 (no outcome) and 1 (the whole outcome)."""
    low, high = float(values.min(initial=0.0)), float(values.max(initial=1.0))
    bottom = -round_up(max(-low, 0.5)) if low < -0.05 else 0.0
    top = 1.0 if high < 1.05 else round_up(high)
    return bottom, top
