"""The table of examples × units."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QTableView, QWidget

from simulator.analysis.hidden_rows import group_named, shown_groups
from simulator.analysis.hidden_table import ActivityTable
from widgets.controls import Button, Caption, Choice, column
from widgets.controls.theme import theme
from widgets.controls.whole_cell_table import WholeCellTable
from widgets.features.hidden.activity_cells import ActivityCells, ActivityPages
from widgets.features.hidden.following import followed_row
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_ROW_HEIGHT = 21  # pixels
_ROOM_FOR_CAPTION = 220  # pixels of height; a lower panel has only its scroll bars to say what is out of view


@dataclass(frozen=True, slots=True, eq=False)
class ActivitiesFrame:
    """What the panel prepares for one frame."""

    pages: ActivityPages
    line: int | None  # of the selected example


class ActivitiesPanel(Panel):
    """Every example's activities in one layer or in all, with its targets and outputs."""

    name = "activities"
    interval = 0.2

    def __init__(self, session: Session, export: Callable[[str | None], object]) -> None:
        """`export` saves the table of a layer, or of all of them."""
        super().__init__(session)
        # `prepare` reads these from another thread.
        self._layer: str | None = ""  # None for all layers; until the user chooses, the usual one
        self._table: ActivityTable | None = None
        self._top = 0  # the first line in view
        self._scrolled_to: tuple[int | None, int | None] = (None, None)  # the selection's line and column
        self.layer = Choice("Which layer's activities", on_choice=self._choose_layer, role="quiet")
        self.export = Button(
            "Export…", lambda: export(self.layer.value), role="quiet", tip="Every row, as CSV"
        )
        self.extent = Caption("tiny")
        self.cells = ActivityCells()
        self.cells.modelReset.connect(self._forget_scrolling)
        self.view = WholeCellTable("Each example's activities", self.cells, _ROW_HEIGHT)
        self.view.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.view.setMinimumHeight(1)
        for bar in (self.view.verticalScrollBar(), self.view.horizontalScrollBar()):
            bar.valueChanged.connect(self._note_extent)
            bar.rangeChanged.connect(self._note_extent)
        for signal in (self.view.clicked, self.view.activated):
            signal.connect(self._select)
        self.corner.addWidget(self.layer)
        self.corner.addWidget(self.export)
        self.setLayout(column(self.view, self.extent, spacing=2))

    def left_out_of_pictures(self) -> list[QWidget]:
        return [self.view.horizontalScrollBar(), self.view.verticalScrollBar()]

    def _choose_layer(self, name: str | None) -> None:
        self._layer = name
        self.refresh()

    def _forget_scrolling(self) -> None:
        self._scrolled_to = (None, None)

    def _note_extent(self) -> None:
        """Note and say how much of the table is in view."""
        self._top = self.view.verticalScrollBar().value()
        rows, columns = self.view.counts_in_view()
        self.extent.setText(
            f"{rows:,} of {self.cells.rowCount():,} rows, {columns:,} of {self.cells.columnCount():,} columns"
        )

    def release(self) -> None:
        self._table = None
        self.cells.show_pages(None)

    def prepare(self, view_state: ViewState) -> ActivitiesFrame:
        model = view_state.model
        chosen = self._layer
        layer = None if chosen is None else group_named(model, chosen).name
        table = self._table
        if table is None or table.model is not model or table.layer != layer:
            table = self._table = ActivityTable(model, layer)
        pages = ActivityPages(table, view_state.snapshot.values, min(self._top, len(table) - 1))
        followed = followed_row(view_state)
        return ActivitiesFrame(pages, table.line_of(int(followed.rows[0])) if followed else None)

    def draw(self, view_state: ViewState, prepared: ActivitiesFrame) -> None:
        pages, selection = prepared.pages, view_state.selection
        groups = shown_groups(view_state.model)
        self.layer.offer(
            [
                ("All layers" if view_state.model.network.is_flat else "Dense layers", None),
                *((each.name, each.name) for each in groups),
            ]
        )
        self.layer.show_value(pages.table.layer)
        place = None
        if selection.unit:
            layer, unit = selection.unit
            place = pages.column_of(view_state.model.network.wiring.group(layer, selection.stop), unit)
        self.cells.show_pages(pages, prepared.line, place)
        chosen_by_user = (selection.probe, selection.row, selection.unseen_row) != (None, None, None)
        self._scroll_to(prepared.line if chosen_by_user else None, place)
        self.view.fit_cells()
        self.extent.setVisible(self.height() >= theme.px(_ROOM_FOR_CAPTION))
        self._note_extent()

    def _scroll_to(self, line: int | None, place: int | None) -> None:
        """Bring a newly selected example or unit into view."""
        view = self.view
        earlier_line, earlier_place = self._scrolled_to
        self._scrolled_to = (line, place)
        if line is not None and line != earlier_line:
            view.scrollTo(self.cells.index(line, max(0, view.columnAt(0))))
        if place is not None and place != earlier_place:
            for _ in range(2):  # columns widen as they come into view, which can push it out again
                view.scrollTo(self.cells.index(max(0, view.rowAt(0)), place))

    def _select(self, index: QModelIndex) -> None:
        """Follow a cell's example, and select its unit."""
        if pages := self.cells.pages:
            example = pages.table.part(slice(index.row(), index.row() + 1))
            self.session.follow_row(pages.table.model, int(example.rows[0]))
            if found := pages.unit_at(index.column()):
                group, unit = found
                self.session.select(unit=(group.layer, unit), stop=-1 if group.is_last else group.stop)
