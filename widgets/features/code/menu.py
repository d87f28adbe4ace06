"""The menu entry that opens the Code panel."""

from widgets.window.panel_action import panel_action
from widgets.window.window import Window


def install(window: Window) -> None:
    """Add the entry, and give the panel the export that its Save button starts."""
    window.workspace.pass_to("code", lambda: window.action_table["export_numpy"].trigger())
    tip = "This network and its backward pass in plain NumPy"
    window.action_table.add(
        panel_action(window.workspace, "code", "Show the code", tip, name="show_the_code")
    )
