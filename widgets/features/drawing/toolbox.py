"""The drawing tool in hand. A window has one, shared by its plots and its menu."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from simulator.analysis.drawing import Tool, can_draw
from simulator.data.dataset import Dataset
from simulator.model.model import Model
from widgets.session.session import Session
from widgets.session.view_state import ViewState


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    key: str
    tip: str


TOOLS: dict[Tool, Wording] = {
    "add": Wording("Add points", "A", "Click for one point, or drag for a line of them"),
    "spray": Wording("Spray points", "S", "Hold the button down for a cloud of points"),
    "move": Wording("Move a point", "M", "Drag a point. A held-out point stays held out"),
    "relabel": Wording("Relabel points", "L", "Brush over points to give them the chosen class or value"),
    "erase": Wording("Erase points", "E", "Brush over points to remove them"),
}


def tools_for(model: Model, labelled: bool = True) -> list[Tool]:
    """Unlabelled plots show no target to change, and with one input the target is a point's height."""
    one_input, has_target = len(model.dataset.features) == 1, model.dataset.target is not None
    if not can_draw(model) or (one_input and has_target and not labelled):
        return []
    return [tool for tool in TOOLS if tool != "relabel" or (labelled and has_target and not one_input)]


class Toolbox(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tool: Tool | None = None
        self.target = 0.0  # a class's index, or a regression target
        self.held_out = False
        self.sealed = False
        self.model: Model | None = None
        self.home: QWidget | None = None  # the strip that is open; small plots cannot all spare the room
        self.strips: list[QWidget] = []
        self._dataset: Dataset | None = None
        self._last: Tool = "add"
        self._awaited: Tool | None = None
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

    def pick(self, tool: Tool | None) -> None:
        self.tool, self._last = tool, tool or self._last
        self.rehome(self.home)

    def pick_when_shown(self, tool: Tool) -> None:
        """For data that has just been opened, and may not be on screen yet."""
        self._awaited = tool
        self._session.stale.emit()

    def toggle(self, strip: QWidget | None = None) -> None:
        """Start drawing at a strip, or stop."""
        stopping = self.tool is not None and strip in (None, self.home)
        self.home = strip or self.home
        self.pick(None if stopping else self._last if self._last in self.tools else "add")

    def rehome(self, wanted: QWidget | None) -> None:
        """Open the wanted strip or, if that is out of sight, the highest that is not."""
        visible = [strip for strip in self.strips if strip.isVisible()]
        highest = min(
            visible, key=lambda strip: strip.mapTo(strip.window(), strip.pos() * 0).y(), default=None
        )
        self.home = None if self.tool is None else wanted if wanted in visible else highest
        self.changed.emit()

    def choose(self, target: float) -> None:
        self.target = float(target)
        self.changed.emit()

    def hold_out(self, held_out: bool) -> None:
        self.held_out = held_out
        self.changed.emit()

    def _follow(self, view_state: ViewState) -> None:
        model, dataset = view_state.model, view_state.model.dataset
        if self._awaited and self._session.caught_up:
            self.tool, self._awaited = self._awaited, None
        elif model is self.model:
            return
        self.model, self.sealed = model, view_state.snapshot.sealed
        if dataset is not self._dataset:
            self._dataset, self.target = dataset, 0.0
            if dataset.task == "regression":
                self.target = float(f"{model.preprocessing.target_mean:.3g}")
        self.held_out &= self.may_hold_out
        self.pick(self.tool if self.tool in self.tools else None)
