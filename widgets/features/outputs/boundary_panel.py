"""The decision boundary, or the fitted curve or surface."""

from simulator.model.model import Model
from widgets.controls import column, row
from widgets.controls.shading import ColourBar
from widgets.features.drawing.stroke_controller import StrokeController
from widgets.features.drawing.toolbox import Toolbox
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import NetworkDrawing, NetworkPlot
from widgets.plots.plane import SliceChooser
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class BoundaryPanel(Panel):
    name = "boundary"
    title = "Decision boundary"
    area = "top_right"

    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        super().__init__(session)
        self.plot, self.legend, self.colour_bar = NetworkPlot(self.title), Legend(), ColourBar()
        self.slice = SliceChooser()
        self.plot.select_on_click(session)
        self.stroke_controller = StrokeController(self.plot, session, toolbox)
        self.plot.view_changed.connect(self.refresh)
        self.slice.changed.connect(self.refresh)
        self.setLayout(column(self.slice, self.legend, row(self.plot, self.colour_bar, spacing=0), spacing=0))

    @classmethod
    def title_for(cls, model: Model) -> str:
        if model.dataset.classes:
            return cls.title
        return "Fitted curve" if model.preprocessing.base_inputs == 1 else "Fitted surface"

    def prepare(self, view_state: ViewState) -> NetworkDrawing:
        return self.plot.prepare(
            view_state.model, view_state.snapshot.values, self.slice.axes, quick=view_state.playing_fast
        )

    def draw(self, view_state: ViewState, prepared: NetworkDrawing) -> None:
        self.slice.offer(view_state.model)
        self.plot.show_drawing(prepared)
        self.plot.show_selection(view_state)
        self.legend.show_keys(
            [*self.plot.points.keys, *([Key(prepared.plane.note)] if prepared.plane.note else [])]
        )
        self.colour_bar.setVisible(prepared.scale is not None)
        if prepared.scale:
            self.colour_bar.show_scale(prepared.scale, prepared.scale_title)
