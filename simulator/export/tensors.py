"""Weights as safetensors, named and shaped for a PyTorch `nn.Sequential`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

from simulator.base.arrays import Floats
from simulator.base.schema import plain
from simulator.layers.twin import ACTIVATIONS, redundant_biases, state_views
from simulator.model.model import Model
from simulator.storage.atomic import write_atomically
from simulator.storage.overwriting import check_destination, source_files
from simulator.training.snapshot import Snapshot

# The settings that decide what a network's weights mean.
LAYER_KEYS = tuple(f"network.{name}" for name in ("hidden", "activation", "bias", "batch_norm", "residual"))
Tensors = Mapping[str, NDArray[Any]]


def model_source(model: Model) -> str:
    """The source of the network as an `nn.Sequential`. A competitive layer alone is one `nn.Linear`."""
    if model.architecture:
        return model.architecture.twin_source
    return f"nn.Sequential(nn.Linear({model.preprocessing.base_inputs}, {model.unit_count}, bias=False))"


def named_views(model: Model, values: Floats) -> dict[str, Floats]:
    """Views of the flat values, as the state dictionary of `model_source`."""
    if model.architecture:
        return state_views(model.architecture.twin, values)
    return {"0.weight": model.units(values)}


def redundant_biases_of(model: Model) -> dict[str, str]:
    """Each bias that PyTorch has and we do not, with the bias that does its work."""
    return redundant_biases(model.network.twin) if model.architecture else {}


def with_redundant_biases(model: Model, values: Floats) -> dict[str, Floats]:
    """`named_views`, and new zeros for each bias that PyTorch has and we do not."""
    views = named_views(model, values)
    return views | {name: np.zeros_like(views[kept]) for name, kept in redundant_biases_of(model).items()}


def packed(tensors: Tensors, metadata: dict[str, str] | None = None) -> bytes:
    """The bytes of a safetensors file. Arrays are put in C order, since the library scrambles any other."""
    return save({name: np.array(array, order="C") for name, array in tensors.items()}, metadata)


def holds_same(path: Path, content: bytes) -> bool:
    """Whether a file holds the same tensors and metadata as the result of `packed`."""

    def parts(safetensors: bytes) -> tuple[object, bytes]:
        end = 8 + int.from_bytes(safetensors[:8], "little")  # of the header, whose keys come in any order
        return json.loads(safetensors[8:end]), safetensors[end:]

    try:
        return path.stat().st_size == len(content) and parts(path.read_bytes()) == parts(content)
    except (OSError, ValueError):
        return False


def layers_metadata(model: Model) -> dict[str, str]:
    """What a file must say of its layers. The shapes of its tensors say enough of plain dense ones."""
    if has_plain_layers(model):
        return {}
    return {"layers": json.dumps({key: plain(model.settings.value(key)) for key in LAYER_KEYS})}


def has_plain_layers(model: Model) -> bool:
    """Whether every hidden layer is dense, with a named activation and only its width as its own."""
    if not all(isinstance(each, int) for each in model.settings.value("network.hidden") or ()):
        return False
    hidden = model.network.layers[:-1] if model.architecture else ()
    return all(layer.activation in ACTIVATIONS for layer in hidden)


def packed_weights(model: Model, values: Floats) -> bytes:
    """The bytes of a file of weights, with the network's source and the inputs' scaling as metadata."""
    tensors: dict[str, NDArray[Any]] = with_redundant_biases(model, values)
    for name in [name for name in tensors if name.endswith("running_mean")]:
        tensors[name.replace("running_mean", "num_batches_tracked")] = np.zeros((), np.int64)
    scaling = model.preprocessing
    notes = {
        "activation": model.settings.value("network.activation"),
        "inputs": scaling.names,
        "input_mean": scaling.mean.tolist(),
        "input_deviation": scaling.deviation.tolist(),
        "output": model.settings.value("network.output"),
        "targets": model.target_names,
        "classes": model.dataset.classes,
        "target_mean": plain(scaling.target_mean),
        "target_deviation": plain(scaling.target_deviation),
    }
    if model.dataset.symbols:
        notes["symbols"] = model.dataset.symbols
    if model.dataset.image_shape:
        notes["image_shape"] = model.dataset.image_shape
    metadata = {"format": "pt", "model": model_source(model)} | layers_metadata(model)
    return packed(tensors, metadata | {name: json.dumps(note) for name, note in notes.items()})


def save_weights(snapshot: Snapshot, path: str | Path) -> None:
    """Write the weights as safetensors, with the network's source and the inputs' scaling as metadata."""
    check_destination(path, source_files(snapshot.model.experiment))
    write_atomically(Path(path), packed_weights(snapshot.model, snapshot.values))
