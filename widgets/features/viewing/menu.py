"""Themes, presentation mode, and which panels show."""

from functools import partial
from typing import cast, get_args

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from widgets.controls.actions import Action
from widgets.controls.preferences import preferences
from widgets.controls.theme import Mode, theme
from widgets.features.network.network_panel import NetworkPanel
from widgets.features.network.quantities import QUANTITIES, Quantity
from widgets.features.viewing.type_size import TypeSize
from widgets.panel.kinds import PANELS
from widgets.window.card import Card
from widgets.window.window import Window

_THEMES: dict[Mode, str] = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


def install(window: Window) -> None:
    """Add the View menu, and apply the remembered theme."""
    workspace, actions = window.workspace, window.action_table
    type_size = TypeSize(window)

    def choose(mode: Mode) -> None:
        preferences().setValue("theme", mode)
        theme.choose(mode)

    def is_chosen(mode: Mode) -> bool:
        return theme.mode == mode

    def is_offered(name: str) -> bool:
        return name in workspace.offered()

    def applies(name: str) -> bool:
        return name in workspace.applicable()

    def toggle(name: str) -> None:
        if is_offered(name):
            workspace.hide_panel(name)
        else:
            workspace.show_panel(name)

    def show_on_edges(quantity: Quantity) -> None:
        workspace.show_panel("network")
        cast(NetworkPanel, window.panel("network")).show_quantity(quantity)

    def current_card() -> Card:
        """The maximized card, or the one with the focus, or else the centre's."""
        focus = QApplication.focusWidget()
        focused = (card for card in workspace.cards.values() if focus and card.isAncestorOf(focus))
        return workspace.maximized or next(focused, workspace.cards["centre"])

    remembered = preferences().value("theme")
    if remembered in get_args(Mode):
        theme.choose(cast(Mode, remembered))
    actions.add(
        *(
            Action(
                f"theme_{mode}", "View/Theme", text, partial(choose, mode), checked=partial(is_chosen, mode)
            )
            for mode, text in _THEMES.items()
        )
    )
    actions.add(
        *(
            Action(
                f"show_{name}",
                "View/Panels",
                kind.title,
                partial(toggle, name),
                checked=partial(is_offered, name),
                enabled=partial(applies, name),
            )
            for name, kind in sorted(PANELS.items(), key=lambda item: item[1].title)
        )
    )
    actions.add(
        *(
            Action(
                f"edges_{quantity}", "View/Edges show", text.capitalize(), partial(show_on_edges, quantity)
            )
            for text, quantity in QUANTITIES
        )
    )
    actions.add(
        Action(
            "maximize",
            "View",
            "Maximize or restore this panel",
            lambda: workspace.toggle_maximized(current_card(), enlarge=True),
            "Ctrl+M",
        ),
        Action("restore_layout", "View", "Restore the layout", workspace.restore_default),
    )
    actions.add(
        Action("zoom_in", "View", "Larger type", partial(type_size.zoom, +1), "Ctrl++"),
        Action("zoom_out", "View", "Smaller type", partial(type_size.zoom, -1), "Ctrl+-"),
        Action("zoom_reset", "View", "Usual type", type_size.reset_zoom, "Ctrl+0"),
    )
    # Many keyboards have + only with Shift. A presenter's clicker sends Page Down and Page Up.
    for name, keys in (("zoom_in", "Ctrl+="), ("step", "PgDown"), ("step_back", "PgUp")):
        actions[name].setShortcuts([actions[name].shortcut(), QKeySequence(keys)])
    actions.add(
        Action(
            "presentation",
            "View",
            "Presentation mode",
            type_size.toggle_presenting,
            "F5",
            "One or two panels in large type, for a projector",
            checked=lambda: theme.presenting,
        ),
        Action(
            "full_screen",
            "View",
            "Full screen",
            lambda: window.showNormal() if window.isFullScreen() else window.showFullScreen(),
            "F11",
            checked=window.isFullScreen,
        ),
    )
