"""The examples, plotted by the activities of any layer."""

from dataclasses import dataclass

import numpy as np

from simulator.analysis.hidden_rows import group_named, shown_groups, unit_label
from simulator.analysis.hidden_space import GRID_POINTS, HiddenPicture, HiddenSpace, Units
from simulator.base.arrays import Floats
from simulator.base.round_numbers import span
from simulator.base.wording import counted, short_number
from simulator.data.split import Part
from simulator.layers.tape import SEQUENCE
from simulator.model.shown_output import shown_output
from simulator.settings.display_names import PART_NAMES
from widgets.controls import STRETCH, Choice, column, plain_tip, row
from widgets.controls.shading import ColourBar, Scale
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme
from widgets.features.hidden.following import followed_row
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.moving_points import MovingPoints
from widgets.plots.output_chooser import OutputChooser
from widgets.plots.plot import Plot, pen
from widgets.plots.point_labels import PointLabels
from widgets.plots.points import show_ring
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_WIDEST_CHOICE = 190  # pixels


@dataclass(frozen=True, slots=True, eq=False)
class SpaceFrame:
    """What the panel prepares for one frame."""

    space: HiddenSpace
    units: Units
    picture: HiddenPicture
    marked: Part | None  # the followed row, or the probe, whose row is −1 if it is none of the data


class HiddenSpacePanel(Panel):
    """A scatter plot of the rows by two of a layer's units, or by its principal components."""

    name = "hidden_space"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # `prepare` reads the user's choices from another thread.
        self._layer: str | None = None
        self._units: dict[str, Units] = {}  # by layer
        self._space: HiddenSpace | None = None
        self._frame: SpaceFrame | None = None
        self._output = 0
        self.layer = Choice("Which layer's activities", on_choice=self._choose_layer, role="quiet")
        self.across = Choice("The horizontal axis", on_choice=self._choose_units, role="quiet")
        self.up = Choice("The vertical axis", on_choice=self._choose_units, role="quiet")
        self.output = OutputChooser(session)
        self.legend = Legend()
        self.colour_bar = ColourBar()
        self.plot = Plot(self.kind.title)
        self.points = MovingPoints(self.plot)
        self.labels = PointLabels(self.plot)
        self.grid = self.plot.line()
        self.boundary = self.plot.line(z=2)
        self.ring = self.plot.dots(z=20)
        self.plot.clicked.connect(self._select)
        self.plot.hovered.connect(lambda place: self.plot.setToolTip(self.tip_at(place)))
        self._limit_choices()
        theme.changed.connect(self._limit_choices)
        axes = row(self.across, self.up, STRETCH, spacing=2)
        choices = Stacking(row(self.layer, self.output, spacing=2), axes, spacing=2)
        choices.box.setStretch(1, 1)
        self.setLayout(column(choices, self.legend, row(self.plot, self.colour_bar, spacing=0), spacing=0))

    def _limit_choices(self) -> None:
        for choice in (self.layer, self.across, self.up):
            choice.setMinimumWidth(theme.px(70))
            choice.setMaximumWidth(theme.px(_WIDEST_CHOICE))

    def _choose_layer(self, name: str) -> None:
        self._layer = name
        self.refresh()

    def _choose_units(self, _: object) -> None:
        across, up = self.across.value, self.up.value
        if across is not None and up in (None, across):
            up = 1 if across == 0 else 0
        self._units[self.layer.value] = None if across is None else (across, up)
        self.refresh()

    def release(self) -> None:
        self._space = self._frame = None

    def prepare(self, view_state: ViewState) -> SpaceFrame:
        model = view_state.model
        group = group_named(model, self._layer)
        space = self._space
        if space is None or space.model is not model or space.group is not group:
            space = self._space = HiddenSpace(model, group)
        usual = (0, 1) if space.width == 2 else None
        units = self._units.get(group.name, usual)
        if units and max(units) >= space.width:
            units = usual
        marked = followed_row(view_state)
        return SpaceFrame(space, units, space.picture(view_state.snapshot, units, marked), marked)

    def draw(self, view_state: ViewState, prepared: SpaceFrame) -> None:
        earlier = self._frame
        self._frame = prepared
        self._output = view_state.selection.output
        space, picture = prepared.space, prepared.picture
        if earlier is None or (earlier.space, earlier.units) != (space, prepared.units):
            self._offer_choices(prepared)
            self.plot.set_equal(picture.shares is not None)
            self.plot.show_grid(x=False, y=False)  # straight lines would be mistaken for the input plane's
            self.plot.y_axis.whole = space.width == 1
        self.output.show_outputs(view_state)
        self.plot.set_view(picture.bounds)
        self.plot.box.prepareForPaint()  # left until painting, the new view would be painted twice
        self.plot.set_titles(*picture.titles)
        self._show_points(prepared)
        self._show_grid(picture.grid)
        self.boundary.setData(*picture.boundary.T, pen=pen(theme.colours.ink, 1.5))
        self._show_names_and_ring(prepared)
        self.legend.show_keys([*self.points.keys, *_notes(prepared)])

    def _offer_choices(self, frame: SpaceFrame) -> None:
        model, group = frame.space.model, frame.space.group
        self.layer.offer([(each.name, each.name) for each in shown_groups(model)])
        self.layer.show_value(group.name)
        units = [(unit_label(model, group, unit), unit) for unit in range(frame.space.width)]
        across, up = frame.units or (None, None)
        self.across.offer([("principal components", None), *units])
        self.across.show_value(across)
        self.across.setVisible(frame.space.width > 1)
        self.up.offer([each for each in units if each[1] != across])
        self.up.show_value(up)
        self.up.setVisible(frame.space.width > 1 and across is not None)

    def _show_points(self, frame: SpaceFrame) -> None:
        space, picture = frame.space, frame.picture
        target = shown_output(space.sampled, self._output)
        scale = None
        if not target.classes:
            low, high = span(*(target.targets(part.y) for part in space.sampled.parts.values()))
            scale = Scale.signed(max(-low, high)) if low < 0 else Scale.rising(low, high)
        self.colour_bar.show_or_hide(scale, "target")
        self.points.show_at(
            space.sampled, lambda rows: picture.places[space.indices(rows)], scale, self._output
        )

    def _show_grid(self, lines: Floats) -> None:
        points = lines.reshape(-1, 2)
        finite = ~np.isnan(points[:, 0])
        joined = finite & np.roll(finite, -1)
        joined[GRID_POINTS - 1 :: GRID_POINTS] = False  # each line ends here
        self.grid.setData(*np.nan_to_num(points).T, connect=joined, pen=pen(theme.colours.faint, opacity=0.6))

    def _show_names_and_ring(self, frame: SpaceFrame) -> None:
        space, picture = frame.space, frame.picture
        marks = picture.marks[~np.isnan(picture.marks[:, 0])]
        is_row = frame.marked is not None and frame.marked.rows[0] >= 0
        show_ring(self.ring, marks, "o" if is_row else "crosshair")
        points, names = picture.places, space.names
        if frame.marked and is_row and len(marks):
            current = int(frame.marked.rows[0])
            points = np.concatenate([marks, points])
            others = (
                "" if at == current else name for at, name in zip(space.rows.tolist(), names, strict=True)
            )
            names = [space.short_name(current), *others]
        radius = max(layer.style.size for layer in self.points.layers.values()) // 2
        self.labels.show(points, names, radius, first_is_current=len(points) > len(space.rows))

    def _point_at(self, x: float, y: float) -> int | None:
        """The index, in the space's rows, of the point under the pointer."""
        if self._frame is None:
            return None
        return self.plot.nearest(np.nan_to_num(self._frame.picture.places, nan=np.inf), x, y)

    def _select(self, x: float, y: float) -> None:
        if self._frame and (point := self._point_at(x, y)) is not None:
            space = self._frame.space
            self.session.follow_row(space.model, int(space.rows[point]))

    def tip_at(self, place: tuple[float, float] | None) -> str:
        """The tooltip for a place: the name, row, part, target and coordinates of the point there."""
        if not (place and self._frame) or (point := self._point_at(*place)) is None:
            return ""
        space, picture = self._frame.space, self._frame.picture
        number = int(space.rows[point])
        part_name, part = next(each for each in space.sampled.parts.items() if number in each[1].rows)
        target = shown_output(space.sampled, self._output)
        (value,) = target.targets(part.y[part.rows == number])
        answer = target.classes[int(value)] if target.classes else short_number(value, digits=6)
        lines = [
            space.names[point][:200],
            f"Row {number + 1:,}, {PART_NAMES[part_name]}",
            f"{target.name}: {answer}",
        ]
        for title, at in zip(picture.titles[: space.width], picture.places[point], strict=False):
            lines.append(f"{title}: {short_number(at)}")
        return plain_tip("\n".join(filter(None, lines)))


def _notes(frame: SpaceFrame) -> list[Key]:
    """The legend's keys for the grid, the variance, and any rows that are not shown."""
    space, picture = frame.space, frame.picture
    keys = []
    if space.group.outputs.axes == SEQUENCE:
        keys.append(Key("one step of each row" if space.model.dataset.each_step else "at the last step"))
    if len(picture.grid):
        keys.append(Key("input grid", theme.colours.faint))
    if len(picture.boundary):
        keys.append(Key("decision boundary", theme.colours.ink))
    if picture.shares is not None and picture.shares.any():
        first, second = picture.shares
        keys.append(Key(f"{first:.1%} + {second:.1%} of the variance"))
    elif picture.shares is not None:
        keys.append(Key("no variance: all training rows are alike here"))
    total = sum(map(len, space.model.parts.values()))
    if len(space.rows) < total:
        keys.append(Key(f"a sample: {len(space.rows):,} of {total:,} rows"))
    if undefined := int(np.isnan(picture.places[:, 0]).sum()):
        keys.append(Key(f"undefined for {counted(undefined, 'row')}"))
    return keys
