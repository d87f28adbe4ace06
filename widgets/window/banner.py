"""The box that carries messages."""

import math

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtWidgets import QFrame, QMenuBar

from simulator.base.wording import short_number
from simulator.model.undefined_formulas import undefined_in_metrics
from simulator.settings.form_words import in_form_words
from simulator.training.stopping import Stop
from widgets.controls import Button, label, row
from widgets.controls.theme import restyle
from widgets.session.session import Notice, Session
from widgets.session.view_state import ViewState
from widgets.window.transport import Transport

MARGIN = 4  # pixels between it and the window's edge


class Banner(QFrame):
    """Shows the latest notice, or why training stopped, with a button for any remedy."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._session = session
        self._stop: Stop | None = None
        self._bars: tuple[QMenuBar, Transport] | None = None
        self._had_nan = False
        self.notice: Notice | None = None
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.offer = Button("", self._accept, role="primary")
        close = Button("", lambda: self.show_notice(None), role="quiet", icon="close", tip="Dismiss")
        layout = row(self.message, self.offer, close, spacing=10)
        layout.setStretch(0, 1)
        layout.setContentsMargins(10, 0, 2, 0)
        self.setLayout(layout)
        self.hide()
        session.notice_posted.connect(self.show_notice)
        session.replaced.connect(self._drop_old_error)
        session.shown.connect(self._announce_stop)
        session.shown.connect(self._explain_nan)

    def float_over(self, menus: QMenuBar, transport: Transport) -> None:
        """Lie outside any layout and clear of the cards, so that a message moves and covers no control.

        It takes the first place that holds it: the empty room beside the menus, or that and the readouts'.
        Only one that is too long for both goes along the bottom of the window, over the timeline.
        """
        self._bars = menus, transport
        self.setParent(transport.window())
        self.setVisible(self.notice is not None)
        for watched in (menus, transport):
            watched.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._place()
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # as when its type has changed size
            self._place()
        return super().event(event)

    def _place(self) -> None:
        if self._bars is None or self.notice is None:
            return
        self.ensurePolished()
        around_text = self.sizeHint().width() - self.message.sizeHint().width()
        unwrapped = self.message.fontMetrics().size(0, self.message.text()).width() + around_text + 8
        beside_menus, over_readouts = self._free_rooms(*self._bars)
        line = QRect(beside_menus.right() - unwrapped, 0, unwrapped, self.heightForWidth(unwrapped))
        wide_enough = over_readouts.width() >= self.minimumSizeHint().width()
        if beside_menus.contains(line):
            self.setGeometry(line)
        elif wide_enough and self.heightForWidth(over_readouts.width()) <= over_readouts.height():
            self.setGeometry(over_readouts)  # all of it, so that no number is half covered
        else:
            window = self.window()
            width = window.width() - 2 * MARGIN
            height = self.heightForWidth(width)
            self.setGeometry(MARGIN, window.height() - height - MARGIN, width, height)
        self.raise_()

    def _free_rooms(self, menus: QMenuBar, transport: Transport) -> tuple[QRect, QRect]:
        """Where the window's top holds no control: beside the menus, and down over the readouts."""
        window = self.window()
        after_menus = max(menus.actionGeometry(menu).right() for menu in menus.actions()) + MARGIN
        readouts = transport.free_of_controls().translated(transport.mapTo(window, QPoint()))
        beside_menus = QRect(QPoint(after_menus, 0), QPoint(window.width() - MARGIN, readouts.top() + 2))
        over_readouts = QRect(QPoint(max(after_menus, readouts.left()), 0), readouts.bottomRight())
        return beside_menus, over_readouts

    def show_notice(self, notice: Notice | None) -> None:
        self.notice = notice
        self.setVisible(notice is not None)
        if notice:
            restyle(self, "error", notice.error)
            self.message.setText(in_form_words(notice.text))
            self.offer.setText(notice.offer[0] if notice.offer else "")
            self.offer.setAccessibleName(self.offer.text())
            self.offer.setVisible(notice.offer is not None)
            self._place()

    def _drop_old_error(self) -> None:
        """An error about one run says nothing of the run that replaces it."""
        if self.notice and self.notice.error and self._session.view_state:
            self.show_notice(None)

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

    def _explain_nan(self, view_state: ViewState) -> None:
        """Say why a metric has stopped being a number. A held-out row can do that, and training goes on."""
        snapshot = view_state.snapshot
        has_nan = not all(map(math.isfinite, snapshot.metrics.values()))
        is_news = has_nan and not self._had_nan and not snapshot.stop
        self._had_nan = has_nan
        if is_news and (reason := undefined_in_metrics(snapshot.model, snapshot.values)):
            self.show_notice(Notice(f"Some results are undefined. {reason}", error=True))

    def _rewind(self) -> None:
        self._session.edit(lambda run: run.recover(self._session.progress))
