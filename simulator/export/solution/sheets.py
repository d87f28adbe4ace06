"""Question sheets: the same exercise with other round numbers, and the key to them all."""

from dataclasses import replace

import numpy as np

from simulator.analysis.feature_maps import patches
from simulator.base.arrays import Floats
from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.base.wording import counted
from simulator.data.split import Part
from simulator.export.solution.definitions import with_definitions
from simulator.export.solution.document import Line, Passage, SectionHeading, Solution
from simulator.export.solution.given import example_lines, exercise_lines
from simulator.export.solution.limits import check_size
from simulator.export.solution.passes import forward, loss
from simulator.export.solution.picture import network_picture
from simulator.export.solution.worked import coming_updates, solved
from simulator.layers.tape import Operation
from simulator.model.activation_curve import values_and_slopes
from simulator.model.model import Model
from simulator.model.workspace import PassWorkspace
from simulator.training.snapshot import Snapshot
from simulator.training.state import State

MOST_DRAWS = 300  # for one sheet
MARGIN = 1e-3  # from a kink or a tie, so that rounding to four decimals cannot change the answer
LEAST_MISS = 0.1  # of some output from its target, before the first update
LEAST_CHANGE = 1e-4  # that the first update makes to some weight


def question_sheets(
    snapshot: Snapshot, count: int, updates: int = 1, progress: Progress = ignore_progress
) -> Solution:
    """`count` sheets, each on a page of its own, and then each one's worked solution."""
    check_size(snapshot.model, updates, count)
    sheets = draw_sheets(snapshot, count, updates)
    passages: list[Passage] = []
    for number, snapshots in enumerate(sheets, 1):
        passages += [SectionHeading(f"Sheet {number}", 0, new_page=number > 1), *_question(snapshots)]
    for number, snapshots in enumerate(sheets, 1):
        passages.append(SectionHeading(f"Answer key: sheet {number}", 0, new_page=True))
        passages += solved(snapshots, ignore_progress, with_names=False)
        progress(number / count)
    return Solution(tuple(with_definitions(passages)))


def _question(snapshots: list[Snapshot]) -> list[Passage]:
    model = snapshots[0].model
    passages: list[Passage] = [
        SectionHeading("Given", 2),
        *network_picture(model),
        *exercise_lines(snapshots[0], with_names=False),
    ]
    for snapshot in snapshots:
        if len(snapshots) > 1:
            passages.append(SectionHeading(f"Update {snapshot.update + 1}", 3))
        passages += example_lines(snapshot)
    tasks = []
    if model.architecture:
        working = (*forward(snapshots[0]), *loss(snapshots[0]))
        passages.append(SectionHeading("Formulas", 2))
        passages += [
            replace(each, is_rule=False) for each in working if isinstance(each, Line) and each.is_rule
        ]
        tasks += ["each unit's weighted sum and activation", "the loss", "each unit's δ", "each gradient"]
    if model.unit_count:
        tasks += (
            ["each unit's squared distance", "the winner"] if model.competes else ["each unit's response"]
        )
    task = f"Make {counted(len(snapshots), 'update')}. Find {', '.join(tasks)} and the new weights."
    return [*passages, SectionHeading("Task", 2), Line((f"{task} Work to four decimal places.",))]


def draw_sheets(snapshot: Snapshot, count: int, updates: int) -> list[list[Snapshot]]:
    """For each sheet, the snapshot before each of its updates. Asking for more changes none of the first."""
    random = np.random.default_rng(snapshot.model.settings.seed)
    sheets: dict[bytes, list[Snapshot]] = {}  # by their numbers, so that no two are alike
    while len(sheets) < count:
        for _ in range(MOST_DRAWS):
            start = _redrawn(snapshot, updates, random)
            numbers = _first_numbers(start)
            snapshots = coming_updates(start, updates)
            if numbers not in sheets and _is_fair(snapshots):
                sheets[numbers] = snapshots
                break
        else:
            raise StudioError(
                f"Cannot find round numbers for sheet {len(sheets) + 1}. Those that were tried repeat "
                "another sheet, change no weight, overflow, or land on a tie. Ask for fewer variants or "
                "updates, or try another learning rate."
            )
    return list(sheets.values())


def _first_numbers(start: Snapshot) -> bytes:
    """All that the first update is given."""
    train, batch = start.model.train, start.trace.batch
    return start.values.tobytes() + train.x[batch].tobytes() + train.y[batch].tobytes()


def _redrawn(snapshot: Snapshot, updates: int, random: np.random.Generator) -> Snapshot:
    """The start of the same experiment, with new weights, inputs and numeric targets."""
    model = snapshot.model
    rows = min(len(model.train), model.batch_size * updates)
    kept = np.sort(random.choice(len(model.train), rows, replace=False))
    x = model.train.x[kept]
    for position, column in enumerate(model.train.x.T):
        if not (_is_logical(column) or model.dataset.symbols):
            x[:, position] = _like(column, rows, random)
    y = model.train.y[kept]
    if model.dataset.autoencoder:
        y = x[:, : model.preprocessing.base_inputs].reshape(y.shape)
    elif model.architecture and model.dataset.task == "regression" and not _is_logical(model.train.y):
        y = _targets(model, y.shape, random)
    part = Part(np.arange(rows), x, np.ascontiguousarray(y), model.train.take(kept).next_x)
    model = replace(model, parts={"train": part})
    values = model.starting_values()
    is_positive = bool(snapshot.values.any() and (snapshot.values >= 0).all())
    blocks = model.architecture.blocks if model.architecture else ()
    for place in (*(each.place for each in blocks if each.kind in ("weights", "biases")), model.unit_slice):
        values[place] = _tenths(place.stop - place.start, is_positive, random)
    return replace(snapshot, model=model, state=State.start(model, values), cursor=0)


def _is_logical(numbers: Floats) -> bool:
    """Whether they are the noes and yeses of a truth table, which another sheet has too."""
    found = set(np.unique(numbers).tolist())
    return found in ({0, 1}, {-1, 1})


def _tenths(count: int, is_positive: bool, random: np.random.Generator) -> Floats:
    """Numbers from 0.1 to 0.9 in size. They repeat as little as they can, so that a mix-up shows."""
    sizes = random.permuted(np.tile(np.arange(1, 10), (count // 9 + 1, 1)), axis=1).ravel()[:count]
    signs = 1 if is_positive else random.choice([-1, 1], count)
    return np.asarray(signs * sizes / 10)


def _like(column: Floats, rows: int, random: np.random.Generator) -> Floats:
    """Round numbers in the style of an input: whole or tenths, of about its size, and never 0."""
    largest = np.abs(column).max()
    tenths = _tenths(rows, bool((column >= 0).all()), random)
    if largest <= 1:
        return tenths
    top = int(np.ceil(largest)) + 1
    if (column == column.round()).all():
        return np.asarray(np.sign(tenths) * random.integers(1, top + 1, rows))
    return np.asarray(np.sign(tenths) * random.integers(1, 10 * (top - 1) + 1, rows) / 10)


def _targets(model: Model, shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    """Round targets that the output can reach."""
    given = model.train.y.ravel()
    low, high = model.network.wiring.groups[-1].bounds(training=False)
    count = int(np.prod(shape))
    if np.isfinite(high):
        return _tenths(count, low >= 0 or bool((given >= 0).all()), random).reshape(shape)
    return _like(given, count, random).reshape(shape)


def _is_fair(snapshots: list[Snapshot]) -> bool:
    """Whether there is something to find, and only one right answer."""
    if not all(each.trace.finite for each in snapshots):
        return False
    first = snapshots[0].trace
    if first.model.architecture:
        outputs = first.workspace.value(first.model.network.layers[-1].output)
        if np.abs(outputs - first.workspace.plane(-1, "t")).max() < LEAST_MISS:
            return False
    return np.abs(first.change).max() >= LEAST_CHANGE and not any(map(_has_tie, snapshots))


def _pools_a_tie(pool: Operation, workspace: PassWorkspace) -> bool:
    """Whether an error must choose between two largest cells. A tie at 0, as after ReLU, passes none on."""
    covered = patches(pool, workspace.value(pool.inputs["x"]))
    largest = workspace.value(pool.out)[..., None, None]
    rivals = ((largest - covered < MARGIN) & (largest != 0)).sum(axis=(-2, -1))
    return workspace.has_error(pool.out) and bool((rivals > 1).any())


def _has_tie(snapshot: Snapshot) -> bool:
    """Whether an update meets a kink, a jump or two equal distances, where books differ on what to do."""
    model, trace = snapshot.model, snapshot.trace
    if model.competes and model.unit_count > 1:
        for slot in range(len(trace.batch)):
            best, second = np.sort(trace.contest(slot).scores)[:2]
            if second - best < MARGIN:
                return True
    if model.architecture is None:
        return False
    workspace = trace.workspace
    for use in (use for layer in model.network.layers for use in layer.activations if use.name != "softmax"):
        z = workspace.value(use.input)
        below, above = (np.array(values_and_slopes(use.name, z + side)) for side in (-MARGIN, MARGIN))
        if not (np.abs(above - below) < 0.1 * np.maximum(1, np.abs(above))).all():
            return True
    if any(_pools_a_tie(op, workspace) for op in model.network.tape.operations if "chosen" in op.others):
        return True
    margins = workspace.plane(-1, "t") * workspace.plane(-1, "z")
    return model.network.loss.name == "hinge" and bool((np.abs(margins - 1) < MARGIN).any())
