"""Adding and removing units and layers: the settings that change, and which old unit each new one is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError, suggestion
from simulator.base.schema import plain
from simulator.layers.kinds.dense import Dense
from simulator.layers.layer import KINDS, LayerKind
from simulator.layers.tape import INPUTS, MAPS, SEQUENCE, SYMBOLS
from simulator.model.model import Model
from simulator.settings.frame import Frame
from simulator.settings.hidden_layers import in_full, own_settings, width_of

NEW = -1  # in place of an old index, for a unit or a value that did not exist
_MOST_INHERITED_WIDTH = 512  # a new dense layer that is fed more gets the usual width
_USUAL_UNITS, _USUAL_FILTERS = 16, 8
_SIZE_KEYS = {"network.hidden", "data.x", "data.y"}


@dataclass(frozen=True, slots=True)
class Resizing:
    """A change of a network's size. Wherever it says nothing, units come and go at the end of a layer."""

    changes: Mapping[str, Any]  # dotted keys
    removed_units: Mapping[int, int] = field(default_factory=dict)  # by layer; −1 is the inputs
    added_layer: int | None = None
    removed_layer: int | None = None

    def old_layer(self, layer: int) -> int | None:
        """The index that one of the new network's layers had, or None for the one that was added."""
        if self.added_layer is not None and layer >= self.added_layer:
            return None if layer == self.added_layer else layer - 1
        if self.removed_layer is not None and layer >= self.removed_layer:
            return layer + 1
        return layer

    def old_units(self, layer: int, old_count: int, count: int) -> Integers:
        """The index that each of a layer's `count` units had, or `NEW`."""
        remaining = np.arange(old_count)
        if layer in self.removed_units and count < old_count:
            remaining = remaining[remaining != self.removed_units[layer]]
        return np.append(remaining, np.full(count, NEW))[:count]


def adding_unit(model: Model, layer: int) -> Resizing:
    """One more unit at the end of a hidden layer, or a column of zeros for inline inputs or targets."""
    if key := _columns_key(model, layer):
        return Resizing({key: np.pad(_columns(model, key), ((0, 0), (0, 1))).tolist()})  # an array is a table
    return Resizing(_with_width(model, layer, _width(model, layer) + 1))


def removing_unit(model: Model, layer: int, unit: int) -> Resizing:
    """Without one unit of a hidden layer, or one column of inline inputs or targets. Unit −1 is the last."""
    key = _columns_key(model, layer)
    count = _columns(model, key).shape[1] if key else _width(model, layer)
    if unit not in range(-1, count):
        raise StudioError(f"There is no unit {unit} in that layer: they count from 0 to {count - 1}.")
    if count == 1:
        raise StudioError("That is the only unit of its layer, and a layer needs one.")
    removed = {layer: unit % count}
    if key:
        return Resizing({key: np.delete(_columns(model, key), unit, 1).tolist()}, removed)
    return Resizing(_with_width(model, layer, count - 1), removed)


def kinds_that_fit(model: Model, place: int) -> list[type[LayerKind]]:
    """The kinds of layer that can work on what reaches a place among the hidden layers."""
    network = model.network
    axes = network.wiring.group(place - 1).outputs.axes
    fits = {
        "units": True,
        "maps": axes == MAPS or (place == 0 and network.inputs.image_shape is not None),
        "symbols": axes == SYMBOLS,
        "sequence": axes in (SEQUENCE, SYMBOLS) or (place == 0 and network.inputs.sequence is not None),
    }
    return [kind for kind in KINDS.values() if fits[kind.takes]]


def new_layer(model: Model, place: int, kind: str, width: int | None = None) -> dict[str, Any]:
    """The table of a layer to put at a place. By default a dense one is as wide as what feeds it."""
    if kind not in KINDS:
        raise StudioError(f'There is no kind "{kind}": only {", ".join(KINDS)}.{suggestion(kind, KINDS)}')
    key = KINDS[kind].width_key
    if key is None or (width is None and not KINDS[kind].model_fields[key].is_required()):
        return {"kind": kind}
    if width is None:
        fed = model.network.wiring.group(place - 1).outputs
        width = _USUAL_FILTERS if KINDS[kind].takes == "maps" else _USUAL_UNITS
        if kind == Dense.name and fed.axes not in (MAPS, SYMBOLS) and fed.units <= _MOST_INHERITED_WIDTH:
            width = fed.units
    return {"kind": kind, key: width}


def adding_layer(model: Model, place: int, units: int | None, kind: str = Dense.name) -> Resizing:
    """With a `new_layer` at `place`."""
    layers = model.network.layers
    if place not in range(len(layers)):
        raise StudioError(f"A new layer's place must be from 0 to {len(layers) - 1}, not {place}.")
    hidden = plain(model.settings.value("network.hidden"))
    hidden.insert(place, new_layer(model, place, kind, units))
    changes = {"network.hidden": hidden}
    if not isinstance(activations := plain(model.settings.value("network.activation")), str):
        activations.insert(place, activations[max(0, place - 1)] if activations else "tanh")
        changes["network.activation"] = activations
    return Resizing(changes, added_layer=place)


def removing_layer(model: Model, layer: int) -> Resizing:
    """Without a hidden layer."""
    hidden = plain(model.settings.value("network.hidden"))
    if layer not in range(len(model.network.layers) - 1):
        raise StudioError(f"There is no hidden layer {layer}: the network has {len(hidden)}, counted from 0.")
    del hidden[layer]
    changes = {"network.hidden": hidden}
    if not isinstance(activations := plain(model.settings.value("network.activation")), str):
        del activations[layer]
        changes["network.activation"] = activations or None
    return Resizing(changes, removed_layer=layer)


def resizing_between(old: Model, new: Model, changes: Mapping[str, Any], *, asked: bool) -> Resizing | None:
    """The resizing that a change of settings amounts to, or None if it describes another network.

    Unless keeping was `asked` for, that is one unit more or fewer in one hidden layer, or one column more or
    fewer of inline inputs or targets, and nothing else. Typing 64, 64 over 5, 3 asks for a new network.
    """
    if not old.architecture or not new.architecture or old.network_shape == new.network_shape:
        return None
    differing = {key for key in changes if old.experiment.value(key) != new.experiment.value(key)}
    counts = len(old.network.layers), len(new.network.layers)
    if asked and counts[0] != counts[1]:
        raise StudioError("To keep the weights, add or remove one layer at a time, and say which.")
    if counts[0] != counts[1] or not (asked or differing <= _SIZE_KEYS):
        return None
    removed = {}
    for layer, key in ((INPUTS, "data.x"), (counts[0] - 1, "data.y")):
        if key in differing and _is_inline(old) and _is_inline(new):
            before, after = _columns(old, key), _columns(new, key)
            if (column := _missing_column(before, after)) is not None:
                removed[layer] = column
            elif not asked and not (
                after.shape[1] == before.shape[1] + 1 and np.array_equal(after[:, :-1], before)
            ):
                return None
        elif key in differing and not asked:
            return None
    if not asked and "network.hidden" in differing and not _one_unit_apart(old, new):
        return None
    return Resizing(changes, removed)


def _one_unit_apart(old: Model, new: Model) -> bool:
    """Whether the hidden layers have the same settings, but for one unit in one of them."""
    pairs = list(zip(*(each.settings.value("network.hidden") for each in (old, new)), strict=True))
    alike = all(in_full(a).kind == in_full(b).kind and own_settings(a) == own_settings(b) for a, b in pairs)
    return alike and sum(abs((width_of(a) or 0) - (width_of(b) or 0)) for a, b in pairs) == 1


def _missing_column(wide: Floats, narrow: Floats) -> int | None:
    """The last column whose removal turns one table into the other, if there is one."""
    if wide.shape != (len(narrow), narrow.shape[1] + 1):
        return None
    columns = reversed(range(wide.shape[1]))
    return next((each for each in columns if np.array_equal(np.delete(wide, each, 1), narrow)), None)


def _width(model: Model, layer: int) -> int:
    own = model.network.layers[layer]
    if (width := width_of(own.settings)) is None:
        raise StudioError(
            f"{own.name} ({own.settings.title}) is as wide as what feeds it, so change that instead."
        )
    return width


def _with_width(model: Model, layer: int, units: int) -> dict[str, Any]:
    hidden = plain(model.settings.value("network.hidden"))
    key = model.network.layers[layer].settings.width_key
    hidden[layer] = {**hidden[layer], key: units} if isinstance(hidden[layer], dict) else units
    return {"network.hidden": hidden}


def _is_inline(model: Model) -> bool:
    data = model.experiment.data
    return data.source == "points" and not isinstance(data.x, Frame)


def _columns(model: Model, key: str) -> Floats:
    """Inline inputs or targets as they were typed, (rows, columns)."""
    return np.array(model.experiment.value(key), np.float64).reshape(len(model.dataset.x), -1)


def _columns_key(model: Model, layer: int) -> str | None:
    """The setting whose columns are a layer's units: for the inputs and the outputs, and no hidden layer."""
    output = len(model.network.layers) - 1
    if layer not in range(INPUTS, output + 1):
        raise StudioError(f"There is no layer {layer}: they count from −1, the inputs, to {output}.")
    if layer not in (INPUTS, output):
        return None
    if not _is_inline(model):
        raise StudioError("The data decides the inputs and outputs. Only typed rows can gain or lose one.")
    if layer == output and (model.dataset.autoencoder or model.network.loss.one_of_many):
        raise StudioError("These outputs follow from the classes or the inputs, so change those instead.")
    return "data.x" if layer == INPUTS else "data.y"
