"""Weights as safetensors, out to a PyTorch `nn.Sequential` and back in."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from simulator.arrays import Floats
from simulator.errors import StudioError
from simulator.export import sequential
from simulator.model import Model
from simulator.network.architecture import MOST_PARAMETERS
from simulator.run import Run
from simulator.schema import plain
from simulator.snapshot import Snapshot
from simulator.storage import write_atomically
from simulator.storage.overwriting import check_destination, source_files

MOST_BYTES = 10 * MOST_PARAMETERS
_NAME = re.compile(r"(?:\D+\.)?(\d{1,4}(?:\.\d{1,4})?)\.(weight|bias|running_mean|running_var)")
Tensors = Mapping[str, NDArray[Any]]


def packed(tensors: Tensors, metadata: dict[str, str] | None = None) -> bytes:
    """safetensors scrambles an array that is not in C order."""
    return save({name: np.array(array, order="C") for name, array in tensors.items()}, metadata)


def packed_weights(model: Model, values: Floats) -> bytes:
    tensors: dict[str, NDArray[Any]] = dict(sequential.views(model, values))
    for name in [name for name in tensors if name.endswith("running_mean")]:
        tensors[name.replace("running_mean", "num_batches_tracked")] = np.zeros((), np.int64)
    scaling = model.preprocessing
    notes = {
        "activation": model.settings.value("network.activation"),
        "inputs": scaling.names,
        "input_mean": scaling.mean.tolist(),
        "input_deviation": scaling.deviation.tolist(),
        "classes": model.dataset.classes,
        "target_mean": scaling.target_mean,
        "target_deviation": scaling.target_deviation,
    }
    metadata = {"format": "pt", "model": sequential.source(model)}
    return packed(tensors, metadata | {name: json.dumps(note) for name, note in notes.items()})


def save_weights(snapshot: Snapshot, path: str | Path) -> None:
    """The file's metadata has the network's source code, and the scaling that its inputs need."""
    check_destination(path, source_files(snapshot.model.experiment))
    write_atomically(Path(path), packed_weights(snapshot.model, snapshot.values))


def load_weights(run: Run, path: str | Path) -> str:
    """Put a file's weights into the run, as one edit, and say what happened.

    Hidden layers become the file's, which starts the run again if they differ.
    """
    path = Path(path).expanduser()
    modules, metadata = _read(path)
    trial = run.copy()  # so that a refusal changes nothing
    if run.model.architecture:
        trial.change(_shape(run.model, modules, metadata))
    model, values = trial.model, trial.values
    ours = _by_module(sequential.views(model, values))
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
    label, count = f"Load {path.name}", model.unit_slice.start or len(values)
    reshaped = model is not run.model
    trial.set_values(np.arange(count), values[:count], label)
    run.adopt(trial, label)
    message = f"Loaded the weights of {path.name}." + " The network now has the file's layers." * reshaped
    if len(modules) > 1 and "activation" not in metadata:
        message += " The file does not name its activation: check that it is the one in the settings."
    if metadata.get("input_mean") not in (None, json.dumps(model.preprocessing.mean.tolist())):
        message += " They were trained on other rows, or on inputs scaled in another way."
    return message


def _read(path: Path) -> tuple[dict[tuple[int, ...], dict[str, NDArray[Any]]], dict[str, str]]:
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


def _by_module(tensors: Tensors) -> dict[tuple[int, ...], dict[str, NDArray[Any]]]:
    """In the modules' order. Their places do not matter: dropout, which has no weights, shifts them."""
    modules: dict[tuple[int, ...], dict[str, NDArray[Any]]] = {}
    for name, array in tensors.items():
        if match := _NAME.fullmatch(name):
            modules.setdefault(tuple(map(int, match[1].split("."))), {})[match[2]] = array
    return dict(sorted(modules.items()))


def _sizes(module: Tensors) -> dict[str, tuple[int, ...]]:
    return {kind: array.shape for kind, array in module.items()}


def _linear(modules: Mapping[tuple[int, ...], Tensors]) -> list[Tensors]:
    return [module for module in modules.values() if np.ndim(module.get("weight", 0)) == 2]


def _outline(modules: Mapping[tuple[int, ...], Tensors]) -> str:
    layers = (
        f"{each['weight'].shape[1]} → {len(each['weight'])}{'' if 'bias' in each else ' without biases'}"
        if _linear({(): each})
        else "batch norm"
        if "running_var" in each
        else "another kind"
        for each in list(modules.values())[:34]
    )
    return f"these layers: {', '.join(layers)}" if modules else "no layers"


def _shape(
    model: Model, modules: Mapping[tuple[int, ...], Tensors], metadata: dict[str, str]
) -> dict[str, Any]:
    """The settings in which the file's network differs from the model's."""
    if not (linear := _linear(modules)):
        return {}
    hidden, activation = (
        [len(each["weight"]) for each in linear[:-1]],
        model.settings.value("network.activation"),
    )
    wanted: dict[str, Any] = {"network.hidden": hidden, "network.bias": "bias" in linear[0]}
    if hidden:
        wanted["network.batch_norm"] = len(modules) > len(linear)
    if not isinstance(activation, str) and len(activation) != len(hidden):
        wanted["network.activation"] = None
    if "activation" in metadata:  # one of ours, whose names also show which layers are residual
        if any(len(place) > 1 for place in modules) != any(each.residual for each in model.network.layers):
            wanted["network.residual"] = any(len(place) > 1 for place in modules)
        with suppress(ValueError, RecursionError):
            wanted["network.activation"] = json.loads(metadata["activation"]) or activation
    return {key: value for key, value in wanted.items() if value != plain(model.settings.value(key))}
