"""Weights from a safetensors file into a run, whose hidden layers change to fit them."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from simulator.base.errors import StudioError
from simulator.base.schema import plain
from simulator.base.wording import dimensions, sentences
from simulator.export.tensors import (
    LAYER_KEYS,
    Tensors,
    has_plain_layers,
    redundant_biases_of,
    with_redundant_biases,
)
from simulator.layers.twin import ACTIVATIONS
from simulator.model.architecture import MOST_PARAMETERS
from simulator.model.model import Model
from simulator.run import Run

MOST_BYTES = 10 * MOST_PARAMETERS  # 8 for each, and room to spare
_MOST_LISTED = 34  # modules in a message: enough for the deepest network, with batch norm
# A tensor's name: any prefix, its module's place (several numbers inside a block), and its name there.
_NAME = re.compile(r"(?:\D+\.)?(\d{1,4}(?:\.\d{1,4}){0,3})\.([a-z_.]{0,30}(?:weight|bias|running_)\w*)")
Modules = Mapping[tuple[int, ...], Tensors]  # each module's tensors, by its place in the `nn.Sequential`


class UnknownActivation(StudioError):
    """A file of weights does not say which activation its hidden layers had, so the user must."""

    def __init__(self, path: Path, hidden_layers: int) -> None:
        super().__init__(
            f"{path.name} does not say which activation its hidden layers had, and with another the answers "
            'would be wrong. Name it: activation="relu" in Python, or --activation relu in a command.'
        )
        self.hidden_layers = hidden_layers


def load_weights(run: Run, path: str | Path, activation: str | Sequence[str] | None = None) -> str:
    """Put a file's weights into the run, as one edit, and say what happened.

    Hidden layers become the file's, which starts the run again if they differ. `activation` is the one that
    the weights were trained with, or one for each hidden layer. A file made elsewhere needs it.
    """
    path = Path(path).expanduser()
    modules, metadata = _read(path)
    layers = _named_layers(path, metadata)
    if activation is None:
        dense_layers = max(0, sum(map(_is_linear, modules.values())) - 1)
        activation = layers.get("network.activation") or _named_activation(metadata, dense_layers)
    trial = run.copy()  # so that a refusal changes nothing
    if run.model.architecture:
        wanted = layers or _layers_to_fit(run.model, modules, metadata)
        for _ in range(2):  # other layers may make an automatic activation another one
            trial.change(_changes_for(trial.model, wanted, activation), keep_weights=False)
    model, values = trial.model, trial.values
    tensors = with_redundant_biases(model, values)
    ours = _by_module(tensors)
    if [_sizes(each) for each in ours.values()] != [_sizes(each) for each in modules.values()]:
        raise StudioError(
            f"{path.name} does not fit. It holds weights of {_outline(modules)}, "
            f"and this experiment needs {_outline(ours)}."
        )
    for mine, theirs in zip(ours.values(), modules.values(), strict=True):
        if (theirs.get("running_var", np.zeros(0)) < 0).any():
            raise StudioError(f"{path.name} has a variance below zero.")
        for kind, view in mine.items():
            view[:] = theirs[kind]
    for mine, theirs in zip(ours.values(), modules.values(), strict=True):
        if not all(np.array_equal(view, theirs[kind], equal_nan=True) for kind, view in mine.items()):
            raise StudioError(f"{path.name} has different weights for places where this network shares them.")
    for name, kept in redundant_biases_of(model).items():
        tensors[kept] += tensors[name]  # only their sum matters
    label = f"Load {path.name}"
    count = model.unit_slice.start or len(values)  # the network's values or, without one, the units'
    reshaped = model is not run.model
    trial.set_values(np.arange(count), values[:count], label, trained=True)
    hidden = model.network.layers[:-1] if model.architecture else ()
    # This is checked last, so that a file that cannot load asks nothing.
    if activation is None and any(hasattr(layer.settings, "activation") for layer in hidden):
        raise UnknownActivation(path, len(hidden))
    run.adopt(trial, label)
    reshaping = "The network now has the file's layers and activation." if reshaped else ""
    return sentences(f"Loaded the weights of {path.name}.", reshaping, *_doubts(model, metadata))


def _doubts(model: Model, metadata: Mapping[str, str]) -> list[str]:
    """A sentence for each way in which one of our files says that its weights meant something else."""
    output, mean = model.settings.value("network.output"), model.preprocessing.mean.tolist()
    checks = (
        ("output", output, "They were trained with another kind of output unit."),
        ("input_mean", mean, "They were trained on other rows, or on inputs scaled in another way."),
        ("symbols", model.dataset.symbols, "They were trained on other symbols."),
    )
    return [doubt for key, ours, doubt in checks if metadata.get(key) not in (None, json.dumps(ours))]


def _read(path: Path) -> tuple[Modules, dict[str, str]]:
    """A file's tensors by module, and its metadata."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise StudioError(f"{path.name} is too large: the limit is {MOST_PARAMETERS:,} parameters.")
        with safe_open(path, "numpy") as file:  # type: ignore[no-untyped-call,unused-ignore]
            names = [name for name in file.keys() if not name.endswith("num_batches_tracked")]  # noqa: SIM118
            for name in names:
                if not _NAME.fullmatch(name):
                    raise StudioError(
                        f'{path.name} holds "{name[:60]}". The weights of an nn.Sequential are named '
                        '"0.weight", "0.bias" and so on.'
                    )
                if (kind := file.get_slice(name).get_dtype()) not in ("F16", "F32", "F64"):
                    raise StudioError(
                        f"{path.name} holds {kind} numbers. Save the weights as float32 or float64."
                    )
            return _by_module({name: file.get_tensor(name) for name in names}), file.metadata() or {}
    except OSError as error:
        raise StudioError(f"Cannot read {path}: {error.strerror or error}.") from error
    except SafetensorError as error:
        raise StudioError(f"{path.name} is damaged, or is not a safetensors file ({error}).") from error


def _by_module(tensors: Tensors) -> Modules:
    """Group tensors by module, in order. Only the order matters: dropout shifts the later places."""
    modules: dict[tuple[int, ...], dict[str, NDArray[Any]]] = {}
    for name, array in tensors.items():
        if match := _NAME.fullmatch(name):
            modules.setdefault(tuple(map(int, match[1].split("."))), {})[match[2]] = array
    return dict(sorted(modules.items()))


def _sizes(module: Tensors) -> dict[str, tuple[int, ...]]:
    return {kind: array.shape for kind, array in module.items()}


def _nested_sizes(modules: Modules) -> list[object]:
    """Each module's sizes, and how deeply it is nested."""
    return [(len(place), _sizes(module)) for place, module in modules.items()]


def _is_linear(module: Tensors) -> bool:
    return np.ndim(module.get("weight", 0)) == 2


def _outline(modules: Modules) -> str:
    """The modules in words, for a message."""
    layers = []
    for module in list(modules.values())[:_MOST_LISTED]:
        if _is_linear(module):
            units, inputs = module["weight"].shape
            layers.append(f"{inputs} → {units}{'' if 'bias' in module else ' without biases'}")
        elif "running_var" in module:
            layers.append("batch norm")
        else:
            name, largest = max(module.items(), key=lambda each: each[1].size)
            layers.append(f"{name[:30]} of {dimensions(largest.shape[:4]) or 1}")
    return f"these layers: {', '.join(layers)}" if modules else "no layers"


def _named_activation(metadata: Mapping[str, str], hidden_layers: int) -> str | list[str] | None:
    """The activation that one of our files names: as a setting, or in the network that a script printed."""
    with suppress(KeyError, ValueError, RecursionError):
        named: str | list[str] | None = json.loads(metadata["activation"])
        return named
    printed = [line.partition("): ")[2] for line in metadata.get("model", "").splitlines()]
    # With other arguments, such as another slope, an activation is not ours.
    found = [name for module in printed for name, ours in ACTIVATIONS.items() if module == ours]
    if not found or len(found) != hidden_layers:
        return None
    return found[0] if len(set(found)) == 1 else found


def _named_layers(path: Path, metadata: Mapping[str, str]) -> dict[str, Any]:
    """The settings that `layers_metadata` put in a file, if any."""
    if "layers" not in metadata:
        return {}
    with suppress(KeyError, TypeError, ValueError, RecursionError):
        named = json.loads(metadata["layers"])
        return {key: named[key] for key in LAYER_KEYS}
    raise StudioError(f"{path.name} is damaged: its description of the layers cannot be read.")


def _changes_for(
    model: Model, layers: Mapping[str, Any], activation: str | Sequence[str] | None
) -> dict[str, Any]:
    """The settings in which a file's layers and activation differ from the model's."""
    wanted = dict(layers)
    if layers and activation is not None:
        wanted["network.activation"] = plain(activation)
    elif layers and not isinstance(model.settings.value("network.activation"), str):
        wanted["network.activation"] = None  # one for each layer may not fit the file's layers
    return {key: value for key, value in wanted.items() if value != plain(model.settings.value(key))}


def _layers_to_fit(model: Model, modules: Modules, metadata: Mapping[str, str]) -> dict[str, Any]:
    """The settings of the layers in a file that does not describe them: the model's, or else dense ones."""
    ours = _by_module(with_redundant_biases(model, np.zeros(model.unit_slice.stop)))
    is_dense = all(_is_linear(each) or "running_var" in each for each in modules.values())
    if not is_dense or (not has_plain_layers(model) and _nested_sizes(ours) == _nested_sizes(modules)):
        # A layer's own activation would override the file's.
        hidden = plain(model.settings.value("network.hidden"))
        for layer in hidden:
            if isinstance(layer, dict):
                layer.pop("activation", None)
        return {"network.hidden": hidden}
    linear = list(filter(_is_linear, modules.values()))
    if not linear:
        return {}
    hidden = [len(each["weight"]) for each in linear[:-1]]
    wanted: dict[str, Any] = {"network.hidden": hidden, "network.bias": "bias" in linear[0]}
    if hidden:
        wanted["network.batch_norm"] = len(modules) > len(linear)
    # A residual layer's tensors have nested names, but a network made elsewhere may nest for other reasons.
    residual = model.settings.value("network.residual")
    may_be_residual = "Residual(" in metadata["model"] if "model" in metadata else residual
    is_residual = may_be_residual and any(len(place) > 1 for place in modules)
    same_layers = hidden == plain(model.settings.value("network.hidden"))
    if not same_layers or is_residual != any(layer.residual for layer in model.network.layers):
        wanted["network.residual"] = is_residual
    return wanted
