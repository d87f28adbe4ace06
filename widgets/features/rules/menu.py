"""The classic rules, each one click away."""

from functools import partial

from simulator.analysis.rules.setups import SETUPS
from widgets.controls.actions import Action
from widgets.features.rules.setups import set_up
from widgets.window.window import Window


def install(window: Window) -> None:
    """Add a menu entry for each classic rule."""
    window.action_table.add(
        *(
            Action(
                f"set_up_{name}",
                "Analyse/Set up a classic rule",
                setup.title,
                partial(set_up, window.session, name),
                tip=setup.summary,
            )
            for name, setup in SETUPS.items()
        )
    )
