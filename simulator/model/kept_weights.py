"""The start of a resized network: the weights that it had, block by block, and fresh ones for what is new."""

import zlib
from dataclasses import replace

import numpy as np

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import StudioError
from simulator.layers.tape import INPUTS, Block
from simulator.model.architecture import Architecture
from simulator.model.hand_set import HandSet, Origin
from simulator.model.initialisation import starting_network
from simulator.model.model import Model
from simulator.model.resizing import NEW, Resizing


def with_kept_weights(new: Model, old: Model, values: Floats, resizing: Resizing, *, trained: bool) -> Model:
    """`new`, starting from the `values` that `old` has now, and with its frozen and silenced marks.

    `trained` says whether any update has been applied to them on this timeline.
    """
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
        if old_index is None or old.network.layers[old_index].settings.kind != layer.settings.kind:
            continue
        for name, block in layer.blocks.items():
            if old_block := old.network.layers[old_index].blocks.get(name):
                axes = [resizing.old_units(layer.index, old_block.shape[-1], block.shape[-1])]
                if block.kind == "weights":
                    axes.insert(0, _old_rows(new.network, block, old_block, resizing))
                sources[block.place] = _old_places(old_block.start, old_block.shape, axes)
    if new.unit_count and old.unit_count:
        inputs = resizing.old_units(INPUTS, old.units_shape[1], new.units_shape[1])
        units = Resizing({}).old_units(0, old.unit_count, new.unit_count)
        sources[new.unit_slice] = _old_places(old.unit_slice.start, old.units_shape, [units, inputs])
    return sources


def _old_rows(network: Architecture, weights: Block, old_weights: Block, resizing: Resizing) -> Integers:
    """The row that each row of a block of weights was. They follow the units that they multiply."""
    operation, _ = network.tape.uses_of(weights)[0]
    feeding = operation.inputs["x"].layer
    old_count, count = old_weights.shape[0], weights.shape[0]
    # Next to a layer that came or went, the rows multiply other units: they all fit, or none does.
    if old_count != count and (resizing.added_layer, resizing.removed_layer) != (None, None):
        return np.full(count, NEW)
    return resizing.old_units(feeding, old_count, count)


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
