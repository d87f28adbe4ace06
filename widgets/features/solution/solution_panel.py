"""Every number of an update, in order."""

from simulator.model.model import Model
from widgets.panel import Panel


class SolutionPanel(Panel):
    """Every number of an update, in order."""

    name = "solution"
    title = "Worked solution"
    area = "bottom"

    @classmethod
    def applies(cls, model: Model) -> bool:
        return False
