"""Opening, saving, recent files and recovery."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QMenu

from simulator.settings.sources import PICTURE_SET_ENDINGS, SUFFIXES
from widgets.controls.actions import Action
from widgets.features.files.document import Document
from widgets.features.files.recovery import Recovery, time_of
from widgets.window.file_dialogs import file_to_open, folder_to_open, forget_recent_files, recent_files
from widgets.window.window import Window

_KINDS = {
    "Runs, experiments, lessons and data": (".bprun", ".toml", *SUFFIXES, *PICTURE_SET_ENDINGS),
    "Saved runs": (".bprun",),
    "Experiments and lessons": (".toml",),
    "Tables": SUFFIXES,
    "IDX files and zipped pictures": PICTURE_SET_ENDINGS,
}


def install(window: Window) -> Document:
    actions = window.action_table
    document = Document(window)
    recovery = Recovery(window, document)

    def choose() -> None:
        if path := file_to_open(window, "Open", _KINDS):
            window.open(str(path))

    def choose_pictures() -> None:
        if path := folder_to_open(window, "Open a folder of pictures, with a subfolder for each class"):
            window.open(str(path))

    def list_recent() -> None:
        files = recent_files()
        _fill(recent, {f"{path.name}  –  {path.parent}": partial(window.open, str(path)) for path in files})
        if files:
            recent.addSeparator()
            recent.addAction("Clear this list", forget_recent_files)

    def list_abandoned() -> None:
        copies = enumerate(recovery.abandoned(), 1)
        _fill(
            abandoned,
            {f"{at}.  The run of {time_of(copy)}": partial(recovery.recover, copy) for at, copy in copies},
        )

    def has_run() -> bool:
        return window.session.view_state is not None

    actions.add(
        Action("open", "File", "Open…", choose, "Ctrl+O", "A saved run, an experiment, a lesson or data"),
        Action(
            "open_pictures",
            "File",
            "Open a folder of pictures…",
            choose_pictures,
            tip="It has a subfolder for each class, or MNIST's IDX files",
        ),
    )
    recent = actions.menu("File/Open recent")
    abandoned = actions.menu("File/Recover")
    recent.aboutToShow.connect(list_recent)
    abandoned.aboutToShow.connect(list_abandoned)
    whole = "One file with the data, the weights and the whole timeline"
    actions.add(
        Action("save", "File", "Save the run", document.save, "Ctrl+S", whole, enabled=has_run),
        Action(
            "save_as", "File", "Save the run as…", document.save_as, "Ctrl+Shift+S", whole, enabled=has_run
        ),
        Action(
            "save_experiment",
            "File",
            "Save the experiment…",
            document.save_experiment,
            tip="The settings alone, as TOML that you can read and edit",
            enabled=has_run,
        ),
    )
    return document


def _fill(menu: QMenu, entries: Mapping[str, Callable[[], object]]) -> None:
    """Replace a menu's entries with these, whose texts are taken literally."""
    menu.clear()
    for text, trigger in entries.items():
        menu.addAction(text.replace("&", "&&"), trigger)
    if not entries:
        menu.addAction("Nothing yet").setEnabled(False)
