"""How sharply a network's loss will curve, estimated from the training rows and the network's shape.

A step that moves the output z of row j also moves that of row i, in proportion to Kᵢⱼ = ∇zᵢ · ∇zⱼ, where ∇
is the gradient over the parameters. K is known as the tangent kernel. The loss's curvature (its Gauss-Newton
part) is ∂²ℓ/∂z² times the largest eigenvalue of K / rows.

K is averaged over the weights that might be drawn, so it is the same for every seed, and a wide layer costs
no more than a narrow one. Any kind of layer is taken for a dense one with its inputs, outputs and last
activation. This is plain NumPy, because a model is built before the kernels are compiled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from simulator.base.arrays import Floats
from simulator.data.split import Part
from simulator.engine.functions import FUNCTIONS
from simulator.engine.randomness import Purpose, generator
from simulator.layers.formula import evaluate, parse_formula
from simulator.layers.layer import Layer
from simulator.layers.loss_spec import LossSpec
from simulator.model.architecture import Architecture
from simulator.settings.network_section import NetworkSettings
from simulator.settings.training_section import TrainingSettings

SAMPLE_ROWS = 48
SAMPLE_UNITS = 64  # drawn at random for each layer; their mean stands for its typical unit
SHARPENING = 5  # an allowance for how much the hidden layers' curvature rises during training
_TINY = 1e-30  # growing from less than this could overflow
_HUGE = 1e3


@dataclass(frozen=True, slots=True)
class Curvature:
    """The loss's second derivative along its sharpest direction."""

    of_all_rows: float  # of their mean loss
    of_one_row: float  # of the loss of a row with unusually large inputs; never the smaller of the two


@dataclass(frozen=True, slots=True)
class TangentKernel:
    """K for one output unit, as two (rows, rows) terms, by the parameters that they come from."""

    of_output_layer: Floats
    of_hidden_layers: Floats
    output_size: float  # the root mean square of z


def estimate_curvature(
    training: TrainingSettings, network: NetworkSettings, architecture: Architecture, rows: Part
) -> Curvature:
    """The curvature that training will meet. The settings have no "auto" left, but for the rate."""
    layers = architecture.layers
    unbounded = architecture.loss.output == "linear" and architecture.loss.name != "hinge"
    # An unbounded error can snowball from a single row. A bounded one cannot, so rare rows may overshoot.
    x = np.vstack([rows.sample(SAMPLE_ROWS).x, _row_by_length(rows.x, 1.0 if unbounded else 0.95)])
    if training.input_noise:
        x += generator(0, Purpose.NOISE).normal(0, training.input_noise, x.shape)

    output_size = max(1.0, float(np.sqrt(np.mean(rows.y**2)))) if unbounded else 1.0
    kernel = _kernel_after_growth(layers, network, x, output_size)
    total = kernel.of_output_layer + SHARPENING * kernel.of_hidden_layers
    total *= _output_curvature(architecture.loss)
    sample = total[:-1, :-1]
    of_one_row = float(total[-1, -1])  # the long row is the last
    # The sample may have missed the long row, which has its share in the mean all the same.
    of_all_rows = max(float(np.linalg.eigvalsh(sample)[-1]) / len(sample), of_one_row / len(rows))
    return Curvature(of_all_rows, max(of_all_rows, of_one_row))


def _kernel_after_growth(
    layers: Sequence[Layer], network: NetworkSettings, x: Floats, output_size: float
) -> TangentKernel:
    """K at the starting weights or, where they are too small for outputs of this size, at enlarged ones."""
    variances = np.array([_starting_variance(layer, network) for layer in layers])
    variances[0] /= np.clip(np.abs(x).max(), _TINY, 1) ** 2  # the first layer makes up for small inputs
    kernel = tangent_kernel(layers, variances, x)
    if not _TINY < kernel.output_size < output_size:
        return kernel
    # The layers share the growth. With batch norm, only the last γ and the weights after it can contribute.
    factors = len(layers) - max((layer.index for layer in layers if layer.normalized), default=0)
    return tangent_kernel(layers, variances * (output_size / kernel.output_size) ** (2 / factors), x)


def tangent_kernel(layers: Sequence[Layer], variances: Floats, x: Floats) -> TangentKernel:
    """The mean K of (rows, inputs) `x`, over normal weights with each layer's variance.

    A unit's z = w · a + b depends on its own parameters, which give aᵢ · aⱼ + 1, and on the earlier layers'
    through each of its inputs, which give ‖w‖² times an input's own K. So K is carried forward as a is.
    """
    random = generator(0, Purpose.START)
    a = x
    a_kernel = np.zeros((len(x), len(x)))
    for layer, variance in zip(layers[:-1], variances, strict=False):
        gain = layer.inputs * variance  # ‖w‖²
        z_kernel = layer.inputs * _mean_products(a) + layer.biased + gain * a_kernel
        z = _sample_sums(a, gain, random)
        if layer.normalized:
            z, z_kernel = _normalized(z, z_kernel)
        h, slope = _activated(layer, z, random)
        h_kernel = z_kernel * _mean_products(slope)
        a = a + h if layer.residual else h
        a_kernel = a_kernel + h_kernel if layer.residual else h_kernel
    output = layers[-1]
    gain = output.inputs * variances[-1]
    return TangentKernel(
        of_output_layer=output.inputs * _mean_products(a) + output.biased,
        of_hidden_layers=gain * a_kernel,
        output_size=float(np.sqrt(gain * np.mean(a**2))),
    )


def _mean_products(a: Floats) -> Floats:
    """(rows, units) to (rows, rows): the mean over the units of aᵢ·aⱼ."""
    return np.asarray(a @ a.T / a.shape[1])


def _sample_sums(a: Floats, gain: float, random: Generator) -> Floats:
    """The (rows, sample units) weighted sums of random units.

    Each unit has an opposite, and each row is scaled to its expected size, so that the luck of so small a
    sample does not build up from layer to layer.
    """
    z = a @ random.standard_normal((a.shape[1], SAMPLE_UNITS // 2))
    drawn, expected = np.mean(z**2, axis=1), gain * np.mean(a**2, axis=1)
    z *= np.sqrt(expected / np.where(drawn > 0, drawn, 1))[:, None]
    return np.hstack([z, -z])


def _normalized(z: Floats, kernel: Floats) -> tuple[Floats, Floats]:
    """z and its K after batch norm, which centres and rescales both. Its γ and β add terms of their own.

    The units are taken to share one variance, since a sampled unit's own can be close to zero.
    """
    centring = np.eye(len(z)) - 1 / len(z)
    variance = float(z.var(axis=0).mean()) + 1e-5
    normal = centring @ z / np.sqrt(variance)
    return normal, centring @ kernel @ centring / variance + _mean_products(normal) + 1


def _activated(layer: Layer, z: Floats, random: Generator) -> tuple[Floats, Floats]:
    """f(z) and f′(z), after dropout."""
    if function := FUNCTIONS.get(layer.activation):
        h = function.value(z)
        slope = np.broadcast_to(function.slope(z, h), z.shape)
    else:  # a formula has no bounds but these, and its slope is wanted before the tape can run
        formula = parse_formula(layer.activation)
        step = 1e-6 * (1 + np.abs(z))
        h, nudged = (np.clip(np.nan_to_num(evaluate(formula, at)), -_HUGE, _HUGE) for at in (z, z + step))
        slope = (nudged - h) / step
    if not layer.dropout:
        return h, slope
    keep = (random.random(z.shape) >= layer.dropout) / (1 - layer.dropout)
    return keep * h, keep * slope


def _row_by_length(x: Floats, quantile: float) -> Floats:
    """The row that is at least as long as this share of the rows."""
    place = int(np.ceil(quantile * (len(x) - 1)))
    return np.asarray(x[np.argpartition(np.einsum("ij,ij->i", x, x), place)[place]])


def _starting_variance(layer: Layer, network: NetworkSettings) -> float:
    """The starting weights' variance, but at least Xavier's: smaller weights must grow in order to learn."""
    xavier = 2 / (layer.inputs + layer.units)
    return max(xavier, {"he": 2 / layer.inputs, "normal": network.init_deviation**2}.get(layer.init, 0.0))


def _output_curvature(loss: LossSpec) -> float:
    """∂²ℓ/∂z² at z = 0. The perceptron and hinge losses have none, and take that of cross-entropy."""
    if "squared" not in loss.name:
        return loss.share / 4
    slope = 1 / 4 if loss.output == "sigmoid" else 1.0
    return (2 if loss.name == "squared_error" else 1) * slope**2 * loss.share
