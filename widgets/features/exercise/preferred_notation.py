"""The notation that the user last chose, which new work starts in."""

from PySide6.QtCore import QObject

from simulator.settings.notation import Notation
from simulator.training.snapshot import Snapshot
from simulator.training.undo import RunIdentity
from widgets.controls.preferences import preferences
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_KEY = "notation"


def preferred_notation() -> Notation:
    """The user's last choice, in this launch or an earlier one. Without a readable one, the default."""
    try:
        return Notation.model_validate_json(str(preferences().value(_KEY, "{}")))
    except ValueError:
        return Notation()


class NotationRecorder(QObject):
    """Stores the notation when the user changes it, and not when it comes with a file or a lesson."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._identity: RunIdentity | None = None
        self._notation = Notation()
        session.replaced.connect(self._compare)
        session.shown.connect(self._on_shown)

    def _on_shown(self, view_state: ViewState) -> None:
        self._compare(view_state.snapshot)

    def _compare(self, snapshot: Snapshot) -> None:
        if snapshot.identity is self._identity and snapshot.notation != self._notation:
            preferences().setValue(_KEY, snapshot.notation.model_dump_json())
        self._identity = snapshot.identity
        self._notation = snapshot.notation
