"""The predictions for a new table, shown before they are saved."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from simulator.base.wording import counted
from simulator.model.model import Model
from simulator.predictions import PredictionSheet
from widgets.controls import STRETCH, Button, Caption, column, label, row
from widgets.controls.forms import Dialog
from widgets.controls.whole_cell_table import ROW_HEIGHT, WholeCellTable
from widgets.features.predicting.prediction_cells import PICTURE_SIDE, PredictionsModel
from widgets.session.latest_job import LatestJob
from widgets.session.session import Notice, Session
from widgets.window.file_dialogs import file_to_write

_MOST_NOTES = 5


class PredictionsDialog(Dialog):
    """Shows the predictions for `table`, and stays open until they are saved or dismissed."""

    def __init__(
        self, window: QWidget, session: Session, table: Path, sheet: PredictionSheet, model: Model
    ) -> None:
        super().__init__(window, "Predictions")
        self._session = session
        self._table = table
        self._sheet = sheet
        heading = Caption("figure")
        noun, row_height = ("row", ROW_HEIGHT) if sheet.pictures is None else ("picture", PICTURE_SIDE + 4)
        heading.setText(f"Predictions for {counted(len(sheet), noun)} of {table.name}")
        self.cells = PredictionsModel(sheet, model)
        self.view = WholeCellTable("The predictions", self.cells, row_height)
        self.notes = label("\n".join(sheet.notes[:_MOST_NOTES]), wrap=True)
        self.problem = label(role="bad", wrap=True)
        self.only_flagged = QCheckBox("Only rows far outside the training range")
        self.only_flagged.toggled.connect(self.cells.show_only_flagged)
        self.save = Button(
            "Save as CSV…", self._save, role="primary", tip="The table's cells, then the answers"
        )
        self.save.setDefault(True)
        buttons = row(self.only_flagged, STRETCH, Button("Close", self.reject), self.save)
        layout = column(heading, self.view, self.notes, self.problem, buttons, spacing=10)
        layout.setStretchFactor(self.view, 1)
        self.lay_out(layout, (960, 620))
        self.notes.setVisible(bool(sheet.notes))
        self.problem.hide()
        self.only_flagged.setVisible(bool(self.cells.flagged))
        self.view.setFocus()
        self._saving = LatestJob(session, self)
        self.finished.connect(self._saving.cancel)
        session.notice_posted.connect(self._repeat_error)

    def _repeat_error(self, notice: Notice | None) -> None:
        """Show an error here too, since the window's banner may be behind this dialog."""
        if notice and notice.error:
            self.problem.setText(notice.text)
            self.problem.show()

    def _save(self) -> None:
        name = f"{self._table.stem}-predictions.csv"
        path = file_to_write(self, "Save the predictions", "CSV tables", name, inputs=self._sheet.sources)
        if path is None:
            return
        sheet = self._sheet

        def saved(_: None) -> None:
            self._session.notify(f"Wrote {counted(len(sheet), 'row')} to {path.name}.")
            self.accept()

        self.problem.hide()
        self._saving.start(lambda job: sheet.save(path, job.progress), saved, title=f"Writing {path.name}")
