"""Plots of the input plane: its rows, the followed row, and the choice of slice."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from simulator.analysis.drawing import drawn_rows, widened
from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds, padded
from simulator.model.model import Model
from simulator.model.plane import Axes, Plane
from simulator.model.shown_output import ShownOutput, shown_output
from widgets.controls import Choice, row
from widgets.controls.shading import Scale
from widgets.controls.theme import theme
from widgets.plots.plot import Plot
from widgets.plots.points import PlottedRows, Points, show_ring
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class PlanePlot(Plot):
    """A plot of a plane through a model's inputs, with its rows.

    With one input, a labelled plot has the target as its second axis.
    """

    view_changed = Signal()
    rows_changed = Signal()  # it shows another model, or another plane

    def __init__(self, name: str, rows_type: type[PlottedRows] = Points) -> None:
        super().__init__(name, equal=True)
        self.points = rows_type(self)
        self.model: Model | None = None
        self.plane: Plane | None = None
        self.labelled = True
        self._rows_shown: tuple[object, ...] = ()  # what `show_rows` last depended on
        self._output = 0  # which of several targets it shows
        self._drawn = np.zeros((0, 2))  # where the drawn rows are; `prepare` methods read it too
        self._ring = self.dots(z=20)
        self._probe = self.dots(z=20)
        self._marks: tuple[object, ...] = ()  # what those two show
        self._aspect = 1.3  # width over height; `prepare` methods read it from another thread
        self.box.sigResized.connect(self._note_aspect)

    def _note_aspect(self) -> None:
        self._aspect = max(1.0, self.box.width()) / max(1.0, self.box.height())
        self.view_changed.emit()

    def extent(self, plane: Plane) -> Bounds:
        """What the plot shows of a plane, at equal scales. Safe off the GUI thread."""
        return self.at_equal_scales(widened(plane.bounds, self._drawn))

    def at_equal_scales(self, bounds: Bounds) -> Bounds:
        """A rectangle, widened to the shape of the plot. Safe off the GUI thread."""
        left, right, bottom, top = bounds
        half_height = max(top - bottom, (right - left) / self._aspect) / 2
        x = (left + right) / 2
        y = (bottom + top) / 2
        half_width = half_height * self._aspect
        return Bounds(x - half_width, x + half_width, y - half_height, y + half_height)

    @property
    def shows_target(self) -> bool:
        """Whether the vertical axis is the target, rather than a second input."""
        return bool(self.labelled and self.model and self.model.preprocessing.base_inputs == 1)

    def places(self, x: Floats, y: Floats | None = None) -> Floats:
        """Where rows with these inputs and targets are drawn. Without targets, their height is 0."""
        assert self.model and self.plane
        places = self.plane.project(x)
        if self.shows_target and y is not None:
            shown = shown_output(self.model, self._output)
            places[..., 1] = shown.heights(shown.targets(y))
        return places

    def show_rows(
        self,
        model: Model,
        plane: Plane,
        *,
        labelled: bool = True,
        scale: Scale | None = None,
        output: int = 0,
    ) -> None:
        """Show a model's rows, and fit the view and the titles to the plane.

        Unless `labelled`, only training rows show, without their classes. `scale` colours rows by their
        targets, and `output` picks among several.
        """
        content = (model, plane, labelled, scale, output, theme.colours, theme.scale)
        if content == self._rows_shown:
            return
        self._rows_shown = content
        fresh = model is not self.model or plane is not self.plane
        self.model = model
        self.plane = plane
        self.labelled = labelled
        self._output = output
        if fresh:
            self._keep_drawn_rows_in_view(model, plane)
        self.set_equal(not self.shows_target)
        if self.shows_target and model.dataset.supervised:
            shown = shown_output(model, output)
            heights = _target_heights(model, shown)
            around_targets = padded(np.column_stack([heights, heights]), 0.2)
            view = plane.bounds._replace(bottom=around_targets.bottom, top=around_targets.top)
            self.set_view(widened(view, self._drawn))
            self.set_titles(plane.labels[0], shown.name)
        else:
            self.set_view(widened(plane.bounds, self._drawn))
            self.set_titles(*plane.labels)
        if fresh:
            self.rows_changed.emit()
        where = (plane.labels, plane.bounds)
        self.points.show(
            model,
            lambda part: self.places(part.x, part.y),
            where,
            labelled=labelled,
            scale=scale,
            output=output,
        )

    def _keep_drawn_rows_in_view(self, model: Model, plane: Plane) -> None:
        """Widen the view to rows drawn by hand, perhaps when the plot was larger."""
        before = self.extent(plane)
        parts = [drawn_rows(model, part) for part in model.parts.values()]
        self._drawn = np.vstack([self.places(part.x, part.y) for part in parts])
        if not np.allclose(before, self.extent(plane)):
            self.view_changed.emit()

    def show_selection(self, view_state: ViewState) -> None:
        """Ring the followed row, and mark the probe."""
        selection = view_state.selection
        if not (view_state.example or selection.probe or self._ring.isVisible() or self._probe.isVisible()):
            return
        rows = view_state.example or view_state.model.train.take(np.zeros(0, np.int64))
        probes = np.array([selection.probe] if selection.probe else []).reshape(-1, rows.x.shape[1])
        ringed, probed = self.places(rows.x, rows.y), self.places(probes)
        marks = (ringed.tobytes(), probed.tobytes(), theme.colours, theme.scale)
        if marks != self._marks:  # showing them again would repaint the whole plot
            self._marks = marks
            show_ring(self._ring, ringed)
            show_ring(self._probe, probed, "crosshair")

    def select_on_click(self, session: Session) -> None:
        """A click on a row follows it; a click elsewhere sends that point through the network."""

        def select(x: float, y: float) -> None:
            if self.model and self.plane:
                parts = list(self.model.parts.values()) if self.labelled else [self.model.train]
                places = np.concatenate([self.places(part.x, part.y) for part in parts])
                near = self.nearest(places, x, y, within=5)
                if near is None:
                    session.follow(probe=tuple(self.plane.inputs(self.model, np.array([[x, y]]))[0].tolist()))
                else:
                    session.follow_row(self.model, int(np.concatenate([part.rows for part in parts])[near]))

        self.clicked.connect(select)


def _target_heights(model: Model, shown: ShownOutput) -> Floats:
    """The heights that a plot of one input must have room for. Drawing leaves them as they are."""
    if shown.classes:
        return shown.heights(np.array([0.0, len(shown.classes) - 1]))
    if model.dataset.autoencoder:
        return shown.targets(model.train.y)
    rows = np.concatenate([model.split[name] for name in model.parts])  # none that is sealed
    y: Floats = model.dataset.y[rows]
    return y if shown.index is None else y[:, shown.index]


class SliceChooser(QWidget):
    """The choice of which plane to look at, for more than two inputs."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.axes: Axes = None  # `prepare` methods read it from another thread
        self.across = Choice("The horizontal axis", on_choice=self._choose, role="quiet")
        self.up = Choice("The vertical axis", on_choice=self._choose, role="quiet")
        for choice in (self.across, self.up):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setLayout(row(self.across, self.up))
        self._names: tuple[str, ...] = ()
        self.hide()

    def offer(self, model: Model) -> None:
        """List a model's inputs, or hide if there is nothing to choose."""
        names = model.preprocessing.names[: model.preprocessing.base_inputs]
        if names != self._names:
            self._names = names
            self.setVisible(len(names) > 2)
            self.across.offer([("principal components", None), *((name, i) for i, name in enumerate(names))])
            self.across.show_value(None)
            self._choose(None)

    def _choose(self, _: object) -> None:
        across = self.across.value
        self.up.offer([(name, i) for i, name in enumerate(self._names) if i != across])
        self.up.setVisible(across is not None)
        self.axes = None if across is None else (across, self.up.value)
        self.changed.emit()
