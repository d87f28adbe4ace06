"""Earlier states of a snapshot's run, found by training again from its checkpoints."""

from collections.abc import Iterator

from simulator.model.model import Model
from simulator.training.history import History
from simulator.training.snapshot import Snapshot
from simulator.training.state import State
from simulator.training.timeline import Bookmark, Timeline


def timeline_at(snapshot: Snapshot, update: int) -> Timeline:
    """A timeline of its own at an update that the run has reached, with every edit up to there."""
    checkpoints = snapshot.checkpoints
    timeline = Timeline(Bookmark(checkpoints, snapshot.edits, History(), snapshot.end, checkpoints[0]))
    timeline.rewind(update)
    while timeline.state.update < update:
        timeline.advance(update - timeline.state.update)
    return timeline


def latest_updates(snapshot: Snapshot, most: int) -> Iterator[tuple[Model, State]]:
    """The model and the state before each of the latest updates. Copy a state to keep it: it moves on."""
    first = max(0, snapshot.update - most)
    timeline = timeline_at(snapshot, first)
    for _ in range(snapshot.update - first):
        yield timeline.model, timeline.state
        timeline.advance(1)
