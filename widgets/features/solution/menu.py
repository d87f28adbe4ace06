"""The menu entry that opens the worked solution."""

from widgets.window.panel_action import panel_action
from widgets.window.window import Window


def install(window: Window) -> None:
    """Add the entry."""
    tip = "Every number of the next update, to read, print, or save as PDF, LaTeX or Markdown"
    window.action_table.add(
        panel_action(window.workspace, "solution", "Worked solution", tip, name="worked_solution")
    )
