"""The seal on the held-out rows, and what state it is in."""

from simulator.run import Run
from simulator.snapshot import Snapshot


def seal(run: Run) -> None:
    run.sealed = "held_out" in run.model.parts


def seal_text(snapshot: Snapshot) -> str:
    looks = snapshot.looks
    count = f"{looks:,} look{'s' * (looks != 1)}"
    if snapshot.sealed:
        return f"Held-out rows: sealed, after {count}" if looks else "Held-out rows: sealed"
    if "held_out" not in snapshot.model.parts:
        return "No rows are held out"
    return f"Held-out rows: {count}" if looks else ""
