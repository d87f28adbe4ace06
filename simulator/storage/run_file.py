"""A run as one .bprun file: its data, its whole timeline, and its place on it."""

from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import ValidationError

from simulator.base.errors import Progress, StudioError, ignore_progress
from simulator.settings.notation import Notation
from simulator.settings.sources import BUILT_IN
from simulator.storage import states
from simulator.storage.archive import Archive, Arrays, DamagedFile, read_archive, require, write_archive
from simulator.storage.description import RunDescription, StoredBreakpoint, StoredStop
from simulator.storage.models import unpack_models
from simulator.storage.overwriting import check_destination, source_files
from simulator.storage.rows import pack_rows
from simulator.storage.settings import pack_settings
from simulator.storage.table_paths import shareable_path
from simulator.training.cursor import Places
from simulator.training.history import History
from simulator.training.seal import Seal
from simulator.training.stopping import Breakpoint, Stop
from simulator.training.timeline import Bookmark, models_of_each_data

_PREVIOUS_HISTORY = "ghost"  # the format's name for its arrays


@dataclass(frozen=True, slots=True, eq=False)
class SavedRun:
    """All of a run that its file holds."""

    bookmark: Bookmark
    cursor: int
    previous_history: History | None
    breakpoints: tuple[Breakpoint, ...]
    breakpoints_met: set[Breakpoint]
    stop: Stop | None
    seal: Seal
    notation: Notation


def write_run(
    run: SavedRun, path: Path, progress: Progress = ignore_progress, *, private: bool = False
) -> None:
    """Write a run. Only a `private` copy, which nobody else will see, holds its table's full path."""
    bookmark = run.bookmark
    first = bookmark.checkpoints[0].model
    on_timeline = (first, *(edit.model for edit in bookmark.edits))
    models = list(dict.fromkeys(each for model in on_timeline for each in (*model.earlier, model)))
    data_sets = {model.preprocessing: model for model in models}
    sources = {}
    for model in data_sets.values():
        check_destination(path, source_files(model.experiment))
        source = model.experiment.data.source
        shared = source not in BUILT_IN and not private
        sources[source] = (
            shareable_path(Path(source).expanduser(), path.expanduser().parent) if shared else source
        )
    rows = []
    row_arrays: Arrays = {}
    for number, model in enumerate(data_sets.values()):
        stored, its_arrays = pack_rows(model, number)
        rows.append(stored)
        row_arrays |= its_arrays
    settings, points = pack_settings(models, {each: number for number, each in enumerate(data_sets)}, sources)
    edits, edit_arrays = states.pack_edits(bookmark.edits, models)
    records, state_arrays = states.pack_states([*bookmark.checkpoints, bookmark.here])
    arrays = row_arrays | edit_arrays | state_arrays | states.pack_history("history", bookmark.history)
    if run.previous_history:
        arrays |= states.pack_history(_PREVIOUS_HISTORY, run.previous_history)
    description = RunDescription(
        rows=rows[0],
        more_rows=tuple(rows[1:]),
        start=models.index(first),
        settings=settings,
        points=points,
        edits=edits,
        records=records,
        end=bookmark.end,
        metrics=tuple(bookmark.history.metrics),
        ghost_metrics=tuple(run.previous_history.metrics) if run.previous_history else None,
        cursor=run.cursor,
        breakpoints=tuple(
            StoredBreakpoint(**asdict(each), holding=each in run.breakpoints_met) for each in run.breakpoints
        ),
        stop=StoredStop(**asdict(run.stop)) if run.stop else None,
        sealed=run.seal.sealed,
        looks=run.seal.looks,
        relative_source=not private and any(source not in BUILT_IN for source in sources),
        notation=run.notation,
        kept_start=states.ORIGINS in arrays,
    )
    write_archive(path, description.model_dump(mode="json"), arrays, progress)


def read_run(path: Path) -> SavedRun:
    """Read a run. A damaged file raises a `StudioError` that names the part at fault."""
    try:
        return _unpack_run(read_archive(path.expanduser()), path.expanduser().parent)
    except DamagedFile as damage:
        raise StudioError(f"{path.name} is damaged and cannot be opened: {damage}.") from damage


def _unpack_run(archive: Archive, folder: Path) -> SavedRun:
    try:
        description = RunDescription.model_validate(archive.description)
        models = unpack_models(archive, description, folder)
    except ValidationError as error:
        raise DamagedFile(f"something is wrong with its {error.errors()[0]['loc'][0]}") from error
    except StudioError as error:
        raise DamagedFile(str(error).removesuffix(".")) from error
    first, edits = states.unpack_edits(archive, description, models)
    *checkpoints, here = states.unpack_states(archive, description, first, edits)
    history = states.unpack_history(archive, "history", description.metrics, here.model.unit_slice.stop)
    require(not here.model.architecture or "train_loss" in history.metrics, "history")
    require(not here.model.unit_count or "quantization_error" in history.metrics, "history")
    require(description.cursor < len(Places(here.model)), "cursor")

    previous_history = None
    if description.ghost_metrics is not None:
        previous_history = states.unpack_history(archive, _PREVIOUS_HISTORY, description.ghost_metrics, None)
    holding = {
        Breakpoint(each.metric, each.side, each.value): each.holding for each in description.breakpoints
    }
    return SavedRun(
        bookmark=Bookmark(tuple(checkpoints), edits, history, description.end, here),
        cursor=description.cursor,
        previous_history=previous_history,
        breakpoints=tuple(holding),
        breakpoints_met={each for each in holding if holding[each]},
        stop=Stop(**description.stop.model_dump()) if description.stop else None,
        seal=Seal(
            here.model,
            sealed=description.sealed,
            looks=description.looks,
            beside=models_of_each_data(first, edits),
        ),
        notation=description.notation,
    )
