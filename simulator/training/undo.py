"""What undo and redo return to."""

from dataclasses import dataclass, replace

from simulator.settings.notation import Notation
from simulator.training.history import History
from simulator.training.timeline import Bookmark

UNDO_BYTES = 192 * 2**20
MOST_UNDOS = 200
LEAST_UNDOS = 10  # kept however large they are


class RunIdentity:
    """Marks the versions of one piece of work: a run keeps it through every change, until another is opened.

    The window uses it to know which file a run belongs to.
    """


@dataclass(frozen=True, slots=True, eq=False)
class UndoEntry:
    """A run as it was before the change that `label` names."""

    label: str
    bookmark: Bookmark
    cursor: int
    previous_history: History | None
    identity: RunIdentity
    notation: Notation  # it comes back only with another piece of work

    def sizes(self) -> dict[int, int]:
        """The bytes of each large thing that it holds on to, by the thing's id."""
        bookmark = self.bookmark
        states = [bookmark.checkpoints[0].state, bookmark.here.state]
        start = bookmark.here.model.hand_set  # it holds every weight, once a unit has been added or removed
        curves = [*bookmark.history.samples, *bookmark.history.metrics.values()]
        arrays = [*curves, start.indices, start.values, start.origins]
        return {id(each): each.nbytes for each in states} | {id(each): each.nbytes for each in arrays}


class UndoStack:
    """Entries, the oldest of which are dropped when there are too many or they take too much memory."""

    def __init__(self) -> None:
        self._entries: list[UndoEntry] = []
        self._costs: list[int] = []  # the bytes that each does not share with the one before

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def label(self) -> str:
        """Of the newest entry; empty when there is none."""
        return self._entries[-1].label if self._entries else ""

    def push(self, entry: UndoEntry) -> None:
        shared = self._entries[-1].sizes() if self._entries else {}
        self._costs.append(sum(size for thing, size in entry.sizes().items() if thing not in shared))
        if self._entries:  # only the newest entry keeps its checkpoints
            last = self._entries[-1]
            self._entries[-1] = replace(last, bookmark=last.bookmark.without_checkpoints())
        self._entries.append(entry)
        while len(self) > MOST_UNDOS or (len(self) > LEAST_UNDOS and sum(self._costs) > UNDO_BYTES):
            del self._entries[0], self._costs[0]

    def pop(self) -> UndoEntry:
        self._costs.pop()
        return self._entries.pop()

    def clear(self) -> None:
        self._entries.clear()
        self._costs.clear()
