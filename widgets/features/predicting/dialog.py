"""The predictions for a new table, shown before they are saved."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QCheckBox, QWidget

from simulator.base.wording import counted
from simulator.model.model import Model
from simulator.predictions import FAR_OUTSIDE, PredictionSheet
from widgets.controls import STRETCH, Button, Caption, column, label, plain_tip, row
from widgets.controls.forms import Dialog
from widgets.controls.shading import image_of
from widgets.controls.theme import theme
from widgets.controls.whole_cell_table import ROW_HEIGHT, WholeCellTable
from widgets.plots.picture import InputPicture
from widgets.session.latest_job import LatestJob
from widgets.session.session import Notice, Session
from widgets.window.file_dialogs import file_to_write

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_MOST_TIP_LETTERS = 1_000
_MOST_NOTES = 5
_PICTURE = -1  # in place of a column of the sheet
_PICTURE_SIDE = 36  # pixels before scaling


class PredictionsModel(QAbstractTableModel):
    """Qt's model of the predictions, with the predicted columns first, where they need no scrolling.

    The sheet holds the row numbers, the table's own columns, then the predicted ones. Cells are made as they
    come into view.
    """

    def __init__(self, sheet: PredictionSheet, model: Model) -> None:
        super().__init__()
        self._model = model
        self._sheet = sheet
        self._names = sheet.names
        self._answers = range(sheet.predicted.start, len(sheet.columns))
        self._order = [*self._answers, *range(1, self._answers.start)]  # the row numbers head the rows
        if sheet.pictures is not None:
            self._order.insert(0, _PICTURE)
        far = sheet[FAR_OUTSIDE].tolist() if FAR_OUTSIDE in self._names else []
        # A row is flagged if any of its inputs is far outside the training range.
        self.flagged = [row for row, names in enumerate(far) if names]
        self._flagged_set = set(self.flagged)
        self._rows: range | list[int] = range(len(sheet))

    def show_only_flagged(self, only: bool) -> None:
        self.beginResetModel()
        self._rows = self.flagged if only else range(len(self._sheet))
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._order)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return f"{self._rows[section] + 1:,}" if role == Role.DisplayRole else None
        place = self._order[section]
        if place == _PICTURE:
            return "as seen" if role == Role.DisplayRole else None
        if role == Role.TextAlignmentRole:
            return self._alignment(place)
        return self._names[place] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, place = self._rows[index.row()], self._order[index.column()]
        if place == _PICTURE and role == Role.DecorationRole:
            return self._picture(row)
        if place == _PICTURE:
            return "" if role == Role.DisplayRole else None
        match role:
            case Role.DisplayRole:
                return self._sheet.text(row, place)
            case Role.ToolTipRole:
                text = self._sheet.text(row, place, digits=15)
                return plain_tip(text[:_MOST_TIP_LETTERS]) if text else None
            case Role.TextAlignmentRole:
                return self._alignment(place)
            case Role.FontRole:
                return theme.font(bold=place in self._sheet.predicted)
            case Role.ForegroundRole if place in self._answers and row in self._flagged_set:
                return QColor(theme.colours.bad)
        return None

    def _picture(self, row: int) -> QImage:
        """A row's picture at the size that the network takes, enlarged without smoothing."""
        assert self._sheet.pictures is not None
        inputs = self._model.preprocessing.inputs(self._sheet.pictures[row : row + 1])
        image = image_of(InputPicture.of(self._model, inputs).pixels[0])
        side = theme.px(_PICTURE_SIDE)
        return image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)

    def _alignment(self, place: int) -> Qt.AlignmentFlag:
        is_text = self._sheet.columns[place][1].dtype == object
        side = Qt.AlignmentFlag.AlignLeft if is_text else Qt.AlignmentFlag.AlignRight
        return side | Qt.AlignmentFlag.AlignVCenter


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
        noun, row_height = ("row", ROW_HEIGHT) if sheet.pictures is None else ("picture", _PICTURE_SIDE + 4)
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
