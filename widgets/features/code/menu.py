"""Its menu entries."""

from widgets.window.window import Window


def install(window: Window) -> None:
    """Add the menu entries."""
