"""Pictures, tables, weights and scripts out; weights in."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication

from simulator import export
from simulator.base.errors import Progress
from simulator.export.script import files_beside
from simulator.export.tensors import UnknownActivation
from simulator.run import Run
from simulator.training.snapshot import Snapshot
from widgets.controls.actions import Action
from widgets.features.exporting.activation_dialog import ActivationDialog
from widgets.features.exporting.dialog import PictureDialog, copy
from widgets.features.files.document import Document
from widgets.session.jobs import Job
from widgets.window.file_dialogs import Answer, ask, file_to_open, file_to_write
from widgets.window.window import Opener, Window

Writer = Callable[[Snapshot, Path, Progress], str]  # returns what to tell the user
_SHEETS = {"history": "Loss history", "weights": "Weights", "predictions": "Predictions"}


def install(window: Window, document: Document) -> Opener:
    session = window.session

    def pointed_at() -> str:
        """The panel under the pointer, or else the one with the focus, or else the stage's."""
        cards = [card for card in window.workspace.cards.values() if card.isVisible()]
        widgets = filter(None, (QApplication.widgetAt(QCursor.pos()), QApplication.focusWidget()))
        found = [card for widget in widgets for card in cards if card.isAncestorOf(widget)]
        found += sorted(cards, key=lambda card: card.area != "centre")
        return next((card.front.name for card in found if card.front), "")

    def picture(kind: str) -> None:
        PictureDialog(window, document.stem, pointed_at(), kind).open()

    def copy_panel() -> None:
        if name := pointed_at():
            copy(window, name)

    def write(title: str, kind: str, name: str, writer: Writer) -> None:
        """Of the moment that is on screen when the dialog opens."""
        view_state = session.view_state
        if view_state and (path := file_to_write(window, title, kind, name.replace("*", document.stem, 1))):
            start_writing(path, lambda job: writer(view_state.snapshot, path, job.progress))

    def start_writing(path: Path, work: Callable[[Job], str]) -> None:
        session.jobs.start(work, session.notify, title=f"Writing {path.name}")

    def write_script() -> None:
        view_state, title = session.view_state, "Export a script"
        path = view_state and file_to_write(window, title, "Python scripts", f"train_{document.stem}.py")
        if not (view_state and path):
            return
        answer: int = Answer.No
        if existing := [each.name for each in files_beside(path) if each.exists()]:
            answer = ask(
                window,
                title,
                f"Replace {' and '.join(existing)}?",
                "A script's data and starting weights go beside it. To keep both, the new ones get a number.",
                {Answer.Yes: "Replace", Answer.No: "Keep both", Answer.Cancel: "Cancel"},
                Answer.No,
            )
        if answer in (Answer.Yes, Answer.No):
            replace = answer == Answer.Yes
            start_writing(path, lambda job: export.write_script(view_state.snapshot, path, replace=replace))

    def load_weights(path: Path, activation: str | Sequence[str] | None = None) -> None:
        def load(run: Run) -> str | UnknownActivation:
            try:
                return export.load_weights(run, path, activation)
            except UnknownActivation as unknown:
                return unknown

        def loaded(outcome: str | UnknownActivation) -> None:
            if isinstance(outcome, UnknownActivation):
                ActivationDialog(window, path.name, outcome.hidden_layers, partial(load_weights, path)).open()
            else:
                session.edited.emit()
                session.notify(outcome)

        session.pause()
        session.send(load, loaded, title="Loading weights")

    def choose_weights() -> None:
        if path := file_to_open(window, "Load weights", {"Weights": (".safetensors",)}):
            load_weights(path)

    def take_weights(name: str) -> bool:
        if taken := name.lower().endswith(".safetensors"):
            load_weights(Path(name))
        return taken

    def has_run() -> bool:
        return session.view_state is not None

    action, menu = partial(Action, enabled=has_run), "File/Export"
    window.action_table.add(
        action(
            "load_weights", "File", "Load weights…", choose_weights, tip="Safetensors of an nn.Sequential"
        ),
    )
    window.action_table.add(
        action(
            "export_picture",
            menu,
            "Picture…",
            partial(picture, "png"),
            "Ctrl+E",
            "A panel or the window, as PNG or SVG",
        ),
        action(
            "export_animation", menu, "Animation…", partial(picture, "gif"), tip="The training run as a GIF"
        ),
    )
    window.action_table.add(
        *(
            action(
                f"export_{name}",
                menu,
                f"{title} as CSV…",
                partial(
                    write,
                    f"Export {title.lower()}",
                    "CSV tables",
                    f"*-{name}.csv",
                    partial(_write_sheet, name),
                ),
            )
            for name, title in _SHEETS.items()
        )
    )
    window.action_table.add(
        action(
            "export_tensors",
            menu,
            "Weights for PyTorch…",
            partial(write, "Export weights", "Weights", "*.safetensors", _write_weights),
            tip="Safetensors that an nn.Sequential loads",
        ),
        action(
            "export_script",
            menu,
            "PyTorch script…",
            write_script,
            tip="It repeats the experiment, on a GPU where there is one",
        ),
    )
    window.action_table.add(
        action(
            "copy_panel",
            "Edit",
            "Copy a picture of this panel",
            copy_panel,
            "Ctrl+Shift+C",
            "The one under the pointer",
        )
    )
    return take_weights


def _save(sheet: export.Sheet, path: Path, progress: Progress) -> str:
    sheet.save(path, progress)
    return " ".join([f"Wrote {len(sheet):,} lines to {path.name}.", *sheet.notes])


def _write_sheet(name: str, snapshot: Snapshot, path: Path, progress: Progress) -> str:
    return _save(export.SHEETS[name](snapshot), path, progress)


def _write_weights(snapshot: Snapshot, path: Path, progress: Progress) -> str:
    export.save_weights(snapshot, path)
    return f"Wrote {path.name}."
