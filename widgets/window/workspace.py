"""Which panels have tabs, and which card shows each of them."""

from collections.abc import Collection

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from simulator.analysis.exercise import is_exercise
from simulator.model.model import Model
from widgets.controls.preferences import preferences
from widgets.controls.theme import theme
from widgets.panel import Panel
from widgets.panel.kinds import PANELS, Area
from widgets.session.session import Session
from widgets.window.card import Card, Tab
from widgets.window.card_sizes import Arrangement, CardSizes, GapSplitter
from widgets.window.folding import COLUMNS, GAP, Folding

# The panels that an exercise always offers, in the order of their tabs. All others follow in "top_right".
EXERCISE_PANELS: dict[str, Area] = {
    "network": "centre",
    "book": "bottom",
    "loss": "bottom",
    "solution": "top_right",
    "code": "top_right",
    "chain_rule": "top_right",
    "examples": "top_right",
    "weights": "top_right",
    "settings": "top_right",
}
UNLIMITED = 2**24 - 1  # Qt's largest size
# Where areas share a card, their tabs are in this order.
_TAB_ORDER = ("centre", "top_right", "bottom", "middle_right", "bottom_right", "bottom_left", "top_left")


class Workspace(GapSplitter):
    """Three columns of cards. It builds the panels, and decides which have tabs and which cards show."""

    rearranged = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._session = session
        self._collaborators: dict[str, tuple[object, ...]] = {}
        self._model: Model | None = None
        self._in_exercise = False
        self._areas: dict[str, Area] = {}  # of the panels that apply to the model, in the order of their tabs
        self._panels: dict[str, Panel] = {}
        self._unbuilt: dict[Area, str] = {}  # the panel that each card is waiting for
        self._builder = QTimer(self, singleShot=True)
        self._builder.timeout.connect(self._build_one)
        # Changing the type and bringing cards back in one turn of the event loop would freeze the window.
        self._offer_later = QTimer(self, singleShot=True, interval=3)
        self._offer_later.timeout.connect(self._offer_once_styled)
        self._requested: set[str] = set()  # the panels that were opened, besides those with a tab anyway
        self._recent: list[str] = []  # the panels that were put in front, the latest first
        self._showing_lesson = False
        self._presenting = theme.presenting
        self._settings_height = 0  # last given to the settings beside a lesson
        self._shares_room = ""  # the centre's panel when a bottom one was asked for: both then show
        self._only: Collection[str] | None = None  # see `restrict`
        self._folding = Folding(())
        self.hidden_panels = set(str(preferences().value("layout/hidden", "")).split())
        self.maximized: Card | None = None
        self.enlarged = False  # whether the maximized card should have larger type
        self.cards: dict[Area, Card] = {}
        self._columns = [GapSplitter(Qt.Orientation.Vertical, self) for _ in COLUMNS]
        for splitter, areas in zip(self._columns, COLUMNS, strict=True):
            for area in areas:
                card = self.cards[area] = Card(splitter, area, self._panel_if_built)
                card.panel_chosen.connect(self.show_panel)
                card.panel_closed.connect(self.hide_panel)
                card.maximize_toggled.connect(lambda card: self.toggle_maximized(card, enlarge=True))
                card.hide()
        self._sizes = CardSizes([self, *self._columns])
        self.setContentsMargins(GAP, GAP, GAP, GAP)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # cards fold to fit it
        session.panel_wanted.connect(self.show_panel)
        theme.changed.connect(self._follow_theme)
        session.shown.connect(self._fit_settings)

    # The panels

    def pass_to(self, name: str, *collaborators: object) -> None:
        """Give a panel's constructor more arguments, after the session. It is built when first shown."""
        self._collaborators[name] = collaborators

    def panel(self, name: str) -> Panel:
        """The panel of this name, which is built now if need be."""
        if name not in self._panels:
            panel = PANELS[name].load()(self._session, *self._collaborators.get(name, ()))
            self._panels[name] = panel
            self.card_of(name).adopt(panel)
            theme.apply_style(panel)  # last, since a styled widget is styled again for each new parent
        return self._panels[name]

    def _panel_if_built(self, name: str) -> Panel | None:
        """The panel of this name or, if it is not built, None, after queueing it.

        Building several panels at once would freeze the window, so each gets its own turn of the event loop.
        """
        if name not in self._panels:
            self._unbuilt[self.card_of(name).area] = name
            self._build_soon()
        return self._panels.get(name)

    def _build_soon(self) -> None:
        """Pause for input and painting first, except at launch, when there is nothing to use yet."""
        self._builder.start(0 if self.isHidden() else 3)

    def _build_one(self) -> None:
        """Build a panel that a card is waiting for or, once all are built, show them."""
        for area, name in self._unbuilt.items():
            if name not in self._panels and name in self.cards[area].names:
                self.panel(name)
                self._build_soon()
                return
        self._unbuilt.clear()
        for card in self.cards.values():
            card.update_front()
        self._arrange()

    @property
    def building(self) -> bool:
        """Whether a card is still waiting for its panel, or for its place."""
        return bool(self._unbuilt) or self._offer_later.isActive()

    def card_of(self, name: str) -> Card:
        """The card that shows a panel: that of its area, or the one that this is folded into."""
        area = self._areas.get(name, PANELS[name].area)
        return self.cards[self._folding.hosts.get(area, area)]

    def visible_panels(self) -> list[Panel]:
        return [card.front for card in self.cards.values() if card.front and card.isVisibleTo(self)]

    def applicable(self) -> list[str]:
        """The names of the panels that have something to show for this experiment."""
        return list(self._areas)

    def offered(self) -> list[str]:
        """The names of the panels that have a tab."""
        return [name for card in self.cards.values() for name in card.names]

    # Opening and closing tabs

    def adapt(self, model: Model) -> None:
        """Offer the panels that suit a model."""
        if model is self._model:
            return
        was_exercise = self._in_exercise
        self._model = model
        self._in_exercise = is_exercise(model)
        self._areas = {name: kind.area_for(model) for name, kind in PANELS.items() if kind.applies(model)}
        if self._in_exercise:
            self._areas = {name: area for name, area in EXERCISE_PANELS.items() if name in self._areas} | {
                name: area if area == "top_left" else "top_right"
                for name, area in self._areas.items()
                if name not in EXERCISE_PANELS
            }
            if not was_exercise:
                self._put_in_front("book")
                self._put_in_front("solution")
        elif was_exercise and self._only is None:  # its solution or its code would cover the next diagram
            self._requested -= {name for name in EXERCISE_PANELS if PANELS[name].area == "centre"}
        self._offer()

    def show_panel(self, name: str) -> None:
        """Give a panel a tab, and bring it to the front."""
        self._requested.add(name)
        self.hidden_panels.discard(name)
        self._put_in_front(name)
        area = self._areas.get(name, PANELS[name].area)
        if area == "centre":
            self._shares_room = ""
        elif area == "bottom" or self._presenting:
            self._shares_room = self.cards["centre"].wanted
        if self.maximized not in (None, self.card_of(name)):
            self.maximized = None
            self.enlarged = False
        self._offer()

    def hide_panel(self, name: str) -> None:
        """Take a panel's tab away. One that has a tab unasked stays hidden at later launches too."""
        self._requested.discard(name)
        if name in self._unasked():
            self.hidden_panels.add(name)
        self._offer()

    def suggest_panel(self, name: str) -> None:
        """Give a panel a tab because it has become useful, unless a lesson leaves it out.

        It covers only a panel that it shares a card with for lack of room, and never the centre's or the one
        under the pointer.
        """
        left_out = self._only is not None and name not in {*self._only, *self._requested}
        if left_out or self._in_exercise or name not in self._areas or name in self.hidden_panels:
            return
        self._requested.add(name)
        self._offer()
        card = self.card_of(name)
        is_folded = self._areas[card.wanted] != self._areas[name]
        if is_folded and card.area != "centre" and not card.underMouse():
            self._put_in_front(name)
            self._offer()

    def put_behind(self, name: str) -> None:
        """Uncover the panel that this one is in front of for lack of room, if any."""
        if name in self._recent and self.card_of(name).area != self._areas.get(name):
            self._recent.remove(name)
            self._offer()

    def restrict(self, names: Collection[str] | None) -> None:
        """Offer just these panels, and any that `show_panel` then asks for. None lifts the restriction."""
        self._only = names
        self._requested = set()
        self._recent = []
        self.hidden_panels -= set(names or ())
        self._offer()

    def widen_for_lesson(self, reading: bool) -> None:
        """Give the left column the room that a lesson's text needs, or take it back."""
        self._showing_lesson = reading
        self._settings_height = 0
        self._offer_later.start()

    def toggle_maximized(self, card: Card, enlarge: bool = False) -> None:
        """Show a card alone, with larger type if `enlarge`, or show them all again."""
        self.maximized = None if self.maximized else card
        was_enlarged = self.enlarged
        self.enlarged = enlarge and self.maximized is not None
        if was_enlarged:  # the type shrinks first, so that the cards are laid out only once
            self._offer_later.start()
            self.rearranged.emit()
        else:
            self._offer()

    def restore_default(self) -> None:
        """Go back to the first tabs, at their first sizes."""
        self.hidden_panels = set()
        self._requested = set()
        self._recent = []
        self._settings_height = 0
        self._sizes.reset()
        if self.maximized:
            self.toggle_maximized(self.maximized)
        else:
            self._offer()

    def remember(self) -> None:
        """Store the hidden panels and the cards' sizes for the next launch."""
        preferences().setValue("layout/hidden", " ".join(sorted(self.hidden_panels)))
        self._sizes.remember()

    def _put_in_front(self, name: str) -> None:
        self._recent = [name, *(other for other in self._recent if other != name)]

    def _unasked(self) -> Collection[str]:
        """The panels that have a tab without being opened: a lesson's, an exercise's, or the usual few."""
        if self._only is not None:
            return self._only
        if self._in_exercise:
            return {*EXERCISE_PANELS, "lesson"} if self._showing_lesson else EXERCISE_PANELS
        first = {area: name for name, area in reversed(self._areas.items()) if area != "bottom"}
        model = self._model
        also = [name for name in self._areas if model and PANELS[name].starts_open(model)]
        return {*first.values(), *also, "network", "loss"}

    def _open_names(self) -> list[str]:
        wanted = {*self._unasked(), *self._requested} - self.hidden_panels
        if self._in_exercise and not self._showing_lesson:
            wanted.discard("lesson")
        return [name for name in self._areas if name in wanted]

    # The cards

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self._offer_later.isActive() and self._fold().hosts != self._folding.hosts:
            self._offer()
        super().resizeEvent(event)

    def _follow_theme(self) -> None:
        """Fold for the size of the type. A presentation starts with the bottom card's panel, or the plot."""
        starts_presenting = theme.presenting and not self._presenting
        if starts_presenting:
            beside = self.cards["bottom"].wanted or self.cards["top_right"].wanted
            if beside and not self.maximized:
                self._put_in_front(beside)
        self._presenting = theme.presenting
        if starts_presenting:
            self._offer()
        else:
            self._offer_later.start()

    def _offer_once_styled(self) -> None:
        if theme.settled:
            self._offer()
        else:
            self._offer_later.start()

    def _fold(self) -> Folding:
        """Work out which cards have room. While a card is maximized, every tab stays where it is."""
        areas = {self._areas[name] for name in self._open_names()}
        folding = Folding(areas, lesson=self._showing_lesson, exercise=self._in_exercise)
        if self.maximized:
            folding.hosts |= {area: host for area, host in self._folding.hosts.items() if area in areas}
            return folding
        if self._presenting:
            folding.keep_two()
        if self.isVisible() or self.testAttribute(Qt.WidgetAttribute.WA_Resized):  # or it has no size yet
            room = self.contentsRect()
            folding.fit(room.width() / theme.scale, room.height() / theme.scale)
        return folding

    def _offer(self) -> None:
        """Fold the cards that lack room, and tell each card which tabs it has."""
        self._offer_later.stop()
        if self._model is None:
            return
        self._folding = self._fold()
        self._sizes.switch_to(self._arrangement())  # before more cards show, and are resized for nothing
        opened = self._open_names()
        unasked = self._unasked()
        for area, card in self.cards.items():
            here = [name for name in self._areas if self.card_of(name) is card]
            here.sort(key=lambda name: _TAB_ORDER.index(self._areas[name]))
            tabs = [
                Tab(name, PANELS[name].title_for(self._model), name in opened, name not in unasked)
                for name in here
            ]
            names = [tab.name for tab in tabs if tab.is_open]
            own = [name for name in names if self._areas[name] == area]
            card.offer(tabs, next((name for name in (*self._recent, *own, *names) if name in names), ""))
        self._arrange()

    def _arrange(self) -> None:
        """Show the maximized card alone, or else each card that has a panel and is not crowded out."""
        if self.maximized and not self.maximized.names:
            self.toggle_maximized(self.maximized)
            return
        centre = self.cards["centre"].front
        crowded_out = ""
        if centre and centre.wants_room and centre.name != self._shares_room:
            crowded_out = "top_right" if self._presenting else "bottom"
        for splitter, areas in zip(self._columns, COLUMNS, strict=True):
            for area in areas:
                card = self.cards[area]
                if self.maximized:
                    card.setVisible(card is self.maximized)
                else:
                    card.setVisible(card.front is not None and area != crowded_out)
                card.maximize.show_icon("restore" if self.maximized else "maximize")
                card.setMinimumSize(*map(theme.px, self._folding.least_size(area)))
            splitter.setVisible(not all(self.cards[area].isHidden() for area in areas))
        roomy = self._showing_lesson or self.maximized or self.cards["bottom_left"].isHidden()
        self.cards["top_left"].setMaximumHeight(
            UNLIMITED if roomy else self.cards["top_left"].minimumHeight()
        )
        self.rearranged.emit()

    def _arrangement(self) -> Arrangement:
        if self._presenting or self._folding.hosts.get("bottom") == "top_right":
            return "pair"
        if self._in_exercise:
            return "exercise"
        if self._showing_lesson:
            return "lesson"
        return "pictures" if "mistakes" in self._areas else "usual"

    def _fit_settings(self) -> None:
        """A lesson's few settings take the height that they need, and its text has the rest."""
        card = self.cards["bottom_left"]
        form = card.front
        whole = self._columns[0].height()
        if self._showing_lesson and not self.maximized and form and card.isVisible():
            height = min(form.sizeHint().height() + card.height() - form.height(), whole // 2)
            if height != self._settings_height:
                self._settings_height = height
                self._columns[0].setSizes([whole - height - self.handleWidth(), height])
