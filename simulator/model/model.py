"""An experiment joined to its data: everything about a run that training does not change."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.schema import settings_of, with_automatic
from simulator.data import sources
from simulator.data.dataset import Dataset
from simulator.data.defaults import for_data
from simulator.data.preprocessing import Preprocessing
from simulator.data.split import Part, PartName, prepare, split_rows
from simulator.engine.randomness import Purpose, generator
from simulator.model import defaults
from simulator.model.architecture import Architecture
from simulator.model.hand_set import HandSet
from simulator.model.learning_rate import automatic_rate
from simulator.model.workspace import bytes_per_row
from simulator.settings.data_section import DataSettings, identity
from simulator.settings.experiment import Experiment

LARGEST_TRACE = 512 * 2**20  # bytes
CURVE_ROWS = 20_000  # of each part; the curves of larger data are measured on a sample


@dataclass(frozen=True, eq=False)
class Model:
    experiment: Experiment  # as the user gave it
    settings: Experiment  # the same, with every "auto" decided
    dataset: Dataset
    preprocessing: Preprocessing
    parts: Mapping[PartName, Part]  # only those that have rows
    architecture: Architecture | None
    split: Mapping[PartName, Integers]  # the parts' rows before any drawing
    hand_set: HandSet = field(default_factory=HandSet)  # a run applies these over `starting_values`

    @classmethod
    def build(
        cls, experiment: Experiment, dataset: Dataset | None = None, progress: Progress = ignore_progress
    ) -> Self:
        """With a `dataset`, the experiment's source is not read."""
        if dataset is None:
            dataset = sources.load(experiment.data, defaults.data_seed(experiment), progress)
        return cls._build(experiment, dataset, None)._with_usable_batches()

    def rebuilt(self, experiment: Experiment, progress: Progress = ignore_progress) -> Self:
        """The model of another experiment. It shares this one's rows where it can.

        With the same seed, it also starts from the weights that were set by hand, where they fit.
        """
        ours, theirs = (identity(e.data, defaults.data_seed(e)) for e in (self.experiment, experiment))
        if ours == theirs:
            model = self.restored(experiment)._with_usable_batches()
        else:
            model = self.build(experiment, progress=progress)
        return model.with_hand_set_of(self) if experiment.seed == self.experiment.seed else model

    def restored(self, experiment: Experiment) -> Self:
        """The model of an experiment that has already run on these rows, perhaps in an earlier release."""
        return self._build(experiment, self.dataset, self)

    def with_hand_set_of(self, other: "Model") -> Self:
        """With the starting weights that were set by hand for another model, where the shapes are the same.

        Choosing another initialisation, or giving starting weights, replaces them.
        """
        if not other.hand_set:
            return self
        kept = HandSet()
        if self.network_shape == other.network_shape and not self.replaces_start_of(other, "network"):
            kept = kept.updated(*other.hand_set.within(slice(0, other.unit_slice.start), 0))
        if self.units_shape == other.units_shape and not self.replaces_start_of(other, "competitive"):
            kept = kept.updated(*other.hand_set.within(other.unit_slice, self.unit_slice.start))
        return replace(self, hand_set=kept)

    def replaces_start_of(self, other: "Model", section: str) -> bool:
        """Whether the "network" or the "competitive" layer is asked to start in another way."""
        keys = ("network.init", "network.start") if section == "network" else ("competitive.start",)
        return any(self.experiment.value(key) != other.experiment.value(key) for key in keys)

    def experiment_starting_from(self, values: Floats) -> Experiment:
        """The experiment, with these weights, biases and positions given as its start if they differ."""
        differs, given = values != self.starting_values(), dict[str, Any]()
        if differs[: self.unit_slice.start].any():
            given["network.start"] = [
                {"weights": layer.matrix(values), "biases": values[layer.biases]}
                for layer in self.network.layers
            ]
        if differs[self.unit_slice].any():
            given["competitive.start"] = self.units(values)
        return self.experiment.changed(given)

    @classmethod
    def _build(cls, experiment: Experiment, dataset: Dataset, earlier: "Model | None") -> Self:
        network, competitive = defaults.learners(experiment, dataset)
        training = experiment.training
        data = for_data(
            experiment.data,
            dataset,
            defaults.data_seed(experiment),
            supervised=network is not None,
            stops_early=training.early_stopping,
        )
        if network:
            network, training = defaults.for_network(network, training, dataset)
        output = network.output if network else None
        if earlier and _splitting(
            earlier.settings.data, earlier.settings.value("network.output")
        ) == _splitting(data, output):
            split, preprocessing = earlier.split, earlier.preprocessing
        else:
            split, earlier = split_rows(dataset, data), None
            scale_target = bool(data.standardize) and dataset.task == "regression" and output == "linear"
            preprocessing = Preprocessing.fit(
                dataset,
                split["train"],
                inputs=bool(data.standardize),
                target=scale_target,
                derived=data.derived,
            )
        parts = (
            earlier.parts
            if earlier and earlier.settings.data == data
            else prepare(dataset, data, split, preprocessing)
        )

        count, architecture = len(parts["train"]), None
        training = defaults.for_training(training, data, count)
        if network:
            classes = len(dataset.classes)
            outputs = classes if classes > 2 or output == "softmax" else 1
            architecture = Architecture.of(network, preprocessing.names, outputs)
        if competitive:
            competitive = defaults.for_competitive(competitive, not network, count, preprocessing.base_inputs)
        if training.learning_rate == "auto":
            rate = automatic_rate(training, network, architecture, parts["train"])
            training = with_automatic(training, learning_rate=rate)
        sections = {"data": data, "network": network, "training": training, "competitive": competitive}
        model = cls(
            experiment,
            experiment.model_copy(update=sections),
            dataset,
            preprocessing,
            parts,
            architecture,
            split,
        )
        model._check()
        return model

    def _check(self) -> None:
        if self.stops_early and "validation" not in self.parts:
            raise StudioError(
                "training.early_stopping needs validation rows: data.validation must be above 0."
            )
        most = LARGEST_TRACE // bytes_per_row(self.architecture) if self.architecture else 1
        if self.batch_size > most:
            raise StudioError(
                f"training.batch_size: the trace of {self.batch_size:,} rows through this network would pass "
                f"the limit of {LARGEST_TRACE // 2**20} MB. It must be at most {most:,}."
            )

    def _with_usable_batches(self) -> Self:
        """Not part of `_check`, because format 1 holds runs that break this rule, and they must open."""
        if self.batch_size == 1 and self.architecture and self.architecture.layers[0].normalized:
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
    def train(self) -> Part:
        return self.parts["train"]

    @cached_property
    def curve_parts(self) -> Mapping[PartName, Part]:
        return {name: part.sample(CURVE_ROWS) for name, part in self.parts.items()}

    @property
    def stops_early(self) -> bool:
        return self.architecture is not None and self.settings.training.early_stopping

    @property
    def competes(self) -> bool:
        """Whether there is a competitive layer in which one unit wins. Hebb and Oja units do not."""
        return bool(self.settings.value("competitive.rule") == "winner")

    @cached_property
    def batch_size(self) -> int:
        size = self.settings.training.batch_size if self.architecture else 1
        return len(self.train) if isinstance(size, str) else min(size, len(self.train))

    @property
    def updates_per_epoch(self) -> int:
        return -(-len(self.train) // self.batch_size)

    @property
    def unit_count(self) -> int:
        return int(self.settings.competitive.units) if self.settings.competitive else 0

    @property
    def unit_slice(self) -> slice:
        """Where the competitive units' positions are in the values: after the network's."""
        start = self.architecture.value_count if self.architecture else 0
        return slice(start, start + self.unit_count * self.preprocessing.base_inputs)

    @property
    def network_shape(self) -> tuple[tuple[int, int, int], ...]:
        """Each layer's inputs, units and end in the values. Equal shapes give an index one meaning."""
        layers = self.architecture.layers if self.architecture else ()
        return tuple((layer.inputs, layer.units, layer.parameters.stop) for layer in layers)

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
        """Weights below this cannot overflow the loss or its gradient. Beyond it a run has diverged."""
        return float(10 ** (100 // max(2, len(self.architecture.layers) if self.architecture else 0)))

    def starting_values(self) -> Floats:
        seed, values = self.settings.seed, np.zeros(self.unit_slice.stop)
        if network := self.settings.network:
            values[: self.unit_slice.start] = self.network.starting_values(
                network, generator(seed, Purpose.START)
            )
        if competitive := self.settings.competitive:
            units, random = self.units(values), generator(seed, Purpose.UNITS)
            if competitive.start == "data":
                units[:] = random.choice(self.train.x, len(units), replace=False)[:, : units.shape[1]]
            else:
                units[:] = (
                    random.normal(0, 0.5, units.shape) if competitive.start == "random" else competitive.start
                )
        if not np.abs(values).max() < self.largest_value:
            raise StudioError(f"Starting weights must be smaller than {self.largest_value:g}.")
        return values

    def differences(self, other: "Model") -> dict[str, Any]:
        """The decided settings in which `other` differs, with its values."""
        theirs = {key: other.settings.value(key) for key in settings_of(Experiment)}
        return {key: value for key, value in theirs.items() if value != self.settings.value(key)}

    def continues_as(self, other: "Model") -> bool:
        """Whether a run can switch to `other` without starting again."""
        return other.dataset is self.dataset and all(
            settings_of(Experiment)[key].live for key in self.differences(other)
        )

    def without_held_out(self) -> Self:
        return replace(self, parts={name: part for name, part in self.parts.items() if name != "held_out"})

    def with_held_out(self) -> Self:
        """Built afresh on the same rows, since a sealed snapshot's model lacks that part."""
        return replace(self._build(self.experiment, self.dataset, None), hand_set=self.hand_set)


def _splitting(data: DataSettings, output: str | None) -> tuple[object, ...]:
    """All that the split and the scaling depend on. Drawing changes neither."""
    return data.model_copy(update={"added": (), "erased": ()}), output
