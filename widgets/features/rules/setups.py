"""Setting the window up for a classic rule, from a menu or a panel."""

from simulator.analysis.rules.setups import SETUPS
from simulator.run import Run
from widgets.session.session import Session


def set_up(session: Session, name: str) -> None:
    """One undo takes it back."""
    setup = SETUPS[name]

    def change(run: Run) -> None:
        run.change(setup.changes(run.model), label=f"Set up: {setup.title}", progress=session.progress)

    def announce(_: object) -> None:
        session.edited.emit()
        session.set_pace(*setup.pace)
        session.panel_wanted.emit(setup.panel)
        session.notify(setup.summary, ("Play", session.play))

    session.pause()
    session.send(change, announce)
