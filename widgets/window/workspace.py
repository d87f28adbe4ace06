"""Where the cards go, and which panels they show."""

from collections.abc import Collection, Iterable

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSplitter, QSplitterHandle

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
UNLIMITED = 2**24 - 1  # Qt's largest size


class _Gap(QSplitterHandle):
    def paintEvent(self, event: QPaintEvent) -> None:
        """The page shows through."""


class _Splitter(QSplitter):
    def createHandle(self) -> QSplitterHandle:
        return _Gap(self.orientation(), self)


class Workspace(_Splitter):
    rearranged = Signal()

    def __init__(self, session: Session, kinds: Iterable[type[Panel]]) -> None:
        super().__init__()
        self._session = session
        self.kinds = {kind.name: kind for kind in kinds}  # of panel, in the order of their tabs
        self._collaborators: dict[str, tuple[object, ...]] = {}
        self._model: Model | None = None
        self._panels: dict[str, Panel] = {}
        self._unbuilt: dict[Area, str] = {}
        self._builder = QTimer(self, singleShot=True, interval=3)
        self._builder.timeout.connect(self._build_one)
        self._requested: set[str] = set()
        self._reading = False
        self._settings_height = 0  # last given to the settings beside a lesson
        self._shares_room = ""  # on the stage when a panel of the bench was asked for
        self._only: Collection[str] | None = None
        self.hidden_panels: set[str] = set()
        self.maximized: Card | None = None
        self.cards: dict[Area, Card] = {}
        self._columns = [_Splitter(Qt.Orientation.Vertical, self) for _ in COLUMNS]
        for splitter, (_, areas) in zip(self._columns, COLUMNS, strict=True):
            for area in areas:
                card = self.cards[area] = Card(area, self._built)
                card.turned.connect(self._arrange)
                card.maximize_toggled.connect(self.toggle_maximized)
                splitter.addWidget(card)
                card.hide()
        for splitter in (self, *self._columns):
            splitter.setHandleWidth(8)
            splitter.setChildrenCollapsible(False)
        self.setContentsMargins(9, 9, 9, 9)
        self.restore_default()
        self._recall()
        session.panel_wanted.connect(self.show_panel)
        theme.changed.connect(self._fit_type)
        session.shown.connect(self._fit_settings)

    def pass_to(self, kind: type[Panel], *collaborators: object) -> None:
        """Give a panel's constructor more arguments, after the session. It is built when first shown."""
        self._collaborators[kind.name] = collaborators

    def panel(self, name: str) -> Panel:
        if name not in self._panels:
            self._panels[name] = self.kinds[name](self._session, *self._collaborators.get(name, ()))
            self.card_of(name).take_in(self._panels[name])
        return self._panels[name]

    def _built(self, name: str) -> Panel | None:
        """Building several panels at once would freeze the window, so each waits for a turn of its own."""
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
            card.turn()
        self.rearranged.emit()

    @property
    def building(self) -> bool:
        return bool(self._unbuilt)

    def card_of(self, name: str) -> Card:
        kind = self.kinds[name]
        return self.cards[kind.area_for(self._model) if self._model else kind.area]

    def visible_panels(self) -> list[Panel]:
        return [card.front for card in self.cards.values() if card.front and card.isVisibleTo(self)]

    def applicable(self) -> list[str]:
        """The names of the panels that have something to show for this experiment."""
        return [name for name, each in self.kinds.items() if self._model and each.applies(self._model)]

    def offered(self) -> list[str]:
        """The names of the panels that have a tab."""
        return [name for card in self.cards.values() for name in card.names]

    def adapt(self, model: Model) -> None:
        if model is not self._model:
            self._model = model
            self._offer()

    def show_panel(self, name: str) -> None:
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

    def widen_guide(self, reading: bool) -> None:
        """Give the guide the room that a lesson's text needs, or take it back."""
        if reading != self._reading:
            self._reading = reading
            self._size_cards()

    def toggle_maximized(self, card: Card) -> None:
        self.maximized = None if self.maximized else card
        self._arrange()

    def _offer(self) -> None:
        if self._model is None:
            return
        kinds = [self.kinds[name] for name in self.applicable() if self._is_offered(name)]
        for area, card in self.cards.items():
            card.offer(
                {
                    each.name: each.title_for(self._model)
                    for each in kinds
                    if each.area_for(self._model) == area
                }
            )
        self._arrange()

    def _is_offered(self, name: str) -> bool:
        usual = not self.kinds[name].on_request if self._only is None else name in self._only
        return (usual or name in self._requested) and name not in self.hidden_panels

    def _arrange(self) -> None:
        if self.maximized and not self.maximized.front:
            self.maximized = None
        stage = self.cards["centre"].front
        for splitter, (_, areas) in zip(self._columns, COLUMNS, strict=True):
            for area in areas:
                card = self.cards[area]
                gives_way = area == "bottom" and bool(
                    stage and stage.wants_room and stage.name != self._shares_room
                )
                card.setVisible(card is self.maximized or not (self.maximized or gives_way or not card.front))
                card.maximize.show_icon("restore" if self.maximized else "maximize")
            splitter.setVisible(not all(self.cards[area].isHidden() for area in areas))
        self._fit_type()
        self.rearranged.emit()

    def _fit_type(self) -> None:
        self._columns[0].setMinimumWidth(theme.px(330 if self._reading else 244))
        roomy = self._reading or self.maximized or self.cards["bottom_left"].isHidden()
        self.cards["top_left"].setMaximumHeight(UNLIMITED if roomy else theme.px(132))
        self._columns[2].setMinimumWidth(theme.px(280))

    def _fit_settings(self) -> None:
        """A lesson's few settings take the height that they need, and its text has the rest."""
        card, whole = self.cards["bottom_left"], self._columns[0].height()
        if self._reading and not self.maximized and (form := card.front) and card.isVisible():
            height = min(form.sizeHint().height() + card.height() - form.height(), whole // 2)
            if height != self._settings_height:
                self._settings_height = height
                self._columns[0].setSizes([whole - height - self.handleWidth(), height])

    def restore_default(self) -> None:
        self.maximized, self.hidden_panels = None, set()
        self._offer()
        self._size_cards()

    def _size_cards(self) -> None:
        self._settings_height = 0
        self._fit_type()
        self.setSizes([100 * share for share, _ in COLUMNS])
        for splitter, (_, areas) in zip(self._columns, COLUMNS, strict=True):
            splitter.setSizes([100 * share for share in areas.values()])

    def remember(self) -> None:
        stored = preferences()
        stored.setValue("layout/hidden", " ".join(sorted(self.hidden_panels)))
        for index, splitter in enumerate((self, *self._columns)):
            stored.setValue(f"layout/splitter{index}", splitter.saveState())

    def _recall(self) -> None:
        stored = preferences()
        self.hidden_panels = set(str(stored.value("layout/hidden", "")).split())
        for index, splitter in enumerate((self, *self._columns)):
            if isinstance(state := stored.value(f"layout/splitter{index}"), QByteArray):
                splitter.restoreState(state)
