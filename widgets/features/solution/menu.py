"""The menu entry that opens the worked solution."""

from functools import partial

from widgets.controls.actions import Action
from widgets.window.window import Window


def install(window: Window) -> None:
    """Add the entry."""
    window.action_table.add(
        Action(
            "worked_solution",
            "Analyse",
            "Worked solution",
            partial(window.workspace.show_panel, "solution"),
            tip="Every number of the next update, to read, print, or save as PDF, LaTeX or Markdown",
            enabled=lambda: window.session.view_state is not None,
        )
    )
