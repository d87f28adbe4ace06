"""Embeddings, layer norm, attention's products, and slices, as NumPy. A sequence is [example, step, unit]."""

import math

from simulator.base.arrays import Floats
from simulator.engine.operations.batch_norm import EPSILON
from simulator.export.numpy_code.operations import OperationCode
from simulator.export.numpy_code.repeats import turn_of
from simulator.layers.tape import SEQUENCE, VECTOR, Operation
from simulator.training.trace import Trace


class LookupCode(OperationCode):
    """Each symbol's row of a table. The role "biases" is the table of positions."""

    def forward(self) -> None:
        rows = f"{self.name('weights')}[{self.name('x')}]"
        self.result(f"{rows} + {self.name('biases')}" if "biases" in self.op.blocks else rows)

    def backward(self, error: str) -> dict[str, str]:
        symbols = f"range({self.op.blocks['weights'].shape[0]})"
        return {
            "weights": f"np.array([{error}[{self.name('x')} == symbol].sum(axis=0) for symbol in {symbols}])",
            "biases": f"{error}.sum(axis=0)",
        }


class LayerNormCode(OperationCode):
    """Each step standardized over its own units."""

    def forward(self) -> None:
        code, x, axis = self.code, self.name("x"), self.over_units
        mean, deviation, normal = self.name("mean"), self.name("deviation"), self.name("normal")
        code.add(f"{mean} = {x}.mean({axis})")
        code.add(f"{deviation} = np.sqrt({x}.var({axis}) + {EPSILON})")
        code.add(f"{normal} = ({x} - {mean}) / {deviation}")
        self.result(f"{self.name('scale')} * {normal} + {self.name('shift')}")

    def backward(self, error: str) -> dict[str, str]:
        def scaled_error(op: Operation, trace: Trace) -> Floats:
            scale = op.blocks["scale"].of(trace.before.values)
            return self.code.notation.sign * scale * trace.workspace.error(op.out)

        normal, axis = self.name("normal"), self.over_units
        g = self.names.extra(self.op, "dnormal", f"the error of {normal}", scaled_error)
        self.code.add(f"{g} = {self.name('scale')} * {error}")
        coupling = f"{g}.mean({axis}) - {normal} * ({g} * {normal}).mean({axis})"
        return {
            "x": f"({g} - {coupling}) / {self.name('deviation')}",
            "scale": f"({error} * {normal}).sum({self.over_examples})",
            "shift": f"{error}.sum({self.over_examples})",
        }


class ProductCode(OperationCode):
    """The product of two matrices that each example has of its own."""

    def forward(self) -> None:
        x, y = self.name("x"), self.name("y")
        self.result(self._product(x, _transposed(y) if self.op.settings["transposed"] else y))

    def backward(self, error: str) -> dict[str, str]:
        x, y = self.name("x"), self.name("y")
        if self.op.settings["transposed"]:
            return {"x": self._product(error, y), "y": self._product(_transposed(error), x)}
        return {"x": self._product(error, _transposed(y)), "y": self._product(_transposed(x), error)}

    def _product(self, left: str, right: str) -> str:
        factor, size = self.op.settings["factor"], self.op.inputs["x"].units
        if factor == 1:
            return f"{left} @ {right}"
        return f"{left} @ {right} " + (
            f"/ np.sqrt({size})" if factor == 1 / math.sqrt(size) else f"* {factor!r}"
        )


def _transposed(matrices: str) -> str:
    return f"{matrices}.swapaxes(1, 2)"


class PartCode(OperationCode):
    """One step of a sequence, a share of the units, or all the numbers as one vector."""

    def forward(self) -> None:
        self.result(self.name("x") + (".reshape(n, -1)" if self._flattens else self._index))

    def backward(self, error: str) -> dict[str, str]:
        names, whole = self.names, self.op.inputs["x"]
        if self._flattens:
            return {"x": f"{error}.reshape({self.name('x')}.shape)"}
        uses = [op for op, _ in self.model.network.tape.uses_of(whole)]
        is_across_turns = names.repeat_of(self.op.out) is not names.repeat_of(whole)
        if not (is_across_turns or self._is_step) and sum(op.out.units for op in uses) == whole.units:
            if self.op is not uses[0]:  # the backward pass comes to that one last
                return {}
            parts = [names.error(op.out) for op in sorted(uses, key=lambda op: op.settings["from_column"])]
            return {"x": f"np.concatenate([{', '.join(parts)}], axis=-1)"}
        if self.op is [op for op in uses if turn_of(op.out) == turn_of(self.op.out)][-1]:
            add = self.code.add_before_loop if is_across_turns else self.code.add
            add(f"{names.error(whole)} = np.zeros({self.name('x')}.shape)")
        self.code.add(f"{names.error(whole)}{self._index} = {self.tidied(error)}")
        return {}

    @property
    def _flattens(self) -> bool:
        return self.op.out.size == self.op.inputs["x"].size

    @property
    def _is_step(self) -> bool:
        return self.op.inputs["x"].axes == SEQUENCE and self.op.out.axes == VECTOR

    @property
    def _index(self) -> str:
        """Where the part is in the whole."""
        op, whole = self.op, self.op.inputs["x"]
        repeat, first = self.names.repeat_of(op.out), int(op.settings["from_column"])
        if self._is_step:
            step = first // whole.units
            if repeat:
                return f"[:, {repeat.index(step)}]"
            return f"[:, {-1 if step == whole.shape[0] - 1 else step}]"
        starts = [int(each.settings["from_column"]) for each in self.names.copies_of(op)]
        if not repeat or starts[0] == starts[-1]:
            return f"[..., {first}:{first + op.out.units}]"
        return _slice_of_turn(repeat.counter, first, starts[1] - starts[0], op.out.units)


class JoinCode(OperationCode):
    """Vectors as the steps of a sequence, or sequences side by side. They are the turns of a loop."""

    def forward(self) -> None:
        repeat = self.names.repeat_of(self.op.inputs["0"])
        parts = (
            f"{self.name('0')} {repeat.each_turn}" if repeat else ", ".join(map(self.name, self.op.inputs))
        )
        self.result(f"np.stack([{parts}], axis=1)" if self._stacks else f"np.concatenate([{parts}], axis=-1)")

    def backward(self, error: str) -> dict[str, str]:
        first = self.op.inputs["0"]
        if repeat := self.names.repeat_of(first):
            of_turn = _slice_of_turn(repeat.counter, 0, first.units, first.units)
            return {"0": error + (f"[:, {repeat.counter}]" if self._stacks else of_turn)}
        return {
            role: error
            + (f"[:, {at}]" if self._stacks else f"[..., {at * first.units}:{(at + 1) * first.units}]")
            for at, role in enumerate(self.op.inputs)
        }

    @property
    def _stacks(self) -> bool:
        return self.op.inputs["0"].axes == VECTOR


def _slice_of_turn(counter: str, first: int, pitch: int, units: int) -> str:
    """The index of so many units, which move on by `pitch` in each turn of a loop."""
    moved = f"{pitch} * {counter}"
    return f"[..., {f'{moved} + {first}' if first else moved} : {moved} + {first + units}]"
