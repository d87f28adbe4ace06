"""The menu entries that open the hidden space and the table of activities."""

from functools import partial

from simulator.export.sheets import activities
from widgets.features.files.document import Document
from widgets.session.jobs import Job
from widgets.window.file_dialogs import file_to_write
from widgets.window.panel_action import panel_action
from widgets.window.window import Window


def install(window: Window, document: Document) -> None:
    """Add the entries, and give the table the export that its button starts."""
    workspace = window.workspace
    workspace.pass_to("activities", partial(_export, window, document))
    entries = (
        ("hidden_space", "Hidden space", "The examples, plotted by any layer's activities"),
        ("activities", "Table of activities", "Examples × units, with targets and outputs"),
    )
    window.action_table.add(
        *(panel_action(workspace, panel, text, tip, name=f"open_{panel}") for panel, text, tip in entries)
    )


def _export(window: Window, document: Document, layer: str | None) -> None:
    """Ask where to write the table of a layer, or of all of them, and write it off the GUI thread."""
    session = window.session
    view_state = session.view_state
    name = f"{document.stem}-activities.csv"
    path = view_state and file_to_write(window, "Export activities", "CSV tables", name)
    if not (view_state and path):
        return

    def write(job: Job) -> str:
        sheet = activities(view_state.snapshot, layer)
        sheet.save(path, job.progress)
        return " ".join([f"Wrote {len(sheet):,} lines to {path.name}.", *sheet.notes])

    session.jobs.start(write, session.notify, title=f"Writing {path.name}")
