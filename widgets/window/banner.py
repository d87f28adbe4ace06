"""The box that carries messages."""

import math

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QFrame, QMenuBar

from simulator.base.wording import short_number
from simulator.model.undefined_formulas import undefined_in_metrics
from simulator.settings.form_words import in_form_words
from simulator.training.stopping import Stop
from widgets.controls import Button, label, row
from widgets.controls.theme import restyle, theme
from widgets.controls.wrapping import fewer_sentences
from widgets.session.session import Notice, Session
from widgets.session.view_state import ViewState
from widgets.window.timeline_bar import TimelineBar

MARGIN = 4  # pixels between it and the window's edge
PADDING = (10, 2)  # pixels inside it, at the left and the right
SPACING = 10
BORDER = 1
LEAST_TEXT_WIDTH = 200


class Banner(QFrame):
    """Shows the latest notice, or why training stopped, with a button for any remedy."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._session = session
        self._stop: Stop | None = None
        self._bars: tuple[QMenuBar, TimelineBar] | None = None
        self._had_nan = False
        self.notice: Notice | None = None
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.more = Button("More", self._place, role="quiet", tip="The whole message", checkable=True)
        self.offer = Button("", self._accept, role="primary")
        self._close = Button("", lambda: self.show_notice(None), role="quiet", icon="close", tip="Dismiss")
        layout = row(self.message, self.more, self.offer, self._close, spacing=SPACING)
        layout.setStretch(0, 1)
        layout.setContentsMargins(PADDING[0], 0, PADDING[1], 0)
        self.setLayout(layout)
        self.hide()
        session.notice_posted.connect(self.show_notice)
        session.replaced.connect(self._drop_old_error)
        session.shown.connect(self._announce_stop)
        session.shown.connect(self._explain_nan)

    def float_over(self, menus: QMenuBar, timeline: TimelineBar) -> None:
        """Lie outside any layout and clear of the cards, so that a message moves nothing and hides no number.

        It goes beside the menus or, if it is too long, on the timeline's track. If neither holds all of it,
        its last sentences wait behind a button.
        """
        self._bars = menus, timeline
        self.setParent(timeline.window())
        self.setVisible(self.notice is not None)
        for watched in (menus, timeline, timeline.scrubber):
            watched.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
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
        whole = in_form_words(self.notice.text)
        beside_menus, on_track = self._free_rooms(*self._bars)
        fitting = (
            (room, text)
            for text in fewer_sentences(whole)
            for room in (beside_menus, on_track)
            if self._size_for(text, text != whole, room.width()).height() <= room.height()
        )
        room, text = next(fitting, (on_track, fewer_sentences(whole)[-1]))
        has_more = text != whole
        if self.more.isChecked():
            text = whole
        self.message.setText(text)
        self.more.setVisible(has_more)
        box = QRect(QPoint(), self._size_for(text, has_more, room.width()))
        if room is beside_menus:
            box.moveTopRight(room.topRight())
        else:
            box.moveBottomLeft(room.bottomLeft())
        self.setGeometry(box)
        self.raise_()

    def _size_for(self, text: str, has_more: bool, most_width: int) -> QSize:
        """The box's size with this text, wrapped where it must be."""
        buttons = [self._close, *([self.more] if has_more else [])]
        if not self.offer.isHidden():
            buttons.append(self.offer)
        around = sum(each.sizeHint().width() + SPACING for each in buttons) + sum(PADDING) + 2 * BORDER
        room = QRect(0, 0, max(most_width - around, theme.px(LEAST_TEXT_WIDTH)), 0)
        words = self.message.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text)
        height = max(words.height(), *(each.sizeHint().height() for each in buttons))
        return QSize(words.width() + around + 2, height + 2 * BORDER)

    def _free_rooms(self, menus: QMenuBar, timeline: TimelineBar) -> tuple[QRect, QRect]:
        """Where the window shows no number: beside the menus, and along the timeline's track."""
        window = self.window()
        after_menus = max(menus.actionGeometry(menu).right() for menu in menus.actions()) + MARGIN
        beside_menus = QRect(QPoint(after_menus, 0), QPoint(window.width() - MARGIN, menus.height() + 2))
        top_left = timeline.mapTo(window, QPoint(MARGIN, 0))
        return beside_menus, QRect(top_left, QSize(timeline.scrubber.geometry().right(), timeline.height()))

    def show_notice(self, notice: Notice | None) -> None:
        self.notice = notice
        self.setVisible(notice is not None)
        if notice:
            restyle(self, "error", notice.error)
            self.more.setChecked(False)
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
        elif self._stop and not stop and self.notice and self.notice.text == self._stop.message:
            self.show_notice(None)  # it was about a moment that is no longer shown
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
