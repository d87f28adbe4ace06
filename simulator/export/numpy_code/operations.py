"""The commonest operations as NumPy: each one's forward lines, beside its shares of the backward pass.

`forward` writes lines. `backward` is given the name of the result's error, and returns an expression for
each operand's share of it, by role. `passes.py` adds up the shares, so nothing here knows of other uses.
"""

from dataclasses import dataclass

import numpy as np

from simulator.base.arrays import Floats
from simulator.engine.functions import COMBINATIONS, FUNCTIONS
from simulator.engine.operations import batch_norm
from simulator.export.numpy_code.expressions import as_factor, substituted, tidied, times
from simulator.export.numpy_code.listing import Listing
from simulator.export.numpy_code.names import TapeNames
from simulator.export.repeating import has_batch_of_one
from simulator.layers.tape import MAPS, SEQUENCE, SYMBOLS, VECTOR, Operation
from simulator.model.model import Model
from simulator.training.trace import Trace


@dataclass(frozen=True)
class OperationCode:
    """Writes one operation. The code's `n` is the number of examples in the batch."""

    op: Operation
    code: Listing
    names: TapeNames
    model: Model
    training: bool  # False for the pass that only scores, with no dropout and no batch statistics

    def forward(self) -> None:
        raise NotImplementedError

    def backward(self, error: str) -> dict[str, str]:
        raise NotImplementedError(f"no error passes back through {self.op.kind}")

    def name(self, role: str) -> str:
        """The name of an operand, or of the result ("out")."""
        op = self.op
        return self.names.of(op.blocks.get(role) or {**op.inputs, **op.others, "out": op.out}[role])

    def result(self, expression: str) -> None:
        if self.names.is_inline(self.op.out):
            self.names.stand_for(self.op.out, expression)
        else:
            self.code.add(f"{self.name('out')} = {self.tidied(expression)}")

    def tidied(self, expression: str) -> str:
        """Within a step, without the brackets that came with its operands' own expressions."""
        return expression if self.op.out.step is None else tidied(expression)

    @property
    def over_examples(self) -> str:
        """The arguments of a sum or a mean that leaves a number for each unit, or for each map."""
        if self.op.out.axes == VECTOR:
            return self.code.either("axis=0", "axis=1, keepdims=True")
        return "axis=(0, 2, 3), keepdims=True" if self.op.out.axes == MAPS else "axis=(0, 1)"

    @property
    def over_units(self) -> str:
        """The arguments of a sum or a maximum that leaves a number for each example, or for each step."""
        return self.code.either(f"axis={len(self.op.out.shape)}, keepdims=True", "axis=0")


class AffineCode(OperationCode):
    """The weighted sum."""

    def forward(self) -> None:
        x, weights = self.name("x"), self.name("weights")
        product = self.code.either(f"{x} @ {weights}", f"{weights} @ {x}")
        self.result(f"{product} + {self.name('biases')}" if "biases" in self.op.blocks else product)

    def backward(self, error: str) -> dict[str, str]:
        x, weights = self.name("x"), self.name("weights")
        gradient = self.code.either(f"{x}.T @ {error}", f"{error} @ {x}.T")
        if self.op.out.axes == SEQUENCE:  # a sum over the steps as well as the examples
            gradient = f'np.einsum("nti,ntj->ij", {x}, {error}, optimize=True)'
        return {
            "x": self.code.either(f"{error} @ {weights}.T", f"{weights}.T @ {error}"),
            "weights": gradient,
            "biases": f"{error}.sum({self.over_examples})",
        }


class FunctionCode(OperationCode):
    """A function of one number. Its text is in its row of `FUNCTIONS`."""

    def forward(self) -> None:
        z = self.name("x")
        value = substituted(FUNCTIONS[self.op.function].numpy, z=z)
        at_zero = self.op.settings.get("at_zero")
        self.result(value if at_zero is None else f"np.where({z} == 0, {at_zero!r}, {value})")

    def backward(self, error: str) -> dict[str, str]:
        slope = substituted(FUNCTIONS[self.op.function].slope_numpy, z=self.name("x"), a=self.name("out"))
        return {"x": times(error, slope)}


class CombineCode(OperationCode):
    """Two tensors, number by number. Its text is in its row of `COMBINATIONS`."""

    def _texts(self) -> list[str]:
        texts = COMBINATIONS[self.op.function].numpy
        return [substituted(each, x=self.name("x"), y=self.name("y")) for each in texts]

    def forward(self) -> None:
        self.result(self._texts()[0])

    def backward(self, error: str) -> dict[str, str]:
        _, by_x, by_y = self._texts()
        if self.op.function == "power" and self.op.inputs["y"].constant:  # it needs no guard against 0
            by_x = f"{self.name('y')} * {self.name('x')} ** ({self.name('y')} - 1)"
        return {"x": times(error, by_x), "y": times(error, by_y)}


class SoftmaxCode(OperationCode):
    """Shares that add up to 1."""

    def forward(self) -> None:
        code, op, z = self.code, self.op, self.name("x")

        def exponentials(op: Operation, trace: Trace) -> Floats:
            shares = trace.workspace.value(op.out)
            return code.oriented(shares / shares.max(axis=-1, keepdims=True))

        def earlier_scores(op: Operation, trace: Trace) -> Floats:
            return np.where(np.tri(op.out.units), trace.workspace.value(op.inputs["x"]), -np.inf)

        if op.settings.get("causal"):
            scores = z
            z = self.names.extra(op, "earlier", "the scores, with −∞ for later steps", earlier_scores)
            code.add(f"{z} = np.where(np.tri({op.out.units}), {scores}, -np.inf)  # no step looks ahead")
        e = self.names.extra(op, "e", "exponentials, with the largest sum taken off first", exponentials)
        code.add(f"{e} = np.exp({z} - {z}.max({self.over_units}))")
        self.result(f"{e} / {e}.sum({self.over_units})")

    def backward(self, error: str) -> dict[str, str]:
        a = self.name("out")
        return {"x": f"{a} * ({error} - ({a} * {error}).sum({self.over_units}))"}


class BatchNormCode(OperationCode):
    """Batch normalization. A last batch of one row has no spread, and so takes the running statistics."""

    def forward(self) -> None:
        code, z = self.code, self.name("x")
        mean, variance = self.name("running_mean"), self.name("running_variance")
        if self.training:
            mean, variance = self._batch_statistics(mean, variance)
        deviation, normal = self.name("deviation"), self.name("normal")
        code.add(f"{deviation} = np.sqrt({variance} + {batch_norm.EPSILON})")
        code.add(f"{normal} = ({z} - {mean}) / {deviation}")
        self.result(f"{self.name('scale')} * {normal} + {self.name('shift')}")

    def _batch_statistics(self, running_mean: str, running_variance: str) -> tuple[str, str]:
        """Write the batch's mean and variance, and the lines that move their running averages."""
        code, op, z = self.code, self.op, self.name("x")

        def variances(op: Operation, trace: Trace) -> Floats:
            sums = trace.workspace.value(op.inputs["x"])
            by_unit = sums.swapaxes(0, 1).reshape(op.out.units, -1)
            running = op.blocks["running_variance"].of(trace.before.values)
            return self.names.per_unit(op, by_unit.var(axis=1) if len(sums) > 1 else running)

        mean = self.name("mean")
        variance = self.names.extra(op, "variance", "variance", variances)
        for name, method, running in ((mean, "mean", running_mean), (variance, "var", running_variance)):
            fallback = f" if n > 1 else {running}" if has_batch_of_one(self.model) else ""
            code.add(f"{name} = {z}.{method}({self.over_examples}){fallback}")
        cells = op.out.size // op.out.units
        count = "n" if cells == 1 else f"n * {cells}"
        divisor = f"max({count} - 1, 1)" if has_batch_of_one(self.model) else f"({count} - 1)"
        unbiased = f"{variance} * {count} / {divisor}"
        if has_batch_of_one(self.model) and cells > 1:
            unbiased = f"({unbiased} if n > 1 else {variance})"
        for running, latest in ((running_mean, mean), (running_variance, unbiased)):
            code.add(f"{running} += {batch_norm.MOMENTUM} * ({latest} - {running})")
        return mean, variance

    def backward(self, error: str) -> dict[str, str]:
        normal, axis = self.name("normal"), self.over_examples
        coupling = f"({error}.mean({axis}) + {normal} * ({error} * {normal}).mean({axis}))"
        if has_batch_of_one(self.model):
            coupling = f"(n > 1) * {coupling}"
        return {
            "x": f"{self.name('scale')} / {self.name('deviation')} * ({error} - {coupling})",
            "scale": f"({error} * {normal}).sum({axis})",
            "shift": f"{error}.sum({axis})",
        }


class MaskCode(OperationCode):
    """What dropout and silencing multiply by."""

    def forward(self) -> None:
        op = self.op
        dropout = op.settings["dropout"] if self.training else 0.0
        shape = self.code.either(f"(n, {', '.join(map(str, op.out.shape))})", f"({op.out.size}, n)")
        mask = f"(rng.random({shape}) >= {dropout!r}) / (1 - {dropout!r})" if dropout else f"np.ones({shape})"
        if self.model.network.layers[op.layer].silenced:
            mask += f" * {self.names.constant('enabled', '0 for a silenced unit', op.others['enabled'])}"
        self.result(mask)


class EncodeCode(OperationCode):
    """Classes as targets, or symbols as one-hot inputs."""

    def forward(self) -> None:
        if self.op.others["x"].axes == SYMBOLS:
            self.result(f"np.eye({self.op.out.units})[{self.name('x')}]")
            return
        classes = f"np.arange({self.op.out.units}){self.code.either('', '[:, None]')}"
        yes = classes if self.op.settings["one_of_many"] else "1"
        self.result(f"np.where({self.name('x')} == {yes}, 1.0, {self.op.settings['no']!r})")


@dataclass(frozen=True, slots=True)
class _LossText:
    """One output's loss and its derivative, of the sum z, the output a and the target t."""

    value: str
    derivative: str
    negated: str  # the derivative with the other sign
    remark: str = ""


_LOSSES = {
    "softmax_cross_entropy": _LossText(
        "t * (np.logaddexp.reduce(z, over_units) - z)", "a - t", "t - a", "-t log(a)"
    ),
    "cross_entropy": _LossText("np.logaddexp(0, z) - t * z", "a - t", "t - a", "-t log(a) - (1-t) log(1-a)"),
    "squared_error": _LossText("(a - t) ** 2", "2 * (a - t)", "2 * (t - a)"),
    "half_squared_error": _LossText("(a - t) ** 2 / 2", "a - t", "t - a"),
    "perceptron": _LossText("(a - t) * z", "a - t", "t - a"),
    "hinge": _LossText("np.maximum(0, 1 - t * z)", "-t * (t * z < 1)", "t * (t * z < 1)"),
}


class LossCode(OperationCode):
    """The batch's loss. The backward pass starts here, so this alone decides the sign of every error."""

    def _named(self, text: str) -> str:
        operands = {"z": self.name("x"), "a": self.name("y"), "t": self.name("targets")}
        return substituted(text, over_units=self.over_units, **operands)

    def forward(self) -> None:
        spec, text = self.model.network.loss, _LOSSES[self.op.function]
        each = self._named(text.value)
        if spec.sums_rows and self.training:  # a score is always a mean over the rows
            loss = f"np.sum({each}) / steps" if spec.steps else f"np.sum({each})"
        elif spec.outputs == 1 or not spec.sums_outputs:
            loss = f"np.mean({each})"
        else:
            loss = f"np.sum({each}) / {'(n * steps)' if spec.steps else 'n'}"
        remark = f"  # {self._named(text.remark)}" if text.remark else ""
        self.code.define("loss", "the batch's loss", lambda trace, _: trace.batch_loss)
        self.code.add(f"loss = {loss}{remark}")

    def backward(self, error: str) -> dict[str, str]:
        spec, text = self.model.network.loss, _LOSSES[self.op.function]
        share = self._named(text.derivative if self.code.notation.sign > 0 else text.negated)
        divisors = [str(spec.outputs)] if spec.outputs > 1 and not spec.sums_outputs else []
        if spec.steps:
            divisors.append("steps")
        return dict.fromkeys(self.op.inputs, " / ".join([as_factor(share), *divisors]) if divisors else share)
