"""The loss, the accuracy or R², and the quantization error, against epochs. A click seeks to there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QPen

from simulator.analysis.rate_curve import Learner, RateHistory, rate_history
from simulator.base.wording import epoch_number, number
from simulator.model.descriptions import loss_formula, unit_error_formula
from simulator.model.evaluation import MOST_OUTPUT_CURVES
from simulator.model.model import Model
from simulator.model.shown_output import shown_output
from simulator.model.transfer import data_title, measured_earlier
from simulator.settings.display_names import PART_NAMES, metric_value, name_of
from simulator.training.snapshot import Snapshot
from widgets.controls import Button, column, label
from widgets.controls.theme import theme
from widgets.controls.wrapping import first_that_fits
from widgets.features.curves.rate_strip import RateStrip
from widgets.panel import Panel
from widgets.plots.curves import Curve, CurveChart, CurvePlot
from widgets.plots.legend import Key, Legend
from widgets.plots.marks import NO_LINE, LineShape, segments_shape
from widgets.plots.output_chooser import OutputChooser
from widgets.plots.plot import pen
from widgets.plots.points import brush, part_colour
from widgets.session.session import Session
from widgets.session.view_state import ViewState

STYLES = {"train": "solid", "validation": "dotted", "held_out": "dashed"}
_EARLIER_LEAD = 4  # an earlier run is drawn for so many times the present one's epochs
_FIRST_EARLIER_COLOUR = 2  # the series before it look like the held-out and the validation curves
INVITATIONS = ("Press Play, and the curve grows here.", "Press Play.")  # for a wide plot, and a narrow one


def _classifies(model: Model) -> bool:
    return model.dataset.task == "classification"


def _score_name(model: Model) -> str:
    return "accuracy" if _classifies(model) else "r2"


def _row_sets(model: Model) -> list[str]:
    """The sets of rows that can have a curve, by how their metrics' names begin."""
    return [*PART_NAMES, *measured_earlier(model)]


def _legend_keys(model: Model) -> dict[str, Key]:
    """The name and the line of each of the `_row_sets`."""
    keys: dict[str, Key] = {
        part: Key(name, part_colour(part), STYLES[part]) for part, name in PART_NAMES.items()
    }
    for place, (prefix, earlier) in enumerate(measured_earlier(model).items(), _FIRST_EARLIER_COLOUR):
        keys[prefix] = Key(f"{data_title(earlier)}, earlier", theme.series_colour(place))
    return keys


def _data_changes(model: Model) -> list[int]:
    """The epochs at which other data came, and the weights were kept."""
    return [each.first_epoch for each in (*model.earlier, model) if each.first_epoch]


@dataclass(frozen=True, slots=True, eq=False)
class MetricChart:
    """All that a `MetricPanel` plots."""

    chart: CurveChart
    current_dots: LineShape  # at the ends of the curves
    data_changes: LineShape  # upright lines
    rates: RateHistory | None


class MetricPanel(Panel):
    """One metric, with a curve for each part of the data. The legend reads out what is pointed at."""

    can_be_logarithmic: ClassVar[bool] = True
    learner: ClassVar[Learner | None] = None  # whose learning rate is drawn underneath, if it has a schedule

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = CurvePlot(self.kind.title)
        self.legend = Legend()
        self.logarithmic = Button("log", role="quiet", tip="Logarithmic scale", checkable=True)
        self.logarithmic.setChecked(self.can_be_logarithmic)
        self.logarithmic.toggled.connect(self._note_scale)
        self._is_logarithmic = self.can_be_logarithmic  # `prepare` must not ask the button
        self.corner.addWidget(self.logarithmic)
        self.logarithmic.setVisible(self.can_be_logarithmic)
        self._snapshot: Snapshot | None = None
        self._pointed: float | None = None  # an epoch
        self._current_dots = self.plot.line(z=5)
        self._changes = self.plot.line(z=-1)
        self._pointer = self.plot.add(pg.InfiniteLine())
        self._pointer.hide()
        self._placeholder = self.plot.add(pg.TextItem(anchor=(0.5, 0.5)))
        self.rate = RateStrip(self.plot)
        for plot in (self.plot, self.rate):
            plot.hovered.connect(self._point_at)
            plot.clicked.connect(self._go_to)
        self.setLayout(column(self.legend, self.plot, self.rate, spacing=0))

    def metrics(self, model: Model) -> dict[str, str]:
        """The metric of each of the `_row_sets` that has a curve."""
        raise NotImplementedError

    def axis_title(self, model: Model) -> str:
        raise NotImplementedError

    def is_percent(self, model: Model) -> bool:
        return False

    def _note_scale(self, logarithmic: bool) -> None:
        self._is_logarithmic = logarithmic
        self.refresh()

    def prepare(self, view_state: ViewState) -> MetricChart:
        model, snapshot = view_state.model, view_state.snapshot
        least_x = max(1, min(10, int(model.settings.training.epochs))) / min(100, model.updates_per_epoch)
        chart = CurveChart(
            self._curves(view_state, least_x), self._is_logarithmic, least_x, self.is_percent(model)
        )
        rates = rate_history(snapshot, self.learner) if self.learner else None
        if chart.view is None:
            return MetricChart(chart, NO_LINE, NO_LINE, rates)
        left, right, bottom, top = chart.view
        uprights = np.array([[(epoch, bottom), (epoch, top)] for epoch in _data_changes(model)])
        current = [each for each in chart.curves if not each.faint and each.x[-1] == snapshot.epochs]
        ends = np.array([(each.x[-1], each.y[-1]) for each in current]).reshape(-1, 2)
        ends[:, 1] = chart.heights(ends[:, 1])
        # Very short strokes of a round pen: far cheaper to move each frame than a scatter plot.
        strokes = np.stack([ends, ends + np.array([(right - left) / 1000, 0])], axis=1)
        return MetricChart(chart, segments_shape(strokes), segments_shape(uprights), rates)

    def _curves(self, view_state: ViewState, least_x: float) -> list[Curve]:
        """The curves so far, over faint ones of the previous run and of what lies ahead on the timeline."""
        snapshot = view_state.snapshot
        previous, whole = snapshot.previous_history, snapshot.history
        faint, strong = [], []
        keys = _legend_keys(view_state.model)
        changes = _data_changes(view_state.model)
        # A long earlier run would squeeze this one into the corner, so it unrolls ahead of it.
        horizon = max(least_x, _EARLIER_LEAD * whole.epochs[-1]) if snapshot.end else np.inf
        for part, metric in self.metrics(view_state.model).items():
            _, colour, style, _ = keys[part]
            if previous and metric in previous.metrics:
                earlier = Curve(previous.epochs, previous.metrics[metric], colour, style, faint=True)
                faint += _stretches(_up_to(earlier, horizon))
            if snapshot.end > snapshot.update and metric in whole.metrics:
                faint += _stretches(Curve(whole.epochs, whole.metrics[metric], colour, faint=True), changes)
            breaks = changes if part in PART_NAMES else ()  # a part has other rows on each side
            strong += _stretches(Curve(*snapshot.curve_with_gaps(metric), colour, style), breaks)
        return faint + strong

    def draw(self, view_state: ViewState, prepared: MetricChart) -> None:
        self._snapshot = view_state.snapshot
        model = view_state.model
        self.plot.set_titles("epoch", self.axis_title(model))
        self.plot.x_axis.whole = model.updates_per_epoch == 1
        self.plot.show_chart(prepared.chart)
        self._changes.show_shape(prepared.data_changes, pen(theme.colours.muted))
        self.rate.show_rates(prepared.rates, view_state.snapshot.epochs, self.height())
        curves = prepared.chart.curves
        self._placeholder.setVisible(bool(curves) and all(len(each.x) == 1 for each in curves))
        if self._placeholder.isVisible():
            metrics = QFontMetrics(theme.font("small"))
            self._placeholder.setText(first_that_fits(metrics, self.width() - theme.px(80), *INVITATIONS))
            self._placeholder.setFont(theme.font("small"))
            self._placeholder.setColor(theme.colours.muted)
            self._placeholder.setPos(self.plot.box.viewRect().center())
        dot = QPen(pen(theme.colours.violet, theme.px(6)))
        dot.setCapStyle(Qt.PenCapStyle.RoundCap)
        self._current_dots.show_shape(prepared.current_dots, dot)
        self._show_legend()

    def release(self) -> None:
        self._snapshot = None
        self.rate.release()

    def _point_at(self, place: tuple[float, float] | None) -> None:
        self._pointed = place[0] if place else None
        self._show_legend()

    def _go_to(self, epoch: float, height: float) -> None:
        if self._snapshot:
            self.session.seek(self._snapshot.update_near(epoch))

    def _show_legend(self) -> None:
        snapshot = self._snapshot
        if snapshot is None:
            return
        epoch = snapshot.epochs
        values = snapshot.metrics
        keys = []
        self._pointer.setVisible(self._pointed is not None)
        if self._pointed is not None:
            epoch, values = snapshot.point_near(self._pointed)
            self._pointer.setPen(pen(theme.colours.violet))
            self._pointer.setValue(epoch)
            self.plot.setToolTip(f"Epoch {epoch_number(epoch)}. Click to go there.")
        legend_keys = _legend_keys(snapshot.model)
        for part, metric in self.metrics(snapshot.model).items():
            key = legend_keys[part]
            if metric in values:
                reading = self.reading(snapshot.model, part, values)
                keys.append(key._replace(text=f"{key.text} {reading}"))
            elif metric in snapshot.history.metrics:  # a curve with a gap here still needs its name
                keys.append(key)
        keys += self.rate.keys(epoch)
        keys += self.notes(snapshot) if self._pointed is None else [Key(f"epoch {epoch_number(epoch)}")]
        self.legend.show_keys(keys)

    def reading(self, model: Model, part: str, values: dict[str, float]) -> str:
        """What the legend says after a part's name, given the metrics at one epoch."""
        metric = self.metrics(model)[part]
        return metric_value(metric, values[metric])

    def notes(self, snapshot: Snapshot) -> list[Key]:
        """The legend's entries after those of the curves."""
        notes = [Key("earlier run", theme.colours.faint)] if snapshot.previous_history else []
        if max(map(len, snapshot.model.parts.values())) > snapshot.model.curve_rows:
            notes.append(Key(f"curves from a sample of {snapshot.model.curve_rows:,} rows"))
        return notes


class LossPanel(MetricPanel):
    """The loss curves. It marks the lowest loss on rows not trained on, and the gap that has opened since."""

    name = "loss"
    learner = "training"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.formula = label(role="tiny")
        self.formula.setToolTip("The loss of one row. The curves show its mean, without any penalty.")
        tip = "Show the network at the lowest point beside the present one"
        self.best = Button(
            "Show lowest", lambda: session.panel_wanted.emit("best_epoch"), role="quiet", tip=tip
        )
        self.corner.insertWidget(0, self.best)
        self.corner.insertWidget(0, self.formula)
        self.lowest = self.plot.dots(z=6)
        self._gap = self.plot.line(z=4)

    def metrics(self, model: Model) -> dict[str, str]:
        return {part: f"{part}_loss" for part in _row_sets(model)}

    def axis_title(self, model: Model) -> str:
        return "loss, scaled" if model.preprocessing.scales_targets else "loss"

    def reading(self, model: Model, part: str, values: dict[str, float]) -> str:
        score = f"{part}_{_score_name(model)}"
        text = super().reading(model, part, values)
        if score in values:
            name = "" if _classifies(model) else "R² "
            text += f" · {name}{metric_value(score, values[score])}"
        return text

    def notes(self, snapshot: Snapshot) -> list[Key]:
        notes = super().notes(snapshot)
        if "penalty" in snapshot.metrics:
            notes.append(Key(f"penalty {number(snapshot.metrics['penalty'])}"))
        if turn := snapshot.turning_point:
            gap = number(turn.gap, signed=True)
            text = f"lowest {number(turn.loss)} at epoch {epoch_number(turn.epoch)}; {gap} since"
            notes.insert(0, Key(text, part_colour(turn.part), "d"))
        return notes

    def prepare(self, view_state: ViewState) -> MetricChart:
        _ = view_state.snapshot.turning_point  # computed here, so that drawing finds it ready
        return super().prepare(view_state)

    def draw(self, view_state: ViewState, prepared: MetricChart) -> None:
        super().draw(view_state, prepared)
        prefix = "ℓ = " if self.width() > theme.px(360) else ""
        self.formula.setText(prefix + loss_formula(view_state.model))
        self.formula.setAccessibleName(name_of(view_state.model.settings.training.loss))
        turn = view_state.snapshot.turning_point
        now = view_state.snapshot.epochs
        self.best.setVisible(turn is not None and not view_state.playing_fast)
        room = self.width() - theme.px(190)  # what the tabs and the other buttons leave
        if not self.best.isHidden():
            room -= self.best.sizeHint().width()
        self.formula.setVisible(room > self.formula.sizeHint().width())
        self.lowest.setVisible(turn is not None)
        self._gap.setVisible(turn is not None)
        if turn:
            colour = part_colour(turn.part)
            heights = prepared.chart.heights(turn.loss + np.array([0, 0, turn.gap]))
            self.lowest.setData(
                [turn.epoch],
                heights[:1],
                symbol="d",
                size=theme.px(11),
                pen=pen(theme.colours.card),
                brush=brush(colour),
            )
            self._gap.setData(np.array([turn.epoch, now, now]), heights, pen=pen(colour, 1, opacity=0.6))


class ScorePanel(MetricPanel):
    """The curves of accuracy or, for regression, of R²."""

    name = "score"
    can_be_logarithmic = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._output = 0  # the shared choice, as it was last prepared
        self.output = OutputChooser(session, offers_all=True)
        self.output.activated.connect(self.refresh)
        self.corner.insertWidget(0, self.output)

    def _shows_one_output(self, model: Model) -> bool:
        return not self.output.shows_all and 1 < len(model.target_names) <= MOST_OUTPUT_CURVES

    def metrics(self, model: Model) -> dict[str, str]:
        score = _score_name(model)
        if self._shows_one_output(model):
            score = shown_output(model, self._output).metric(score)
        return {part: f"{part}_{score}" for part in _row_sets(model)}

    def axis_title(self, model: Model) -> str:
        return "accuracy" if _classifies(model) else "R²"

    def is_percent(self, model: Model) -> bool:
        return _classifies(model)

    def notes(self, snapshot: Snapshot) -> list[Key]:
        model = snapshot.model
        notes = super().notes(snapshot)
        if not any(metric in snapshot.metrics for metric in self.metrics(model).values()):
            return [Key("A target that is the same in every row has no R²."), *notes]
        if len(model.target_names) > 1 and not self._shows_one_output(model):
            text = "rows with every output right" if _classifies(model) else "the mean over the outputs"
            return [Key(text), *notes]
        return notes

    def prepare(self, view_state: ViewState) -> MetricChart:
        self._output = view_state.selection.output
        return super().prepare(view_state)

    def draw(self, view_state: ViewState, prepared: MetricChart) -> None:
        if len(view_state.model.target_names) > MOST_OUTPUT_CURVES:  # so many have no curves of their own
            self.output.hide()
        else:
            self.output.show_outputs(view_state)
        super().draw(view_state, prepared)


class QuantizationPanel(MetricPanel):
    """The curve of the rows' mean squared distance to their nearest unit, or to the line along w."""

    name = "quantization"
    learner = "competitive"

    def metrics(self, model: Model) -> dict[str, str]:
        earlier = {prefix: f"{prefix}_quantization_error" for prefix in measured_earlier(model)}
        return {"train": "quantization_error", **earlier}

    def axis_title(self, model: Model) -> str:
        return "error"

    def notes(self, snapshot: Snapshot) -> list[Key]:
        return [Key(f"mean {unit_error_formula(snapshot.model)}"), *super().notes(snapshot)]


def _up_to(curve: Curve, end: float) -> Curve:
    """A curve as far as an epoch."""
    if not curve.x[0] < end < curve.x[-1]:
        return curve
    x = np.append(curve.x[curve.x < end], end)
    return replace(curve, x=x, y=np.append(curve.y[: len(x) - 1], np.interp(end, curve.x, curve.y)))


def _stretches(curve: Curve, breaks: Sequence[int] = ()) -> list[Curve]:
    """The pieces of a curve between its gaps. A piece also ends before each epoch of `breaks`."""
    places = np.searchsorted(curve.x, breaks)
    x, y = np.insert(curve.x, places, np.nan), np.insert(curve.y, places, np.nan)
    measured = np.concatenate([[False], ~np.isnan(y), [False]])
    bounds = np.flatnonzero(np.diff(measured)).reshape(-1, 2)
    return [replace(curve, x=x[start:stop], y=y[start:stop]) for start, stop in bounds]
