"""The Analyse menu's entries that open these panels, and the one that reveals the held-out scores."""

from simulator.run import Run
from widgets.controls.actions import Action
from widgets.window.panel_action import panel_action
from widgets.window.window import Window

# Each panel's name, menu text, shortcut and tip.
_PANELS = (
    ("surface", "Loss surface", "", "Contours of the loss, with the path of descent"),
    ("best_epoch", "Best epoch beside now", "", "The boundary where the loss on unseen rows was lowest"),
    ("cross_validation", "Cross-validation", "Ctrl+Shift+V", "Choose settings without the held-out rows"),
    ("sweep", "Sweep", "", "One setting across a range, from many seeds"),
    ("baselines", "Baselines", "", "The network beside simpler models, on the same rows"),
)


def install(window: Window) -> None:
    session = window.session
    window.action_table.add(
        *(
            panel_action(window.workspace, panel, text, tip, shortcut=shortcut)
            for panel, text, shortcut, tip in _PANELS
        ),
        Action(
            "reveal",
            "Analyse",
            "Reveal the held-out scores",
            lambda: session.send(Run.reveal),
            tip="Show the held-out rows and scores again. That counts as a look.",
            enabled=lambda: bool(session.view_state and session.view_state.snapshot.sealed),
        ),
    )
