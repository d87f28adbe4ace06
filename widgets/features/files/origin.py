"""Where a run came from, and how it has changed since."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from simulator.base.folders import user_folder
from simulator.settings.experiment import Experiment
from simulator.settings.sources import BUILT_IN
from simulator.training.snapshot import Snapshot
from simulator.training.timeline import Edit


@dataclass(frozen=True, slots=True)
class SaveFingerprint:
    """Enough of a snapshot to tell what has changed."""

    experiment: Experiment
    weight_edits: tuple[Edit, ...]  # the edits that set weights
    position: tuple[int, ...]  # how far training and the timeline have gone

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        weight_edits = tuple(edit for edit in snapshot.edits if len(edit.indices))
        position = (snapshot.update, snapshot.cursor, snapshot.end, len(snapshot.edits))
        experiment = snapshot.model.experiment
        if experiment.notation != snapshot.notation:
            experiment = experiment.model_copy(update={"notation": snapshot.notation})
        return cls(experiment, weight_edits, position)

    def same_work(self, other: "SaveFingerprint") -> bool:
        """Whether the settings and the hand-set weights are the same, however far each has trained."""
        return (self.experiment, self.weight_edits) == (other.experiment, other.weight_edits)

    @property
    def table(self) -> Path | None:
        source = self.experiment.data.source
        return None if source in BUILT_IN else Path(source)

    @property
    def pasted(self) -> bool:
        """Pasted tables are kept in the program's own folder, where the user would not look."""
        return self.table is not None and self.table.is_relative_to(user_folder().resolve())


@dataclass(slots=True, eq=False)
class RunOrigin:
    """The file that a run belongs to, and the run's state when it last matched that file."""

    path: Path | None = None  # a file of the user's: a run, an experiment or a table
    last_saved: SaveFingerprint | None = None  # as it was opened or last saved
    unsaved_reason: str = ""  # such as "a pasted table", if the whole run is in no file of the user's

    @property
    def run_file(self) -> Path | None:
        return self.path if self.path and self.path.suffix.lower() == ".bprun" else None

    def unsaved_work(self, now: SaveFingerprint) -> list[str]:
        """What the user would lose. Training and trying settings on built-in data can be done again."""
        last_saved = self.last_saved
        if last_saved is None:
            return []
        if now.same_work(last_saved):  # as in every frame of training
            return [self.unsaved_reason] if self.unsaved_reason else []
        drawn, before = (
            (each.experiment.data.added, each.experiment.data.erased) for each in (now, last_saved)
        )
        settings = [each.experiment.with_drawing() for each in (now, last_saved)]
        found = {
            self.unsaved_reason: bool(self.unsaved_reason),
            "weights that you set": not set(now.weight_edits) <= set(last_saved.weight_edits),
            "points that you drew or erased": drawn != before and any(drawn),
            "changed settings": bool(self.path) and settings[0] != settings[1],
            "the exercise": not self.path and now.experiment.exercise and settings[0] != settings[1],
        }
        return [what for what, unsaved in found.items() if unsaved]

    def modified(self, now: SaveFingerprint) -> bool:
        """Whether the title shows a change: unsaved work, or any difference from a saved run."""
        return bool(self.unsaved_work(now) or (self.run_file and self.last_saved not in (None, now)))
