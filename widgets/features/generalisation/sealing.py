"""The seal on the held-out rows, and what state it is in."""

from simulator.base.wording import counted
from simulator.run import Run
from simulator.training.snapshot import Snapshot


def seal(run: Run) -> None:
    """Hide a run's held-out rows and scores, if it has any."""
    if "held_out" in run.model.parts:
        run.seal.close()


def seal_text(snapshot: Snapshot) -> str:
    """A line that says whether the held-out rows are sealed, and how often they have been looked at."""
    looks = snapshot.looks
    count = counted(looks, "look")
    if snapshot.sealed:
        return f"Held-out rows: sealed, after {count}" if looks else "Held-out rows: sealed"
    if "held_out" not in snapshot.model.parts:
        return "No rows are held out"
    return f"Held-out rows: {count}" if looks else ""
