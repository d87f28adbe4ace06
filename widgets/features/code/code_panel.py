"""The network as plain NumPy."""

from simulator.model.model import Model
from widgets.panel import Panel


class CodePanel(Panel):
    """The network as plain NumPy."""

    name = "code"
    title = "Code"
    area = "bottom"

    @classmethod
    def applies(cls, model: Model) -> bool:
        return False
