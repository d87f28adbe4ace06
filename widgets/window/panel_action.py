"""The menu entry that opens a panel."""

from functools import partial

from widgets.controls.actions import Action
from widgets.window.workspace import Workspace


def panel_action(
    workspace: Workspace, panel: str, text: str, tip: str, *, name: str = "", shortcut: str = ""
) -> Action:
    """An entry of the Analyse menu, enabled while its panel applies. By default it has the panel's `name`."""
    return Action(
        name or panel,
        "Analyse",
        text,
        partial(workspace.show_panel, panel),
        shortcut,
        tip,
        enabled=lambda: panel in workspace.applicable(),
    )
