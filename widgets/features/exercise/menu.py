"""File ▸ New, and the notation."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from simulator.analysis.exercise import blank_exercise, perceptron_exercise
from simulator.analysis.exercise_conventions import CONVENTIONS, BookConvention
from simulator.analysis.rules.setups import SETUPS
from simulator.opening import FIRST_EXPERIMENT
from simulator.run import Run
from simulator.settings.experiment import Experiment
from widgets.controls.actions import Action
from widgets.features.exercise.preferred_notation import NotationRecorder, preferred_notation
from widgets.features.network.network_panel import NetworkPanel
from widgets.features.rules.setups import set_up
from widgets.window.window import Window

# Each starting point's title, tip and sections.
STARTING_POINTS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "xor": (
        "XOR",
        "Four rows that no line can separate, and one hidden layer",
        {"data": {"source": "xor"}, "network": {"hidden": [4]}, "training": {"learning_rate": 0.5}},
    ),
    "encoder": (
        "8-3-8 encoder",
        "Eight patterns pass through three hidden units, which invent a code for them",
        {
            "data": {"source": "encoder"},
            "network": {"activation": "sigmoid"},
            "training": {"reduction": "row_mean", "learning_rate": 5},
        },
    ),
    "curve": ("Fitting a curve", "One input, and a number to predict", {"data": {"source": "curve"}}),
    "digits": ("Handwritten digits", "Ten classes of 8 × 8 pictures", {"data": {"source": "digits"}}),
}


def install(window: Window) -> None:
    """Add File ▸ New. All that it starts is in the user's notation."""
    session = window.session
    NotationRecorder(session, window)

    def start(experiment: Callable[[], Experiment], done: Callable[[], object] | None = None) -> None:
        if window.may_discard():
            notation = {"notation": preferred_notation()}
            session.open(lambda progress: Run(experiment().model_copy(update=notation)), "New", done)

    def begin_typing() -> None:
        window.workspace.show_panel("network")
        cast(NetworkPanel, window.panel("network")).diagram.boxes.focus_first()

    def of_rule(name: str) -> Experiment:
        return Experiment.from_dict({"data": SETUPS[name].data, **SETUPS[name].sections})

    window.action_table.add(
        Action(
            "new_exercise",
            "File/New",
            "Blank exercise",
            partial(start, blank_exercise, begin_typing),
            "Ctrl+N",
            "Type in a book's network and examples, and get the worked solution",
        ),
        Action(
            "new_perceptron_exercise",
            "File/New",
            "Perceptron exercise",
            partial(start, perceptron_exercise, begin_typing),
            tip="One step unit, zero weights and four examples, one at a time, to type over",
        ),
        Action(
            "new_default",
            "File/New",
            "Default experiment",
            partial(start, lambda: FIRST_EXPERIMENT),
            tip="The two moons that the program starts with",
        ),
    )
    window.action_table.add(
        *(
            Action(
                f"new_{name}", "File/New", title, partial(start, partial(Experiment.from_dict, keys)), tip=tip
            )
            for name, (title, tip, keys) in STARTING_POINTS.items()
        )
    )
    window.action_table.add(
        *(
            Action(
                f"new_{name}",
                "File/New",
                setup.title,
                partial(start, partial(of_rule, name), partial(set_up, session, name)),
                tip=setup.summary,
            )
            for name, setup in SETUPS.items()
        )
    )


def install_notation(window: Window) -> None:
    """Add View ▸ Notation, which has the form's two choices of notation for any experiment."""
    session = window.session

    def is_chosen(convention: BookConvention, words: str) -> bool:
        return session.view_state is not None and convention.chosen(session.view_state.snapshot) == words

    for convention in (CONVENTIONS["delta"], CONVENTIONS["weights"]):
        window.action_table.add(
            *(
                Action(
                    f"notation_{next(iter(changes.values()))}",
                    "View/Notation",
                    f"{convention.title}: {words}",
                    partial(session.change, changes),
                    tip=convention.tip,
                    checked=partial(is_chosen, convention, words),
                )
                for words, changes in convention.choices.items()
            )
        )
