"""Rivals side by side: their boundaries, and their curves on one plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QStackedLayout

from simulator.analysis.rivals.presets import Preset, presets
from simulator.analysis.rivals.race import MOST_RIVALS, Variant, cut_at_divergence
from simulator.base.wording import epoch_number
from simulator.model.evaluation import higher_is_better, loss_kind, without_output
from simulator.model.plane import has_plane
from simulator.settings.display_names import metric_name, metric_value
from simulator.training.snapshot import Snapshot
from widgets.controls import Button, Caption, Choice, column, row
from widgets.controls.forms import scrolled
from widgets.controls.shading import ColourBar
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme
from widgets.features.comparing.chooser import RivalChooser
from widgets.features.comparing.race_controller import Lineup, RaceController, key_of, style_of
from widgets.features.comparing.rival_card import RivalCard
from widgets.panel import Panel
from widgets.plots.curves import Curve, CurvePlot
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import NetworkDrawing
from widgets.plots.output_chooser import OutputChooser
from widgets.session.session import Session
from widgets.session.view_state import ViewState

NARROWEST_TILE = 84  # pixels
LEAST_TITLED = 200  # pixels of a tile's width; in a narrower one, axes would crowd out the picture


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    """What the panel prepares for one frame."""

    presets: list[Preset]
    lineup: Lineup
    drawings: list[NetworkDrawing | None]
    metrics: list[str]
    metric: str
    curves: list[Curve]


class ComparePanel(Panel):
    """Shows the page for choosing rivals or, once they run, their tiles and curves."""

    name = "compare"
    wants_room = True
    interval = 0.08

    started = Signal()  # rivals have been set, here or from the loss surface

    def __init__(self, session: Session, race_controller: RaceController) -> None:
        super().__init__(session)
        self.race_controller = race_controller
        self.lineup = Lineup()  # on screen
        self._race = self.race_controller.race
        self._metric = ""
        self._choosing = False
        self.chooser = RivalChooser(self.race_controller.play)
        self.tiles: list[RivalCard] = []  # made when first needed
        self._grid = QGridLayout()
        self._columns = 0
        self._grid.setSpacing(4)
        self.curves = CurvePlot("The rivals' curves")
        self.legend = Legend()
        self.colour_bar = ColourBar()
        self.points_legend = Legend()
        self.status = Caption()
        self.output = OutputChooser(session)
        self.measure = Choice("What the curves show", on_choice=self._choose_metric, role="quiet")
        self.change = Button("Change…", self.choose, role="quiet", tip="Choose other rivals")
        self.stop = Button("Stop comparing", self.race_controller.stop, role="quiet", tip="Drop the rivals")
        pictures = row(self._grid, self.colour_bar, spacing=0)
        pictures.setStretch(0, 1)
        self._results = column(
            Stacking(self.status, row(self.output, self.change, self.stop, spacing=2), spacing=2),
            pictures,
            self.points_legend,
            Stacking(self.legend, self.measure, spacing=2),
            self.curves,
            spacing=3,
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.chooser)
        self._pages.addWidget(scrolled(self._results))
        self.race_controller.changed.connect(self._on_change)

    def set_variants(self, variants: Sequence[Variant]) -> None:
        """Compare these sets of dotted keys from now on, without moving the run. An empty list stops."""
        if variants:
            self.race_controller.start(variants)
        else:
            self.race_controller.stop()

    def choose(self) -> None:
        """Show the page of presets."""
        self._choosing = True
        self.refresh()

    def _on_change(self) -> None:
        before = self._race
        self._race = self.race_controller.race
        if self._race and self._race is not before:
            self._choosing = False
            self.started.emit()
        self.refresh()

    def _choose_metric(self, metric: str) -> None:
        self._metric = metric
        self.refresh()

    def _adopt(self, place: int) -> None:
        if place < len(self.lineup.standings):
            self.race_controller.adopt(place, self.lineup.standings[place].label)
            self.session.panel_wanted.emit("network")

    def prepare(self, view_state: ViewState) -> Comparison:
        lineup = self.race_controller.lineup(view_state.snapshot)
        drawings = [
            tile.prepare(each, view_state.playing_fast, view_state.selection.output)
            for tile, each in zip(list(self.tiles), lineup.standings, strict=False)
        ]
        running = {place: each.snapshot for place, each in enumerate(lineup.standings) if each.snapshot}
        metrics = list(dict.fromkeys(name for each in running.values() for name in each.history.metrics))
        metric = self._metric if self._metric in metrics else next(iter(metrics), "")
        curves = [
            Curve(*cut_at_divergence(*each.curve(metric)), theme.series_colour(place), style_of(place))
            for place, each in running.items()
            if metric in each.history.metrics
        ]
        return Comparison(presets(view_state.model), lineup, drawings, metrics, metric, curves)

    def release(self) -> None:
        self.lineup = Lineup()

    def draw(self, view_state: ViewState, prepared: Comparison) -> None:
        lineup = self.lineup = prepared.lineup
        self.race_controller.keep_up(lineup)
        choosing = self._choosing or not (lineup.standings or lineup.behind)
        self._pages.setCurrentIndex(0 if choosing else 1)
        if choosing:
            self.chooser.offer(view_state.model, prepared.presets)
            return
        clock = _clock(lineup.leader) if lineup.leader else ""
        advice = "Catching up…" if lineup.behind and not view_state.playing_fast else "They move together."
        self.status.setText(f"{clock} {advice}".strip())
        self.output.show_outputs(view_state)
        pictured = any(each.snapshot and has_plane(each.snapshot.model) for each in lineup.standings)
        self._arrange(len(lineup.standings), pictured)
        self._show_tiles(prepared)
        self._show_curves(prepared)

    def _arrange(self, count: int, pictured: bool) -> None:
        """Lay out a grid of so many tiles. Where they have no pictures, the curves take the room."""
        place = len(self.tiles)
        if place < count:  # one a frame, since six at once would freeze the window
            self.tiles.append(RivalCard(place, partial(self._adopt, place)))
            self.tiles[-1].plot.view_changed.connect(self.refresh)
            self._columns = 0
            self.refresh()
        with_room = (self.width() - self.colour_bar.sizeHint().width()) // theme.px(NARROWEST_TILE)
        columns = max(1, min(2 if count == 4 else 3, count, with_room))
        for place, tile in enumerate(self.tiles):
            if columns != self._columns:
                self._grid.addWidget(tile, *divmod(place, columns))
            tile.setVisible(place < count)
        self._columns = columns
        for at in range(MOST_RIVALS):
            self._grid.setColumnStretch(at, int(at < columns))
            self._grid.setRowStretch(at, int(at * columns < count))
        for_tiles = 9 if count > columns else 4  # in two rows or one
        self._results.setStretch(1, for_tiles if pictured else 0)
        self._results.setStretch(4, 5)  # the curves

    def _show_tiles(self, shown: Comparison) -> None:
        """Show each rival. The commonest colour scale has one bar; any other has its own."""
        scales = [(each.scale, each.scale_title) if each and each.scale else None for each in shown.drawings]
        usual = max(filter(None, scales), key=scales.count, default=None)
        bare = len(shown.lineup.standings) > 3 or self.width() < self._columns * theme.px(LEAST_TITLED)
        keys: list[Key] = []
        for tile, standing, drawing, scale in zip(
            self.tiles, shown.lineup.standings, shown.drawings, scales, strict=False
        ):
            tile.show_standing(standing, drawing, own_scale=scale != usual, bare=bare)
            keys = keys or tile.keys
        self.points_legend.show_keys(keys)
        self.colour_bar.setVisible(usual is not None)
        if usual:
            self.colour_bar.show_scale(*usual)

    def _show_curves(self, shown: Comparison) -> None:
        metric = shown.metric
        kind = without_output(metric)
        standings = shown.lineup.standings
        self.measure.offer([(metric_name(each), each) for each in shown.metrics])
        self.measure.show_value(metric)
        self.curves.y_axis.percent = kind.endswith("accuracy")
        self.curves.set_titles("epoch", metric_name(metric))
        self.curves.show_curves(shown.curves, logarithmic=not higher_is_better(metric))
        keys = []
        for place, each in enumerate(standings):
            value = each.snapshot.metrics.get(metric) if each.snapshot else None
            reading = "" if value is None else metric_value(metric, value)
            keys.append(key_of(place, each, style_of(place), reading))
        models = [each.snapshot.model for each in standings if each.snapshot]
        losses = {loss_kind(model) for model in models if model.architecture}
        if len(losses) > 1 and kind.endswith("loss"):
            keys.append(Key("These are different losses, so their heights do not compare."))
        self.legend.show_keys(keys)


def _clock(leader: Snapshot) -> str:
    """The epoch that the rivals have reached. They have not seen any data that the leader had before."""
    first = leader.model.first_epoch
    return f"At epoch {epoch_number(leader.epochs - first)}{' of this data alone' if first else ''}."
