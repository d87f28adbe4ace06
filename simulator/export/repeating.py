"""What the PyTorch and the NumPy script share: where they start, how far they train, and what they omit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path

from simulator.model.model import Model
from simulator.settings.competitive_section import CompetitiveSettings
from simulator.settings.training_section import TrainingSettings
from simulator.training.replay import timeline_at
from simulator.training.seal import SEALED_NOTE
from simulator.training.snapshot import Snapshot
from simulator.training.state import State

SCORED_AT_ONCE = 256  # rows of maps or sequences, whose passes take much memory
# The share of the learning rate after `epoch` whole epochs, as `engine/schedules.py` has it.
_SCHEDULES = {
    "step": "{factor!r} ** (epoch // {epochs})",
    "exponential": "{factor!r} ** (epoch / {epochs})",
    "inverse": "1 / (1 + (1 / {factor!r} - 1) * epoch / {epochs})",
    "linear": "max(0, 1 - epoch / {epochs})",
    "cosine": "(1 + math.cos(math.pi * min(epoch / {epochs}, 1))) / 2",
}


@dataclass(frozen=True)
class Repetition:
    """The part of a run that a script repeats: from the start, or from when its present rows came."""

    snapshot: Snapshot
    until: int | None = None  # the run's epoch at which to end

    @property
    def last_epoch(self) -> int:
        """By default the experiment's own, or as far as the run has gone past that."""
        snapshot = self.snapshot
        return max(snapshot.model.last_epoch, snapshot.state.epoch) if self.until is None else self.until

    @property
    def first_update(self) -> int:
        """The update at which the data last changed; 0 if it never has."""
        first, model = 0, self.snapshot.checkpoints[0].model
        for edit in self.snapshot.edits:
            if edit.update <= self.snapshot.update and not edit.model.has_rows_of(model):
                first = edit.update
            model = edit.model
        return first

    @cached_property
    def start(self) -> State:
        """The state that a script starts from, with any weights that were set by hand at that update."""
        return timeline_at(self.snapshot, self.first_update).state

    def differences(self, library: str, *, with_units: bool) -> list[str]:
        """Why a script's numbers may not be the app's. `with_units`: it trains units beside a network."""
        snapshot, model = self.snapshot, self.snapshot.model
        training = model.settings.training
        randomness = {
            "order of rows": training.shuffle and model.updates_per_epoch > 1,
            "dropout": model.architecture and any(layer.dropout for layer in model.network.layers),
            "input noise": model.architecture and input_noise(model),
            "shifts": model.architecture and model.is_augmented and training.shift,
            "flips": model.architecture and model.is_augmented and training.flip != "none",
        }
        notes = []
        if drawn := " and ".join(name for name, used in randomness.items() if used):
            notes.append(f"{library} draws its own {drawn}, so its numbers differ as another seed's would.")
        if self.first_update:
            notes.append(
                f"The data changed at epoch {model.first_epoch:,}. It starts from the weights of "
                "that moment, and has only the later data, scaled as the earlier was."
            )
        if any(edit.update > self.first_update for edit in snapshot.edits):
            notes.append(
                "Changes made during training are not replayed: it uses the latest settings from the start."
            )
        if model.architecture and model.unit_count and not with_units:
            notes.append("It trains the network alone, without the competitive layer.")
        elif model.unit_count and training.shuffle and model.updates_per_epoch == 1:
            notes.append(f"{library} draws its own order of rows, which changes only the competitive units.")
        if snapshot.sealed:
            notes.append(SEALED_NOTE)
        return notes


def schedule_formula(section: TrainingSettings | CompetitiveSettings) -> str:
    """The Python for a schedule's share of the learning rate, in terms of `epoch`. It may need `math`."""
    return _SCHEDULES[section.schedule].format(factor=section.schedule_factor, epochs=section.schedule_epochs)


def input_noise(model: Model) -> float:
    """The deviation of the noise on the training inputs. Symbols get none."""
    return 0.0 if model.dataset.symbols else model.settings.training.input_noise


def moved_pixels_source(model: Model, library: str, coin: str, two_shifts: str) -> str:
    """The function that augments one picture, as `engine/augmentation.py` does, in `torch` or in `np`.

    `coin` is that library's expression for a number from 0 to 1, and `two_shifts` for two whole numbers.
    """
    assert model.dataset.image_shape
    channels, height, width = model.dataset.image_shape
    training = model.settings.training
    lines = [
        "def moved_pixels():",
        '"""Where each pixel of a picture comes from, after it is moved at random."""',
        f"rows, columns = {library}.arange({height}), {library}.arange({width})",
    ]
    if training.shift:
        lines += [
            f"down, right = {two_shifts.format(low=-training.shift, high=training.shift + 1)}",
            f"rows, columns = (rows - down).clip(0, {height - 1}), (columns - right).clip(0, {width - 1})",
        ]
    for flip, axis, size in (("horizontal", "columns", width), ("vertical", "rows", height)):
        if training.flip in (flip, "both"):
            lines.append(f"{axis} = {size - 1} - {axis} if {coin} < 0.5 else {axis}")
    pixels = f"{library}.arange({channels * height * width}).reshape({channels}, {height}, {width})"
    return "\n    ".join([*lines, f"return {pixels}[:, rows[:, None], columns].flatten()"])


def scores_in_blocks(model: Model) -> bool:
    """Whether a script must score a part a few rows at a time."""
    return not model.network.is_flat and any(len(part) > SCORED_AT_ONCE for part in model.parts.values())


def has_batch_of_one(model: Model) -> bool:
    return 1 in (model.batch_size, len(model.train) % model.batch_size)


def free_place(usual: Path, is_same: Callable[[Path], bool]) -> Path:
    """The usual place, or else the first numbered one, that is empty or has what is to be written."""
    numbered = (usual.with_stem(f"{usual.stem}-{number}") for number in count(2))
    return next(each for each in chain([usual], numbered) if not each.exists() or is_same(each))
