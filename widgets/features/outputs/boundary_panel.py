"""The decision boundary, or the fitted curve or surface."""

from simulator.model.model import Model
from widgets.controls import column, row
from widgets.controls.shading import ColourBar
from widgets.features.drawing.stroke_controller import Easel
from widgets.features.drawing.toolbox import Toolbox
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.network_plot import Drawing, NetworkPlot
from widgets.plots.plane import SliceChooser
from widgets.session.session import Session
from widgets.session.view_state import Moment


class BoundaryPanel(Panel):
    name = "boundary"
    title = "Decision boundary"
    area = "map"

    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        super().__init__(session)
        self.plot, self.legend, self.colour_bar = NetworkPlot(self.title), Legend(), ColourBar()
        self.slice = SliceChooser()
        self.plot.select_on_click(session)
        self.easel = Easel(self.plot, session, toolbox)
        self.plot.view_changed.connect(self.refresh)
        self.slice.changed.connect(self.refresh)
        self.setLayout(column(self.slice, self.legend, row(self.plot, self.colour_bar, spacing=0), spacing=0))

    @classmethod
    def title_for(cls, model: Model) -> str:
        if model.dataset.classes:
            return cls.title
        return "Fitted curve" if model.preprocessing.base_inputs == 1 else "Fitted surface"

    def prepare(self, moment: Moment) -> Drawing:
        return self.plot.prepare(moment.model, moment.snapshot.values, self.slice.axes, quick=moment.racing)

    def draw(self, moment: Moment, prepared: Drawing) -> None:
        self.slice.offer(moment.model)
        self.plot.show_drawing(prepared)
        self.plot.show_selection(moment)
        self.legend.show_keys(
            [*self.plot.points.keys, *([Key(prepared.plane.note)] if prepared.plane.note else [])]
        )
        self.colour_bar.setVisible(prepared.scale is not None)
        if prepared.scale:
            self.colour_bar.show_scale(prepared.scale, prepared.scale_title)
