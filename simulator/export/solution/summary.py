"""Several updates at a glance: a row for each, and the epochs that changed nothing."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from simulator.analysis.inspector.rounding import written
from simulator.export.solution.document import Line, Passage, ResultTable, SectionHeading
from simulator.export.solution.symbols import weight_label
from simulator.model.model import Model
from simulator.training.snapshot import Snapshot

MOST_WEIGHTS = 9  # that a row lists
MOST_OUTPUTS = 4  # that a row lists, of all its examples together


def summary(snapshots: list[Snapshot]) -> Iterator[Passage]:
    """One table of the updates that start at `snapshots`."""
    model = snapshots[0].model
    listed = _listed_weights(model)
    rows = [_row(snapshot, listed) for snapshot in snapshots]
    yield SectionHeading("Summary", 1)
    yield from _unchanged_epochs(snapshots)
    if model.architecture:
        yield Line(("Outputs and losses are those before the update.",), is_rule=True)
    if listed:
        order = (weight_label(model, index) for index in listed)
        yield Line(("The new weights are in the order", *order), is_rule=True)
    yield ResultTable(tuple(rows[0]), tuple(Line(tuple(row.values())) for row in rows))


def _listed_weights(model: Model) -> list[int]:
    """Where the weights and biases are in the values, layer by layer and unit by unit, if they are few."""
    indices = []
    if network := model.architecture:
        parameters = map(network.parameter, range(network.parameter_count))
        indices = [each.index for each in sorted(parameters, key=lambda each: (each.layer, each.unit))]
    indices += range(model.unit_slice.start, model.unit_slice.stop)
    return indices if len(indices) <= MOST_WEIGHTS else []


def _row(snapshot: Snapshot, listed: list[int]) -> dict[str, str]:
    """An update's cells, by their headings."""
    model, trace = snapshot.model, snapshot.trace
    cells = {"update": f"{snapshot.update + 1:,}"}
    if model.updates_per_epoch > 1:
        cells["epoch"] = f"{snapshot.state.epoch + 1:,}"
    cells["example" if model.batch_size == 1 else "examples"] = _counting(model.train.rows[trace.batch] + 1)
    if network := model.architecture:
        output = network.layers[-1].output
        if model.batch_size * output.size <= MOST_OUTPUTS:
            shown = {"output": trace.workspace.value(output), "target": trace.workspace.plane(-1, "t")}
            cells |= {name: "; ".join(_numbers(row.flat) for row in rows) for name, rows in shown.items()}
        cells["loss"] = written(trace.batch_loss)
    if listed:
        cells["new weights"] = _numbers(trace.after.values[listed]) if trace.finite else "refused"
    return cells


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(written(float(each)) for each in values)


def _counting(numbers: Iterable[int]) -> str:
    """Whole numbers in their order, as in "3, 1, 7", or as "1 to 4" where they count up."""
    listed = list(numbers)
    if len(listed) > 2 and listed == list(range(listed[0], listed[-1] + 1)):
        return f"{listed[0]} to {listed[-1]}"
    return ", ".join(map(str, listed))


def _unchanged_epochs(snapshots: list[Snapshot]) -> Iterator[Line]:
    """Say which whole epochs had no update that changed anything. Changes that cancel are changes."""
    model = snapshots[0].model
    unchanged = {}
    for epoch, group in groupby(snapshots, lambda snapshot: snapshot.state.epoch):
        traces = [snapshot.trace for snapshot in group]
        is_whole = len(traces) == model.updates_per_epoch
        if is_whole and all(each.finite and not each.change.any() for each in traces):
            unchanged[epoch + 1] = traces
    if not unchanged:
        return
    epochs = " and ".join(map(str, unchanged)) if len(unchanged) == 2 else _counting(unchanged)
    sentence = f"{'Epoch' if len(unchanged) == 1 else 'Epochs'} {epochs} changed nothing."
    if model.architecture and model.network.loss.name == "perceptron":
        output = model.network.layers[-1].output
        passes = (trace.workspace for traces in unchanged.values() for trace in traces)
        if all(np.array_equal(each.value(output), each.plane(-1, "t")) for each in passes):
            sentence += " Every example is right, so the perceptron has settled."
    yield Line((sentence,))
