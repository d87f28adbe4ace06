"""What a user has chosen in a window, carried to the hidden window that draws their figure."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from PySide6.QtWidgets import QAbstractButton, QComboBox, QWidget

from simulator.analysis.narration import completed_grain
from simulator.analysis.rivals.race import Variant
from simulator.training.cursor import INSIDE_UPDATE, Grain
from widgets.features.comparing.compare_panel import ComparePanel
from widgets.features.comparing.surface_panel import SurfacePanel
from widgets.features.exporting.figure_alone import controls_in
from widgets.panel import Panel
from widgets.session.view_state import Selection
from widgets.window.window import Window

ControlName = tuple[str, int]  # its accessible name, and how many of that name come before it


@dataclass(frozen=True, slots=True)
class PanelView:
    """What has been chosen in one panel. It pickles."""

    controls: dict[ControlName, int]  # each chooser's index, and whether each button is down
    attributes: dict[str, Any]  # see `Panel.kept_in_figures`
    rivals: list[Variant]

    @classmethod
    def of(cls, panel: Panel) -> Self:
        race = panel.race_controller.race if isinstance(panel, ComparePanel | SurfacePanel) else None
        return cls(
            {name: _state(control) for name, control in _named_controls(panel).items()},
            {name: getattr(panel, name) for name in panel.kept_in_figures},
            list(race.variants) if race else [],
        )

    def restore(self, panel: Panel, settle: Callable[[], None]) -> None:
        """Make the same choices in another panel of the kind, as a user would."""
        if self.rivals and isinstance(panel, ComparePanel | SurfacePanel):
            panel.race_controller.start(self.rivals)
        self._restore_attributes(panel, settle)  # some controls have options only once there are results
        for name, state in self.controls.items():
            control = _named_controls(panel).get(name)
            if control is None or _state(control) == state:
                continue
            if isinstance(control, QAbstractButton):
                control.click()
            elif isinstance(control, QComboBox) and 0 <= state < control.count():
                control.setCurrentIndex(state)
                control.activated.emit(state)
            settle()
        self._restore_attributes(panel, settle)  # using a control may have reset them

    def _restore_attributes(self, panel: Panel, settle: Callable[[], None]) -> None:
        for name, value in self.attributes.items():
            setattr(panel, name, value)
        panel.refresh()
        settle()


@dataclass(frozen=True, slots=True)
class WindowView:
    """A window's selection, and the choices in the panels that a figure shows. It pickles."""

    selection: Selection
    step_grain: Grain
    play_grain: Grain
    last_step: Grain | None  # inside the update. It decides what the diagram lights and says.
    panels: dict[str, PanelView]

    @classmethod
    def of(cls, window: Window, subject: str) -> Self:
        """`subject` is a panel's name, or "window". A panel that was never drawn has no choices."""
        workspace = window.workspace
        if subject == "window":
            panels = workspace.visible_panels()
        else:
            panels = [each for each in workspace.findChildren(Panel) if each.name == subject]
        session = window.session
        shown = session.view_state
        last_step = None
        if shown and shown.snapshot.cursor:
            last_step = completed_grain(
                shown.snapshot, shown.grain if shown.grain in INSIDE_UPDATE else "phase"
            )
        views = {each.name: PanelView.of(each) for each in panels}
        return cls(session.selection, session.step_grain, session.pace.grain, last_step, views)

    def restore(self, window: Window, settle: Callable[[], None]) -> None:
        """Make the same choices in another window on the same run. `settle` waits until it has drawn."""
        session = window.session
        if self.last_step:
            session.set_step_grain(self.last_step)
            session.step(back=True)
            session.step()
            settle()
        session.set_step_grain(self.step_grain)
        session.set_play_grain(self.play_grain)
        session.selection = self.selection
        session.stale.emit()
        for name, view in self.panels.items():
            window.workspace.show_panel(name)
            view.restore(window.panel(name), settle)
        settle()


def _named_controls(panel: Panel) -> dict[ControlName, QWidget]:
    """A panel's choosers and toggles."""
    seen: Counter[str] = Counter()
    named: dict[ControlName, QWidget] = {}
    for root in (panel.corner_widget, panel):
        for control in controls_in(root):
            if isinstance(control, QComboBox) or (
                isinstance(control, QAbstractButton) and control.isCheckable()
            ):
                name = control.accessibleName()
                named[name, seen[name]] = control
                seen[name] += 1
    return named


def _state(control: QWidget) -> int:
    if isinstance(control, QComboBox):
        return control.currentIndex()
    return isinstance(control, QAbstractButton) and control.isChecked()
