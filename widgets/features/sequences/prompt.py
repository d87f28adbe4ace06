"""What the user has typed, which two panels share."""

from PySide6.QtCore import QObject, Signal

from widgets.session.session import Session
from widgets.session.view_state import ViewState


class Prompt(QObject):
    """The typed sequence. It is forgotten when the data comes to hold another sort of thing."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.text = ""
        self._sort: tuple[object, ...] | None = None
        session.shown.connect(self._follow_data)

    def set_text(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.changed.emit()

    def _follow_data(self, view_state: ViewState) -> None:
        dataset = view_state.model.dataset
        sort = (dataset.symbols, dataset.targets)
        if self._sort not in (None, sort):
            self.set_text("")
        self._sort = sort
