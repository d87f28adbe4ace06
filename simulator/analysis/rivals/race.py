"""Variants of one experiment, each a run of its own, kept to the epoch of a leading run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.analysis.variants import title_of
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress, stage_of
from simulator.base.schema import plain
from simulator.base.wording import number
from simulator.layers.layer import LayerKind
from simulator.model.model import Model
from simulator.run import Run
from simulator.settings.display_names import name_of
from simulator.settings.experiment import Experiment
from simulator.settings.hidden_layers import in_full, width_of, with_layers_read
from simulator.settings.typed import as_text
from simulator.training.seal import Seal
from simulator.training.snapshot import Snapshot
from simulator.training.stopping import Stop

MOST_RIVALS = 6
RUNAWAY = 100.0  # a curve that ends this many times above its start, and above this, is diverging
Variant = Mapping[str, Any]  # dotted keys; None is a key's default

# Names for labels, where a setting's title is too long or its value says enough.
_SHORT = {
    "training.learning_rate": "η",
    "competitive.learning_rate": "unit η",
    "training.optimizer": "",
    "network.activation": "",
    "network.hidden": "hidden",
    "training.batch_size": "batch",
}


@dataclass(frozen=True, slots=True, eq=False)
class Standing:
    """How one rival stands at the leader's epoch."""

    label: str
    snapshot: Snapshot | None  # None for a variant that cannot run
    status: str = ""  # why it has not kept up with the clock
    reason: str = ""  # the same at length
    failed: bool = False


def label_of(variant: Variant, variants: Sequence[Variant], model: Model | None = None) -> str:
    """What sets a variant apart from the others. With its model, "auto" is given as decided."""
    words = []
    for key, given in variant.items():
        shared = len(variants) > 1 and given != "auto" and all(each.get(key) == given for each in variants)
        if given is None or shared:
            continue
        title = title_of(key)
        name = _SHORT.get(key, title.lower() if len(title) > 2 else title)
        value = model.settings.value(key) if model and given == "auto" else given
        if key == "network.hidden" and "'kind'" in str(value):
            name, text = "", ", ".join(map(_layer_label, with_layers_read(value)))
        else:
            text = "given" if "{" in str(value) else as_text(value)  # a table of weights is too long to show
        words.append(f"{name} {text}".strip())
    if not variant:
        return "unchanged"
    return ", ".join(words) or "default"


def _layer_label(entry: int | LayerKind) -> str:
    """A layer in a word or two, such as "conv 8"."""
    layer = in_full(entry)
    return f"{name_of(layer.kind)} {width_of(layer) or ''}".strip()


def cut_at_divergence(epochs: Floats, values: Floats) -> tuple[Floats, Floats]:
    """A curve, cut where it runs away for good, so that it does not flatten the others on its plot."""
    end = int(np.flatnonzero(np.abs(values) <= RUNAWAY * max(1.0, abs(values[0])))[-1]) + 1
    if end < len(values) and abs(values[end]) <= RUNAWAY**2 * max(1.0, abs(values[0])):
        end += 1
    return epochs[:end], values[:end]


class Rival:
    """One variant's own run, which follows the leader forwards and backwards."""

    def __init__(self, model: Model) -> None:
        self.run = Run(model)
        self._halt: tuple[int, Stop] | None = None  # where it would stop if it ran alone

    def follow(self, leader: Snapshot, label: str, own_epochs: bool, progress: Progress) -> Standing:
        """Go to the last update that has seen no more of an epoch's rows than the leader has."""
        run = self.run
        model = self.run.model
        state = leader.state
        rows = state.offset * len(model.train) // len(leader.model.train)
        epochs = state.epoch - leader.model.first_epoch  # a rival starts afresh on the present data
        wanted = epochs * model.updates_per_epoch + rows // model.batch_size
        last = int(model.settings.training.epochs) * model.updates_per_epoch if own_epochs else wanted + 1
        target = min(wanted, last, self._halt[0] if self._halt else wanted)
        if target < run.update or self._halt:
            run.seek(target, progress)
        else:
            run.advance(target, progress=progress)
            self._halt = (run.update, run.stop) if run.stop else None
        run.seal = Seal(model, sealed=leader.sealed)
        snapshot = run.snapshot()
        if self._halt and wanted >= self._halt[0]:
            stop = self._halt[1]
            diverged = stop.kind == "diverged"
            status = f"{'diverged' if diverged else 'stopped early'} at epoch {snapshot.epochs:,.6g}"
            return Standing(label, snapshot, status, stop.message, diverged)
        losses = snapshot.curve("train_loss" if model.architecture else "quantization_error")[1]
        if losses[-1] > RUNAWAY * max(1.0, losses[0]):
            reason = f"Its loss has grown from {number(losses[0])} to {number(losses[-1])}."
            return Standing(label, snapshot, "diverging", reason, failed=True)
        return Standing(label, snapshot, f"finished at epoch {run.epoch:,}" if wanted >= last else "")


class Race:
    """Variants of an experiment that train side by side, to be compared at the same epoch.

    Each rival is the leader's experiment with its variant's keys changed, run from the start.

    One thread uses a race at a time.
    """

    def __init__(self, variants: Sequence[Variant]) -> None:
        if not 1 <= len(variants) <= MOST_RIVALS:
            raise StudioError(f"Compare from 1 to {MOST_RIVALS} variants, not {len(variants)}.")
        self.variants: list[dict[str, Any]] = [plain(variant) for variant in variants]
        for variant in self.variants:
            Experiment.from_dict({}).changed(variant)  # refuses an unknown key or value
        self._unvaried: dict[str, Any] | None = None
        self._base: Model | None = None
        self._rivals: dict[int, Rival | StudioError] = {}
        self._checked: set[int] = set()  # the places that agree with the base

    def follow(self, leader: Snapshot, progress: Progress = ignore_progress) -> tuple[Standing, ...]:
        """Bring every rival to the leader's epoch. If `progress` interrupts it, the next call goes on."""
        standings = []
        for place, variant in enumerate(self.variants):
            overall = stage_of(progress, place, len(self.variants))
            rival = self._rival(place, leader.model, overall)
            if isinstance(rival, StudioError):
                standings.append(
                    Standing(label_of(variant, self.variants), None, "cannot run", str(rival), True)
                )
            else:
                label = label_of(variant, self.variants, rival.run.model)
                standings.append(rival.follow(leader, label, "training.epochs" in variant, overall))
        return tuple(standings)

    def run_of(self, place: int) -> Run:
        """The run of the rival at a place. Raises the reason if that variant cannot run."""
        rival = self._rivals[place]
        if isinstance(rival, StudioError):
            raise StudioError(str(rival))
        return rival.run

    def _rival(self, place: int, leader: Model, progress: Progress) -> Rival | StudioError:
        """The rival at a place, or why it cannot run. It starts again if the leader's settings changed."""
        base = self._base
        if base is None or base.dataset is not leader.dataset or not _start_alike(base, leader):
            base = self._base = leader.with_held_out()  # which a rival needs once it is adopted
            self._checked = set()
        if self._unvaried is None:
            # Kept, so that making one rival the leader does not pass its settings on to the others.
            keys = {key for variant in self.variants for key in variant}
            self._unvaried = {key: plain(base.experiment.value(key)) for key in sorted(keys)}
        if place not in self._checked:
            old = self._rivals.get(place)
            try:
                experiment = base.experiment.changed({**self._unvaried, **self.variants[place]})
                model = base.rebuilt(experiment, progress)
                if not (isinstance(old, Rival) and _start_alike(old.run.model, model)):
                    self._rivals[place] = Rival(model)
            except StudioError as error:
                self._rivals[place] = error
            self._checked.add(place)
        return self._rivals[place]


def _start_alike(one: Model, other: Model) -> bool:
    return one.experiment == other.experiment and one.hand_set == other.hand_set
