"""The whole solution: the exercise, and then each update phase by phase."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simulator.base.errors import Progress, ignore_progress
from simulator.export.solution import passes
from simulator.export.solution.definitions import with_definitions
from simulator.export.solution.document import Line, Passage, SectionHeading, Solution
from simulator.export.solution.given import example_lines, example_name, exercise_lines
from simulator.export.solution.limits import as_matrices, check_size
from simulator.export.solution.picture import network_picture
from simulator.export.solution.summary import summary
from simulator.export.solution.updates import competition, network_update
from simulator.training.snapshot import Snapshot

TITLE = "Worked solution"


def coming_updates(snapshot: Snapshot, updates: int) -> list[Snapshot]:
    """The snapshot before each of the next updates, under the present settings, up to any that diverges."""
    snapshots = [snapshot]
    while len(snapshots) < updates and snapshots[-1].trace.finite:
        snapshots.append(replace(snapshot, state=snapshots[-1].trace.after, cursor=0))
    return snapshots


def worked_solution(snapshot: Snapshot, updates: int = 1, progress: Progress = ignore_progress) -> Solution:
    """Every number of the next `updates` updates. Past the sizes in `limits`, it raises a `StudioError`."""
    check_size(snapshot.model, updates)
    passages = solved(coming_updates(snapshot, updates), progress)
    return Solution((SectionHeading(TITLE, 0), *with_definitions(passages)))


def solved(snapshots: list[Snapshot], progress: Progress, with_names: bool = True) -> list[Passage]:
    """What is given at the first snapshot, a summary of several updates, and each one's working."""
    first = snapshots[0]
    passages: list[Passage] = [
        SectionHeading("Given", 2),
        *network_picture(first.model),
        *exercise_lines(first, with_names),
    ]
    if as_matrices(first.model) and first.model.architecture:
        side = "column" if first.notation.transposed else "row"
        note = (
            f"There are too many numbers for a line each, so they are in matrices, with a {side} for each "
            'example. "in" marks the layer before, a prime the layer after, and ⊙ multiplies entry by entry.'
        )
        passages.append(Line((note,)))
    if len(snapshots) > 1:
        with np.errstate(all="ignore"):
            passages += summary(snapshots)
    for count, snapshot in enumerate(snapshots):
        if len(snapshots) > 1 or first.update or len(first.model.train) > 1:  # else the example is a given
            passages.append(SectionHeading(f"Update {snapshot.update + 1:,}", 1))
        passages += example_lines(snapshot)
        with np.errstate(all="ignore"):  # an update that diverges is written out too
            for passage in _update(snapshot):
                progress(count / len(snapshots))
                passages.append(passage)
    if not snapshots[-1].trace.finite:
        passages.append(Line(("This update would overflow, so it is refused and training stops here.",)))
    return passages


def _update(snapshot: Snapshot) -> Iterator[Passage]:
    phases = {}
    if snapshot.model.architecture:
        phases = {
            "Forward": passes.forward(snapshot),
            "Loss": passes.loss(snapshot),
            "Backward": passes.backward(snapshot),
            "Update": network_update(snapshot),
        }
    if snapshot.model.unit_count:
        phases["Competitive layer"] = _turns(snapshot)
    for number, (name, passages) in enumerate(phases.items(), 1):
        if len(phases) > 1:
            yield SectionHeading(f"{number}  {name}", 2)
        yield from passages


def _turns(snapshot: Snapshot) -> Iterator[Passage]:
    examples = len(snapshot.trace.batch)
    for slot in range(examples):
        if examples > 1:
            yield SectionHeading(example_name(snapshot, slot), 3)
        yield from competition(snapshot, slot)
