"""A standalone PyTorch script that repeats an experiment. The user's text enters it only in quotes."""

import ast
import re
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.export.repeating import Repetition, free_place
from simulator.export.script_parts import competitive_part, network_part
from simulator.export.tensors import (
    holds_same,
    layers_metadata,
    model_source,
    named_views,
    packed,
    packed_weights,
)
from simulator.model.model import Model
from simulator.storage.atomic import write_atomically
from simulator.storage.overwriting import check_destination, source_files
from simulator.training.snapshot import Snapshot

_IMPORTS = {"math.": "import math\n", "Callable[": "from collections.abc import Callable\n"}  # by their use
_OPENING = '''\
"""An experiment from Backprop Studio, in PyTorch. It needs: pip install torch safetensors numpy

The arithmetic is the app's up to rounding, which a rate that makes the loss oscillate will magnify.
{notes}"""

{imports}from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

HERE = Path(__file__).parent
EPOCHS = {epochs}

device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
dtype = {dtype}
torch.manual_seed({seed})

# The rows are already split, filled, coded and scaled.
{symbols}\
data = load_file(HERE / {data!r})
data = {{name: rows.to(device, {rows_type}) for name, rows in data.items()}}
x, y = data["train_x"], data["train_y"]
{classes}
model = {model}.to(device, dtype)
model.load_state_dict(load_file(HERE / {start!r}))
'''
_DTYPES = {
    "float64": 'torch.float32 if device == "mps" else torch.float64  # float64 matches the app',
    "float32": "torch.float32  # as in the app",
}
_ENDING = """\
# The app can load these, and reads their activations from the printed model.
trained = {{name: value.clone() for name, value in model.state_dict().items()}}  # a file shares no memory
save_file(trained, HERE / {trained!r}, {{"format": "pt", "model": str(model){layers}}})
"""


def files_beside(script: Path) -> list[Path]:
    """Where a script's data and starting weights go, unless other files are there."""
    return [script.with_name(f"{script.stem}.{part}.safetensors") for part in ("data", "start")]


def write_script(
    snapshot: Snapshot, path: str | Path, epochs: int | None = None, *, replace: bool = False
) -> str:
    """Write the script, with its data and starting weights beside it, and say what was written.

    It trains until the run's epoch `epochs`: by default the experiment's last, or any later one reached.
    Other files in the place of those two are kept, and the new ones numbered, unless `replace` is set.
    """
    path = Path(path).expanduser()
    model = snapshot.model
    repetition = Repetition(snapshot, epochs)
    contents = [packed(_data_tensors(model)), packed_weights(model, repetition.start.values)]
    usual = files_beside(path)
    places = [
        place if replace else free_place(place, partial(holds_same, content=content))
        for place, content in zip(usual, contents, strict=True)
    ]
    for place in (path, *places):
        check_destination(place, source_files(model.experiment))
    data, start = (place.name for place in places)
    notes = repetition.differences("PyTorch", with_units=False)
    classes = _own_classes(model)
    training = network_part(model) if model.architecture else competitive_part(model, repetition.start)
    symbols = model.dataset.symbols
    text = _OPENING.format(
        imports="".join(line for word, line in _IMPORTS.items() if word in classes + training),
        symbols=f"SYMBOLS = {symbols!a}  # x holds their indices\n" if symbols else "",
        rows_type="dtype if rows.is_floating_point() else None" if symbols else "dtype",
        notes="".join(f"{note}\n" for note in notes),
        epochs=repetition.last_epoch,
        dtype=_DTYPES[model.precision],
        seed=model.settings.seed,
        data=data,
        start=start,
        classes=f"{classes}\n" if classes else "",
        model=model_source(model),
    )
    text += training
    layers = "".join(f", {key!r}: {note!r}" for key, note in layers_metadata(model).items())
    text += _ENDING.format(trained=f"{path.stem}.trained.safetensors", layers=layers)
    for place, content in zip(places, contents, strict=True):
        write_atomically(place, content)
    write_atomically(path, re.sub(r"\n{4,}", "\n\n\n", text))
    kept = [f"The earlier {each.name} was kept." for each in usual if each not in places]
    return " ".join([f"Wrote {path.name}, with {data} and {start} beside it.", *kept, *notes])


def _own_classes(model: Model) -> str:
    """The source of the twin's classes that `torch.nn` lacks. It is read, since importing it is slow."""
    used = {each.class_name for each in model.network.twin.modules()} if model.architecture else set()
    source = (files("simulator.model") / "torch_modules.py").read_text(encoding="utf-8")
    classes = (each for each in ast.parse(source).body if isinstance(each, ast.ClassDef))
    return "".join(f"\n\n{ast.unparse(each)}\n" for each in classes if each.name in used)


def _data_tensors(model: Model) -> dict[str, NDArray[Any]]:
    """What a script's data file holds: each part's rows, and a mask for each tensor with frozen entries."""
    tensors: dict[str, NDArray[Any]] = {}
    for name, part in model.parts.items():
        x = model.network.as_twin_input(part.x) if model.architecture else part.x
        tensors |= {f"{name}_x": x, f"{name}_y": part.y}
        if model.architecture and part.next_x is not None:
            tensors[f"{name}_next_x"] = model.network.as_twin_input(part.next_x)
    if frozen := model.settings.value("network.frozen"):
        mask = np.zeros(model.unit_slice.stop)
        mask[list(frozen)] = 1.0
        tensors |= {f"frozen {name}": view for name, view in named_views(model, mask).items() if view.any()}
    return tensors
