"""A run's curves, its weights and its units' activities as sheets."""

import math
from dataclasses import replace

import numpy as np

from simulator.analysis.hidden_table import ActivityTable
from simulator.base.errors import StudioError
from simulator.storage.overwriting import source_files
from simulator.storage.sheet import Sheet, labels
from simulator.training.seal import SEALED_NOTE
from simulator.training.snapshot import Snapshot

MOST_ACTIVITIES = 120_000_000  # about a gigabyte of memory, and twice that as CSV


def history(snapshot: Snapshot) -> Sheet:
    """The curves' points, from the start to the snapshot's update."""
    snapshot = replace(snapshot, scoring_budget=math.inf)  # the last line is measured on every row
    recorded = snapshot.history
    past = recorded.updates < snapshot.update
    columns = [
        ("update", np.append(recorded.updates[past], snapshot.update)),
        ("epoch", np.append(recorded.epochs[past], snapshot.epochs)),
        *(
            (name, np.append(curve[past], snapshot.metrics.get(name, np.nan)))
            for name, curve in recorded.metrics.items()
        ),
    ]
    notes = []
    if any(len(part) > snapshot.model.curve_rows for part in snapshot.model.parts.values()):
        notes.append(
            f"All lines but the last are measured on {snapshot.model.curve_rows:,} rows of each part."
        )
    return Sheet(columns, tuple(notes), sources=source_files(snapshot.model.experiment))


def weights(snapshot: Snapshot) -> Sheet:
    """A line for each of the values, in their order."""
    model = snapshot.model
    count = len(snapshot.values)
    layers, kinds, sources, units = (np.full(count, "", object) for _ in range(4))

    def label(where: slice, layer: str, kind: str, names: list[str]) -> None:
        """Fill in some lines. `names` repeats down their "to" column."""
        layers[where], kinds[where] = layer, kind
        units[where] = labels(names, np.arange(where.stop - where.start) % len(names))

    for layer in model.architecture.layers if model.architecture else ():
        for block in layer.blocks.values():
            network = model.network
            own = [network.target_name(block, unit) for unit in range(block.shape[-1])]
            kind = block.title or {"weights": "weight", "biases": "bias"}.get(block.kind, block.kind)
            label(block.place, layer.name, kind + network.block_label(block), own)
            if block.kind == "weights":
                below = [network.source_name(block, source) for source in range(block.shape[0])]
                sources[block.place] = np.repeat(np.array(below, object), len(own))
    if model.unit_count:
        inputs = model.preprocessing.names[: model.preprocessing.base_inputs]
        own = [f"unit {unit + 1}" for unit in range(model.unit_count) for _ in inputs]
        label(model.unit_slice, "Competitive", "weight", own)
        sources[model.unit_slice] = inputs * model.unit_count
    return Sheet(
        [("layer", layers), ("kind", kinds), ("from", sources), ("to", units), ("value", snapshot.values)],
        sources=source_files(model.experiment),
    )


def activities(snapshot: Snapshot, layer: str | None = None) -> Sheet:
    """Each row's targets and outputs, with the units of one layer, such as "Hidden 1", or of all."""
    table = ActivityTable(snapshot.model, layer)
    if len(table) * len(table.units) > MOST_ACTIVITIES:
        raise StudioError(
            f"{len(table):,} rows × {len(table.units):,} units would pass the limit of {MOST_ACTIVITIES:,} "
            "activities in one table. Export one layer at a time, or use fewer rows."
        )
    leading, units = table.columns(snapshot.values)
    notes = (SEALED_NOTE,) if snapshot.sealed else ()
    return Sheet([*leading, *units], notes, source_files(snapshot.model.experiment))
