"""The buffer that one pass through a network writes its tensors and their errors to."""

import copy
from functools import lru_cache
from typing import Self

import numpy as np

from simulator.base.arrays import Floats, aligned_zeros, for_kernel
from simulator.base.errors import StudioError
from simulator.engine import passes
from simulator.engine.blas import one_blas_thread
from simulator.engine.operations.record import EVALUATION, Records
from simulator.layers.tape import Tape, Tensor
from simulator.model.architecture import Architecture
from simulator.model.kernels import load_steps
from simulator.model.tape_layout import TapeLayout


@lru_cache(maxsize=32)  # a workspace is made several times for each frame
def layout_of(tape: Tape, parameter_count: int, capacity: int, to_inputs: bool) -> TapeLayout:
    return TapeLayout(tape, parameter_count, capacity, to_inputs=to_inputs)


@lru_cache(maxsize=8)
def bytes_per_row(architecture: Architecture) -> int:
    """The size of a workspace, for each row of its capacity."""
    fewer, more = (TapeLayout(architecture.tape, 0, rows).size for rows in (16, 32))
    return (more - fewer) // 2  # sixteen rows of eight-byte numbers


class TapeWorkspace:
    """Holds every tensor of a pass of up to `capacity` rows along any tape. One thread uses it at a time."""

    def __init__(
        self,
        tape: Tape,
        capacity: int,
        parameter_count: int = 0,
        *,
        to_inputs: bool = False,
        precision: str = "float64",
    ) -> None:
        """With `to_inputs`, the backward pass goes on until the inputs have errors too.

        Only training and scoring run a workspace in float32. All else reads a copy, `in_float64`.
        """
        self.tape = tape
        self.capacity = capacity
        self.precision = precision  # that its numbers were computed in
        self.rows = 0  # in the last pass
        self.layout = layout_of(tape, parameter_count, capacity, to_inputs)
        load_steps(self.layout.kinds, precision)
        self.trace = aligned_zeros(self.layout.size, precision)
        self.gradient = self.trace[:parameter_count]
        for tensor in self.layout.constants:
            self.room_of(tensor)[:] = tensor.constant

    def in_float64(self) -> Self:
        """The same numbers in float64. They are copied only if they are in float32."""
        load_steps(self.layout.kinds, "float64")
        widened = copy.copy(self)
        widened.trace = self.trace.astype(np.float64, copy=False)
        widened.gradient = widened.trace[: len(self.gradient)]
        return widened

    def room_of(self, tensor: Tensor) -> Floats:
        """A view of a tensor with all `capacity` rows, to fill."""
        return self._view(tensor, self.layout.starts[tensor], self.capacity)

    def value(self, tensor: Tensor) -> Floats:
        """A (rows, *shape) view of the last pass. A tensor that the batch shares has no rows."""
        return self._view(tensor, self.layout.starts[tensor], self.rows)

    def has_error(self, tensor: Tensor) -> bool:
        """Whether the backward pass goes through a tensor. Cross-entropy's goes past ŷ, for one."""
        return tensor in self.layout.error_starts

    def error(self, tensor: Tensor) -> Floats:
        """The derivative of the rows' summed loss by a tensor, shaped like its value."""
        return self._view(tensor, self.layout.error_starts[tensor], self.rows)

    def _view(self, tensor: Tensor, start: int, rows: int) -> Floats:
        if not tensor.per_row:
            return self.trace[start : start + tensor.size].reshape(tensor.shape)
        return self.trace[start : start + rows * tensor.size].reshape(rows, *tensor.shape)

    def run_forward(
        self, values: Floats, x: Floats, dropout_key: int | None = None, y: Floats | None = None
    ) -> None:
        """Send rows along the tape. Only with their targets `y` does any loss mean anything.

        With a key this is a training pass: it drops that key's units, normalizes by the batch, and moves the
        running statistics in `values`.
        """
        if len(x) > self.capacity:
            raise ValueError("compiled code checks no bounds: too many rows")
        self.rows = len(x)
        self.value(self.tape.x)[:] = x.reshape(self.rows, *self.tape.x.shape)
        records = self.layout.forward
        if y is not None:
            self.value(self.tape.y)[:] = y.reshape(self.rows, *self.tape.y.shape)
        elif self.tape.operations[-1].kind == "loss":
            records = records[:-1]
        self.forward_steps(records, self._checked(values), dropout_key)

    def run_backward(self, values: Floats, records: Records | None = None) -> None:
        """Find the errors of the last pass, and the `gradient` of the sum of its rows' results.

        `records` stand in for the layout's own, to see what another backward pass would give.
        """
        self.error(self.tape.operations[-1].out)[:] = 1.0
        if records is None:
            records = self.layout.backward
        else:
            load_steps(frozenset(records["kind"].tolist()), "float64")
        self.backward_steps(records, self._checked(values))

    def forward_steps(self, records: Records, values: Floats, dropout_key: int | None = None) -> None:
        """Run some of the layout's forward records, on the trace as it is."""
        key = EVALUATION if dropout_key is None else dropout_key
        with one_blas_thread:
            passes.run_forward(passes.STEPS["float64"], records, values, self.trace, self.rows, key)

    def backward_steps(self, records: Records, values: Floats) -> None:
        """The same for backward records."""
        with one_blas_thread:
            passes.run_backward(passes.STEPS["float64"], records, values, self.trace, self.rows)

    def _checked(self, values: Floats) -> Floats:
        if len(values) < self.layout.value_count:
            raise ValueError("compiled code checks no bounds: too few values")
        return for_kernel(values)


class PassWorkspace(TapeWorkspace):
    """The workspace of a whole network, whose tensors can also be read by their layer and name."""

    def __init__(
        self,
        architecture: Architecture,
        capacity: int,
        *,
        to_inputs: bool = False,
        precision: str = "float64",
    ) -> None:
        tape, parameter_count = architecture.tape, architecture.parameter_count
        super().__init__(tape, capacity, parameter_count, to_inputs=to_inputs, precision=precision)
        self.architecture = architecture

    def plane(self, layer: int, name: str) -> Floats:
        """A view of a layer's tensor in the last pass, such as "z" or "a", or of its error, such as "dz"."""
        tensors = self.architecture.layers[layer].tensors
        if name in tensors:
            return self.value(tensors[name])
        errors = {f"d{own}": tensor for own, tensor in tensors.items() if self.has_error(tensor)}
        if name not in errors:
            raise StudioError(f'That layer has no "{name}". It has {", ".join((*tensors, *errors))}.')
        return self.error(errors[name])

    def inputs(self, layer: int | None = None) -> Floats:
        """A view of what the network, or one of its layers, received in the last pass."""
        return self.value(self.tape.x if layer is None else self.architecture.layers[layer].input)

    def forward(
        self, values: Floats, x: Floats, dropout_key: int | None = None, y: Floats | None = None
    ) -> Floats:
        """`run_forward`, which returns a view of the outputs."""
        self.run_forward(values, x, dropout_key, y)
        return self.value(self.architecture.layers[-1].output)

    def losses(self) -> Floats:
        """Each row's loss in the last pass. The training loop has no need of it, so it is found here."""
        self.forward_steps(self.layout.forward[-1:], np.zeros(0))
        losses: Floats = self.plane(-1, "loss").reshape(self.rows, -1).sum(axis=1)
        return losses
