"""The menu entries for comparing, and the race that both panels share."""

from typing import TYPE_CHECKING, cast

from widgets.controls.actions import Action
from widgets.features.comparing.race_controller import RaceController
from widgets.window.window import Window

if TYPE_CHECKING:
    from widgets.features.comparing.compare_panel import ComparePanel


def install(window: Window) -> None:
    workspace = window.workspace
    race_controller = RaceController(window.session)
    workspace.pass_to("compare", race_controller)
    workspace.pass_to("surface", race_controller)

    def compare() -> None:
        workspace.show_panel("compare")
        cast("ComparePanel", window.panel("compare")).choose()

    window.action_table.add(
        Action(
            "compare",
            "Analyse",
            "Compare…",
            compare,
            "Ctrl+Shift+M",
            "Race up to six variants of any setting",
        ),
        Action(
            "stop_comparing",
            "Analyse",
            "Stop comparing",
            race_controller.stop,
            enabled=lambda: bool(race_controller.race),
        ),
    )
