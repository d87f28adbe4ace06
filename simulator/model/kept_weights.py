"""The start of a resized network: the weights that it had, block by block, and fresh ones for what is new."""

import zlib
from dataclasses import replace

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.layers.layer import Layer
from simulator.layers.tape import INPUTS, Block
from simulator.layers.units import ActivatedKind
from simulator.model.architecture import Architecture
from simulator.model.hand_set import HandSet, Origin
from simulator.model.initialisation import starting_network
from simulator.model.model import Model
from simulator.model.resizing import NEW, Resizing
from simulator.settings.hidden_layers import own_settings, width_of

_Axis = tuple[int, int | None]  # its size, and the layer whose units it follows, if any
_OF_UNITS = set(ActivatedKind.model_fields)  # settings that leave the meaning of each weight as it is


def with_kept_weights(new: Model, old: Model, values: Floats, resizing: Resizing, *, trained: bool) -> Model:
    """`new`, starting from the `values` that `old` has now, and with its frozen and silenced marks.

    `trained` says whether any update has been applied to them on this timeline.
    """
    if not (new.network.is_flat and old.network.is_flat) and new.network.inputs != old.network.inputs:
        raise StudioError("The pictures or the sequences have another shape, or other symbols.")
    sources = _sources(new, old, resizing)
    kept = sources != NEW
    origins = np.full(len(sources), Origin.DRAWN, np.int64)
    origins[kept] = _origins(old, values, trained)[sources[kept]]
    unseen = np.append(new.split["validation"], new.split["held_out"])
    if (origins == Origin.TRAINED).any() and np.isin(unseen, old.split["train"]).any():
        raise StudioError("Rows that they were trained on would become validation or held-out rows.")

    marks = {
        "network.frozen": np.flatnonzero(np.isin(sources, old.settings.value("network.frozen"))),
        "network.silenced": _silenced(new.network, old.network, resizing),
    }
    experiment = new.experiment.changed(marks)
    if old.previous:  # the weights go on needing the earlier data's scaling
        if new.dataset is not old.dataset:
            raise StudioError("They were also trained on earlier data, which has other columns.")
        new = replace(old, first_epoch=0)
    new = new.restored(experiment)
    start = new.starting_values()
    # The seed alone would draw the same unit again after a removal, and twins never grow apart.
    seed = zlib.crc32(str(new.settings.seed).encode() + values.tobytes())
    assert new.settings.network
    start[: new.unit_slice.start] = starting_network(new.network, new.settings.network, seed)
    start[kept] = values[sources[kept]]
    if not np.abs(start).max() < new.largest_value:
        raise StudioError(f"In a network of this depth, they must be smaller than {new.largest_value:g}.")
    return replace(new, hand_set=HandSet(np.arange(len(start)), start, origins))


def _origins(model: Model, values: Floats, trained: bool) -> Integers:
    """The `Origin` of each of a model's present values."""
    origins = np.full(len(values), Origin.DRAWN, np.int64)
    if model.settings.value("network.start"):
        for block in model.network.blocks:
            if block.kind in ("weights", "biases"):
                origins[block.place] = Origin.TYPED
    origins[model.hand_set.indices] = model.hand_set.origins
    if trained:
        origins[values != model.hand_set.applied_to(model.starting_values())] = Origin.TRAINED
    return origins


def _sources(new: Model, old: Model, resizing: Resizing) -> Integers:
    """For each of the new values, the index of the old one that it continues, or `NEW`."""
    sources = np.full(new.unit_slice.stop, NEW)
    for layer in new.network.layers:
        old_index = resizing.old_layer(layer.index)
        if old_index is None or not _continues(layer, old.network.layers[old_index]):
            continue
        for name, block in layer.blocks.items():
            if old_block := old.network.layers[old_index].blocks.get(name):
                sources[block.place] = _block_sources(new.network, old.network, block, old_block, resizing)
    if new.unit_count and old.unit_count:
        inputs = resizing.old_units(INPUTS, old.units_shape[1], new.units_shape[1])
        units = Resizing({}).old_units(0, old.unit_count, new.unit_count)
        sources[new.unit_slice] = _old_places(old.unit_slice.start, old.units_shape, [units, inputs])
    return sources


def _continues(layer: Layer, old: Layer) -> bool:
    """Whether a layer's parameters mean what the old one's did, apart from units that come and go."""
    if layer.settings.kind != old.settings.kind:
        return False
    if not any(block.row_labels for block in layer.blocks.values()):  # plain weights from units to units
        return True
    has_heads = any(tensor.head for tensor in layer.tensors.values())  # which share the units out by count
    layouts = (
        {key: value for key, value in own_settings(each.settings).items() if key not in _OF_UNITS}
        for each in (layer, old)
    )
    return next(layouts) == next(layouts) and not (has_heads and layer.inputs != old.inputs)


def _block_sources(
    new: Architecture, old: Architecture, block: Block, old_block: Block, resizing: Resizing
) -> Integers | int:
    """The old index of each number of a block. Its rows and columns may each stand for several axes."""
    axes, old_axes = _axes(new, block), _axes(old, old_block)
    layers_moved = (resizing.added_layer, resizing.removed_layer) != (None, None)
    # Next to a layer that came or went, the rows multiply other units: they all fit, or none does.
    if len(axes) != len(old_axes) or (
        layers_moved and block.kind == "weights" and _sizes(axes) != _sizes(old_axes)
    ):
        return NEW
    places = []
    for (size, layer), (old_size, _) in zip(axes, old_axes, strict=True):
        if size == old_size:
            places.append(np.arange(size))
        elif layer is None:
            return NEW
        else:
            places.append(resizing.old_units(_resized_layer(new, old, layer, resizing), old_size, size))
    return _old_places(old_block.start, _sizes(old_axes), places)


def _axes(network: Architecture, block: Block) -> list[_Axis]:
    """What a block's rows and then its columns stand for, the slowest first."""
    columns: list[_Axis] = [(len(each), block.layer) for each in block.column_labels] or [
        (block.shape[-1], block.layer)
    ]
    if len(block.shape) == 1:
        return columns
    layer = network.layers[block.layer]
    x = network.tape.uses_of(block)[0][0].inputs.get("x")
    feeding = layer.index - 1 if x is layer.input else layer.index
    fed = network.wiring.group(layer.index - 1).outputs
    if block.row_labels:
        return [*((len(each), feeding) for each in block.row_labels), *columns]
    if x is layer.input and fed.size == block.shape[0]:  # a vector, or flattened maps or steps
        named = zip(fed.shape, fed.axes, strict=True)
        return [*((size, feeding if axis in ("unit", "channel") else None) for size, axis in named), *columns]
    return [(block.shape[0], feeding), *columns]


def _sizes(axes: list[_Axis]) -> tuple[int, ...]:
    return tuple(size for size, _ in axes)


def _resized_layer(new: Architecture, old: Architecture, layer: int, resizing: Resizing) -> int:
    """The nearest layer, from this one back, whose width was changed. A pool passes such a change on."""
    for index in reversed(range(layer + 1)):
        old_index = resizing.old_layer(index)
        if old_index is None or width_of(new.layers[index].settings) != width_of(
            old.layers[old_index].settings
        ):
            return index
    return INPUTS


def _old_places(start: int, shape: tuple[int, ...], axes: list[Integers]) -> Integers:
    """The flat indices in an old array, given the old index along each axis. `NEW` on any axis stays so."""
    places = start + np.arange(np.prod(shape)).reshape(shape)
    padded = np.pad(places, (0, 1), constant_values=NEW)  # index −1 now finds NEW
    return padded[np.ix_(*axes)].ravel()


def _silenced(new: Architecture, old: Architecture, resizing: Resizing) -> list[tuple[int, int]]:
    """The new network's [layer, unit] for each silenced unit that remains."""
    marks = []
    for layer in new.layers:
        if (old_index := resizing.old_layer(layer.index)) is not None:
            before = old.layers[old_index]
            units = resizing.old_units(layer.index, before.units, layer.units)
            marks += [(layer.index, int(unit)) for unit in np.flatnonzero(np.isin(units, before.silenced))]
    return marks
