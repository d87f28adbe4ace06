"""The way to rivals."""

from typing import cast

from widgets.actions import Action
from widgets.comparing.rivalry import Rivalry
from widgets.main_window import MainWindow
from widgets.panels.compare import ComparePanel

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
