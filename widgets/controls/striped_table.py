"""The look that the tables of users' rows share."""

from PySide6.QtWidgets import QTableView

from widgets.controls.theme import theme
from widgets.controls.whole_cells import WholeCells

ROW_HEIGHT = 26  # pixels, before scaling


class StripedTable(QTableView):
    """A table of one-line rows in alternating colours, with no grid. Tab leaves it."""

    def __init__(self, accessible_name: str, more_style: str = "") -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setAlternatingRowColors(True)
        self.setStyleSheet(f"QTableView {{ alternate-background-color: {theme.colours.well}; }}{more_style}")
        self.verticalHeader().setDefaultSectionSize(theme.px(ROW_HEIGHT))
        self.horizontalHeader().setHighlightSections(False)
        WholeCells(self)
