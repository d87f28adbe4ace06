"""Each of several outputs beside its targets."""

from simulator.model.model import Model
from widgets.panel import Panel


class OutputsPanel(Panel):
    """Each of several outputs beside its targets."""

    name = "outputs"
    title = "Outputs"
    area = "top_right"

    @classmethod
    def applies(cls, model: Model) -> bool:
        return False
