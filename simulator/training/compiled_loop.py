"""The buffers and settings that the compiled loop needs for one model."""

import math
from typing import Any

import numpy as np

from simulator.base.arrays import Floats, Integers, in_precision
from simulator.engine import competitive, loop, passes
from simulator.engine.blas import one_blas_thread
from simulator.engine.compiled import Record
from simulator.engine.operations.record import blank_records
from simulator.model.defaults import map_columns
from simulator.model.model import Model
from simulator.model.scheduled_rates import schedule_of
from simulator.model.workspace import PassWorkspace
from simulator.training.parameter_groups import parameter_groups
from simulator.training.state import State

CHEAP_EVALUATION = 20_000  # multiply-adds; below this, the curves follow every early update
NEVER = 2**61  # an update or an epoch that no run reaches


def _settings(model: Model) -> Record:
    """A model's settings, as the record of numbers that compiled code reads."""
    record = np.zeros(1, loop.SETTINGS)[0]
    training = model.settings.training
    record["seed"] = model.settings.seed
    record["shuffle"] = training.shuffle
    record["batch_size"] = model.batch_size
    record["largest_value"] = model.largest_value
    cheap = len(model.train) * model.unit_slice.stop < CHEAP_EVALUATION
    record["coarse_gap"] = 1 if cheap else 2 ** int(math.log2(model.updates_per_epoch))
    record["input_noise"] = 0.0 if model.dataset.symbols else training.input_noise  # a symbol is no quantity
    record["sums_rows"] = training.reduction == "sum"
    record["clip"] = 0.0 if training.clip == "none" else training.clip
    record["discount"] = training.discount if model.learns_by_td else 0.0
    record["schedule"] = schedule_of(training)
    if model.dataset.image_shape and model.is_augmented:
        flips = (training.flip in (one_way, "both") for one_way in ("horizontal", "vertical"))
        record["augmentation"] = (
            *model.dataset.image_shape,
            training.shift,
            *flips,
            model.dataset.autoencoder,
        )
    if layer := model.settings.competitive:
        record["competitive_schedule"] = schedule_of(layer)
        record["competitive"] = (
            competitive.NAMES.index(layer.rule),
            layer.frequency_sensitive,
            0 if layer.map == "none" else map_columns(layer),
            layer.learning_rate,
            math.inf if layer.half_life == "never" else layer.half_life,
            layer.leak,
            layer.radius,
            layer.radius_half_life,
        )
    return record


class CompiledLoop:
    """Calls the engine's training loop for one model. Afterwards its buffers hold the last update's trace."""

    def __init__(
        self, model: Model, sample_capacity: int = 0, *, network_only: bool = False, precision: str = ""
    ) -> None:
        """`precision` is by default the model's own."""
        self.model = model
        self.precision = precision = precision or model.precision
        self.settings = _settings(model)
        if model.unit_count and not network_only:
            self.settings["present"] = competitive.present.address
        network = model.architecture
        self.workspace = PassWorkspace(network, model.batch_size, precision=precision) if network else None
        self.gradient = self.workspace.gradient if self.workspace else np.zeros(0)
        self.applied = np.zeros_like(self.gradient) if self.settings["clip"] else self.gradient
        self.groups = parameter_groups(model)
        self.order = np.zeros(len(model.train), np.int64)
        self.counters = np.array([-1, 0, 0, 0])  # see engine/loop.py; −1 says that no order is drawn yet
        self._samples = np.empty((sample_capacity, 2 + model.unit_slice.stop))
        tapes = blank_records(0), blank_records(0)
        if self.workspace:
            layout = self.workspace.layout
            tapes = layout.forward[:-1], layout.backward
            self.settings["batch_x"] = layout.starts[self.workspace.tape.x]
            self.settings["batch_y"] = layout.starts[self.workspace.tape.y]
            self.settings["output"] = layout.starts[model.network.layers[-1].output]
        rows = model.train
        next_x = rows.x if rows.next_x is None else rows.next_x
        steps = passes.STEPS[precision]
        self._fixed: tuple[Any, ...] = (
            self.settings,
            steps,
            *tapes,
            self.groups,
            rows.x,
            rows.targets,
            next_x,
        )
        self._buffers: tuple[Any, ...] = (
            self.counters,
            self.order,
            self.workspace.trace if self.workspace else np.zeros(0),
            self.applied,
            np.zeros((3, model.unit_count)),  # the competition's scratch space
            self._samples,
        )

    def train(self, state: State, until: int, sample_after: int = NEVER) -> bool:
        """Train in place, to update `until` or until the samples are full.

        False means that an update diverged, and left `state` unusable except for its clock.
        """
        # A state is float64, which holds any float32 exactly. So the copies there and back lose nothing.
        of_network = state.values[: self.model.unit_slice.start], state.velocity, state.square
        working = [in_precision(each, self.precision) for each in of_network]
        moving = (*working, self.model.units(state.values), state.clock, state.previous, state.wins)
        with one_blas_thread:
            finite = loop.train[self.precision](until, sample_after, *self._fixed, *moving, *self._buffers)
        for own, trained in zip(of_network, working, strict=True):
            own[:] = trained
        return bool(finite)

    @property
    def samples_full(self) -> bool:
        return bool(self.counters[loop.SAMPLES] == len(self._samples))

    def take_samples(self) -> Floats:
        """The rows (update, epoch, *values) since the last call; valid until the next `train`."""
        count = self.counters[loop.SAMPLES]
        self.counters[loop.SAMPLES] = 0
        return self._samples[:count]

    def last_batch(self, offset: int) -> Integers:
        """The training rows of the last update, which began at `offset` in its epoch."""
        return self.order[offset : offset + self.counters[loop.ROWS]]
