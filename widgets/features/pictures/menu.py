"""Connects the picture panels to the rest of the window."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from simulator.data.split import PartName
from widgets.window.window import Window

if TYPE_CHECKING:
    from widgets.features.pictures.mistakes_panel import MistakesPanel


def install(window: Window) -> Callable[[PartName, tuple[int, int]], None]:
    """Returns a function that shows a part's pictures of one (true class, predicted class)."""

    def open_gallery(part: PartName, pair: tuple[int, int]) -> None:
        panel = cast("MistakesPanel", window.panel("mistakes"))
        panel.show_only(part, pair)
        window.workspace.show_panel(panel.name)

    return open_gallery
