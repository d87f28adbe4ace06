"""What undo and redo return to."""

from dataclasses import dataclass, replace

from simulator.history import History
from simulator.timeline import Bookmark

UNDO_BYTES = 16 * 2**20
MOST_UNDOS = 200


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A run as it was before the change that `label` names."""

    label: str
    bookmark: Bookmark
    cursor: int
    ghost: History | None
    sealed: bool
    looks: int


class Stacks:
    def __init__(self) -> None:
        self.undos: list[Entry] = []
        self.redos: list[Entry] = []

    @property
    def undo_label(self) -> str:
        return self.undos[-1].label if self.undos else ""

    @property
    def redo_label(self) -> str:
        return self.redos[-1].label if self.redos else ""

    def push(self, stack: list[Entry], entry: Entry) -> None:
        for entries in (self.undos, self.redos):  # only the newest entry keeps its checkpoints
            entries[-1:] = [replace(each, bookmark=each.bookmark.slimmed()) for each in entries[-1:]]
        stack.append(entry)
        del stack[: -max(1, min(MOST_UNDOS, UNDO_BYTES // entry.bookmark.here.state.nbytes))]
