"""The base class of panels. A new one is a subclass in its feature's folder, with a row in `PANELS`."""

from collections.abc import Iterator
from typing import Any, ClassVar

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from widgets.controls import holder, row
from widgets.panel.kinds import PANELS, PanelKind
from widgets.session.session import Session
from widgets.session.view_state import ViewState


class Panel(QWidget):
    """One view of the run, shown as a tab of a card. It draws view states, and sends commands to the session.

    It is built when it is first shown.
    """

    name: ClassVar[str]  # of its row in `PANELS`
    interval: ClassVar[float] = 0.0  # the least seconds between drawings while the run is playing fast
    wants_room: ClassVar[bool] = False  # in the centre: the bottom card hides while it is in front
    # Its attributes that hold what the user chose and no control shows, such as a zoom. They must pickle.
    kept_in_figures: ClassVar[tuple[str, ...]] = ()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.stale = True  # it must be drawn again, even if the view state is the same
        self.corner = row(spacing=2)  # small controls for the card's header
        self.corner_widget = holder(self.corner)
        self.setObjectName(f"{self.name}_panel")
        self.setAccessibleName(self.kind.title)

    @property
    def kind(self) -> PanelKind:
        return PANELS[self.name]

    def prepare(self, view_state: ViewState) -> Any:
        """Call the simulator for what `draw` needs. This runs off the GUI thread: touch no widget here."""

    def prepare_ahead(self, view_state: ViewState) -> Iterator[None]:
        """Fill caches for the user's next step, off the GUI thread, while the window has nothing else to do.

        It yields between pieces of work, and is dropped there once a frame is wanted.
        """
        yield from ()

    def draw(self, view_state: ViewState, prepared: Any) -> None:
        """Show a view state. Called only while the panel is visible, and again after the theme changes."""

    def release(self) -> None:
        """Let go of any view state or snapshot, now that the panel is hidden. It is drawn when it returns."""

    def left_out_of_pictures(self) -> list[QWidget]:
        """The parts that an exported figure omits, besides the controls that it always omits."""
        return []

    def refresh(self) -> None:
        """Ask to be prepared and drawn again, after one of the panel's own controls changed."""
        self.stale = True
        self.session.stale.emit()

    def mark_fresh(self) -> None:
        """Note that a frame is about to draw it, which answers every `refresh` so far."""
        self.stale = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()
