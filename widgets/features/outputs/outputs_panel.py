"""Each of several outputs beside its targets, and its scores."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from simulator.analysis.answers import Answers, answers
from simulator.analysis.scored_rows import scored_rows
from simulator.base.arrays import Floats
from simulator.base.round_numbers import reach
from simulator.base.wording import counted
from simulator.data.split import PartName
from simulator.model.evaluation import higher_is_better, output_metrics
from simulator.model.model import Model
from simulator.model.shown_output import shown_output
from simulator.settings.display_names import PART_NAMES, metric_name, metric_value
from widgets.controls import Caption, Choice, column, row
from widgets.controls.shading import ColourBar, Pixels, Scale
from widgets.controls.theme import theme
from widgets.features.outputs.answer_grid import AnswerGrid, Shape
from widgets.panel import Panel
from widgets.plots.network_plot import WASH
from widgets.plots.part_chooser import PartChooser
from widgets.plots.picture import InputPicture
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
    is_sample: bool  # the scores are of only some rows
    pictures: tuple[Pixels, Scale] | None  # of an autoencoder's inputs and reconstructions


class OutputsPanel(Panel):
    """Some rows' answers beside their targets, over a table of every output's score on every part."""

    name = "outputs"
    interval = 0.1

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chosen = 0  # the output that the table last scrolled to
        self.part = PartChooser("Which rows to picture", "train", self.refresh)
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

    def prepare(self, view_state: ViewState) -> OutputScores:
        model, values = view_state.model, view_state.snapshot.values
        part = self.part.wanted if self.part.wanted in model.parts else "train"
        most = self.grid.rows_with_room(len(model.target_names), _picture_shape(model))
        scored = {name: scored_rows(view_state.snapshot, name) for name in model.parts}
        scores = {name: output_metrics(model, values, rows) for name, rows in scored.items()}
        is_sample = any(len(rows) < len(model.parts[name]) for name, rows in scored.items())
        found = answers(model, values, model.parts[part], most)
        pictures = _pictures(model, found) if _picture_shape(model) else None
        return OutputScores(part, found, scores, is_sample, pictures)

    def draw(self, view_state: ViewState, prepared: OutputScores) -> None:
        model = view_state.model
        chosen = shown_output(model, view_state.selection.output).index or 0
        self.part.show_part(model, prepared.part)
        shown, rows = len(prepared.answers.rows), len(model.parts[prepared.part])
        self.count.setText(counted(rows, "row") if shown == rows else f"{shown:,} of {rows:,}")
        # Outputs in different units can share a colour scale only as the network sees them. Pixels share one.
        shape = _picture_shape(model)
        scaled = model.preprocessing.scales_targets and not shape
        shades = prepared.answers.scaled if scaled else prepared.answers.own
        if prepared.pictures:
            pixels, scale = prepared.pictures
            self.grid.show_pictures(pixels)
        else:
            scale = _scale(model, shades)
        self.grid.show_answers(prepared.answers, shades, scale, model.target_names, shape, chosen)
        self.colour_bar.show_scale(scale, "scaled" if scaled else "t, ŷ")
        self._show_scores(model, prepared, chosen)

    def _show_scores(self, model: Model, prepared: OutputScores, chosen: int) -> None:
        scores = prepared.scores
        self.measure.offer([(metric_name(name), name) for name in scores["train"]])
        if self.measure.value is None:
            self.measure.setCurrentIndex(0)
        metric = self.measure.value
        self.measure.setVisible(len(scores["train"]) > 1)
        self.sheet.most_rows = max(2, self.height() // theme.px(72))
        heading = metric_name(metric)
        self.sheet.corner.setText(f"{heading}, sampled" if prepared.is_sample else heading)
        columns = [each[metric] for each in scores.values()]
        self.sheet.show_cells(
            model.target_names, [PART_NAMES[name] for name in scores], partial(_cell, metric, columns, chosen)
        )
        if chosen != self._chosen:
            self._chosen = chosen
            self.sheet.bring_into_view(chosen, 0)


def _picture_shape(model: Model) -> Shape:
    """The shape of a row's outputs, where they are a picture."""
    return model.dataset.image_shape if model.dataset.autoencoder else None


def _pictures(model: Model, found: Answers) -> tuple[Pixels, Scale]:
    """Inputs and their reconstructions as (2, rows, height, width) colours, and the scale of a channel."""
    pictures = [[InputPicture.of(model, each) for each in side] for side in found.scaled]
    return np.array([[each.pixels[0] for each in side] for side in pictures]), pictures[0][0].scale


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
    bar = max(0.0, value) if higher_is_better(metric) else 0.0
    return Cell(
        metric_value(metric, value), "Click to show this output in the plots.", current=current, bar=bar
    )
