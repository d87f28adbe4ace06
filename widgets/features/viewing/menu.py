"""Themes, presentation mode, and which panels show."""

from functools import partial
from typing import cast, get_args

from PySide6.QtWidgets import QApplication

from widgets.controls.actions import Action
from widgets.controls.preferences import preferences
from widgets.controls.theme import Mode, theme
from widgets.features.network.diagram.scene import QUANTITIES, Quantity
from widgets.features.network.network_panel import NetworkPanel
from widgets.window.window import Window

_THEMES: dict[Mode, str] = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


def install(window: Window) -> None:
    """Add the View menu, and apply the remembered theme."""
    workspace, actions = window.workspace, window.action_table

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

    def maximize() -> None:
        focus = QApplication.focusWidget()
        focused = (card for card in workspace.cards.values() if focus and card.isAncestorOf(focus))
        workspace.toggle_maximized(next(focused, workspace.cards["centre"]))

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
            for name, kind in sorted(workspace.kinds.items(), key=lambda item: item[1].title)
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
        Action("maximize", "View", "Maximize or restore this panel", maximize, "Ctrl+M"),
        Action("restore_layout", "View", "Restore the layout", workspace.restore_default),
    )
    actions.add(
        Action(
            "presentation",
            "View",
            "Presentation mode",
            lambda: theme.choose(presenting=theme.scale == 1),
            "F5",
            "Large type, for a projector",
            checked=lambda: theme.scale > 1,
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
