"""The words around the loss surface: its critical rate, its legend and its note."""

from simulator.analysis.surface import bowl
from simulator.analysis.surface.chart import SurfaceChart
from simulator.base.wording import number, short_number
from simulator.model.model import Model
from simulator.settings.display_names import metric_value
from widgets.controls.theme import theme
from widgets.features.comparing.race_controller import Lineup, key_of
from widgets.features.comparing.surface_plot import RIVAL_SHAPES
from widgets.plots.legend import Key
from widgets.session.view_state import ViewState


def critical_rate_text(model: Model, curvature: float | None) -> str:
    """The critical rate of a bowl, or why it has none. Nothing for any other surface."""
    if curvature is None:
        departure = bowl.why_no_critical_rate(model) if bowl.is_bowl(model) else ""
        return f"No critical learning rate is worked out for training with {departure}." if departure else ""
    training = model.settings.training
    critical = bowl.critical_rate(model)
    assert critical is not None
    rate = float(training.learning_rate)
    summed = " of the summed loss" if model.network.loss.sums_rows else ""
    decay = " (with decay)" if training.weight_decay else ""
    return (
        f"Critical learning rate: 2 / largest curvature{summed}{decay} "
        f"= 2 / {short_number(curvature)} = {short_number(critical)}. "
        f"η = {rate:g} {bowl.outcome_of_descent(rate, critical)}."
    )


def surface_keys(view_state: ViewState, chart: SurfaceChart, lineup: Lineup) -> list[Key]:
    """The legend: the markers, the path, the arrow and the rivals."""
    colours = theme.colours
    snapshot = view_state.snapshot
    gone = "" if chart.in_view(chart.plane.project(chart.path.values[-1])) else ", out of view"
    sampled = len(chart.path.epochs) <= snapshot.update
    keys = [
        Key("start", colours.ink, "s", hollow=True),
        Key(f"now: loss {metric_value('loss', snapshot.metrics['train_loss'])}{gone}", colours.violet, "o"),
        Key(
            ("path, sampled" if sampled else "path") + (", projected" if chart.slice_losses else ""),
            colours.ink,
        ),
    ]
    if chart.slope is not None:
        keys.append(Key("downhill, −gradient ≈ ({}, {})".format(*map(number, -chart.slope)), colours.violet))
    if chart.bottom is not None:
        keys.append(Key("lowest", colours.ink, "x"))
    standings = lineup.standings
    keys += [key_of(place, standings[place], RIVAL_SHAPES[place]) for place in chart.rivals]
    if absent := len(standings) - len(chart.rivals):
        keys.append(Key(f"not drawn: {absent} of the rivals, without this network's shape"))
    return keys


def surface_note(view_state: ViewState, chart: SurfaceChart, lineup: Lineup) -> str:
    """The line under the plot: how exact the surface is, and what to do next."""
    model = view_state.model
    notes = [chart.plane.note or "The exact surface."]
    if chart.update is not None:
        notes.append(f"Measured at update {chart.update:,}.")
    if "penalty" in view_state.snapshot.metrics:
        notes.append("Heights leave out the penalty.")
    if model.network.loss.sums_rows:
        notes.append("Heights are means over the rows; training descends their sum.")
    if len(model.train) > model.curve_rows:
        notes.append(f"From a sample of {model.curve_rows:,} rows.")
    if model.settings.data.standardize and len(model.network.layers) == 1:
        notes.append("The data is standardized.")
    if lineup.behind and not view_state.playing_fast:
        notes.append("The rivals are catching up…")
    refining = chart.share < 1 and not (view_state.playing_fast and chart.loss_grid)
    return " ".join([*notes, f"Refining: {chart.share:.0%}" if refining else "Drag the dot or the start."])
