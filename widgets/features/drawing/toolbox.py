"""Which drawing tool is selected, and with what options."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QWidget

from simulator.analysis.drawing import Tool, can_draw
from simulator.data.dataset import Dataset
from simulator.model.model import Model
from widgets.session.session import Session
from widgets.session.view_state import ViewState


@dataclass(frozen=True, slots=True)
class ToolText:
    """How menus and buttons present a tool: its name, its shortcut and its tooltip."""

    text: str
    key: str
    tip: str


TOOLS: dict[Tool, ToolText] = {
    "add": ToolText("Add points", "A", "Click for one point, or drag for a line of them"),
    "spray": ToolText("Spray points", "S", "Hold the button down for a cloud of points"),
    "move": ToolText("Move a point", "M", "Drag a point. A held-out point stays held out"),
    "relabel": ToolText("Relabel points", "L", "Brush over points to give them the chosen class or value"),
    "erase": ToolText("Erase points", "E", "Brush over points to remove them"),
}


def tools_for(model: Model, labelled: bool = True) -> list[Tool]:
    """The tools that work on a plot of a model's data.

    Unlabelled plots show no target to change, and with one input the target is a point's height.
    """
    one_input, has_target = len(model.dataset.features) == 1, model.dataset.target is not None
    if not can_draw(model) or (one_input and has_target and not labelled):
        return []
    return [tool for tool in TOOLS if tool != "relabel" or (labelled and has_target and not one_input)]


class Toolbox(QObject):
    """The selected tool and its options. A window has one, shared by its plots and its menu."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tool: Tool | None = None
        self.target = 0.0  # a class's index, or a regression target
        self.held_out = False
        self.sealed = False
        self.model: Model | None = None
        # Only one strip is open, since small plots cannot all spare the room.
        self.open_strip: QWidget | None = None
        self._strips: list[QWidget] = []
        self._dataset: Dataset | None = None
        self._last_tool: Tool = "add"
        self._pending_tool: Tool | None = None
        self._session = session
        session.shown.connect(self._follow)

    @property
    def tools(self) -> list[Tool]:
        return tools_for(self.model, self.model.architecture is not None) if self.model else []

    @property
    def has_target(self) -> bool:
        """Whether new points take their target from the chooser."""
        return bool(self.model and self.model.dataset.target and len(self.model.dataset.features) == 2)

    @property
    def may_hold_out(self) -> bool:
        return bool(self.model and self.model.architecture and not self.sealed)

    def add_strip(self, strip: QWidget) -> None:
        self._strips.append(strip)

    def pick(self, tool: Tool | None) -> None:
        """Select a tool, or stop drawing with None."""
        self.tool = tool
        self._last_tool = tool or self._last_tool
        self.open_visible_strip(self.open_strip)

    def pick_when_shown(self, tool: Tool) -> None:
        """Select a tool once the screen shows the data that has just been opened."""
        self._pending_tool = tool
        self._session.stale.emit()

    def toggle(self, strip: QWidget | None = None) -> None:
        """Start drawing at a strip, or stop."""
        stopping = self.tool is not None and strip in (None, self.open_strip)
        self.open_strip = strip or self.open_strip
        if stopping:
            self.pick(None)
        else:
            self.pick(self._last_tool if self._last_tool in self.tools else "add")

    def open_visible_strip(self, wanted: QWidget | None) -> None:
        """Open the wanted strip or, if that is out of sight, the highest that is not."""
        visible = [strip for strip in self._strips if strip.isVisible()]
        if self.tool is None:
            self.open_strip = None
        elif wanted in visible:
            self.open_strip = wanted
        else:
            self.open_strip = min(
                visible, key=lambda strip: strip.mapTo(strip.window(), QPoint()).y(), default=None
            )
        self.changed.emit()

    def choose(self, target: float) -> None:
        """Set the target of the points that are drawn next."""
        self.target = float(target)
        self.changed.emit()

    def hold_out(self, held_out: bool) -> None:
        self.held_out = held_out
        self.changed.emit()

    def _follow(self, view_state: ViewState) -> None:
        """Keep the tool and its options valid for the model on screen."""
        model, dataset = view_state.model, view_state.model.dataset
        if self._pending_tool and self._session.caught_up:
            self.tool = self._pending_tool
            self._pending_tool = None
        elif model is self.model:
            return
        self.model = model
        self.sealed = view_state.snapshot.sealed
        if dataset is not self._dataset:
            self._dataset = dataset
            self.target = 0.0
            if dataset.task == "regression" and dataset.target:
                self.target = float(f"{model.preprocessing.target_mean:.3g}")
        self.held_out &= self.may_hold_out
        self.pick(self.tool if self.tool in self.tools else None)
