"""The gradient check of the pending update. It runs by itself whenever the run is paused somewhere new."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QHeaderView,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
)

from simulator.analysis.gradients.gradient_check import EPSILONS, GradientCheck, LayerCheck, check_gradients
from simulator.analysis.gradients.mistakes import gradient_without_slope, sloped_layers
from simulator.analysis.gradients.objectives import EPSILON
from simulator.analysis.inspector.rounding import written
from simulator.base.geometry import Bounds
from simulator.model.torch_process import torch_process
from simulator.settings.form_words import in_form_words
from simulator.training.snapshot import Snapshot
from widgets.controls import Button, Caption, Choice, column, label, plain_tip, row
from widgets.controls.forms import scrolled
from widgets.controls.stacking import Stacking
from widgets.controls.theme import restyle, theme
from widgets.controls.whole_cells import WholeCells
from widgets.panel import Panel
from widgets.plots.plot import Plot, pen
from widgets.session.jobs import Job
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.session.view_state import ViewState

COLUMNS = {
    "Layer": "Click a row to select the layer's worst parameter",
    "Checked": "The parameters that were nudged for a finite difference. Autograd checks them all",
    "Differences": f"The largest error against central differences at ε = {EPSILON:g}",
    "Autograd": "The largest error against PyTorch autograd",
    "Kinks": "Parameters whose nudge crosses a corner, such as ReLU's, where a difference says nothing",
    "Steepest": "The size of the layer's largest gradient, to judge the errors by",
    "Worst parameter": "The one with the largest error",
}
# The width of panel that a column needs, where it can be spared. The notes also tell of samples and kinks.
LEAST_WIDTHS = {"Checked": 480, "Kinks": 540, "Steepest": 1100, "Worst parameter": 1100}
LEAST_WIDTH_WITH_PLOT = 440  # beside the table; in a narrower panel it is underneath
METHOD = (
    "Each parameter is nudged up and down by ε, and the change in the batch's loss, over 2ε, is set against"
    " the gradient that backpropagation gave. PyTorch's autograd is a second witness. In the plot, too "
    "small a nudge drowns in rounding, and too large a one feels the loss's curves and kinks. The dot is "
    "the ε of the table."
)
VERDICT_STYLES = {"passed": ("✓ ", "good"), "failed": ("✗ ", "bad"), "untested": ("", "")}  # mark, role
SMALLEST_ERROR = 1e-17  # where the plot draws an error of zero


class GradientCheckPanel(Panel):
    """Shows each layer's largest errors, and how a finite difference's error depends on ε."""

    name = "gradient_check"
    interval = 0.25
    finished = Signal(bool)  # whether it passed

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.result: GradientCheck | None = None  # of the update on screen
        self._checked: tuple[Snapshot, int | None] | None = None  # with the planted mistake's layer
        self._latest_job = LatestJob(session, self)
        self.verdict, self.worst, self.notes = Caption(role="muted"), Caption(), Caption()
        tip = "Plant a mistake in a copy of the backward pass, to see the check catch it"
        self.mistake = Choice(tip, on_choice=lambda _: self.refresh(), role="quiet")
        self.again = Button("Check", self.check, role="pill", tip="Pause, and check this update's gradients")
        self.method = label(METHOD, "muted", wrap=True)
        self.problem = label(wrap=True)  # in place of the table, why there is none
        self.problem.hide()
        self.table = QTableWidget(0, len(COLUMNS), self)
        self.table.setAccessibleName("The largest errors of each layer")
        for index, (name, meaning) in enumerate(COLUMNS.items()):
            header = QTableWidgetItem(name)
            header.setToolTip(plain_tip(meaning))
            self.table.setHorizontalHeaderItem(index, header)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setMinimumSectionSize(1)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.table.setWordWrap(False)
        self.table.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        WholeCells(self.table)
        self.table.cellClicked.connect(self._select_worst)
        self.table.cellActivated.connect(self._select_worst)
        self.plot = Plot("Error against ε", "ε, the nudge", "error")
        self.plot.setToolTip(plain_tip(METHOD))
        self.plot.x_axis.logarithmic = self.plot.y_axis.logarithmic = True
        self._curve = self.plot.line()
        self._epsilon_dot = self.plot.dots(1)
        body = self._body = row(
            column(self.problem, self.table, self.method, self.notes, spacing=2), self.plot
        )
        body.setStretch(0, 9)
        body.setStretch(1, 5)
        heading = Stacking(self.verdict, row(self.mistake, self.again), spacing=1)
        self.setLayout(column(scrolled(column(heading, body, self.worst, spacing=1))))
        self._latest_job.interrupted.connect(lambda: self._say("The check was cancelled."))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.method.setVisible(self.height() > theme.px(320) and self.width() > theme.px(600))
        beside = self.width() > theme.px(LEAST_WIDTH_WITH_PLOT)
        self._body.setDirection(
            QBoxLayout.Direction.LeftToRight if beside else QBoxLayout.Direction.TopToBottom
        )
        self.table.setMinimumHeight(theme.px(70))
        self.refresh()

    def check(self) -> None:
        """Pause, and check afresh."""
        self._checked = None
        self.session.pause()
        self.refresh()

    def draw(self, view_state: ViewState, prepared: None) -> None:
        snapshot = view_state.snapshot
        mistakes = [(f"Forget f′ in {layer.name}", layer.index) for layer in sloped_layers(view_state.model)]
        self.mistake.offer([("No planted mistake", None), *mistakes])
        self.mistake.setVisible(bool(mistakes))
        if (
            self._checked
            and self._checked[1] == self.mistake.value
            and _same_update(self._checked[0], snapshot)
        ):
            self._show_result()
            return
        self._latest_job.cancel()
        self.result = self._checked = None
        self._show_result()
        if view_state.playing:
            self._say("The weights are moving. Pause to check their gradients.")
        else:
            self._start(snapshot, self.mistake.value)

    def release(self) -> None:
        self._checked = None

    def _start(self, snapshot: Snapshot, mistake: int | None) -> None:
        def work(job: Job) -> GradientCheck:
            gradient = None if mistake is None else gradient_without_slope(snapshot.trace, mistake)
            return check_gradients(snapshot, job.progress, gradient=gradient, ask=torch_process.call)

        self._say("Checking…" if torch_process.started else "Loading PyTorch, then checking…")
        self._checked = snapshot, mistake
        self._latest_job.start(work, self._finish, title="Checking gradients", failed=self._fail)

    def _finish(self, result: GradientCheck) -> None:
        self.result = result
        self._show_result()
        if result.outcome != "untested":  # a lesson must not tick for it, as a pass or as a failure
            self.finished.emit(result.passed)

    def _fail(self, reason: str) -> None:
        self._say("Nothing was checked.")
        self.problem.setText(in_form_words(reason))
        self.problem.show()
        self.table.hide()

    def _select_worst(self, index: int) -> None:
        if self.result:
            self.session.select(parameter=self.result.layers[index].worst.index)

    def _say(self, text: str, role: str = "muted") -> None:
        self.verdict.setText(text)
        restyle(self.verdict, "role", role)

    def _show_result(self) -> None:
        result = self.result
        if result or self._checked is None:
            self.problem.hide()
            self.table.show()
        for index, name in enumerate(COLUMNS):
            self.table.setColumnHidden(index, self.width() < theme.px(LEAST_WIDTHS.get(name, 0)))
        self.table.setRowCount(len(result.layers) if result else 0)
        self.notes.setText(" ".join(result.notes) if result else "")
        self.notes.setVisible(bool(self.notes.text()))
        self._plot(result)
        if result is None:
            self.worst.setText("")
            return
        mark, role = VERDICT_STYLES[result.outcome]
        self._say(mark + result.verdict, role)
        self.table.verticalHeader().setDefaultSectionSize(theme.px(20))
        for index, layer in enumerate(result.layers):
            for column_index, (text, colour) in enumerate(_cells(layer)):
                item = QTableWidgetItem(text)
                self.table.setItem(index, column_index, item)
                item.setForeground(QColor(colour))
                item.setToolTip(plain_tip(f"Worst: {layer.worst.name}. Click to select it."))
                if column_index:
                    item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        if result.culprit:
            self.table.scrollTo(self.table.model().index(result.layers.index(result.culprit), 0))
        worst = result.worst
        methods = {
            "backprop": worst.by_hand,
            "difference": worst.by_difference,
            "autograd": worst.by_autograd,
        }
        values = ", ".join(
            f"{name} {written(value, 2)}" for name, value in methods.items() if value is not None
        )
        self.worst.setText(f"Worst: {worst.name}: {values}")

    def _plot(self, result: GradientCheck | None) -> None:
        errors = np.log10(np.maximum(result.errors_by_epsilon, SMALLEST_ERROR)) if result else np.zeros(0)
        epsilons = np.log10(EPSILONS[: len(errors)])
        used = np.isclose(epsilons, np.log10(EPSILON))
        self._curve.setData(epsilons, errors, pen=pen(theme.colours.ink, 1.7 * theme.scale))
        self._epsilon_dot.setData(
            epsilons[used], errors[used], size=theme.px(7), brush=theme.colours.violet, pen=None
        )
        low, high = errors.min(initial=-10.0), errors.max(initial=-2.0)
        self.plot.set_view(Bounds(-12.5, -0.5, float(low) - 1, float(high) + 1))


def _same_update(one: Snapshot, other: Snapshot) -> bool:
    """Whether two snapshots have the same gradients: they may differ only in the cursor."""
    return (
        one.model is other.model and one.update == other.update and np.array_equal(one.values, other.values)
    )


def _cells(layer: LayerCheck) -> list[tuple[str, str]]:
    """Each column's text and colour."""
    colours = theme.colours

    def error(value: float | None, agrees: bool) -> tuple[str, str]:
        if layer.outcome == "untested":
            return "not tested", colours.muted
        if value is None:
            return "–", colours.muted
        text = f"{value:.1e}".replace("e-0", "e-").replace("e+0", "e").replace("-", "−") if value else "0"
        return (f"✓ {text}", colours.good) if agrees else (f"✗ {text}", colours.bad)

    sampled = f"{layer.differenced:,} of " if layer.differenced < layer.parameters else ""
    return [
        (layer.name, colours.bad if layer.outcome == "failed" else colours.ink),
        (f"{sampled}{layer.parameters:,}", colours.muted),
        error(
            layer.difference_error if len(layer.kinks) < layer.differenced else None, layer.differences_agree
        ),
        error(layer.autograd_error, layer.autograd_agrees),
        (f"{len(layer.kinks):,}", colours.ink if layer.kinks else colours.muted),
        (written(layer.largest_gradient), colours.muted),
        (layer.worst.name, colours.muted),
    ]
