"""The decision boundary, or the fitted curve or surface."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from widgets.controls import column, row
from widgets.controls.shading import ColourBar
from widgets.features.drawing.stroke_controller import StrokeController
from widgets.features.drawing.toolbox import Toolbox
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import NetworkDrawing, NetworkPlot
from widgets.plots.output_chooser import OutputChooser
from widgets.plots.plane import SliceChooser
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class BoundaryPanel(Panel):
    """Plots the network's answer over the input plane, under the rows. The user can draw on it."""

    name = "boundary"

    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        super().__init__(session)
        self.plot = NetworkPlot(self.kind.title)
        self.legend = Legend()
        self.colour_bar = ColourBar()
        self.slice = SliceChooser()
        self.output = OutputChooser(session)
        self.plot.select_on_click(session)
        self.stroke_controller = StrokeController(self.plot, session, toolbox)
        self.plot.view_changed.connect(self.refresh)
        self.slice.changed.connect(self.refresh)
        choices = row(self.output, self.slice)
        choices.setAlignment(self.output, Qt.AlignmentFlag.AlignLeft)
        self.setLayout(column(choices, self.legend, row(self.plot, self.colour_bar, spacing=0), spacing=0))

    def left_out_of_pictures(self) -> list[QWidget]:
        return [self.stroke_controller.strip]

    def prepare(self, view_state: ViewState) -> NetworkDrawing:
        return self.plot.prepare(
            view_state.model,
            view_state.snapshot.values,
            self.slice.axes,
            view_state.playing_fast,
            view_state.selection.output,
        )

    def draw(self, view_state: ViewState, prepared: NetworkDrawing) -> None:
        self.slice.offer(view_state.model)
        self.output.show_outputs(view_state)
        self.plot.show_drawing(prepared)
        self.plot.show_selection(view_state)
        keys = list(self.plot.points.keys)
        if prepared.plane.note:
            keys.append(Key(prepared.plane.note))
        self.legend.show_keys(keys)
        self.colour_bar.show_or_hide(prepared.scale, prepared.scale_title)
