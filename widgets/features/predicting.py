"""Predictions for a new table."""

from simulator import export
from simulator.data.own_tables import SUFFIXES
from simulator.errors import StudioError
from widgets.actions import Action
from widgets.files.choosing import file_to_open, file_to_write
from widgets.jobs import Job
from widgets.main_window import MainWindow

ORDER = 18


def install(window: MainWindow) -> None:
    session = window.session

    def predict() -> None:
        table = file_to_open(window, "Choose the table to predict for", {"Tables": SUFFIXES})
        moment = session.moment
        if not (table and moment):
            return
        path = file_to_write(window, "Save the predictions", "CSV tables", f"{table.stem}-predictions.csv")
        if not path:
            return

        def write(job: Job) -> str:
            if path.exists() and path.samefile(table):
                raise StudioError(f"The predictions would overwrite {table.name}. Choose another name.")
            sheet = export.predict_table(moment.snapshot, table, lambda share: job.progress(share / 2))
            sheet.save(path, lambda share: job.progress((1 + share) / 2))
            return " ".join([f"Wrote {len(sheet):,} lines to {path.name}.", *sheet.notes])

        session.jobs.start(write, session.notify, title=f"Writing {path.name}")

    window.action_table.add(
        Action(
            "predict",
            "File",
            "Predict for a new table…",
            predict,
            tip="Its rows are prepared as the training rows were, and the answers go to a CSV file",
            enabled=lambda: session.moment is not None,
        )
    )
