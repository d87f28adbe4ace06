"""The cells of the table of predictions."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor, QImage

from simulator.model.model import Model
from simulator.predictions import FAR_OUTSIDE, PredictionSheet
from widgets.controls.shading import image_of
from widgets.controls.table_cells import ROOT, Index, Role, cell_alignment, cell_tip
from widgets.controls.theme import theme
from widgets.plots.picture import InputPicture

_PICTURE = -1  # in place of a column of the sheet
PICTURE_SIDE = 36  # pixels before scaling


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

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self._rows)

    def columnCount(self, parent: Index = ROOT) -> int:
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
                return cell_tip(self._sheet.text(row, place, digits=15))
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
        side = theme.px(PICTURE_SIDE)
        return image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio)

    def _alignment(self, place: int) -> Qt.AlignmentFlag:
        return cell_alignment(is_text=self._sheet.columns[place][1].dtype == object)
