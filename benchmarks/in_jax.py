"""The workloads in JAX: float32, and one compiled loop whose row orders are drawn beforehand."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.workloads import Workload
from simulator.model.model import Model

ORDERS = 64  # the epochs take them in turn
Layer = tuple[Any, Callable[[Any, Any], Any]]  # its starting parameters, and its function of those and x
_random = np.random.default_rng(0)


def _weights(*shape: int) -> Any:
    return jnp.asarray(_random.normal(0, np.prod(shape[:-1]) ** -0.5, shape), jnp.float32)


def _affine(inputs: int, units: int) -> Any:
    return _weights(inputs, units), jnp.zeros(units)


def _weighted_sum(parameters: Any, x: Any) -> Any:
    return x @ parameters[0] + parameters[1]


def _dense(x: Any, activation: Any, units: int) -> Layer:
    is_maps = x.ndim == 4

    def apply(parameters: Any, x: Any) -> Any:
        return activation(_weighted_sum(parameters, x.reshape(len(x), -1) if is_maps else x))

    return _affine(x[0].size if is_maps else x.shape[-1], units), apply


def _conv(x: Any, activation: Any, filters: int, size: int) -> Layer:
    """With the channels last, which is JAX's quickest on a processor."""
    layout = ("NHWC", "HWIO", "NHWC")

    def apply(parameters: Any, x: Any) -> Any:
        maps = jax.lax.conv_general_dilated(x, parameters[0], (1, 1), "VALID", dimension_numbers=layout)
        return activation(maps + parameters[1])

    return (_weights(size, size, x.shape[-1], filters), jnp.zeros(filters)), apply


def _max_pool(x: Any, activation: Any) -> Layer:
    """By reshaping, whose gradient is quicker than that of `reduce_window`."""
    _, height, width, channels = x.shape
    return (), lambda _, x: x.reshape(-1, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))


def _recurrent(gates: int, step: Any, x: Any, activation: Any, units: int) -> Layer:
    """One product for all the steps' inputs, and then a scan. It gives the last state."""

    def apply(parameters: Any, x: Any) -> Any:
        from_inputs = _weighted_sum(parameters, x.swapaxes(0, 1))
        zeros = jnp.zeros((len(x), units))

        def advance(state: Any, from_input: Any) -> Any:
            return step(from_input + state[0] @ parameters[2], *state[1:]), None

        return jax.lax.scan(advance, (zeros,) * min(gates, 2), from_inputs)[0][0]

    return (*_affine(x.shape[-1], gates * units), _weights(units, gates * units)), apply


def _lstm_step(z: Any, c: Any) -> Any:
    i, f, g, o = jnp.split(z, 4, axis=1)
    c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
    return jax.nn.sigmoid(o) * jnp.tanh(c), c


def _embedding(symbols: int, x: Any, activation: Any, size: int, positions: bool) -> Layer:
    return (_weights(symbols, size), _weights(x.shape[1], size)), lambda tables, x: tables[0][x] + tables[1]


def _transformer(x: Any, activation: Any, units: int = 32) -> Layer:
    width = x.shape[-1]

    def normalized(parameters: Any, x: Any) -> Any:
        return jax.nn.standardize(x) * parameters[0] + parameters[1]

    def apply(parameters: Any, x: Any) -> Any:
        first_norm, projection, output, second_norm, hidden, last = parameters
        q, k, v = jnp.split(_weighted_sum(projection, normalized(first_norm, x))[:, :, None], 3, axis=-1)
        x = x + _weighted_sum(output, jax.nn.dot_product_attention(q, k, v)[:, :, 0])
        return x + _weighted_sum(last, activation(_weighted_sum(hidden, normalized(second_norm, x))))

    norm = jnp.ones(width), jnp.zeros(width)
    attention = _affine(width, 3 * width), _affine(width, width)
    return (norm, *attention, norm, _affine(width, units), _affine(units, width)), apply


def _inputs(work: Workload, model: Model) -> Any:
    x = model.train.x
    if work.rows.image_shape:
        return jnp.asarray(x.reshape(-1, *work.rows.image_shape).transpose(0, 2, 3, 1), jnp.float32)
    if not work.rows.sequence:
        return jnp.asarray(x, jnp.float32)
    symbols = jnp.asarray(x, jnp.int32)
    is_embedded = work.hidden[0]["kind"] == "embedding"
    return symbols if is_embedded else jax.nn.one_hot(symbols, len(work.rows.classes))


def _layers(work: Workload, x: Any, outputs: int) -> list[Layer]:
    kinds = {
        "dense": _dense,
        "conv": _conv,
        "max_pool": _max_pool,
        "rnn": partial(_recurrent, 1, lambda z: (jnp.tanh(z),)),
        "lstm": partial(_recurrent, 4, _lstm_step),
        "embedding": partial(_embedding, len(work.rows.classes)),
        "transformer": _transformer,
    }
    layers = []
    for each in work.hidden:
        settings = {"kind": "dense", "units": each} if isinstance(each, int) else dict(each)
        parameters, apply = kinds[settings.pop("kind")](x, getattr(jax.nn, work.activation), **settings)
        layers.append((parameters, apply))
        x = apply(parameters, x)
    return [*layers, _dense(x, lambda z: z, outputs)]


def trainer(work: Workload) -> Callable[[int], object]:
    """A function that trains a new network for so many epochs."""
    model = work.model()
    x, outputs = _inputs(work, model), model.network.loss.outputs
    y = jnp.asarray(model.train.y, jnp.float32 if outputs == 1 else jnp.int32)
    start, functions = zip(*_layers(work, x[:1], outputs), strict=True)
    assert sum(each.size for each in jax.tree.leaves(start)) == model.network.parameter_count
    orders = jnp.asarray([_random.permutation(len(x)) for _ in range(ORDERS)], jnp.int32)
    whole = len(x) // work.batch * work.batch

    def loss(layers: Any, a: Any, t: Any) -> Any:
        for parameters, apply in zip(layers, functions, strict=True):
            a = apply(parameters, a)
        if outputs == 1:
            return jnp.mean(jnp.logaddexp(0, a[:, 0]) - t * a[:, 0])
        return -jnp.mean(jnp.sum(jax.nn.one_hot(t, outputs) * jax.nn.log_softmax(a), axis=-1))

    def update(state: Any, rows: Any) -> Any:
        layers, mean, square, step = state
        gradient = jax.grad(loss)(layers, x[rows], y[rows])
        if work.optimizer == "adam":
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
            gradient = jax.tree.map(
                lambda m, s: m / (1 - 0.9**step) / (jnp.sqrt(s / (1 - 0.999**step)) + 1e-8), mean, square
            )
        return (jax.tree.map(lambda p, g: p - work.rate * g, layers, gradient), mean, square, step + 1), None

    def epoch(number: Any, state: Any) -> Any:
        if work.batch == len(x):
            return update(state, slice(None))[0]
        order = orders[number % ORDERS]
        state = jax.lax.scan(update, state, order[:whole].reshape(-1, work.batch))[0]
        return update(state, order[whole:])[0] if whole < len(x) else state

    zeros = jax.tree.map(jnp.zeros_like, start)
    train = jax.jit(lambda epochs: jax.lax.fori_loop(0, epochs, epoch, (start, zeros, zeros, 1.0)))
    return lambda epochs: jax.block_until_ready(train(epochs))
