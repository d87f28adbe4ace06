"""A whole layer's passes, for the whole batch, as matrices."""

import numpy as np

from simulator.analysis.gradients.slopes import slope
from simulator.analysis.inspector.arithmetic import Call, Expression, MatrixTerm, Operation, Step, Term
from simulator.analysis.inspector.chain_rule import loss_factor
from simulator.analysis.inspector.forward import FUNCTIONS, UnitContext, targets
from simulator.base.arrays import Floats
from simulator.base.wording import name_of
from simulator.model.workspace import Plane
from simulator.training.trace import Trace


def _step(sentence: str, formula: str, expression: Expression, result: MatrixTerm) -> Step:
    return Step("matrices", sentence, f"{result.symbol} = {formula}", expression, result)


def _each(*factors: Expression) -> Expression:
    return Operation("⊙", factors)


def _dot(left: MatrixTerm, right: MatrixTerm) -> Expression:
    return Operation("·", (left, right))


class _Layer:
    """Marks the followed row, the unit and the source of a weight in each matrix."""

    def __init__(self, context: UnitContext, trace: Trace, source: int | None) -> None:
        self.context, self.trace, self.source, self.layer = context, trace, source, context.layer
        self.inputs = context.workspace.inputs(context.layer.index)
        self.net = self.plane("U", "scaled and shifted", "u") if context.layer.normalized else self.sums
        self.keep = [self.plane("K", "mask", "keep")] * context.layer.masked

    def by_row(self, symbol: str, name: str, values: Floats) -> MatrixTerm:
        return MatrixTerm(symbol, name, values, (self.context.slot, self.context.unit), ("examples", "units"))

    def by_unit(self, symbol: str, name: str, values: Floats) -> MatrixTerm:
        return MatrixTerm(symbol, name, values[None], (None, self.context.unit), ("one row", "units"))

    def numbers(self, plane: Plane) -> Floats:
        return self.context.workspace.plane(self.layer.index, plane)

    def plane(self, symbol: str, name: str, plane: Plane) -> MatrixTerm:
        return self.by_row(symbol, name, self.numbers(plane))

    @property
    def sums(self) -> MatrixTerm:
        return self.plane("Z", "sums", "z")

    @property
    def slopes(self) -> MatrixTerm:
        values = slope(self.layer.activation, self.numbers("u"), self.numbers("h"))
        return self.by_row(f"f'({self.net.symbol})", "slopes", values)

    @property
    def gain(self) -> MatrixTerm:
        deviations = self.context.workspace.per_unit(self.layer.index, "deviation")
        return self.by_unit(r"\gamma / \sigma", "gains", self.context.values[self.layer.scale] / deviations)

    def forward(self) -> list[Step]:
        context, layer = self.context, self.layer
        inputs = MatrixTerm("A", "inputs", self.inputs, (context.slot, None), ("examples", "inputs"))
        weights = MatrixTerm(
            "W", "weights", layer.matrix(context.values), (None, context.unit), ("inputs", "units")
        )
        total = _dot(inputs, weights)
        if layer.biased:
            total += self.by_unit("b", "biases", context.values[layer.biases])
        sentence = f"{layer.name}, forward: a row for each example, a column for each unit."
        steps = [_step(sentence, "A W" + " + b" * layer.biased, total, self.sums)]
        if layer.normalized:
            means = self.by_unit(r"\mu", "means", context.workspace.per_unit(layer.index, "mean"))
            shifted = _each(self.sums - means, self.gain) + self.by_unit(
                r"\beta", "shifts", context.values[layer.shift]
            )
            formula = r"(Z - \mu) \odot \gamma / \sigma + \beta"
            steps.append(_step("Batch norm works down each column.", formula, shifted, self.net))
        out = _each(
            *self.keep, Call(f"{name_of(layer.activation)}(", FUNCTIONS[layer.activation][0], self.net)
        )
        if layer.residual:
            out += self.by_row("A", "skip connection", self.inputs)
        formula = r"K \odot " * layer.masked + f"f({self.net.symbol})" + " + A" * layer.residual
        result = self.plane(r"\hat{Y}" if context.is_output else "A'", "outputs", "a")
        return [*steps, _step(f"{layer.name}'s outputs, for the whole batch.", formula, out, result)]

    def _output_errors(self) -> tuple[str, Expression]:
        loss, units = self.trace.model.settings.training.loss, self.layer.units
        errors = self.plane(r"\hat{Y}", "outputs", "a") - self.by_row(
            "T", "targets", targets(self.trace.y, units)
        )
        formula, factor = r"\hat{Y} - T", loss_factor(loss, units)
        if factor != 1:
            errors, formula = Term("c", "from the loss", factor) * errors, rf"c \, ({formula})"
        if loss != "cross_entropy" and self.layer.activation == "sigmoid":
            return (formula if factor != 1 else f"({formula})") + r" \odot f'(Z)", _each(errors, self.slopes)
        return formula, errors

    def _hidden_errors(self) -> tuple[str, Expression]:
        context = self.context
        above = self.trace.model.network.layers[self.layer.index + 1]
        dz, transposed = context.workspace.plane(above.index, "dz"), above.matrix(context.values).T
        gathered = _dot(
            MatrixTerm("dZ'", "errors above", dz, (context.slot, None), ("examples", "units above")),
            MatrixTerm(
                r"{W'}^{\top}", "weights above", transposed, (None, context.unit), ("units above", "units")
            ),
        )
        if above.residual:
            gathered += self.by_row("dA'", "round the skip", context.workspace.plane(above.index, "da"))
        formula = r"(dZ' \, {W'}^{\top}" + " + dA'" * above.residual + rf") \odot {self.slopes.symbol}"
        grouped = gathered if above.residual else Call("(", np.asarray, gathered)
        return formula + r" \odot K" * self.layer.masked, _each(grouped, self.slopes, *self.keep)

    def backward(self) -> list[Step]:
        context, layer, dz = self.context, self.layer, self.plane("dZ", "errors", "dz")
        du = self.plane("dU", "errors at U", "du") if layer.normalized else dz
        formula, errors = self._output_errors() if context.is_output else self._hidden_errors()
        steps = [_step(f"{layer.name}, backward: every unit's error for every example.", formula, errors, du)]
        if layer.normalized:
            normal = self.numbers("normal")
            coupling = (du.value.mean(0) + normal * (du.value * normal).mean(0)) * (len(normal) > 1)
            formula = r"(dU - C) \odot \gamma / \sigma, \quad "
            formula += r"C = \overline{dU} + \hat{Z} \odot \overline{dU \odot \hat{Z}}"
            through = _each(du - self.by_row("C", "coupling", coupling), self.gain)
            steps.append(_step("Batch norm couples the rows.", formula, through, dz))
        product = _dot(
            MatrixTerm(r"A^{\top}", "inputs", self.inputs.T, (self.source, None), ("inputs", "examples")),
            MatrixTerm("dZ", "errors", dz.value, (None, context.unit), ("examples", "units")),
        )
        mean = product / Term("m", "rows", len(dz.value))
        gradients = layer.matrix(self.trace.gradient)
        gradient = MatrixTerm("dW", "gradients", gradients, (self.source, context.unit), ("inputs", "units"))
        sentence = f"{layer.name}'s gradients: one product sums over the examples."
        return [*steps, _step(sentence, r"A^{\top} dZ \, / \, m", mean, gradient)]


def matrix_steps(context: UnitContext, trace: Trace, source: int | None) -> list[Step]:
    layer = _Layer(context, trace, source)
    return [*layer.forward(), *layer.backward()]
