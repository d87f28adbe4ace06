"""An experiment joined to its data: everything about a run that training does not change."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.schema import settings_of
from simulator.data import sources
from simulator.data.dataset import Dataset
from simulator.data.preprocessing import Preprocessing
from simulator.data.split import Part, PartName, prepare
from simulator.model import defaults, outputs
from simulator.model.architecture import Architecture
from simulator.model.deciding import Decided, decide
from simulator.model.hand_set import HandSet, Origin
from simulator.model.initialisation import starting_network, starting_units
from simulator.model.workspace import bytes_per_row
from simulator.settings.data_section import rows_identity
from simulator.settings.experiment import Experiment

LARGEST_TRACE = 1024 * 2**20  # bytes
CURVE_ROWS = 20_000  # of each part; the curves of larger data are measured on a sample
_FEWEST_CURVE_ROWS = 500
_CURVE_WORK = 1e9  # multiply-adds for one part at one point, with maps or sequences
_DEEPEST = 17  # layers of a dense network
_BESIDE_TRAINING = ("cross_validation.", "notation.", "data.keep_weights")  # no update reads these keys
_DRAWING_KEYS = ("seed", "network.init_deviation", "network.hidden")  # with these, other weights are drawn


@dataclass(frozen=True, eq=False)
class Model:
    """What a run trains: its decided settings, its prepared rows and the layout of its values.

    It holds no weights. Those are a flat vector of "values": the network's, then the competitive units'.
    It never changes, so threads share it.
    """

    experiment: Experiment  # as the user gave it
    settings: Experiment  # the same, with every "auto" decided
    dataset: Dataset
    preprocessing: Preprocessing
    parts: Mapping[PartName, Part]  # only those that have rows
    architecture: Architecture | None
    split: Mapping[PartName, Integers]  # the parts' rows before any drawing
    hand_set: HandSet = field(default_factory=HandSet)  # a run applies these over `starting_values`
    previous: "Model | None" = None  # the last on earlier data, whose weights and scaling this one keeps
    first_epoch: int = 0  # the epochs that its timeline had run before these rows came

    @classmethod
    def build(
        cls, experiment: Experiment, dataset: Dataset | None = None, progress: Progress = ignore_progress
    ) -> Self:
        """Load, split and scale the rows, and decide every "auto". With a `dataset`, nothing is loaded."""
        if dataset is None:
            dataset = sources.load(experiment.data, defaults.data_seed(experiment), progress)
        return cls._build(experiment, dataset, None)._if_usable()

    def rebuilt(self, experiment: Experiment, progress: Progress = ignore_progress) -> Self:
        """The model of another experiment, with no earlier data. It shares this one's rows where it can.

        With the same seed, it also starts from the weights that were set by hand, where they fit.
        """
        ours, theirs = (rows_identity(e.data, defaults.data_seed(e)) for e in (self.experiment, experiment))
        if ours == theirs:
            model = self._build(experiment, self.dataset, None if self.previous else self)._if_usable()
        else:
            model = self.build(experiment, progress=progress)
        return model.with_hand_set_of(self) if experiment.seed == self.experiment.seed else model

    def restored(self, experiment: Experiment) -> Self:
        """The model of an experiment that has already run on these rows, perhaps in an earlier release."""
        return self._build(experiment, self.dataset, self, self.previous, self.first_epoch)

    def following(self, previous: "Model", first_epoch: int) -> Self:
        """This model for weights that were trained on `previous`'s rows, and so with their scaling."""
        return self._build(self.experiment, self.dataset, None, previous, first_epoch)._if_usable()

    def with_hand_set_of(self, other: "Model") -> Self:
        """With the starting weights that were set by hand for another model, where the shapes are the same.

        Choosing another initialisation, or giving starting weights, replaces them. Weights that were trained
        never carry over, since this model may be scored on the rows that they were trained on.
        """
        if not other.hand_set:
            return self
        offered = other.hand_set.without(Origin.TRAINED)
        if any(self.experiment.value(key) != other.experiment.value(key) for key in _DRAWING_KEYS):
            offered = offered.without(Origin.DRAWN)
        kept = HandSet()
        if self.network_shape == other.network_shape and not self._replaces_start_of(other, "network"):
            kept = kept.updated(*offered.within(slice(0, other.unit_slice.start), 0))
        if self.units_shape == other.units_shape and not self._replaces_start_of(other, "competitive"):
            kept = kept.updated(
                *offered.without(Origin.DRAWN).within(other.unit_slice, self.unit_slice.start)
            )
        return replace(self, hand_set=kept)

    def _replaces_start_of(self, other: "Model", section: str) -> bool:
        """Whether the "network" or the "competitive" layer is asked to start in another way."""
        keys = ("network.init", "network.start") if section == "network" else ("competitive.start",)
        return any(self.experiment.value(key) != other.experiment.value(key) for key in keys)

    def experiment_starting_from(self, values: Floats) -> Experiment:
        """The experiment, with these weights, biases and positions given as its start if they differ."""
        differs = values != self.starting_values()
        given: dict[str, Any] = {}
        if differs[: self.unit_slice.start].any():
            given["network.start"] = self.network.as_start(values)
        if differs[self.unit_slice].any():
            given["competitive.start"] = self.units(values)
        return self.experiment.changed(given)

    @classmethod
    def _build(
        cls,
        experiment: Experiment,
        dataset: Dataset,
        alike: "Model | None",
        previous: "Model | None" = None,
        first_epoch: int = 0,
    ) -> Self:
        """The model of an experiment on this data. It reuses the rows of `alike` where they are the same."""
        decided = decide(
            experiment,
            dataset,
            reusable=alike._decided if alike else None,
            scaled_like=previous._decided if previous else None,
            first_epoch=first_epoch,
        )
        model = cls(
            experiment,
            decided.settings,
            dataset,
            decided.preprocessing,
            decided.parts,
            decided.architecture,
            decided.split,
            previous=previous,
            first_epoch=first_epoch,
        )
        model._check()
        return model

    @property
    def _decided(self) -> Decided:
        return Decided(self.settings, self.split, self.preprocessing, self.parts, self.architecture)

    def _check(self) -> None:
        """Refuse settings that these rows cannot satisfy."""
        if self.stops_early and "validation" not in self.parts:
            raise StudioError(
                "training.early_stopping needs validation rows: data.validation must be above 0."
            )
        most = self.most_rows
        if self.batch_size > most:
            raise StudioError(
                f"training.batch_size: the trace of {self.batch_size:,} rows through this network would pass "
                f"the limit of {LARGEST_TRACE // 2**20} MB. It must be at most {most:,}."
            )

    def _if_usable(self) -> Self:
        """Refuse targets that the output cannot reach, and batch normalization with batches of one row.

        This is not in `_check`, because format 1 holds runs that break these rules, and they must open.
        """
        aims_anywhere = self.experiment.exercise and self.dataset.task == "regression"
        if self.architecture and not aims_anywhere:
            outputs.check_reach(self.architecture.loss, self.dataset, self.train.y)
        if (
            self.batch_size == 1
            and self.architecture
            and any(each.normalized for each in self.network.layers)
        ):
            raise StudioError(
                "network.batch_norm needs a training.batch_size of 2 or more, and here it is 1: "
                "one row has no spread to divide by."
            )
        return self

    @property
    def network(self) -> Architecture:
        """The architecture, for callers that need one."""
        if self.architecture is None:
            raise StudioError("This experiment has no network, only a competitive layer.")
        return self.architecture

    @property
    def most_rows(self) -> int:
        """The most rows that one pass may take."""
        return LARGEST_TRACE // bytes_per_row(self.architecture) if self.architecture else 1

    @property
    def train(self) -> Part:
        return self.parts["train"]

    @cached_property
    def curve_rows(self) -> int:
        """The most rows of each part that the curves are measured on. Fewer where a row costs much."""
        if not self.has_maps_or_steps:
            return CURVE_ROWS
        affordable = int(_CURVE_WORK / self.network.row_work) // 100 * 100
        return min(CURVE_ROWS, max(_FEWEST_CURVE_ROWS, affordable))

    @cached_property
    def curve_parts(self) -> Mapping[PartName, Part]:
        """The rows that the curves are measured on: all of them, or a sample of large data."""
        return {name: part.sample(self.curve_rows) for name, part in self.parts.items()}

    @property
    def target_names(self) -> tuple[str, ...]:
        """The name of each target. An autoencoder's are its inputs."""
        if self.dataset.autoencoder:
            return self.preprocessing.names[: self.preprocessing.base_inputs]
        return tuple(each.name for each in self.dataset.targets)

    @property
    def scaling_name(self) -> str:
        """What was done to the numeric inputs: "standardized", "scaled 0 to 1", or "" for nothing."""
        if not self.settings.data.standardize:
            return ""
        shape = self.dataset.image_shape
        # A run that was saved in format 3 or before has each pixel standardized apart.
        by_channel = shape and not np.ptp(self.preprocessing.mean.reshape(shape[0], -1), axis=1).any()
        return "scaled 0 to 1" if by_channel else "standardized"

    def input_label(self, index: int) -> str:
        """An input's name, with how it was scaled. Categories and derived inputs have only their names."""
        scaling = self.preprocessing
        is_number = index < scaling.base_inputs and np.isnan(scaling.category[index])
        if is_number and self.scaling_name:
            return f"{scaling.names[index]} ({self.scaling_name})"
        return scaling.names[index]

    @property
    def has_flat_network(self) -> bool:
        """Whether there is a network without feature maps or steps, whose units each weigh every input."""
        return self.architecture is not None and self.architecture.is_flat

    @property
    def has_maps_or_steps(self) -> bool:
        """Whether there is a network that works on feature maps or sequences, and not on vectors alone."""
        return self.architecture is not None and not self.architecture.is_flat

    @property
    def is_augmented(self) -> bool:
        """Whether the training rows are pictures that are shifted or flipped."""
        training = self.settings.training
        return self.dataset.image_shape is not None and bool(training.shift or training.flip != "none")

    @property
    def stops_early(self) -> bool:
        return self.architecture is not None and self.settings.training.early_stopping

    @property
    def learns_by_td(self) -> bool:
        """Whether a row's target is its reward, plus the discounted output for the next time step."""
        return self.architecture is not None and self.train.next_x is not None

    @property
    def competes(self) -> bool:
        """Whether there is a competitive layer in which one unit wins. Hebb and Oja units do not."""
        return bool(self.settings.value("competitive.rule") == "winner")

    @cached_property
    def batch_size(self) -> int:
        """The rows in a full batch. A competitive layer alone takes one at a time."""
        size = self.settings.training.batch_size if self.architecture else 1
        return len(self.train) if isinstance(size, str) else min(size, len(self.train))

    @property
    def updates_per_epoch(self) -> int:
        return math.ceil(len(self.train) / self.batch_size)

    @cached_property
    def earlier(self) -> tuple["Model", ...]:
        """A model for each data set that the weights were trained on before these rows, oldest first."""
        models = []
        model = self.previous
        while model:
            models.append(model)
            model = model.previous
        return tuple(reversed(models))

    @property
    def last_epoch(self) -> int:
        """The epoch at which training pauses: `training.epochs` counts the passes over the present rows."""
        return self.first_epoch + int(self.settings.training.epochs)

    @property
    def unit_count(self) -> int:
        """How many competitive units there are."""
        return int(self.settings.competitive.units) if self.settings.competitive else 0

    @property
    def unit_slice(self) -> slice:
        """Where the competitive units' positions are in the values: after the network's."""
        start = self.architecture.value_count if self.architecture else 0
        return slice(start, start + self.unit_count * self.preprocessing.base_inputs)

    @property
    def network_shape(self) -> tuple[object, ...]:
        """The architecture's `shape`, which is empty without a network."""
        return self.architecture.shape if self.architecture else ()

    @property
    def units_shape(self) -> tuple[int, int]:
        """The competitive units and the inputs of each."""
        return self.unit_count, self.preprocessing.base_inputs if self.unit_count else 0

    @property
    def parameter_slice(self) -> slice:
        """The network's parameters or, where there is none, the units' positions."""
        return slice(0, self.architecture.parameter_count) if self.architecture else self.unit_slice

    def units(self, values: Floats) -> Floats:
        """The (…, units, base inputs) view of one or more vectors of values."""
        shape = (*values.shape[:-1], self.unit_count, self.preprocessing.base_inputs)
        return values[..., self.unit_slice].reshape(shape)

    def value_name(self, index: int) -> str:
        """The name of a parameter, or of a competitive unit's weight."""
        if index < self.unit_slice.start:
            return self.network.parameter_name(index)
        unit, source = divmod(index - self.unit_slice.start, self.preprocessing.base_inputs)
        return f"{self.preprocessing.names[source]} → competitive unit {unit + 1}"

    @property
    def largest_value(self) -> float:
        """The size of weight at which a run has diverged. Smaller ones cannot overflow the loss."""
        operations = self.architecture.tape.operations if self.architecture else ()
        # Steps through time would leave no room for ordinary weights. Their units are bounded, as a rule.
        depth = min(sum("weights" in each.blocks for each in operations), _DEEPEST)
        return float(10 ** (100 // max(2, depth)))  # one weight from each use multiplies to at most 1e100

    @property
    def precision(self) -> str:
        """The numbers that the network trains in. A competitive layer's are always float64."""
        return self.settings.training.precision if self.architecture else "float64"

    @property
    def scoring_precision(self) -> str:
        """The numbers that curves and metrics are computed in.

        With maps or steps, scoring in float64 would take nearly half of a float32 run's time. A dense
        network's costs little, and float32 would round a faint output to exactly ½, and so change its class.
        """
        return self.precision if self.has_maps_or_steps else "float64"

    def round_to_precision(self, values: Floats) -> None:
        """Round the network's values in place, so that those which are shown are those which it trains."""
        if self.precision != "float64":
            own, largest = values[: self.unit_slice.start], np.finfo(self.precision).max
            own[:] = own.clip(-largest, largest).astype(self.precision)

    def starting_values(self) -> Floats:
        """The flat values before training, without those that were set by hand."""
        seed = self.settings.seed
        values = np.zeros(self.unit_slice.stop)
        if network := self.settings.network:
            values[: self.unit_slice.start] = starting_network(self.network, network, seed)
        if competitive := self.settings.competitive:
            base_inputs = self.train.x[:, : self.preprocessing.base_inputs]
            pictures = self.dataset.image_shape is not None
            self.units(values)[:] = starting_units(competitive, base_inputs, seed, pictures=pictures)
        if not np.abs(values).max() < self.largest_value:
            raise StudioError(f"Starting weights must be smaller than {self.largest_value:g}.")
        return values

    def differences(self, other: "Model") -> dict[str, Any]:
        """The decided settings in which `other` differs, with its values."""
        theirs = {key: other.settings.value(key) for key in settings_of(Experiment)}
        return {key: value for key, value in theirs.items() if value != self.settings.value(key)}

    def trains_like(self, other: "Model") -> bool:
        """Whether every decided setting that an update depends on is the same in both."""
        return all(key.startswith(_BESIDE_TRAINING) for key in self.differences(other))

    def has_rows_of(self, other: "Model") -> bool:
        """Whether both have the same data, split and scaling, whatever has been drawn on them."""
        return self.preprocessing is other.preprocessing

    def continues_as(self, other: "Model") -> bool:
        """Whether a run can switch to `other` without starting again."""
        return other.dataset is self.dataset and all(
            settings_of(Experiment)[key].live for key in self.differences(other)
        )

    def continued_as(self, other: "Model") -> "Model | None":
        """`other` with this one's scaling, start and earlier data, if it differs only in live settings."""
        alone = self.rebuilt(self.experiment) if self.previous else self
        if not alone.continues_as(other):
            return None
        if not other.has_rows_of(self):
            other = self.restored(other.experiment)
        return replace(other, hand_set=self.hand_set)

    def without_held_out(self) -> Self:
        """A copy that cannot reach the held-out part, for a sealed snapshot."""
        return replace(self, parts={name: part for name, part in self.parts.items() if name != "held_out"})

    def with_held_out(self) -> Self:
        """The model with its held-out part again, on the same rows and with no earlier data."""
        alike = None if self.previous else self
        if alike and "held_out" not in self.parts:
            parts = prepare(self.dataset, self.settings.data, self.split, self.preprocessing)
            alike = replace(self, parts=parts)
        return replace(self._build(self.experiment, self.dataset, alike), hand_set=self.hand_set)
