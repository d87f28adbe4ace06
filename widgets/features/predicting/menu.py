"""The menu entries that predict for a new table, or for new pictures."""

from pathlib import Path

from simulator import export
from simulator.settings.sources import PICTURE_SET_ENDINGS, PICTURE_SUFFIXES, SUFFIXES
from widgets.controls.actions import Action
from widgets.window.file_dialogs import file_to_open, files_to_open
from widgets.window.window import Window


def install(window: Window) -> None:
    session = window.session

    def predict(rows: Path | list[Path], named: Path) -> None:
        """Predict for a file or several, which the dialog calls by the name of `named`."""
        from widgets.features.predicting.dialog import PredictionsDialog

        if view_state := session.view_state:
            session.jobs.start(
                lambda job: export.predict_table(view_state.snapshot, rows, job.progress),
                lambda sheet: PredictionsDialog(window, session, named, sheet, view_state.model).open(),
                title=f"Predicting for {named.name}",
            )

    def choose_table() -> None:
        if table := file_to_open(window, "Choose the table to predict for", {"Tables": SUFFIXES}):
            predict(table, table)

    def choose_pictures() -> None:
        kinds = {"Pictures": (*PICTURE_SUFFIXES, *PICTURE_SET_ENDINGS)}
        if files := files_to_open(window, "Choose the pictures to predict for", kinds):
            predict(files, files[0] if len(files) == 1 else files[0].parent)

    window.action_table.add(
        Action(
            "predict",
            "File",
            "Predict for a new table…",
            choose_table,
            tip="Its rows are prepared as the training rows were. See the answers, then save them as CSV",
            enabled=lambda: session.view_state is not None,
        ),
        Action(
            "predict_pictures",
            "File",
            "Predict for new pictures…",
            choose_pictures,
            tip="One picture or many. They are brought to the size of the training pictures",
            enabled=lambda: bool(session.view_state and session.view_state.model.dataset.image_shape),
        ),
    )
