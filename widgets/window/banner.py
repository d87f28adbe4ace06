"""The strip under the transport bar that carries messages."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from simulator.base.wording import short_number
from simulator.training.stopping import Stop
from widgets.controls import Button, label, row
from widgets.controls.theme import restyle
from widgets.session.session import Notice, Session
from widgets.session.view_state import ViewState


class Banner(QFrame):
    """Shows the latest notice, or why training stopped, with a button for any remedy."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._session = session
        self._stop: Stop | None = None
        self.notice: Notice | None = None
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.offer = Button("", self._accept, role="primary")
        close = Button("", lambda: self.show_notice(None), role="quiet", icon="close", tip="Dismiss")
        layout = row(self.message, self.offer, close, spacing=10)
        layout.setStretch(0, 1)
        layout.setContentsMargins(16, 6, 12, 6)
        self.setLayout(layout)
        self.hide()
        session.notice_posted.connect(self.show_notice)
        session.shown.connect(self._announce_stop)

    def show_notice(self, notice: Notice | None) -> None:
        self.notice = notice
        self.setVisible(notice is not None)
        if notice:
            restyle(self, "error", notice.error)
            self.message.setText(notice.text)
            self.offer.setText(notice.offer[0] if notice.offer else "")
            self.offer.setAccessibleName(self.offer.text())
            self.offer.setVisible(notice.offer is not None)

    def _accept(self) -> None:
        offer = self.notice and self.notice.offer
        self.show_notice(None)
        if offer:
            offer[1]()

    def _announce_stop(self, view_state: ViewState) -> None:
        """Say once why training stopped, and offer to rewind if a lower learning rate may help."""
        stop = view_state.snapshot.stop
        if stop and stop is not self._stop:
            rate = next(iter(stop.remedy.values()), None)
            offer = None if rate is None else (f"Rewind with a rate of {short_number(rate)}", self._rewind)
            self.show_notice(Notice(stop.message, stop.kind == "diverged", offer))
        self._stop = stop

    def _rewind(self) -> None:
        self._session.edit(lambda run: run.recover(self._session.progress))
