"""The network beside simpler or ready-made models, such as a constant guess and a linear model."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from PySide6.QtCore import Signal

from simulator.analysis.generalisation.baselines import (
    Baseline,
    accuracy_range,
    baselines,
    caveats,
    fitters,
    shares_loss,
)
from simulator.analysis.generalisation.boundary_previews import BoundaryPreview
from simulator.analysis.generalisation.estimators import mlp_shape
from simulator.base.wording import counted, number
from simulator.data.split import PartName
from simulator.model.evaluation import higher_is_better
from simulator.model.model import Model
from simulator.model.plane import has_plane, network_predictor, output_predictor
from simulator.settings.display_names import PART_NAMES, metric_name, metric_value
from widgets.controls import STRETCH, Button, Caption, column, label, row
from widgets.controls.forms import scrolled
from widgets.controls.theme import restyle, theme
from widgets.features.generalisation.sealing import seal_text
from widgets.features.generalisation.tile_strip import (
    PreparedTiles,
    Tile,
    TileStrip,
    prepare_tiles,
    tile_preview,
)
from widgets.panel import Panel
from widgets.plots.score_sheet import Cell, ScoreSheet
from widgets.session.jobs import Job
from widgets.session.latest_job import LatestJob
from widgets.session.session import Session
from widgets.session.view_state import ViewState

TILES = 5  # at most: the network and the four baselines
TILE_TEXT_HEIGHT = 30  # pixels, beyond a tile's square picture
STARRED_COLUMNS = 2  # the scores that the models are compared on; see `_metrics`
Scores = Sequence[Mapping[str, float]]  # the network's, then each baseline's


class BaselinesPanel(Panel):
    """Shows the live network's scores and boundary beside those of the baselines.

    The baselines are fitted again whenever the rows or the network's shape change.
    """

    name = "baselines"
    wants_room = True
    interval = 0.25

    finished = Signal(object)  # the list of Baselines

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # The `_fit_key` of the model that the baselines are for, and the baselines fitted so far.
        self._fitted: tuple[object, list[Baseline]] = (None, [])
        self._latest_job = LatestJob(session, self)
        self._failure = ""  # why the last fit did not finish
        self._preview = lru_cache(maxsize=8)(_preview)
        self.status = label(role="small", wrap=True)
        self.seal_state = Caption()  # whether the held-out rows are hidden
        self.sheet = ScoreSheet("Scores of the network and the baselines")
        self.tiles = TileStrip("What each model does", session)
        self.caveat = label(role="small", wrap=True)
        self.again = Button("Fit again", self.start, tip="Fit the baselines")
        results = column(self.status, self.sheet, self.tiles, self.caveat, STRETCH, spacing=10)
        self.setLayout(column(scrolled(results), row(self.seal_state, self.again)))
        self._latest_job.interrupted.connect(lambda: self._end("Cancelled before every baseline was fitted."))

    def start(self) -> None:
        """Fit the baselines for the run on screen. `finished` follows."""
        if self.session.view_state:
            self._fit(self.session.view_state.model)

    def _fit(self, model: Model) -> None:
        def work(job: Job) -> list[Baseline]:
            fitted: list[Baseline] = []
            for each in baselines(model, job.progress):
                fitted = [*fitted, each]
                job.publish(fitted)
            return fitted

        def show(fitted: list[Baseline]) -> None:
            self._fitted = (_fit_key(model), fitted)
            self.refresh()

        def finish(fitted: list[Baseline]) -> None:
            self._end("")
            self.finished.emit(fitted)

        show([])
        self._failure = ""
        self._latest_job.start(work, finish, title=self.kind.title, partial=show, failed=self._end)

    def _end(self, failure: str) -> None:
        self._failure = failure
        self.refresh()

    def prepare(self, view_state: ViewState) -> tuple[list[Baseline], PreparedTiles | None]:
        model = view_state.model
        key, fitted = self._fitted
        fitted = fitted if key == _fit_key(model) else []
        if not has_plane(model):
            return fitted, None
        part = _scoring_part(model)
        scored = None if part == "train" else part
        metric = _metrics(model)[0]
        scored_rows = model.parts[scored] if scored else None
        output = view_state.selection.output
        ours = tile_preview(model, network_predictor(model, view_state.snapshot.values), scored_rows, output)
        tiles = [Tile("This network", _score(view_state.snapshot.metrics, metric), ours)]
        tiles += [
            Tile(each.name, _score(each.metrics, metric), self._preview(model, each, output))
            for each in fitted
        ]
        return fitted, prepare_tiles(
            tiles + [Tile("")] * (1 + len(fitters(model)) - len(tiles)), model, scored, output
        )

    def draw(self, view_state: ViewState, prepared: tuple[list[Baseline], PreparedTiles | None]) -> None:
        fitted, tiles = prepared
        model = view_state.model
        snapshot = view_state.snapshot
        if self._fitted[0] != _fit_key(model):
            self._fit(model)
        ours = dict(snapshot.metrics)
        if not shares_loss(model):
            ours = {name: value for name, value in ours.items() if not name.endswith("_loss")}
        scores = [ours, *(each.metrics for each in fitted)]
        metrics = _metrics(model)
        lines = [f"This network\nas it is now, at epoch {snapshot.state.epoch:,}"]
        lines += [f"{each.name}\n{each.detail}" for each in fitted]
        columns = [
            metric_name(name).replace("loss", "cross-entropy").replace(" ", "\n", 1) for name in metrics
        ]
        self.sheet.most_rows = 1 + len(fitters(model))
        self.sheet.show_cells(
            lines, columns, partial(_cell, scores, fitted, metrics, not self._latest_job.running)
        )
        self.tiles.show_tiles(tiles)
        strip = self.tiles.strip
        square = self.width() // TILES + theme.px(TILE_TEXT_HEIGHT)
        strip.setFixedHeight(max(square, strip.minimumSizeHint().height()))
        self.tiles.output.show_outputs(view_state)
        self.status.setText(self._failure or _explanation(view_state, fitting=self._latest_job.running))
        restyle(self.status, "role", "bad" if self._failure else "small")
        self.caveat.setText(" ".join([*caveats(model), _caveat(view_state)]).strip())
        self.seal_state.setText(seal_text(snapshot))
        self.again.setVisible(bool(self._failure))


def _fit_key(model: Model) -> tuple[Any, ...]:
    """All that the baselines depend on."""
    return (*model.parts.values(), mlp_shape(model), model.settings.seed, model.network.loss.share)


def _scoring_part(model: Model) -> PartName:
    """The part that the models are compared on: the least seen that there is."""
    names: tuple[PartName, ...] = ("held_out", "validation", "train")
    return next(name for name in names if name in model.parts)


def _preview(model: Model, baseline: Baseline, output: int) -> BoundaryPreview:
    part = _scoring_part(model)
    scored = None if part == "train" else model.parts[part]
    return tile_preview(model, output_predictor(model, baseline.predict), scored, output)


def _metrics(model: Model) -> list[str]:
    """The table's columns: two scores on the scoring part, and one on the training rows."""
    part = _scoring_part(model)
    first, second = ("accuracy", "loss") if model.dataset.task == "classification" else ("rmse", "r2")
    return list(dict.fromkeys([f"{part}_{first}", f"{part}_{second}", f"train_{first}"]))


def _score(scores: Mapping[str, float], metric: str) -> str:
    return metric_value(metric, scores[metric]) if metric in scores else "—"


def _cell(
    scores: Scores,
    fitted: list[Baseline],
    metrics: list[str],
    all_fitted: bool,
    row_index: int,
    column_index: int,
) -> Cell:
    """One model's score on one metric. Row 0 is the network, and the baselines follow."""
    metric = metrics[column_index]
    if metric not in scores[row_index]:
        return Cell(
            "—", "The network has another loss." if metric.endswith("loss") else "The target is constant."
        )
    value = scores[row_index][metric]
    rises = higher_is_better(metric)
    best = (max if rises else min)(each[metric] for each in scores if metric in each)
    tip = f"Fitted in {number(fitted[row_index - 1].seconds, 2)} s." if row_index else ""
    starred = all_fitted and column_index < STARRED_COLUMNS and value == best
    return Cell(_score(scores[row_index], metric), tip, best=starred, bar=max(0.0, value) if rises else 0.0)


def _caveat(view_state: ViewState) -> str:
    """The note under the tiles, on how far the scores can be trusted."""
    part = _scoring_part(view_state.model)
    accuracy = view_state.snapshot.metrics.get(f"{part}_accuracy")
    rows = len(view_state.model.parts[part])
    if part == "train" or accuracy is None:
        sealed = view_state.snapshot.sealed
        return "Reveal the held-out rows, at the top, to compare on them." if sealed else ""
    if view_state.model.dataset.each_step:  # the steps of a row are not independent trials
        return ""
    low, high = accuracy_range(accuracy, rows)
    return (
        f"Small gaps can be chance. Measured on {rows:,} rows, the network's {accuracy:.1%} stands for a "
        f"true accuracy between {low:.1%} and {high:.1%} (95% confidence)."
    )


def _explanation(view_state: ViewState, fitting: bool) -> str:
    model = view_state.model
    part = _scoring_part(model)
    text = f"All learn from the same {len(model.train):,} rows"
    if part == "train":
        text += ". No others can be scored here, so these numbers say nothing about new rows."
    else:
        rows = counted(len(model.parts[part]), f"{PART_NAMES[part].replace(' ', '-')} row")
        text += f", and are scored on the same {rows}. ★ marks the best."
    if fitting:
        return f"{text} Fitting…"
    return text if view_state.snapshot.update else f"{text} The network is untrained: press Play."
