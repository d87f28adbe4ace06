"""Setting the window up for a classic rule, from a menu or a panel."""

from simulator.analysis.rules.setups import SETUPS
from simulator.run import Run
from widgets.session.session import Session

# For each of `SETUPS`: the panel to bring to the front, and a pace that can be watched, in batches a second.
_PANEL_AND_RATE = {
    "delta_rule": ("network", 15),
    "conditioning": ("conditioning", 8),
    "temporal_difference": ("timed_trials", 30),
    "perceptron": ("network", 5),
    "competitive": ("centroids", 30),
    "map": ("centroids", 300),
    "hebb": ("centroids", 100),
    "oja": ("centroids", 100),
}


def set_up(session: Session, name: str) -> None:
    """Change the run to one of `SETUPS`, as one undo, and get the window ready to show it."""
    setup = SETUPS[name]
    panel, rate = _PANEL_AND_RATE[name]

    def change(run: Run) -> None:
        run.change(setup.changes(run.model), label=f"Set up: {setup.title}", progress=session.progress)

    def announce(_: object) -> None:
        session.edited.emit()
        session.set_pace("batch", rate)
        session.panel_wanted.emit(panel)
        session.notify(setup.summary, ("Play", session.play))

    session.pause()
    session.send(change, announce)
