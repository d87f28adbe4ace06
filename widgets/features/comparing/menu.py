"""The way to rivals."""

from typing import cast

from widgets.controls.actions import Action
from widgets.features.comparing.compare_panel import ComparePanel
from widgets.features.comparing.race_controller import Rivalry
from widgets.window.window import MainWindow

ORDER = 25


def install(window: MainWindow) -> None:
    workspace, rivalry = window.workspace, Rivalry.of(window.session)

    def compare() -> None:
        workspace.show_panel("compare")
        cast(ComparePanel, window.panel("compare")).choose()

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
            "stop_comparing", "Analyse", "Stop comparing", rivalry.stop, enabled=lambda: bool(rivalry.race)
        ),
    )
