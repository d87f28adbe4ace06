"""Writing tables, weights and scripts, each from the snapshot that is on screen when its dialog opens."""

from collections.abc import Callable
from pathlib import Path

from simulator import export
from simulator.export.script import files_beside
from widgets.features.files.document import Document
from widgets.session.jobs import Job
from widgets.window.file_dialogs import Answer, ask, file_to_write
from widgets.window.window import Window

SHEET_TITLES = {
    "history": "Loss history",
    "weights": "Weights",
    "predictions": "Predictions",
    "activities": "Activities",
}


def export_sheet(window: Window, document: Document, name: str) -> None:
    """Ask where to write one of `SHEET_TITLES` as CSV, and write it."""
    view_state = window.session.view_state
    title = f"Export {SHEET_TITLES[name].lower()}"
    path = view_state and file_to_write(window, title, "CSV tables", f"{document.stem}-{name}.csv")
    if not (view_state and path):
        return

    def write(job: Job) -> str:
        sheet = export.SHEETS[name](view_state.snapshot)
        sheet.save(path, job.progress)
        return " ".join([f"Wrote {len(sheet):,} lines to {path.name}.", *sheet.notes])

    _start_writing(window, path, write)


def export_weights(window: Window, document: Document) -> None:
    """Ask where to write the weights as safetensors, and write them."""
    view_state = window.session.view_state
    path = view_state and file_to_write(window, "Export weights", "Weights", f"{document.stem}.safetensors")
    if not (view_state and path):
        return

    def write(job: Job) -> str:
        export.save_weights(view_state.snapshot, path)
        return f"Wrote {path.name}."

    _start_writing(window, path, write)


def export_script(window: Window, document: Document) -> None:
    """Ask where to write a PyTorch script, and whether to replace the files that go beside it."""
    view_state = window.session.view_state
    title = "Export a script"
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
        _start_writing(
            window, path, lambda job: export.write_script(view_state.snapshot, path, replace=replace)
        )


def export_numpy_script(window: Window, document: Document) -> None:
    """Ask where to write the NumPy code as a script, and write it."""
    from simulator.export.numpy_code.script import write_numpy_script  # for a quick launch

    view_state = window.session.view_state
    name = f"train_{document.stem}_numpy.py"
    path = view_state and file_to_write(window, "Export a NumPy script", "Python scripts", name)
    if view_state and path:
        _start_writing(window, path, lambda job: write_numpy_script(view_state.snapshot, path))


def _start_writing(window: Window, path: Path, write: Callable[[Job], str]) -> None:
    """Run `write` off the GUI thread, and show the message that it returns."""
    window.session.jobs.start(write, window.session.notify, title=f"Writing {path.name}")
