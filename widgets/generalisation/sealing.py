"""The seal on the held-out rows: what state it is in, and the way out of it."""

from simulator.run import Run
from simulator.snapshot import Snapshot
from widgets.controls import Button
from widgets.session import Session

REVEAL_TIP = "Show the held-out rows and scores again. That counts as a look."


def seal(run: Run) -> None:
    run.sealed = "held_out" in run.model.parts


def reveal_button(session: Session) -> Button:
    return Button("Reveal", lambda: session.send(Run.reveal), tip=REVEAL_TIP)


def seal_text(snapshot: Snapshot) -> str:
    looks = snapshot.looks
    count = f"{looks:,} look{'s' * (looks != 1)}"
    if snapshot.sealed:
        return f"Held-out rows: sealed, after {count}" if looks else "Held-out rows: sealed"
    if "held_out" not in snapshot.model.parts:
        return "No rows are held out"
    return f"Held-out rows: {count}" if looks else ""
