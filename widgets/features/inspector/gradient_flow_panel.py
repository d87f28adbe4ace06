"""Layer by layer: the sizes of the error and the gradient, the spread of activations, and stuck units."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from simulator.analysis.gradients import diagnosis
from simulator.analysis.gradients.diagnosis import Hint
from simulator.analysis.gradients.flow import Flow, stuck_meaning
from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds
from simulator.base.wording import number, percentage, sentence_case
from simulator.layers.layer import Layer
from simulator.model.model import Model
from simulator.settings.display_names import name_of
from widgets.controls import Caption, column, plain_tip, row
from widgets.controls.forms import scrolled
from widgets.controls.theme import theme
from widgets.controls.wrapping import first_that_fits
from widgets.panel import Panel
from widgets.plots.canvas import PlotCanvas, PlotPainter
from widgets.plots.legend import Key, Legend
from widgets.plots.plot import Plot, pen
from widgets.plots.points import brush
from widgets.session.session import Session
from widgets.session.view_state import ViewState

EARLIER_STYLES = ("dashed", "dotted")  # the newest first


@dataclass(frozen=True, slots=True, eq=False)
class FlowReading:
    """The gradient flow of one model at one update, which is kept to compare with later designs."""

    model: Model
    update: int
    flow: Flow

    @property
    def description(self) -> str:
        """The choices that decide how gradients flow, in words. Readings are told apart by it."""
        network = self.model.settings.network
        assert network is not None
        hidden = self.model.network.layers[:-1]
        starts = [
            f"normal {network.init_deviation:g}" if layer.init == "normal" else name_of(layer.init)
            for layer in self.model.network.layers
        ]
        words = [
            _one_or_each([word for layer in hidden for word in _layer_words(layer)]),
            "given weights" if network.start else _one_or_each(starts),
        ]
        for name, having in (
            ("batch norm", [layer for layer in hidden if layer.normalized]),
            ("residual", [layer for layer in hidden if layer.residual]),
        ):
            if having and not getattr(network, name.replace(" ", "_")):
                words.append(f"{name} in {' '.join(str(layer.index + 1) for layer in having)}")
            elif having:
                words.append(name)
        return ", ".join(filter(None, words))


def _layer_words(layer: Layer) -> list[str]:
    """A layer's activations or, for one that works on whole sequences, its kind."""
    if layer.settings.takes == "sequence":
        return [layer.settings.title]
    return [name_of(use.name) for use in layer.activations]


def _one_or_each(choices: list[str]) -> str:
    """The layers' choices in order, with neighbours that are the same said once: "ReLU ×3 → tanh"."""
    runs = [(choice, len(list(same))) for choice, same in groupby(choices)]
    if len(runs) == 1:
        return choices[0]
    return " → ".join(choice if count == 1 else f"{choice} ×{count}" for choice, count in runs)


def _layer_ticks(layers: Sequence[int], width: float) -> list[tuple[int, str]]:
    """As many layer numbers as fit across `width` pixels, ending with the output layer."""
    count = len(layers)
    step = math.ceil(count * theme.px(22) / max(60, width))
    return [*((at, str(layers[at - 1] + 1)) for at in range(1, count - step + 1, step)), (count, "out")]


def _step_ticks(count: int, width: float) -> list[tuple[int, str]]:
    """The first step and the last, and the middle one if `width` pixels have room for it."""
    middle = (count + 1) // 2 if width > theme.px(100) else 1
    return [(step, str(step)) for step in sorted({1, middle, count})]


def _set_scale(plot: Plot, ticks: Sequence[float], low: float, high: float, layers: int) -> None:
    """Give a plot these y ticks and this range, with room for the labels of ticks at the very ends."""
    texts = plot.y_axis.tickStrings(list(ticks), 1, 1)  # which also makes the axis wide enough for them
    plot.y_axis.setTicks([list(zip(ticks, texts, strict=True))])
    margin = (high - low) * theme.px(8) / max(plot.box.height() - theme.px(16), theme.px(12))
    plot.set_view(Bounds(min(0.5, 1 - 0.07 * layers), 1.08 * layers + 0.3, low - margin, high + margin))


class LayerPlot(Plot):
    """A size for each layer or step, on a logarithmic scale. Zero is a cross at the foot."""

    def __init__(self, name: str, y_title: str, x_title: str = "layer") -> None:
        super().__init__(name, x_title, y_title)
        self.y_axis.logarithmic = True
        self.lines = [self.line(z=-index) for index in range(1 + len(EARLIER_STYLES))]
        self._dots, self._zeros = self.dots(z=1), self.dots(z=1)

    def show_sizes(self, runs: list[Floats]) -> None:
        """Plot a size for each layer of each run: this one first, then the earlier ones."""
        colours = theme.colours
        everything = np.concatenate(runs)
        layers = np.arange(1.0, len(runs[0]) + 1)
        exponents = np.log10(everything[everything > 0]) if (everything > 0).any() else np.zeros(1)
        low, high = math.floor(exponents.min()), math.ceil(exponents.max() + 1e-9)
        if not everything.all():
            low -= 1  # zeros get a level of their own
        heights = [np.log10(sizes, out=np.full(len(sizes), float(low)), where=sizes != 0) for sizes in runs]
        pens = [pen(colours.ink, 1.7), *(pen(colours.faint, 1.5, style) for style in EARLIER_STYLES)]
        for index, line in enumerate(self.lines):
            line.setVisible(index < len(runs))
            if index < len(runs):
                line.setData(layers, heights[index], pen=pens[index], connect="finite")
        for dots, chosen, symbol, size, colour in (
            (self._dots, runs[0] > 0, "o", 5 if len(layers) <= 20 else 2, colours.ink),
            (self._zeros, runs[0] == 0, "x", 9, colours.bad),
        ):
            dots.setData(
                layers[chosen],
                heights[0][chosen],
                symbol=symbol,
                size=theme.px(size),
                pen=None,
                brush=brush(colour),
            )
        step = min(high - low, math.ceil((high - low) * theme.px(17) / max(40, self.box.height())))
        top_tick = min(high, sys.float_info.max_10_exp)
        _set_scale(self, list(range(top_tick, low - 1, -step)), low, high, len(layers))


class GradientFlowPanel(Panel):
    """Four plots by layer, with earlier designs behind them, and a hint if something looks wrong."""

    name = "gradient_flow"
    interval = 0.1

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.errors = LayerPlot("The size of each layer's error δ", "error δ")
        self.steps = LayerPlot("The size of the error δ at each step", "error δ", "step")
        self.steps.hide()  # it takes the place of `errors` in a recurrent network
        self.steps.hovered.connect(self._show_step_tip)
        self.gradients = LayerPlot("The size of each layer's gradient", "gradient")
        self.spreads = LayerPlot("The spread of each layer's activations", "spread")
        self.stuck = Plot("The share of each layer's units that are dead or saturated", "layer", "stuck")
        self.stuck.y_axis.percent = True
        self._none_label = PlotPainter(self.stuck, 1, self._say_if_none_is_stuck)
        self._bars = [self.stuck.add(pg.BarGraphItem(x=[], height=[], width=0.7)) for _ in range(2)]
        self.verdict, self.legend = Caption(), Legend()
        self.reading: FlowReading | None = None
        self.earlier: list[FlowReading] = []  # the last seen of other designs of this depth, the newest first
        self._all_plots = (self.errors, self.gradients, self.spreads, self.stuck)
        plots = row(self.steps, *self._all_plots, spacing=0)
        plots.setStretchFactor(self.steps, 2)
        for plot in self._all_plots:
            plots.setStretchFactor(plot, 1)
            plot.hovered.connect(self._show_tip)
        for plot in (self.gradients, self.steps):
            plot.box.sigResized.connect(self.refresh)  # the ticks depend on the room
        self._plots = plots
        self.setLayout(column(scrolled(column(self.verdict, self.legend, plots, spacing=0))))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Stack the plots where they have no room side by side, or would be thin strips."""
        narrow = self.width() < len(self._all_plots) * self.stuck.minimumSizeHint().width() + theme.px(10)
        narrow = narrow or self.height() > self.width()
        self._plots.setDirection(
            QBoxLayout.Direction.TopToBottom if narrow else QBoxLayout.Direction.LeftToRight
        )
        self.refresh()

    def prepare(self, view_state: ViewState) -> tuple[FlowReading, tuple[Hint, ...]]:
        snapshot = view_state.snapshot
        reading = FlowReading(view_state.model, snapshot.update, diagnosis.flow(snapshot))
        return reading, diagnosis.hints(snapshot)

    def draw(self, view_state: ViewState, prepared: tuple[FlowReading, tuple[Hint, ...]]) -> None:
        now, hints = prepared
        colours = theme.colours
        flow = now.flow
        count, steps = len(flow.gradients), len(flow.through_time)
        self.earlier = [
            each
            for each in ([self.reading] if self.reading else []) + self.earlier
            if each.description != now.description
            and len(each.flow.gradients) == count
            and len(each.flow.through_time) == steps
            and each.model.settings.data == now.model.settings.data
        ][: len(EARLIER_STYLES)]
        self.reading = now
        runs = [flow, *(each.flow for each in self.earlier)]
        self.steps.setVisible(steps > 0)
        self.errors.setVisible(steps == 0)
        if steps:
            self.steps.show_sizes([each.through_time for each in runs])
            self.steps.x_axis.setTicks([_step_ticks(steps, self.steps.box.width())])
        self.errors.show_sizes([each.errors for each in runs])
        self.gradients.show_sizes([each.gradients for each in runs])
        self.spreads.show_sizes([each.spreads for each in runs])
        kinds = (("dead", flow.dead, colours.bad), ("saturated", flow.saturated, colours.muted))
        below = np.zeros(count)  # a layer with several activations can have both
        for bars, (_, shares, colour) in zip(self._bars, kinds, strict=True):
            bars.setOpts(
                x=np.arange(1, count + 1), y0=below, height=shares, pen=pg.mkPen(None), brush=brush(colour)
            )
            below = below + shares
        _set_scale(self.stuck, (0, 0.5, 1) if self.stuck.box.height() > theme.px(48) else (0, 1), 0, 1, count)
        self._none_label.update()
        for plot in self._all_plots:
            plot.x_axis.setTicks([_layer_ticks(flow.layers, plot.box.width())])

        comparison = f"Through time, {flow.comparison_in_time}" if steps else sentence_case(flow.comparison)
        self.verdict.setText(" ".join(text for _, text in hints) or f"{comparison}.")
        keys = [Key(now.description, colours.ink)]
        for each, style in zip(self.earlier, EARLIER_STYLES, strict=False):
            keys.append(Key(f"earlier: {each.description}, update {each.update:,}", colours.faint, style))
        keys += [Key(name, colour, "s") for name, shares, colour in kinds if shares.any()]
        if not (flow.dead.any() or flow.saturated.any() or flow.undefined):
            keys.append(Key("no dead or saturated units"))
        if not all(each.all() for each in (flow.errors, flow.through_time, flow.gradients, flow.spreads)):
            keys.append(Key("zero", colours.bad, "x"))
        if flow.rows < len(now.model.train):
            keys.append(Key(f"a sample: {flow.rows:,} rows"))
        self.legend.show_keys(keys)

    def _say_if_none_is_stuck(self, canvas: PlotCanvas) -> None:
        if self.reading and not (self.reading.flow.dead.any() or self.reading.flow.saturated.any()):
            canvas.painter.setFont(theme.font("small"))
            canvas.painter.setPen(theme.colours.muted)
            text = first_that_fits(canvas.painter.fontMetrics(), canvas.area.width(), "none")
            canvas.painter.drawText(canvas.area, Qt.AlignmentFlag.AlignCenter, text)

    def _show_step_tip(self, point: tuple[float, float] | None) -> None:
        if point and self.reading and len(sizes := self.reading.flow.through_time):
            step = min(max(round(point[0]), 1), len(sizes))
            tip = (
                f"Error δ at step {step} of the first recurrent layer: {number(sizes[step - 1], 4)}, "
                f"as a root mean square over its units and {self.reading.flow.rows:,} training rows"
            )
            self.steps.setToolTip(plain_tip(tip))

    def _show_tip(self, point: tuple[float, float] | None) -> None:
        if point and self.reading:
            flow = self.reading.flow
            index = min(max(round(point[0]), 1), len(flow.gradients)) - 1
            name = self.reading.model.network.layers[flow.layers[index]].name
            tip = plain_tip(
                f"{name}, on {flow.rows:,} training rows without dropout\n"
                f"Error δ: {number(flow.errors[index], 4)}, as a root mean square over its units and rows\n"
                f"Gradient of the rows' mean loss: {number(flow.gradients[index], 4)}, "
                f"as a root mean square over its weights\n"
                f"Spread: {number(flow.spreads[index], 4)}, a unit's typical deviation across the rows\n"
                f"Stuck: {percentage(flow.dead[index])} dead, "
                f"{percentage(flow.saturated[index])} saturated. "
                f"{stuck_meaning()} {flow.undefined}"
            )
            for plot in self._all_plots:
                plot.setToolTip(tip)
