"""The pictures that the network gets wrong."""

from dataclasses import dataclass

from PySide6.QtCore import Qt

from simulator.analysis.scored_rows import ClassifiedRows, RowClassifier
from simulator.data.split import PartName
from widgets.controls import Button, Caption, column, row
from widgets.controls.stacking import Stacking
from widgets.features.pictures.gallery import AnsweredPicture, PictureGallery, pair_caption
from widgets.panel import Panel
from widgets.plots.output_chooser import OutputChooser
from widgets.plots.part_chooser import PartChooser
from widgets.plots.picture import InputPicture
from widgets.session.session import Session
from widgets.session.view_state import ViewState


@dataclass(frozen=True, slots=True, eq=False)
class MistakesPage:
    """What the panel prepares for one frame."""

    classified: ClassifiedRows
    pair: tuple[int, int] | None
    found: int  # on all the pages
    first: int  # how many are on earlier pages
    grid: tuple[int, int]
    pictures: list[AnsweredPicture]


class MistakesPanel(Panel):
    """A gallery of one part's mistakes, or of the rows in one cell of the confusion matrix."""

    name = "mistakes"
    interval = 0.25
    kept_in_figures = ("_pair", "_first")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._pair: tuple[int, int] | None = None  # the (true class, predicted class) to keep to
        self._first = 0
        self._page: MistakesPage | None = None  # on show
        self._classifier = RowClassifier()
        self.part = PartChooser("Which rows to search", "held_out", self.refresh)
        self.output = OutputChooser(session)
        self.summary = Caption(align=Qt.AlignmentFlag.AlignRight)
        self.gallery = PictureGallery()
        self.hint = Caption("tiny")
        self.show_all = Button("All mistakes", self._drop_filter, role="pill")
        self.earlier = Button("", lambda: self._turn(-1), role="quiet", icon="left", tip="Earlier page")
        self.later = Button("", lambda: self._turn(1), role="quiet", icon="right", tip="Next page")
        self.gallery.resized.connect(self.refresh)
        self.gallery.picked.connect(self._follow)
        session.opened.connect(self._drop_filter)
        heading = Stacking(row(self.output, self.part), self.summary, spacing=2)
        foot = row(self.hint, self.show_all, self.earlier, self.later, spacing=2)
        self.setLayout(column(heading, self.gallery, foot, spacing=2))

    def show_only(self, part: PartName, pair: tuple[int, int]) -> None:
        """Keep to a part's rows of one (true class, predicted class)."""
        self._pair = pair
        self._first = 0
        self.part.want(part)

    def _drop_filter(self) -> None:
        self._pair = None
        self._first = 0
        self.refresh()

    def _turn(self, pages: int) -> None:
        if page := self._page:
            self._first = max(0, page.first + pages * page.grid[0] * page.grid[1])
            self.refresh()

    def _follow(self, data_row: int) -> None:
        if self.session.view_state:
            self.session.follow_row(self.session.view_state.model, data_row)

    def prepare(self, view_state: ViewState) -> MistakesPage:
        classified = self._classifier(view_state.snapshot, self.part.wanted, view_state.selection.output)
        classes, rows = classified.classes, classified.rows
        pair = self._pair
        if pair and max(pair) >= len(classes):  # the data has changed
            pair = None
        places = classified.places_of(pair)
        lines, columns = self.gallery.grid_for(classes)
        room = lines * columns
        first = min(self._first, max(0, len(places) - 1)) // room * room
        pictures = [
            AnsweredPicture(
                int(rows.rows[place]),
                InputPicture.of(view_state.model, rows.x[place]).pixels[0],
                classes[classified.true[place]],
                classes[classified.predicted[place]],
            )
            for place in places[first : first + room]
        ]
        return MistakesPage(classified, pair, len(places), first, (lines, columns), pictures)

    def draw(self, view_state: ViewState, prepared: MistakesPage) -> None:
        self._page = prepared
        model, selection = view_state.model, view_state.selection
        self.part.show_part(model, prepared.classified.part)
        self.output.show_outputs(view_state)
        self.summary.setText(_summary(prepared))
        followed = selection.unseen_row if selection.row is None else int(model.train.rows[selection.row])
        self.gallery.show_pictures(prepared.pictures, prepared.grid, None if selection.probe else followed)
        last = prepared.first + len(prepared.pictures)
        is_paged = len(prepared.pictures) < prepared.found
        shown = f"{prepared.first + 1:,} to {last:,}. " if is_paged else ""
        nothing = "" if prepared.pair else "The network gets all these rows right."
        self.hint.setText(f"{shown}Click a picture to send it through." if prepared.found else nothing)
        self.show_all.setVisible(prepared.pair is not None)
        for button, has_more in ((self.earlier, prepared.first > 0), (self.later, last < prepared.found)):
            button.setVisible(is_paged)
            button.setEnabled(has_more)


def _summary(page: MistakesPage) -> str:
    """Such as "9 of 360 wrong", or "Sample: 2 of 200 are 6, said 8"."""
    classified = page.classified
    sample = "Sample: " if classified.is_sample else ""
    kind = "wrong"
    if page.pair:
        kind = "are " + pair_caption(*(classified.classes[each] for each in page.pair))
    return f"{sample}{page.found:,} of {len(classified.rows):,} {kind}"
