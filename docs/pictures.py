"""The manual's screenshots and the README's animation, from the real window."""

from pathlib import Path

from simulator import Run
from simulator.base.errors import ignore_progress
from simulator.opening import FIRST_EXPERIMENT
from widgets.shell.hidden_window import hidden_window, write_figure

FOLDER = Path(__file__).with_name("images")


def take() -> None:
    FOLDER.mkdir(exist_ok=True)
    run = Run(FIRST_EXPERIMENT)
    run.train(500)
    write_figure(run, FOLDER / "training.gif", "window", (1280, 720), False, 36, ignore_progress)

    run.seek(420)
    with hidden_window(run, dark=False) as (window, wait_for):
        session = window.session
        window.resize(1440, 900)
        session.set_pace("neuron")
        trace = run.snapshot().trace
        session.follow(int(trace.batch[trace.losses.argsort()[-12]]))  # a row with an error worth showing
        session.select(run.model.network.layers[1].parameters.start + run.model.network.layers[1].units)
        for _ in range(12):  # to the first unit of the last hidden layer, going backward
            session.step()
        wait_for(
            lambda: window.settled and "autograd" in window.panel("chain_rule").witnesses.autograd.text()
        )
        window.grab().save(str(FOLDER / "window.png"))
