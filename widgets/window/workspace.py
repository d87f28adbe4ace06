"""Where the cards go, and which panels they show."""

from collections.abc import Collection, Iterable

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSplitter, QSplitterHandle

from simulator.analysis.exercise import is_exercise
from simulator.model.model import Model
from widgets.controls.preferences import preferences
from widgets.controls.theme import theme
from widgets.panel import Area, Panel
from widgets.session.session import Session
from widgets.window.card import Card

# Each column's share of the width, and its areas' shares of the height.
COLUMNS: tuple[tuple[int, dict[Area, int]], ...] = (
    (18, {"top_left": 76, "bottom_left": 24}),
    (53, {"centre": 68, "bottom": 32}),
    (29, {"top_right": 41, "middle_right": 29, "bottom_right": 30}),
)
# The same for an exercise, whose left column shows only for a lesson.
EXERCISE_COLUMNS: tuple[tuple[int, dict[Area, int]], ...] = (
    (24, {"top_left": 1, "bottom_left": 1}),
    (52, {"centre": 74, "bottom": 26}),
    (48, {"top_right": 1, "middle_right": 1, "bottom_right": 1}),
)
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


class _InvisibleHandle(QSplitterHandle):
    """A splitter's handle that is just a gap."""

    def paintEvent(self, event: QPaintEvent) -> None:
        """The page shows through."""


class _GapSplitter(QSplitter):
    """A splitter whose handles are gaps."""

    def createHandle(self) -> QSplitterHandle:
        return _InvisibleHandle(self.orientation(), self)


class Workspace(_GapSplitter):
    """Three columns of cards. It builds the panels, and decides which have tabs and which cards show."""

    rearranged = Signal()

    def __init__(self, session: Session, kinds: Iterable[type[Panel]]) -> None:
        super().__init__()
        self._session = session
        self.kinds = {kind.name: kind for kind in kinds}  # of panel, in the order of their tabs
        self._collaborators: dict[str, tuple[object, ...]] = {}
        self._model: Model | None = None
        self._panels: dict[str, Panel] = {}
        self._unbuilt: dict[Area, str] = {}  # the panel that each card is waiting for
        self._builder = QTimer(self, singleShot=True, interval=3)
        self._builder.timeout.connect(self._build_one)
        self._requested: set[str] = set()  # by `show_panel`
        self._showing_lesson = False
        self._usual_sizes: list[QByteArray] | None = None  # the splitters' states, set aside for an exercise
        self._settings_height = 0  # last given to the settings beside a lesson
        self._shares_room = ""  # the centre's panel when a bottom one was asked for: both then show
        self._only: Collection[str] | None = None  # see `restrict`
        self.hidden_panels: set[str] = set()
        self.maximized: Card | None = None
        self.cards: dict[Area, Card] = {}
        self._columns = [_GapSplitter(Qt.Orientation.Vertical, self) for _ in COLUMNS]
        for splitter, (_, areas) in zip(self._columns, COLUMNS, strict=True):
            for area in areas:
                card = self.cards[area] = Card(area, self._panel_if_built)
                card.front_changed.connect(self._arrange)
                card.maximize_toggled.connect(self.toggle_maximized)
                splitter.addWidget(card)
                card.hide()
        for splitter in self._splitters:
            splitter.setHandleWidth(8)
            splitter.setChildrenCollapsible(False)
        self.setContentsMargins(9, 9, 9, 9)
        self.restore_default()
        self._restore_remembered()
        session.panel_wanted.connect(self.show_panel)
        theme.changed.connect(self._limit_sizes)
        session.shown.connect(self._fit_settings)

    def pass_to(self, kind: type[Panel], *collaborators: object) -> None:
        """Give a panel's constructor more arguments, after the session. It is built when first shown."""
        self._collaborators[kind.name] = collaborators

    def panel(self, name: str) -> Panel:
        """The panel of this name, which is built now if need be."""
        if name not in self._panels:
            self._panels[name] = self.kinds[name](self._session, *self._collaborators.get(name, ()))
            self.card_of(name).adopt(self._panels[name])
        return self._panels[name]

    def _panel_if_built(self, name: str) -> Panel | None:
        """The panel of this name or, if it is not built, None, after queueing it.

        Building several panels at once would freeze the window, so each gets its own turn of the event loop.
        """
        if name not in self._panels:
            self._unbuilt[self.card_of(name).area] = name
            self._builder.start()
        return self._panels.get(name)

    def _build_one(self) -> None:
        area, name = self._unbuilt.popitem()
        if name in self.cards[area].names:
            self.panel(name)
        self._unbuilt.clear()
        for card in self.cards.values():
            card.update_front()
        self.rearranged.emit()

    @property
    def building(self) -> bool:
        """Whether a card is still waiting for its panel."""
        return bool(self._unbuilt)

    def card_of(self, name: str) -> Card:
        kind = self.kinds[name]
        if self._in_exercise and kind.area != "top_left":
            return self.cards[EXERCISE_PANELS.get(name, "top_right")]
        return self.cards[kind.area_for(self._model) if self._model else kind.area]

    @property
    def _in_exercise(self) -> bool:
        return self._model is not None and is_exercise(self._model)

    @property
    def _splitters(self) -> list[_GapSplitter]:
        return [self, *self._columns]

    def visible_panels(self) -> list[Panel]:
        return [card.front for card in self.cards.values() if card.front and card.isVisibleTo(self)]

    def applicable(self) -> list[str]:
        """The names of the panels that have something to show for this experiment."""
        return [name for name, each in self.kinds.items() if self._model and each.applies(self._model)]

    def offered(self) -> list[str]:
        """The names of the panels that have a tab."""
        return [name for card in self.cards.values() for name in card.names]

    def adapt(self, model: Model) -> None:
        """Offer the panels that suit a model."""
        if model is not self._model:
            was_exercise = self._in_exercise
            self._model = model
            self._offer()
            if self._in_exercise != was_exercise:
                self._switch_layout()

    def _switch_layout(self) -> None:
        """Size the cards for an exercise, or give them back the sizes that they had before it."""
        if self._usual_sizes is None:
            self._usual_sizes = [splitter.saveState() for splitter in self._splitters]
            self._size_cards()
            for name in ("book", "solution"):
                self.card_of(name).prefer(name)
            return
        for splitter, state in zip(self._splitters, self._usual_sizes, strict=True):
            splitter.restoreState(state)
        self._usual_sizes = None

    def show_panel(self, name: str) -> None:
        """Give a panel a tab, and bring it to the front."""
        card = self.card_of(name)
        self._requested.add(name)
        self.hidden_panels.discard(name)
        if self.maximized not in (None, card):
            self.toggle_maximized(card)
        if card.area in ("centre", "bottom"):
            self._shares_room = self.cards["centre"].wanted if card.area == "bottom" else ""
        for each in self.cards.values():  # the next model may move the panel to another card
            each.prefer(name)
        self._offer()

    def hide_panel(self, name: str) -> None:
        self.hidden_panels.add(name)
        self._offer()

    def restrict(self, names: Collection[str] | None) -> None:
        """Offer just these panels, and any that `show_panel` then asks for. None lifts the restriction."""
        self._only, self._requested = names, set()
        self._offer()

    def widen_for_lesson(self, reading: bool) -> None:
        """Give the left column the room that a lesson's text needs, or take it back."""
        if reading != self._showing_lesson:
            self._showing_lesson = reading
            self._offer()
            self._size_cards()

    def toggle_maximized(self, card: Card) -> None:
        self.maximized = None if self.maximized else card
        self._arrange()

    def _offer(self) -> None:
        """Tell each card which tabs it has."""
        if self._model is None:
            return
        names = [name for name in self.applicable() if self._is_offered(name)]
        if self._in_exercise:
            names = [name for name in dict.fromkeys((*EXERCISE_PANELS, *names)) if name in names]
        for card in self.cards.values():
            here = [self.kinds[name] for name in names if self.card_of(name) is card]
            card.offer({kind.name: kind.title_for(self._model) for kind in here})
        self._arrange()

    def _is_offered(self, name: str) -> bool:
        kind = self.kinds[name]
        if self._in_exercise and kind.area == "top_left" and not self._showing_lesson:
            return False
        unasked = not kind.on_request or (self._in_exercise and name in EXERCISE_PANELS)
        usual = unasked if self._only is None else name in self._only
        return (usual or name in self._requested) and name not in self.hidden_panels

    def _arrange(self) -> None:
        """Show the maximized card alone, or else each card that has a panel and is not crowded out."""
        if self.maximized and not self.maximized.front:
            self.maximized = None
        centre = self.cards["centre"].front
        hide_bottom = centre is not None and centre.wants_room and centre.name != self._shares_room
        for splitter, (_, areas) in zip(self._columns, COLUMNS, strict=True):
            for area in areas:
                card = self.cards[area]
                if self.maximized:
                    card.setVisible(card is self.maximized)
                else:
                    card.setVisible(card.front is not None and not (area == "bottom" and hide_bottom))
                card.maximize.show_icon("restore" if self.maximized else "maximize")
            splitter.setVisible(not all(self.cards[area].isHidden() for area in areas))
        self._limit_sizes()
        self.rearranged.emit()

    def _limit_sizes(self) -> None:
        """Set the side columns' least widths, and keep the lesson's card low until a lesson is open."""
        self._columns[0].setMinimumWidth(theme.px(330 if self._showing_lesson else 244))
        roomy = self._showing_lesson or self.maximized or self.cards["bottom_left"].isHidden()
        self.cards["top_left"].setMaximumHeight(UNLIMITED if roomy else theme.px(132))
        self._columns[2].setMinimumWidth(theme.px(280))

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

    def restore_default(self) -> None:
        self.maximized = None
        self.hidden_panels = set()
        self._offer()
        self._size_cards()

    def _size_cards(self) -> None:
        self._settings_height = 0
        self._limit_sizes()
        columns = EXERCISE_COLUMNS if self._in_exercise else COLUMNS
        self.setSizes([100 * share for share, _ in columns])
        for splitter, (_, areas) in zip(self._columns, columns, strict=True):
            splitter.setSizes([100 * share for share in areas.values()])

    def remember(self) -> None:
        """Store the hidden panels and the cards' sizes for the next launch."""
        stored = preferences()
        stored.setValue("layout/hidden", " ".join(sorted(self.hidden_panels)))
        for index, state in enumerate(self._usual_sizes or [each.saveState() for each in self._splitters]):
            stored.setValue(f"layout/splitter{index}", state)

    def _restore_remembered(self) -> None:
        stored = preferences()
        self.hidden_panels = set(str(stored.value("layout/hidden", "")).split())
        for index, splitter in enumerate(self._splitters):
            state = stored.value(f"layout/splitter{index}")
            if isinstance(state, QByteArray):
                splitter.restoreState(state)
