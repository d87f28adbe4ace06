"""A whole layer's passes, for the whole batch, as matrices."""

import numpy as np

from simulator.analysis.inspector.arithmetic import (
    Expression,
    FunctionCall,
    Infix,
    MatrixTerm,
    Step,
    Term,
)
from simulator.analysis.inspector.chain_rule import loss_factor
from simulator.analysis.inspector.forward import ACTIVATIONS, UnitContext, targets
from simulator.base.arrays import Floats
from simulator.model.activation_curve import values_and_slopes
from simulator.settings.display_names import name_of
from simulator.training.trace import Trace


def _step(sentence: str, formula: str, expression: Expression, result: MatrixTerm) -> Step:
    return Step("matrices", sentence, f"{result.symbol} = {formula}", expression, result)


def _elementwise(*factors: Expression) -> Expression:
    return Infix("⊙", factors)


def _matmul(left: MatrixTerm, right: MatrixTerm) -> Expression:
    return Infix("·", (left, right))


class _LayerMatrices:
    """Builds one layer's matrix equations, marking the selected row, unit and source in each matrix."""

    def __init__(self, context: UnitContext, trace: Trace, source: int | None) -> None:
        self.context = context
        self.trace = trace
        self.source = source
        self.layer = context.layer
        self.inputs = context.workspace.inputs(context.layer.index)
        self.preactivation = (
            self.plane("U", "scaled and shifted", "u") if context.layer.normalized else self.sums
        )
        self.masks = [self.plane("K", "mask", "keep")] if context.layer.masked else []  # as factors

    def by_row(self, symbol: str, name: str, values: Floats) -> MatrixTerm:
        """A matrix of (examples, units)."""
        return MatrixTerm(symbol, name, values, (self.context.slot, self.context.unit), ("examples", "units"))

    def by_unit(self, symbol: str, name: str, values: Floats) -> MatrixTerm:
        """One number for each unit, as a single row that applies to every example."""
        return MatrixTerm(symbol, name, values[None], (None, self.context.unit), ("one row", "units"))

    def numbers(self, plane: str) -> Floats:
        return self.context.workspace.plane(self.layer.index, plane)

    def plane(self, symbol: str, name: str, plane: str) -> MatrixTerm:
        """One of the layer's planes in the workspace, as a named matrix."""
        return self.by_row(symbol, name, self.numbers(plane))

    @property
    def sums(self) -> MatrixTerm:
        return self.plane("Z", "sums", "z")

    @property
    def slopes(self) -> MatrixTerm:
        values = values_and_slopes(self.layer.activation, self.numbers("u"))[1]
        return self.by_row(f"f'({self.preactivation.symbol})", "slopes", values)

    @property
    def gain(self) -> MatrixTerm:
        deviations = self.context.workspace.plane(self.layer.index, "deviation")
        return self.by_unit(r"\gamma / \sigma", "gains", self.context.values[self.layer.scale] / deviations)

    def forward(self) -> list[Step]:
        """Z = AW + b, then any batch norm, then the activation with its mask and skip."""
        context, layer = self.context, self.layer
        inputs = MatrixTerm("A", "inputs", self.inputs, (context.slot, None), ("examples", "inputs"))
        weights = MatrixTerm(
            "W", "weights", layer.matrix(context.values), (None, context.unit), ("inputs", "units")
        )
        total = _matmul(inputs, weights)
        if layer.biased:
            total += self.by_unit("b", "biases", context.values[layer.biases])
        sentence = f"{layer.name}, forward: a row for each example, a column for each unit."
        steps = [_step(sentence, "A W + b" if layer.biased else "A W", total, self.sums)]
        if layer.normalized:
            means = self.by_unit(r"\mu", "means", context.workspace.plane(layer.index, "mean"))
            shifts = self.by_unit(r"\beta", "shifts", context.values[layer.shift])
            shifted = _elementwise(self.sums - means, self.gain) + shifts
            formula = r"(Z - \mu) \odot \gamma / \sigma + \beta"
            steps.append(_step("Batch norm works down each column.", formula, shifted, self.preactivation))
        function, _ = ACTIVATIONS[layer.activation]
        out = _elementwise(
            *self.masks, FunctionCall(f"{name_of(layer.activation)}(", function, self.preactivation)
        )
        formula = f"f({self.preactivation.symbol})"
        if layer.masked:
            formula = rf"K \odot {formula}"
        if layer.residual:
            out += self.by_row("A", "skip connection", self.inputs)
            formula += " + A"
        result = self.plane(r"\hat{Y}" if context.is_output else "A'", "outputs", "a")
        return [*steps, _step(f"{layer.name}'s outputs, for the whole batch.", formula, out, result)]

    def _output_errors(self) -> tuple[str, Expression]:
        """The formula and the expression of dZ for the output layer."""
        loss = self.trace.model.settings.training.loss
        units = self.layer.units
        wanted = self.by_row("T", "targets", targets(self.trace.y, units))
        errors = self.plane(r"\hat{Y}", "outputs", "a") - wanted
        formula = r"\hat{Y} - T"
        factor = loss_factor(loss, units)
        if factor != 1:
            errors = Term("c", "from the loss", factor) * errors
            formula = rf"c \, ({formula})"
        if loss != "cross_entropy" and self.layer.activation == "sigmoid":
            bracketed = formula if factor != 1 else f"({formula})"
            return rf"{bracketed} \odot f'(Z)", _elementwise(errors, self.slopes)
        return formula, errors

    def _hidden_errors(self) -> tuple[str, Expression]:
        """The formula and the expression of dZ (dU, under batch norm) for a hidden layer."""
        context = self.context
        above = self.trace.model.network.layers[self.layer.index + 1]
        dz = context.workspace.plane(above.index, "dz")
        transposed = above.matrix(context.values).T
        gathered = _matmul(
            MatrixTerm("dZ'", "errors above", dz, (context.slot, None), ("examples", "units above")),
            MatrixTerm(
                r"{W'}^{\top}", "weights above", transposed, (None, context.unit), ("units above", "units")
            ),
        )
        formula = r"dZ' \, {W'}^{\top}"
        if above.residual:
            gathered += self.by_row("dA'", "round the skip", context.workspace.plane(above.index, "da"))
            formula += " + dA'"
        else:
            gathered = FunctionCall("(", np.asarray, gathered)  # brackets, which a sum gets by itself
        formula = rf"({formula}) \odot {self.slopes.symbol}"
        if self.layer.masked:
            formula += r" \odot K"
        return formula, _elementwise(gathered, self.slopes, *self.masks)

    def backward(self) -> list[Step]:
        """The errors dZ, through any batch norm, and then dW = AᵀdZ / m."""
        context, layer = self.context, self.layer
        dz = self.plane("dZ", "errors", "dz")
        du = self.plane("dU", "errors at U", "du") if layer.normalized else dz
        formula, errors = self._output_errors() if context.is_output else self._hidden_errors()
        steps = [_step(f"{layer.name}, backward: every unit's error for every example.", formula, errors, du)]
        if layer.normalized:
            normal = self.numbers("normal")
            coupled = len(normal) > 1  # a single row is normalized by running statistics
            coupling = (du.value.mean(0) + normal * (du.value * normal).mean(0)) * float(coupled)
            formula = r"(dU - C) \odot \gamma / \sigma, \quad "
            formula += r"C = \overline{dU} + \hat{Z} \odot \overline{dU \odot \hat{Z}}"
            through = _elementwise(du - self.by_row("C", "coupling", coupling), self.gain)
            steps.append(_step("Batch norm couples the rows.", formula, through, dz))
        product = _matmul(
            MatrixTerm(r"A^{\top}", "inputs", self.inputs.T, (self.source, None), ("inputs", "examples")),
            MatrixTerm("dZ", "errors", dz.value, (None, context.unit), ("examples", "units")),
        )
        mean = product / Term("m", "rows", len(dz.value))
        gradients = layer.matrix(self.trace.gradient)
        gradient = MatrixTerm("dW", "gradients", gradients, (self.source, context.unit), ("inputs", "units"))
        sentence = f"{layer.name}'s gradients: one product sums over the examples."
        return [*steps, _step(sentence, r"A^{\top} dZ \, / \, m", mean, gradient)]


def matrix_steps(context: UnitContext, trace: Trace, source: int | None) -> list[Step]:
    """Both passes of the unit's layer. `source` is that of the selected weight, if there is one."""
    layer = _LayerMatrices(context, trace, source)
    return [*layer.forward(), *layer.backward()]
