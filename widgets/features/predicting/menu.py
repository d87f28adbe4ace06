"""The menu entry that predicts for a new table."""

from simulator import export
from simulator.settings.sources import SUFFIXES
from widgets.controls.actions import Action
from widgets.features.predicting.dialog import PredictionsDialog
from widgets.window.file_dialogs import file_to_open
from widgets.window.window import Window


def install(window: Window) -> None:
    session = window.session

    def predict() -> None:
        table = file_to_open(window, "Choose the table to predict for", {"Tables": SUFFIXES})
        view_state = session.view_state
        if table and view_state:
            session.jobs.start(
                lambda job: export.predict_table(view_state.snapshot, table, job.progress),
                lambda sheet: PredictionsDialog(window, session, table, sheet).open(),
                title=f"Predicting for {table.name}",
            )

    window.action_table.add(
        Action(
            "predict",
            "File",
            "Predict for a new table…",
            predict,
            tip="Its rows are prepared as the training rows were. See the answers, then save them as CSV",
            enabled=lambda: session.view_state is not None,
        )
    )
