"""The menu entry that opens the Code panel."""

from functools import partial

from widgets.controls.actions import Action
from widgets.features.code.code_panel import CodePanel
from widgets.window.window import Window


def install(window: Window) -> None:
    """Add the entry, and give the panel the export that its Save button starts."""
    window.workspace.pass_to(CodePanel, lambda: window.action_table["export_numpy"].trigger())
    window.action_table.add(
        Action(
            "show_the_code",
            "Analyse",
            "Show the code",
            partial(window.workspace.show_panel, CodePanel.name),
            tip="This network and its backward pass in plain NumPy",
        )
    )
