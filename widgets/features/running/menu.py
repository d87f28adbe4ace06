"""Playing, stepping, starting again, and undoing."""

import math
from functools import partial

from simulator.run import Run
from simulator.training.cursor import GRAINS
from widgets.controls.actions import Action
from widgets.features.running.breakpoints import BreakpointDialog
from widgets.session.view_state import ViewState
from widgets.window.window import Window


def install(window: Window) -> None:
    """Add the Run menu, and Undo and Redo."""
    session, actions = window.session, window.action_table

    def toggle_play() -> None:
        if session.playing:
            session.pause()
        else:
            session.play()

    def at_full_speed() -> bool:
        return math.isinf(session.pace.rate)

    def steps_by(grain: str) -> bool:
        return session.step_grain == grain

    def plays_by(grain: str) -> bool:
        return session.pace.grain == grain

    def to_end() -> None:
        session.seek(session.view_state.snapshot.end if session.view_state else 0)

    def name_undo_and_redo(view_state: ViewState) -> None:
        for name, what in (
            ("undo", view_state.snapshot.undo_label),
            ("redo", view_state.snapshot.redo_label),
        ):
            actions[name].setText(f"{name.capitalize()} {what[:60]}".replace("&", "&&").strip())
            actions[name].setEnabled(bool(what))

    actions.add(
        Action("undo", "Edit", "Undo", lambda: session.edit(Run.undo), "Ctrl+Z"),
        Action("redo", "Edit", "Redo", lambda: session.edit(Run.redo), "Ctrl+Shift+Z"),
    )
    actions.add(
        Action("play", "Run", "Play or pause", toggle_play, "Space", "Train, or pause"),
        Action("step", "Run", "Step", session.step, "Right", "Go on by one step"),
        Action(
            "step_back", "Run", "Step back", lambda: session.step(back=True), "Left", "Go back by one step"
        ),
        Action(
            "full_speed",
            "Run",
            "Full speed",
            lambda: session.set_pace(rate=0 if at_full_speed() else math.inf),
            "Ctrl+F",
            checked=at_full_speed,
        ),
    )
    actions.add(
        *(
            Action(
                f"by_{grain}",
                "Run",
                f"Step by {grain}",
                partial(session.set_step_grain, grain),
                str(number),
                checked=partial(steps_by, grain),
            )
            for number, grain in enumerate(GRAINS, 1)
        )
    )
    actions.add(
        *(
            Action(
                f"play_by_{grain}",
                "Run/Play by",
                grain.capitalize(),
                partial(session.set_play_grain, grain),
                checked=partial(plays_by, grain),
            )
            for grain in GRAINS
        )
    )
    actions.add(
        Action("to_start", "Run", "Go to the start", lambda: session.seek(0), "Home"),
        Action("to_end", "Run", "Go to the latest update", to_end, "End"),
        Action(
            "breakpoints",
            "Run",
            "Stop at…",
            lambda: BreakpointDialog(window, session).open() if session.view_state else None,
            "Ctrl+B",
            "Pause at an epoch, or when a metric crosses a value",
        ),
    )
    actions.add(
        Action(
            "reset",
            "Run",
            "Reset",
            lambda: session.move(Run.reset),
            "Ctrl+R",
            "Start again from the same weights",
        ),
        Action(
            "new_weights",
            "Run",
            "New weights",
            lambda: session.move(Run.new_weights),
            "Ctrl+Shift+R",
            "Start again from other random weights",
        ),
    )
    session.shown.connect(name_undo_and_redo)
