"""The buffer that one pass through a network writes its tensors and their errors to."""

from functools import lru_cache

import numpy as np

from simulator.base.arrays import Floats, aligned_zeros, for_kernel
from simulator.base.errors import StudioError
from simulator.engine import passes
from simulator.engine.blas import one_blas_thread
from simulator.engine.operations.record import Records
from simulator.layers.tape import Tape, Tensor
from simulator.model.architecture import Architecture
from simulator.model.tape_layout import TapeLayout

_layout = lru_cache(maxsize=32)(TapeLayout)  # a workspace is made several times for each frame


@lru_cache(maxsize=8)
def bytes_per_row(architecture: Architecture) -> int:
    """The size of a workspace, for each row of its capacity."""
    fewer, more = (TapeLayout(architecture.tape, 0, rows).size for rows in (8, 16))
    return more - fewer  # eight rows of eight-byte numbers


class TapeWorkspace:
    """Holds every tensor of a pass of up to `capacity` rows along any tape. One thread uses it at a time."""

    def __init__(
        self, tape: Tape, capacity: int, parameter_count: int = 0, *, to_inputs: bool = False
    ) -> None:
        """With `to_inputs`, the backward pass goes on until the inputs have errors too."""
        self.tape = tape
        self.capacity = capacity
        self.rows = 0  # in the last pass
        self.layout = _layout(tape, parameter_count, capacity, to_inputs=to_inputs)
        self.trace = aligned_zeros(self.layout.size)
        self.gradient = self.trace[:parameter_count]
        for tensor in self.layout.constants:
            self.room_of(tensor)[:] = tensor.constant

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
        training = dropout_key is not None
        with one_blas_thread:
            passes.forward(records, self._checked(values), self.trace, self.rows, training, dropout_key or 0)

    def run_backward(self, values: Floats, records: Records | None = None) -> None:
        """Find the errors of the last pass, and the `gradient` of the sum of its rows' results.

        `records` stand in for the layout's own, to see what another backward pass would give.
        """
        self.error(self.tape.operations[-1].out)[:] = 1.0
        with one_blas_thread:
            steps = self.layout.backward if records is None else records
            passes.backward(steps, self._checked(values), self.trace, self.rows)

    def _checked(self, values: Floats) -> Floats:
        if len(values) < self.layout.value_count:
            raise ValueError("compiled code checks no bounds: too few values")
        return for_kernel(values)


class PassWorkspace(TapeWorkspace):
    """The workspace of a whole network, whose tensors can also be read by their layer and name."""

    def __init__(self, architecture: Architecture, capacity: int, *, to_inputs: bool = False) -> None:
        super().__init__(architecture.tape, capacity, architecture.parameter_count, to_inputs=to_inputs)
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
        passes.forward(self.layout.forward[-1:], np.zeros(0), self.trace, self.rows, False, 0)
        losses: Floats = self.plane(-1, "loss").reshape(self.rows, -1).sum(axis=1)
        return losses
