"""The manual's screenshots and the README's animation, from the real window."""

from pathlib import Path
from typing import Any

from simulator import Experiment, Run
from simulator.analysis.exercise import blank_exercise
from simulator.opening import FIRST_EXPERIMENT
from widgets.figure_style import FigureStyle
from widgets.figures import Film
from widgets.shell.hidden_window import WaitFor, draw, hidden_window
from widgets.shell.main_window import MainWindow

FOLDER = Path(__file__).with_name("images")
FIRST_EXERCISE = {  # what start.md types over the blank one
    "data.x": [[0.35, 0.9]],
    "data.y": [[0.5]],
    "network.start": [{"weights": [[0.1, 0.4], [0.8, 0.6]]}, {"weights": [[0.3], [0.9]]}],
    "training.learning_rate": 1,
}


def take() -> None:
    FOLDER.mkdir(exist_ok=True)
    run = Run(FIRST_EXPERIMENT)
    run.train(500)
    draw(run, "window", FigureStyle((1280, 720)), Film(36)).save(FOLDER / "training.gif")

    run.seek(420)
    with hidden_window(run, dark=False) as (window, wait_for):
        session = window.session
        window.resize(1440, 900)
        window.workspace.show_panel("chain_rule")
        session.set_pace("neuron")
        trace = run.snapshot().trace
        session.follow(int(trace.batch[trace.losses.argsort()[-12]]))  # a row with an error worth showing
        session.select(run.model.network.layers[1].parameters.start + run.model.network.layers[1].units)
        for _ in range(12):  # to the first unit of the last hidden layer, going backward
            session.step()
        wait_for(lambda: window.settled and "✓" in window.panel("chain_rule").witnesses.autograd.text())
        window.grab().save(str(FOLDER / "window.png"))
    take_exercise()
    take_lesson()
    take_shaped()


def take_exercise() -> None:
    """The exercise of the manual's first page, at its update."""
    run = Run(blank_exercise().changed(FIRST_EXERCISE))
    run.go_to_phase("update")
    with hidden_window(run, dark=False) as (window, wait_for):
        _save(window, wait_for, "exercise.png")


def take_lesson() -> None:
    with hidden_window(Run(FIRST_EXPERIMENT), dark=False) as (window, wait_for):
        window.open("hidden-layer")
        wait_for(lambda: window.settled)
        window.session.move(Run.train)
        _save(window, wait_for, "lesson.png")


def take_shaped() -> None:
    """A convolution, an error going back through time, and attention."""
    hidden = [
        {"kind": "conv", "filters": 4, "padding": "same"},
        {"kind": "max_pool"},
        {"kind": "conv", "filters": 6},
    ]
    run = _trained({"source": "digits"}, hidden, epochs=12)
    _photograph(run, "convolution.png", unit=(0, 2 * 64 + 2 * 8 + 3))

    run = _trained({"source": "recall", "length": 8}, [{"kind": "rnn", "units": 6}], epochs=0)
    run.go_to_phase("loss")
    for _ in range(7):
        run.step("layer")
    _photograph(run, "recurrence.png")

    hidden = [{"kind": "embedding", "size": 8, "positions": True}, {"kind": "attention"}]
    run = _trained({"source": "reverse"}, hidden, epochs=10)
    weights = next(each for each in run.model.network.wiring.groups if each.outputs.name == "A")
    _photograph(run, "attention.png", unit=(1, 1 * 6 + 4), stop=weights.stop)


def _trained(data: dict[str, Any], hidden: list[Any], epochs: int) -> Run:
    run = Run(Experiment.from_dict({"data": data, "network": {"hidden": hidden}}))
    run.train(epochs)
    return run


def _photograph(run: Run, name: str, **selected: Any) -> None:
    with hidden_window(run, dark=False) as (window, wait_for):
        window.workspace.show_panel("chain_rule")
        window.session.select(**selected)
        _save(window, wait_for, name)


def _save(window: MainWindow, wait_for: WaitFor, name: str) -> None:
    window.resize(1366, 768)
    wait_for(lambda: window.settled)
    window.grab().save(str(FOLDER / name))
