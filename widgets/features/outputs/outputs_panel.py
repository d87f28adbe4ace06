"""Each of several outputs beside its targets, and its scores."""

import math
from dataclasses import dataclass
from functools import partial

from simulator.analysis.answers import Answers, answers
from simulator.base.arrays import Floats
from simulator.base.round_numbers import reach
from simulator.base.wording import counted
from simulator.data.split import PartName
from simulator.model.evaluation import output_metrics
from simulator.model.model import Model
from simulator.model.shown_output import shown_output
from simulator.settings.display_names import PART_NAMES, metric_name, metric_value
from widgets.controls import Caption, Choice, column, row
from widgets.controls.shading import ColourBar, Scale
from widgets.controls.theme import theme
from widgets.features.outputs.answer_grid import AnswerGrid, Shape
from widgets.panel import Panel
from widgets.plots.network_plot import WASH
from widgets.plots.score_sheet import Cell, ScoreSheet
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_COLUMN_WIDTH = 68  # pixels: the least that holds any score whole


@dataclass(frozen=True, slots=True, eq=False)
class OutputScores:
    """What the panel prepares for one frame."""

    part: PartName  # whose rows are pictured
    answers: Answers
    scores: dict[PartName, dict[str, Floats]]  # by part and metric, a number for each output


class OutputsPanel(Panel):
    """Some rows' answers beside their targets, over a table of every output's score on every part."""

    name = "outputs"
    title = "Outputs"
    area = "top_right"
    interval = 0.1
    kept_in_figures = ("_wanted",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._wanted: PartName = "train"
        self._chosen = 0  # the output that the table last scrolled to
        self.part = Choice("Which rows to picture", on_choice=self._choose_part, role="quiet")
        self.measure = Choice("Which score to list", on_choice=lambda _: self.refresh(), role="quiet")
        self.count = Caption("tiny")
        self.grid = AnswerGrid()
        self.colour_bar = ColourBar()
        self.sheet = ScoreSheet("Each output's score", least_width=_COLUMN_WIDTH)
        self.grid.resized.connect(self.refresh)
        self.grid.picked.connect(session.choose_output)
        self.sheet.picked.connect(lambda output, _: session.choose_output(output))
        picture = row(self.grid, self.colour_bar, spacing=2)
        self.setLayout(column(row(self.part, self.count, self.measure), picture, self.sheet, spacing=2))

    @classmethod
    def applies(cls, model: Model) -> bool:
        return super().applies(model) and model.dataset.several_outputs

    def _choose_part(self, part: PartName) -> None:
        self._wanted = part
        self.refresh()

    def prepare(self, view_state: ViewState) -> OutputScores:
        model, values = view_state.model, view_state.snapshot.values
        part = self._wanted if self._wanted in model.parts else "train"
        most = self.grid.rows_with_room(len(model.target_names), _picture_shape(model))
        scores = {name: output_metrics(model, values, rows) for name, rows in model.parts.items()}
        return OutputScores(part, answers(model, values, model.parts[part], most), scores)

    def draw(self, view_state: ViewState, prepared: OutputScores) -> None:
        model = view_state.model
        chosen = shown_output(model, view_state.selection.output).index or 0
        self.part.offer([(f"rows: {PART_NAMES[name]}", name) for name in model.parts])
        self.part.show_value(prepared.part)
        shown, rows = len(prepared.answers.rows), len(model.parts[prepared.part])
        self.count.setText(counted(rows, "row") if shown == rows else f"{shown:,} of {rows:,}")
        # Outputs in different units can share a colour scale only as the network sees them. Pixels share one.
        shape = _picture_shape(model)
        scaled = model.preprocessing.scales_targets and not shape
        shades = prepared.answers.scaled if scaled else prepared.answers.own
        scale = _scale(model, shades)
        self.grid.show_answers(prepared.answers, shades, scale, model.target_names, shape, chosen)
        self.colour_bar.show_scale(scale, "scaled" if scaled else "t, ŷ")
        self._show_scores(model, prepared.scores, chosen)

    def _show_scores(self, model: Model, scores: dict[PartName, dict[str, Floats]], chosen: int) -> None:
        self.measure.offer([(metric_name(name), name) for name in scores["train"]])
        if self.measure.value is None:
            self.measure.setCurrentIndex(0)
        metric = self.measure.value
        self.measure.setVisible(len(scores["train"]) > 1)
        self.sheet.most_rows = max(2, self.height() // theme.px(72))
        self.sheet.corner.setText(metric_name(metric))
        columns = [each[metric] for each in scores.values()]
        self.sheet.show_cells(
            model.target_names, [PART_NAMES[name] for name in scores], partial(_cell, metric, columns, chosen)
        )
        if chosen != self._chosen:
            self._chosen = chosen
            self.sheet.bring_into_view(chosen, 0)


def _picture_shape(model: Model) -> Shape:
    """The height and the width of a row's outputs, where they are a picture."""
    shape = model.dataset.image_shape and model.dataset.image_shape[1:]
    return (
        shape if model.dataset.autoencoder and shape and math.prod(shape) == len(model.target_names) else None
    )


def _scale(model: Model, shades: Floats) -> Scale:
    """A colour scale for (targets, answers). It follows the targets, so that it holds still in training."""
    if model.dataset.task == "classification":
        return Scale.diverging(model.network.loss.no, 1.0, WASH)
    targets = shades[0]
    return Scale.signed(reach(targets), WASH) if targets.min() < 0 else Scale.rising(0, reach(targets))


def _cell(metric: str, columns: list[Floats], chosen: int, output: int, place: int) -> Cell:
    """One output's score on one part."""
    value = float(columns[place][output])
    current = output == chosen
    if math.isnan(value):
        return Cell("—", "This target is the same in all these rows, so it has no R².", current=current)
    bar = 0.0 if metric == "rmse" else max(0.0, value)
    return Cell(
        metric_value(metric, value), "Click to show this output in the plots.", current=current, bar=bar
    )
