"""What the PyTorch and the NumPy script share: where they start, how far they train, and what they omit."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from simulator.base.arrays import Floats
from simulator.model.model import Model
from simulator.settings.experiment import CompetitiveSettings, TrainingSettings
from simulator.training.snapshot import Snapshot

# The share of the learning rate after `epoch` whole epochs, as `engine/schedules.py` has it.
_SCHEDULES = {
    "step": "{factor!r} ** (epoch // {epochs})",
    "exponential": "{factor!r} ** (epoch / {epochs})",
    "inverse": "1 / (1 + (1 / {factor!r} - 1) * epoch / {epochs})",
    "linear": "max(0, 1 - epoch / {epochs})",
    "cosine": "(1 + np.cos(np.pi * min(epoch / {epochs}, 1))) / 2",
}


@dataclass(frozen=True)
class Repetition:
    """The part of a run that a script repeats. It has one set of rows and one network, so it starts from the
    run's own start or, where either has changed since, from the present weights."""

    snapshot: Snapshot
    until: int | None = None  # the run's epoch at which to end

    @property
    def from_present(self) -> bool:
        snapshot, now = self.snapshot, self.snapshot.model
        past = (edit.model for edit in snapshot.edits if edit.update <= snapshot.update)
        return any(
            each.dataset is not now.dataset
            or (each.network_shape, each.units_shape) != (now.network_shape, now.units_shape)
            for each in (snapshot.checkpoints[0].model, *past)
        )

    @property
    def epochs(self) -> int:
        """By default the experiment's count, or as far as the run has gone past that."""
        own, done = int(self.snapshot.model.settings.training.epochs), self.snapshot.state.epoch
        if self.from_present:
            return own if self.until is None else max(0, self.until - done)
        return max(own, done) if self.until is None else self.until

    def starting_values(self) -> Floats:
        if self.from_present:
            return self.snapshot.values
        return self.snapshot.model.hand_set.applied_to(self.snapshot.checkpoints[0].state.values)

    def differences(self, library: str, *, with_units: bool) -> list[str]:
        """Why a script's numbers may not be the app's. `with_units`: it trains units beside a network."""
        snapshot, model = self.snapshot, self.snapshot.model
        training = model.settings.training
        order_matters = model.updates_per_epoch > 1 or (with_units and model.unit_count)
        randomness = {
            "order of rows": training.shuffle and order_matters,
            "dropout": model.architecture and any(layer.dropout for layer in model.network.layers),
            "input noise": model.architecture and training.input_noise,
        }
        notes = []
        if drawn := " and ".join(name for name, used in randomness.items() if used):
            notes.append(f"{library} draws its own {drawn}, so its numbers differ as another seed's would.")
        if self.from_present:
            notes.append(
                "The data or the units changed during this run, and a script has only the latest. So it goes "
                f"on from the weights of update {snapshot.update:,}, with a new optimizer and schedule."
            )
        elif any(edit.update for edit in snapshot.edits):
            notes.append(
                "Changes made during training are not replayed: it uses the latest settings from the start."
            )
        if model.architecture and model.unit_count and not with_units:
            notes.append("It trains the network alone, without the competitive layer.")
        if snapshot.sealed:
            notes.append("The held-out rows are sealed, and left out.")
        return notes


def schedule_formula(section: TrainingSettings | CompetitiveSettings) -> str:
    """The Python for a schedule's share of the learning rate, in terms of `epoch`."""
    return _SCHEDULES[section.schedule].format(factor=section.schedule_factor, epochs=section.schedule_epochs)


def has_batch_of_one(model: Model) -> bool:
    return 1 in (model.batch_size, len(model.train) % model.batch_size)


def free_place(usual: Path, is_same: Callable[[Path], bool]) -> Path:
    """The usual place, or else the first numbered one, that is empty or has what is to be written."""
    numbered = (usual.with_stem(f"{usual.stem}-{number}") for number in count(2))
    return next(each for each in chain([usual], numbered) if not each.exists() or is_same(each))
