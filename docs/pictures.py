"""The manual's screenshots and the README's animation, from the real window."""

from pathlib import Path

from simulator import Run
from simulator.opening import FIRST_EXPERIMENT
from widgets.figure_style import FigureStyle
from widgets.figures import Film
from widgets.shell.hidden_window import draw, hidden_window

FOLDER = Path(__file__).with_name("images")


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
