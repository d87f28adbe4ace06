"""Saving and printing the solution of the moment that is on screen."""

from PySide6.QtGui import QPageLayout
from PySide6.QtWidgets import QDialog, QWidget

from simulator.base.errors import StudioError
from simulator.export.solution.limits import check_size
from simulator.export.solution.worked import worked_solution
from simulator.training.snapshot import Snapshot
from widgets.features.solution.paper import MARGINS, paint_pages
from widgets.features.solution.type_boxes import load_math_font
from widgets.session.jobs import Job
from widgets.session.session import Session
from widgets.solutions import FORMATS, save_solution
from widgets.window.file_dialogs import file_to_write


def save(parent: QWidget, session: Session, suffix: str, updates: int) -> None:
    """Ask where to write one of `FORMATS`, and write it off the GUI thread."""
    snapshot = _solvable(session, updates)
    path = snapshot and file_to_write(
        parent, "Save the worked solution", FORMATS[suffix], f"solution{suffix}"
    )
    if not (snapshot and path):
        return

    def write(job: Job) -> str:
        save_solution(worked_solution(snapshot, updates, job.progress), path)
        return f"Wrote {path.name}."

    session.jobs.start(write, session.notify, title=f"Writing {path.name}")


def print_solution(parent: QWidget, session: Session, updates: int) -> None:
    """Ask for a printer, and send it the pages off the GUI thread."""
    from PySide6.QtPrintSupport import QPrintDialog, QPrinter  # it looks for the system's printers

    snapshot = _solvable(session, updates)
    if snapshot is None:
        return
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName("Worked solution")
    printer.setPageMargins(MARGINS, QPageLayout.Unit.Millimeter)
    dialog = QPrintDialog(printer, parent)
    dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
    is_accepted = dialog.exec() == QDialog.DialogCode.Accepted
    dialog.deleteLater()
    if not is_accepted:
        return
    load_math_font()

    def send(job: Job) -> str:
        paint_pages(worked_solution(snapshot, updates, job.progress), printer, job.progress)
        return "Printed the worked solution."

    session.jobs.start(send, session.notify, title="Printing")


def _solvable(session: Session, updates: int) -> Snapshot | None:
    """The snapshot on screen, unless it is too large, which is said before any dialog opens."""
    if session.view_state is None:
        return None
    try:
        check_size(session.view_state.model, updates)
    except StudioError as error:
        session.show_error(str(error))
        return None
    return session.view_state.snapshot
