"""One setting across a range, and each value across many seeds."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QSizePolicy

from simulator.analysis.generalisation.candidates import listed
from simulator.analysis.generalisation.sweeps import GOAL, SEEDS, Summary, Sweep
from simulator.analysis.variants import suggested_values, title_of, value_text
from simulator.base.errors import Progress, StudioError
from simulator.base.wording import number, percentage, sentence_case
from simulator.model.model import Model
from simulator.settings.typed import as_text, typed_number
from widgets.controls import STRETCH, Caption, column, label, row
from widgets.controls.forms import entry
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme
from widgets.features.generalisation.fit_curves import FitCurves
from widgets.features.generalisation.search_panel import SearchPanel
from widgets.features.generalisation.setting_values import SettingValues
from widgets.features.generalisation.spread_plot import SpreadPlot
from widgets.plots.score_sheet import Cell, ScoreSheet
from widgets.session.session import Session


class SweepPanel(SearchPanel[Sweep]):
    """The form for a sweep, and each value's statistics, spread and curves."""

    name = "sweep"
    introduction = (
        "Was that run typical, or lucky?\n\nEach value is trained from many seeds, on the same rows. You see "
        "the median and the spread, how many runs reach the goal, and how fast."
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.goal = GOAL  # `prepare` reads it from another thread
        self.axis = SettingValues("Vary", "only the seed")
        self.seeds = entry("Seeds", "How many runs each value gets, each from other weights", str(SEEDS))
        self.goal_line = entry("Goal", "A run succeeds when its training loss gets this low", as_text(GOAL))
        self.axis.edited.connect(self.form_edited)
        self.seeds.textEdited.connect(self.form_edited)
        self.goal_line.editingFinished.connect(self._set_goal)
        self.sheet = ScoreSheet("How each value's runs ended", least_width=88)
        self.heading = Caption("")
        self.spread = SpreadPlot()
        self.curves = FitCurves("Each seed's training loss")
        self.sheet.picked.connect(lambda line, _: self.open_fit(line, self.selected[1]))
        self.spread.picked.connect(self.open_fit)
        plots = Stacking(self.spread, column(self.heading, self.curves, spacing=0))
        plots.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        plots.box.setStretch(0, 1)
        plots.box.setStretch(1, 1)
        results = column(self.sheet, plots, spacing=2)
        results.setStretch(1, 1)
        seeds = row(label("with", "muted"), self.seeds, label("seeds.", "muted"), STRETCH)
        goal = row(label("Goal: training loss", "muted"), self.goal_line, STRETCH)
        second = Stacking(seeds, goal, self.run_button, spacing=4)
        second.box.setStretch(1, 1)
        self.lay_out(column(self.axis, second, spacing=4), results)

    def set_up(
        self, key: str | None = None, values: Iterable[Any] = (), seeds: int = SEEDS, goal: float = GOAL
    ) -> None:
        """Fill the form. With no `key`, only the seed varies. `goal` is the training loss of a success."""
        self.axis.show_values(key, list(values))
        self.seeds.setText(str(seeds))
        self.goal_line.setText(as_text(goal))
        self._set_goal()
        self.form_edited()

    def adapt(self, model: Model) -> None:
        if not (self.touched or self.result):
            key = "network.hidden" if len(model.network.layers) > 1 else "training.learning_rate"
            self.axis.show_values(key, suggested_values(key, model))
        self.axis.offer(model)

    def size_to_font(self) -> None:
        for line in (self.seeds, self.goal_line):
            line.setFixedWidth(theme.px(50))
        self.spread.setMinimumHeight(theme.px(165))

    def _set_goal(self) -> None:
        """Read the goal. The curves are kept, so another goal needs no new runs."""
        try:
            self.goal = max(0.0, typed_number(self.goal_line.text()))
        except StudioError as error:
            self.session.show_error(str(error))
        self.goal_line.setText(as_text(self.goal))
        self.redraw()

    def _read(self) -> tuple[str | None, list[Any], int]:
        key = self.axis.key
        text = self.seeds.text().strip()
        if not (text.isdecimal() and len(text) < 10 and int(text)):
            raise StudioError("Seeds must be a whole number that is at least 1.")
        return key, listed({key: self.axis.values()})[key] if key else [], int(text)

    def fit_count(self, model: Model) -> int:
        _, values, seeds = self._read()
        return max(1, len(values)) * seeds

    def planner(self) -> Callable[[Model, Progress], Sweep]:
        key, values, seeds = self._read()
        return lambda model, progress: Sweep.plan(model, key, values, seeds, progress)

    def verdict(self, result: Sweep) -> str:
        rows = result.trials[0].rows
        scored = (
            "No rows are set aside, so runs are scored on the rows that they train on."
            if rows is None
            else f"Every run is scored on the same {len(rows):,} validation rows."
        )
        if len(result.candidates) == 1:
            return scored
        return f"★ Lowest median: {result.candidates[result.winner or 0].label}. {scored}"

    def prepare_result(self, result: Sweep, selected: tuple[int, int]) -> list[Summary | None]:
        return [result.summary(index, self.goal) for index in range(len(result.candidates))]

    def draw_result(self, result: Sweep, selected: tuple[int, int], prepared: list[Summary | None]) -> None:
        columns = [
            "median\n" + result.criterion.name,
            "its\nmiddle half",
            "reach\nthe goal",
            "median\nepochs",
        ]
        if result.base.dataset.task == "classification":
            columns.append("median\naccuracy")
        key, values = next(iter(result.grid.items()), ("", []))
        lines = [value_text(value) for value in values] or ["all seeds"]
        self.sheet.most_rows = max(3, self.height() // theme.px(100))
        self.sheet.corner.setText(title_of(key).replace(" ", "\n", 1))
        self.sheet.show_cells(lines, columns, partial(_cell, result, prepared, selected[0]))
        self.sheet.bring_into_view(selected[0], 0)
        self.spread.show_runs(result, prepared, selected)
        self.heading.setText(sentence_case(result.candidates[selected[0]].label))
        self.curves.show_seeds(result, *selected, self.goal)


def _cell(result: Sweep, summaries: Sequence[Summary | None], selected: int, line: int, place: int) -> Cell:
    """A cell of the table. Its columns: median, middle half, share at the goal, epochs, accuracy."""
    summary = summaries[line]
    current = line == selected and not place
    if summary is None:
        return Cell("" if place else "waiting", current=current)
    low, median, high = map(number, summary.quartiles)
    if place == 0 and summary.diverged:
        tip = f"{result.divergence(line)}\nA setting that diverges cannot win. Its median is {median}."
        return Cell(f"{summary.diverged:,} diverged", tip, current=current, bad=True)
    if place == 0:
        tip = f"The median {result.measure}. Click to open a run."
        return Cell(median, tip, best=line == result.winner and len(summaries) > 1, current=current)
    if place == 1:
        return Cell(f"{low}–{high}", f"A quarter of the runs end below {low}, and a quarter above {high}.")
    if place == 2:
        tip = f"{summary.succeeded:,} of {summary.runs:,} runs"
        return Cell(
            f"{percentage(summary.success_share)} of {summary.runs:,}", tip, bar=summary.success_share
        )
    if place == 4:
        return Cell(f"{summary.accuracy:.1%}")
    if summary.epochs is None:
        return Cell("never")
    low, median, high = (f"{each:,.0f}" if each >= 10 else f"{each:.2g}" for each in summary.epochs)
    return Cell(
        median,
        f"Epochs to the goal, of the runs that reach it. The middle half take {low} to {high}. "
        "Read off the curves, to 2%.",
    )
