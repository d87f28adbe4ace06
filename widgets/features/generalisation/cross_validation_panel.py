"""Cross-validation that can be watched: the folds, each fit as it trains, and the table of results."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import Any

import numpy as np
from PySide6.QtWidgets import QBoxLayout

from simulator.analysis.generalisation.boundary_previews import BoundaryPreview
from simulator.analysis.generalisation.candidates import Changes, Grid, listed, side_by_side
from simulator.analysis.generalisation.cross_validation import CrossValidation, default_grid
from simulator.analysis.generalisation.fits import Fit, Trial, scoring_part, trial_model
from simulator.analysis.generalisation.folds import (
    UNUSED,
    Folds,
    fold_count,
    fold_membership,
    spreads_classes,
    typed_folds,
)
from simulator.analysis.variants import describe, title_of, value_text
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError
from simulator.base.round_numbers import span
from simulator.base.wording import number, sentence_case
from simulator.model.model import Model
from simulator.model.plane import has_plane, network_predictor
from simulator.settings.typed import as_text
from widgets.controls import STRETCH, Button, Caption, column, holder, label, row
from widgets.controls.forms import WholeText, entry
from widgets.controls.shading import ColourBar, Scale
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme
from widgets.features.generalisation.fit_curves import FitCurves
from widgets.features.generalisation.fold_picture import FoldPicture, fold_colours
from widgets.features.generalisation.search_panel import SearchPanel
from widgets.features.generalisation.setting_values import SettingValues
from widgets.features.generalisation.tile_strip import (
    PreparedTiles,
    Tile,
    TileStrip,
    prepare_tiles,
    tile_preview,
)
from widgets.plots.legend import Key, Legend
from widgets.plots.score_sheet import Cell, ScoreSheet
from widgets.session.session import Session
from widgets.session.view_state import ViewState

TILES = 5  # on a page; up to two more folds still make one page
NARROW = 360  # pixels of width, below which the table has no colour bar and the pictures are stacked


class CrossValidationPanel(SearchPanel[CrossValidation]):
    """The form for a grid or a list of candidates, and their scores, curves and tiles."""

    name = "cross_validation"
    introduction = (
        "Which settings will work best on new rows?\n\n"
        "The training rows are split into folds. Each setting is trained once for each fold, without that "
        "fold's rows, and is then scored on them.\n\nThe held-out rows stay sealed until you have chosen."
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.axes: list[SettingValues] = []
        self._candidates: Sequence[Changes] = ()
        self._given_folds: Folds | None = None  # until they are typed over
        self._page = range(0)  # the folds that have tiles
        self._membership: tuple[object, Any] = (None, None)  # some folds, and their picture
        self._axes_box = column(spacing=4)
        self.folds = entry("Folds", 'How many folds, "leave one out", or their rows: 1-20; 21-40', "5")
        self.folds.textEdited.connect(self._type_folds)
        self.more = Button("+ setting", self._add_axis, role="quiet", tip="Vary one more setting")
        tip = "Try the first values together, then the second, and so on, in place of every combination"
        self.as_list = Button("As a list", self.form_edited, role="quiet", tip=tip, checkable=True)
        self.corner.addWidget(self.as_list)
        self.listing = label(role="muted", wrap=True)
        self.use_grid = Button(
            "Use a grid", self._leave_list, tip="Try a grid of your own, in place of the list"
        )
        list_row = row(self.listing, self.use_grid)
        list_row.setStretch(0, 1)
        self._list_row = holder(list_row)
        self.sheet = ScoreSheet("Mean validation loss of each setting", 98)
        self.colour_bar = ColourBar()
        self.sheet.picked.connect(self._pick)
        self.heading = Caption("")
        self.picture = FoldPicture()
        self.picture_legend = Legend()
        self.curves = FitCurves("Each fold's curves")
        self.tiles = TileStrip("Each fold's decision boundary", session)
        self.tiles.strip.setToolTip("Click a fold to open its fit in the main view")
        self.picture.picked.connect(lambda fold: self.open_fit(self.selected[0], fold))
        self.tiles.strip.picked.connect(lambda place: self.open_fit(self.selected[0], self._page[place]))
        self._fold_model = lru_cache(TILES + 2)(trial_model)
        self._preview = lru_cache(TILES + 2)(_preview)

        middle = self._middle = row(column(self.picture_legend, self.picture, spacing=0), self.curves)
        middle.setStretch(0, 2)
        middle.setStretch(1, 3)
        results = column(row(self.sheet, self.colour_bar), self.heading, middle, self.tiles, spacing=2)
        results.setStretch(2, 1)
        results.setStretch(3, 1)
        buttons = Stacking(
            row(label("Folds", "muted"), self.folds, STRETCH),
            row(STRETCH, self.more, self.run_button),
            spacing=4,
        )
        buttons.box.setStretch(0, 1)
        form = column(self._list_row, self._axes_box, buttons, WholeText(self.folds, self), spacing=4)
        self.lay_out(form, results)
        self._fill({}, 5, ())

    # The form

    def set_up(self, grid: Grid | None = None, folds: Folds = 5, candidates: Sequence[Changes] = ()) -> None:
        """Fill the form with a grid or a list. Left alone, it shows the experiment's `[cross_validation]`."""
        self.as_list.setChecked(False)
        self._fill({} if candidates else listed(grid or {}), folds, candidates)
        self.form_edited()

    def adapt(self, model: Model) -> None:
        if not self.touched:
            own = model.experiment.cross_validation
            # A grid that has been run stays, whatever is chosen from it.
            usual = self.result.grid if self.result and self.result.grid else default_grid(model)
            self._fill(
                {key: list(each) for key, each in own.grid.items()} or usual, own.folds, own.candidates
            )
        for axis in self.axes:
            axis.offer(model)

    def size_to_font(self) -> None:
        self.folds.setFixedWidth(theme.px(98))
        self.colour_bar.setFixedHeight(theme.px(84))
        self.picture.setMinimumHeight(theme.px(90))
        self.curves.setMinimumHeight(theme.px(140))

    def _fill(self, grid: dict[str, list[Any]], folds: Folds, candidates: Sequence[Changes]) -> None:
        self._candidates = candidates
        self._given_folds = folds
        self.folds.setText(f"{len(folds)}, given" if isinstance(folds, tuple | list) else as_text(folds))
        while len(self.axes) < max(2, len(grid)):
            self._add_axis()
        pairs: list[tuple[str | None, list[Any]]] = [*grid.items(), *[(None, [])] * len(self.axes)]
        for place, (axis, (key, values)) in enumerate(zip(self.axes, pairs, strict=False)):
            axis.show_values(key, values)
            axis.setVisible(not candidates and place < max(2, len(grid)))
        self.listing.setText(f"Try the {len(candidates):,} listed candidates.")
        self._list_row.setVisible(bool(candidates))
        self.more.setVisible(not candidates)
        self.as_list.setVisible(not candidates)

    def _add_axis(self) -> None:
        spare = next((axis for axis in self.axes[2:] if axis.isHidden()), None)
        axis = spare or SettingValues("and" if self.axes else "Try", "nothing")
        if not spare:
            self.axes.append(axis)
            self._axes_box.addWidget(axis)
            axis.edited.connect(self.form_edited)
        axis.offer(self._model)
        axis.show()

    def _leave_list(self) -> None:
        if self._model:
            self.set_up(default_grid(self._model), self._given_folds or 5)

    def _type_folds(self) -> None:
        self._given_folds = None
        self.form_edited()

    def _read(self) -> tuple[dict[str, list[Any]] | None, Folds, Sequence[Changes] | None]:
        """Read the form: a grid, the folds, and the candidates. One of the two is None."""
        folds = typed_folds(self.folds.text()) if self._given_folds is None else self._given_folds
        if self._candidates:
            return None, folds, self._candidates
        keys = [axis.key for axis in self.axes if axis.key]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise StudioError(f"{title_of(repeated[0])} is in the grid twice. Put its values on one line.")
        grid = listed({axis.key: axis.values() for axis in self.axes if axis.key})
        return (None, folds, side_by_side(grid)) if self.as_list.isChecked() else (grid, folds, None)

    def fit_count(self, model: Model) -> int:
        grid, folds, candidates = self._read()
        count = math.prod(map(len, grid.values())) if grid else len(candidates or ())
        return count * fold_count(model, folds)

    def planner(self) -> Callable[[Model, Progress], CrossValidation]:
        grid, folds, candidates = self._read()
        return lambda model, progress: CrossValidation.plan(model, grid, folds, candidates, progress)

    # The results

    def verdict(self, result: CrossValidation) -> str:
        return f"★ Lowest mean {result.measure}: {result.candidates[result.winner or 0].label}."

    def _pick(self, line: int, place: int) -> None:
        if self.result:
            self.open_fit(_candidate_at(self.result, line, place), self.selected[1])

    def prepare_result(
        self, result: CrossValidation, selected: tuple[int, int]
    ) -> tuple[range, PreparedTiles | None, tuple[Floats, int]]:
        if self._membership[0] is not result.trials:
            self._membership = (
                result.trials,
                fold_membership(result.pool, [t.rows for t in result.trials if t.rows is not None]),
            )
        page = _page_of(selected[1], len(result.trials))
        has_tiles = has_plane(result.candidates[selected[0]].model)
        return page, self._tiles_of(result, *selected, page) if has_tiles else None, self._membership[1]

    def _tiles_of(self, result: CrossValidation, index: int, current: int, page: range) -> PreparedTiles:
        tiles = []
        for fold in page:
            fit = result.fits(index)[fold]
            trial = result.trials[fold]
            preview = None
            if fit and fit.values is not None and not fit.divergence:
                model = self._fold_model(result.candidates[index].model, trial, result.rows_vary)
                preview = self._preview(model, trial, fit, self.shown_output)
            tiles.append(Tile(trial.name, _caption(fit), preview, fold == current))
        return prepare_tiles(tiles, result.base, "validation", self.shown_output)

    def draw(self, view_state: ViewState, prepared: Any) -> None:
        super().draw(view_state, prepared)
        self.tiles.output.show_outputs(view_state)

    def draw_result(self, result: CrossValidation, selected: tuple[int, int], prepared: Any) -> None:
        index, fold = selected
        self._page, tiles, (membership, rows) = prepared
        means = result.scores.mean(axis=1)
        scale = _scale(means[means < math.inf])
        self.colour_bar.show_scale(scale, "mean")
        narrow = self.width() < theme.px(NARROW)
        self.colour_bar.setVisible(not narrow)
        self._middle.setDirection(
            QBoxLayout.Direction.TopToBottom if narrow else QBoxLayout.Direction.LeftToRight
        )
        lines, columns = _headers(result)
        self.sheet.most_rows = max(3, self.height() // theme.px(90))
        self.sheet.corner.setText("mean ± deviation" if len(result.grid) > 1 else "")
        self.sheet.show_cells(lines, columns, partial(_cell, result, scale, index))
        self.sheet.bring_into_view(*divmod(index, len(columns) if len(result.grid) > 1 else 1))
        self.heading.setText(f"{sentence_case(result.candidates[index].label)}, fold by fold")
        keys = [Key("trains", theme.colours.border, "s"), Key("validates", theme.colours.validation, "s")]
        if (membership == UNUSED).any():
            keys.append(Key("overlaps, so unused", fold_colours().colour(UNUSED).name(), "s"))
        self.picture_legend.show_keys(keys)
        order = ", by class" if spreads_classes(result.base) else ""
        sampled = membership.shape[1] < rows and len(membership) == len(result.trials)
        title = f"a sample of {rows:,} rows" if sampled else f"the {rows:,} training rows"
        self.picture.show_folds(membership, len(result.trials), fold, title + order)
        self.curves.show_folds(result, index, fold)
        self.tiles.show_tiles(tiles)


def _page_of(fold: int, count: int) -> range:
    """The folds that have tiles while this one is selected."""
    if count <= TILES + 2:
        return range(count)
    first = min(fold // TILES * TILES, count - TILES)
    return range(first, first + TILES)


def _caption(fit: Fit | None) -> str:
    if fit is None:
        return "waiting"
    if not fit.finished:
        return f"epoch {fit.epochs[-1]:,.0f}"
    return "diverged" if fit.divergence else number(fit.score)


def _preview(model: Model, trial: Trial, fit: Fit, output: int) -> BoundaryPreview:
    assert fit.values is not None
    return tile_preview(model, network_predictor(model, fit.values), scoring_part(model, trial)[1], output)


def _scale(means: Floats) -> Scale:
    low, high = span(means if len(means) else np.array([0.0, 1.0]), step_if_equal=0.25)
    return Scale.rising(low, high, strength=0.7)


def _headers(result: CrossValidation) -> tuple[list[str], list[str]]:
    """The table's row and column names. The grid's last key runs across; a list or one key runs down."""
    if len(result.grid) < 2:
        accuracy = ["mean accuracy"] if result.base.dataset.task == "classification" else []
        return [each.label for each in result.candidates], ["mean ± deviation", *accuracy]
    *down, across = result.grid
    lines = product(*(result.grid[key] for key in down))
    columns = [describe({across: value}) for value in result.grid[across]]
    if len(columns) > 2:  # on two lines, to be narrow
        columns = [f"{title_of(across).lower()}\n{value_text(value)}" for value in result.grid[across]]
    return [describe(dict(zip(down, values, strict=True))) for values in lines], columns


def _candidate_at(result: CrossValidation, line: int, place: int) -> int:
    """The index of the candidate in a cell of the table."""
    return line * len([*result.grid.values()][-1]) + place if len(result.grid) > 1 else line


def _cell(result: CrossValidation, scale: Scale, selected: int, line: int, place: int) -> Cell:
    index = _candidate_at(result, line, place)
    current = index == selected
    done = len(result.finished_fits(index))
    count = len(result.trials)
    if cause := result.divergence(index):
        return Cell("diverged", f"{cause}\nA setting that diverges cannot win.", current=current, bad=True)
    if done < count:
        share = sum(fit.share for fit in result.fits(index) if fit) / count
        return Cell(f"{done:,} of {count:,} folds" if share else "waiting", current=current, bar=share)
    mean = result.typical(index)
    accuracy = result.accuracy(index)
    if place and len(result.grid) < 2:
        return Cell(f"{accuracy:.1%}", current=current)
    tip = f"Mean ± standard deviation of the {result.measure}."
    tip += "\nFolds: " + ", ".join(map(number, result.scores[index, :10]))
    if count > 10:
        tip += ", …"
    tip += "" if accuracy is None else f"\nMean accuracy: {accuracy:.1%}"
    text = f"{number(mean)} ± {number(result.spread(index))}"
    return Cell(text, f"{tip}\nClick to open it.", scale.colour(mean), index == result.winner, current)
