"""A whole layer's passes, for the whole batch, as matrices."""

import numpy as np

from simulator.analysis.inspector.arithmetic import Call, Expression, Matrix, Operation, Step, Term
from simulator.analysis.inspector.chain_rule import loss_factor, slope
from simulator.analysis.inspector.forward import FUNCTIONS, Site, targets
from simulator.base.arrays import Floats
from simulator.base.wording import name_of
from simulator.model.workspace import Plane
from simulator.training.trace import Trace


def _step(sentence: str, formula: str, expression: Expression, result: Matrix) -> Step:
    return Step("matrices", sentence, f"{result.symbol} = {formula}", expression, result)


def _each(*factors: Expression) -> Expression:
    return Operation("⊙", factors)


def _dot(left: Matrix, right: Matrix) -> Expression:
    return Operation("·", (left, right))


class _Layer:
    """Marks the followed row, the unit and the source of a weight in each matrix."""

    def __init__(self, site: Site, trace: Trace, source: int | None) -> None:
        self.site, self.trace, self.source, self.layer = site, trace, source, site.layer
        self.inputs = site.workspace.inputs(site.layer.index)
        self.net = self.plane("U", "scaled and shifted", "u") if site.layer.normalized else self.sums
        self.keep = [self.plane("K", "mask", "keep")] * site.layer.masked

    def by_row(self, symbol: str, name: str, values: Floats) -> Matrix:
        return Matrix(symbol, name, values, (self.site.slot, self.site.unit), ("examples", "units"))

    def by_unit(self, symbol: str, name: str, values: Floats) -> Matrix:
        return Matrix(symbol, name, values[None], (None, self.site.unit), ("one row", "units"))

    def numbers(self, plane: Plane) -> Floats:
        return self.site.workspace.plane(self.layer.index, plane)

    def plane(self, symbol: str, name: str, plane: Plane) -> Matrix:
        return self.by_row(symbol, name, self.numbers(plane))

    @property
    def sums(self) -> Matrix:
        return self.plane("Z", "sums", "z")

    @property
    def slopes(self) -> Matrix:
        values = slope(self.layer.activation, self.numbers("u"), self.numbers("h"))
        return self.by_row(f"f'({self.net.symbol})", "slopes", values)

    @property
    def gain(self) -> Matrix:
        deviations = self.site.workspace.per_unit(self.layer.index, "deviation")
        return self.by_unit(r"\gamma / \sigma", "gains", self.site.values[self.layer.scale] / deviations)

    def forward(self) -> list[Step]:
        site, layer = self.site, self.layer
        inputs = Matrix("A", "inputs", self.inputs, (site.slot, None), ("examples", "inputs"))
        weights = Matrix("W", "weights", layer.matrix(site.values), (None, site.unit), ("inputs", "units"))
        total = _dot(inputs, weights)
        if layer.biased:
            total += self.by_unit("b", "biases", site.values[layer.biases])
        sentence = f"{layer.name}, forward: a row for each example, a column for each unit."
        steps = [_step(sentence, "A W" + " + b" * layer.biased, total, self.sums)]
        if layer.normalized:
            means = self.by_unit(r"\mu", "means", site.workspace.per_unit(layer.index, "mean"))
            shifted = _each(self.sums - means, self.gain) + self.by_unit(
                r"\beta", "shifts", site.values[layer.shift]
            )
            formula = r"(Z - \mu) \odot \gamma / \sigma + \beta"
            steps.append(_step("Batch norm works down each column.", formula, shifted, self.net))
        out = _each(
            *self.keep, Call(f"{name_of(layer.activation)}(", FUNCTIONS[layer.activation][0], self.net)
        )
        if layer.residual:
            out += self.by_row("A", "skip connection", self.inputs)
        formula = r"K \odot " * layer.masked + f"f({self.net.symbol})" + " + A" * layer.residual
        result = self.plane(r"\hat{Y}" if site.is_output else "A'", "outputs", "a")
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
        site = self.site
        above = self.trace.model.network.layers[self.layer.index + 1]
        dz, transposed = site.workspace.plane(above.index, "dz"), above.matrix(site.values).T
        gathered = _dot(
            Matrix("dZ'", "errors above", dz, (site.slot, None), ("examples", "units above")),
            Matrix(r"{W'}^{\top}", "weights above", transposed, (None, site.unit), ("units above", "units")),
        )
        if above.residual:
            gathered += self.by_row("dA'", "round the skip", site.workspace.plane(above.index, "da"))
        formula = r"(dZ' \, {W'}^{\top}" + " + dA'" * above.residual + rf") \odot {self.slopes.symbol}"
        grouped = gathered if above.residual else Call("(", np.asarray, gathered)
        return formula + r" \odot K" * self.layer.masked, _each(grouped, self.slopes, *self.keep)

    def backward(self) -> list[Step]:
        site, layer, dz = self.site, self.layer, self.plane("dZ", "errors", "dz")
        du = self.plane("dU", "errors at U", "du") if layer.normalized else dz
        formula, errors = self._output_errors() if site.is_output else self._hidden_errors()
        steps = [_step(f"{layer.name}, backward: every unit's error for every example.", formula, errors, du)]
        if layer.normalized:
            normal = self.numbers("normal")
            coupling = (du.value.mean(0) + normal * (du.value * normal).mean(0)) * (len(normal) > 1)
            formula = r"(dU - C) \odot \gamma / \sigma, \quad "
            formula += r"C = \overline{dU} + \hat{Z} \odot \overline{dU \odot \hat{Z}}"
            through = _each(du - self.by_row("C", "coupling", coupling), self.gain)
            steps.append(_step("Batch norm couples the rows.", formula, through, dz))
        product = _dot(
            Matrix(r"A^{\top}", "inputs", self.inputs.T, (self.source, None), ("inputs", "examples")),
            Matrix("dZ", "errors", dz.value, (None, site.unit), ("examples", "units")),
        )
        mean = product / Term("m", "rows", len(dz.value))
        gradients = layer.matrix(self.trace.gradient)
        gradient = Matrix("dW", "gradients", gradients, (self.source, site.unit), ("inputs", "units"))
        sentence = f"{layer.name}'s gradients: one product sums over the examples."
        return [*steps, _step(sentence, r"A^{\top} dZ \, / \, m", mean, gradient)]


def matrix_steps(site: Site, trace: Trace, source: int | None) -> list[Step]:
    layer = _Layer(site, trace, source)
    return [*layer.forward(), *layer.backward()]
