"""The longest that the window stops answering, for each panel, data source, lesson and action."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QFileDialog

from benchmarks.figures import Figure
from benchmarks.screen import Screen, wait
from simulator.lessons import course
from simulator.settings.sources import BUILT_IN
from widgets.features.exporting.dialog import PictureDialog

# These end the measurement, or depend on the window manager.
LEFT_OUT = ("quit", "full_screen", "play", "full_speed")
# It loads Qt as the program does, and prints the longest freeze of one menu entry, or of opening something.
FIRST_USE = """
import sys
from widgets.commands import window
window._load_qt()
window._load_pyqtgraph()
from benchmarks.screen import Screen
with Screen() as screen:
    name, actions = sys.argv[1], screen.window.action_table
    action = actions[name].trigger if name in actions.rows else lambda: screen.window.open(name)
    print(screen.longest_freeze(action))
"""


def _worst(screen: Screen, what: str, actions: dict[str, Callable[[], object]], patience: int = 2) -> Figure:
    """The longest freeze of any action. A dialog that is still open after `patience` seconds is dismissed."""

    def dismiss() -> None:
        for dialog in screen.window.findChildren(QDialog):
            dialog.reject()

    times, timer = {}, QTimer(interval=1000 * patience, timeout=dismiss)
    for name, action in actions.items():
        timer.start()
        times[name] = screen.longest_freeze(action)
        dismiss()
        screen.settle()
    timer.stop()
    return _ranked(what, times)


def _first_uses(table: Path) -> Figure:
    """Each in a program of its own, which has yet to import what it needs."""
    times = {}
    for name in ("tour", "shifted-digits", "attention", "new_exercise", "gallery", "export_picture", table):
        printed = subprocess.check_output([sys.executable, "-c", FIRST_USE, name])
        times[Path(name).name] = float(printed)
    return _ranked("the first action after a launch", times)


def _ranked(what: str, times: dict[str, float]) -> Figure:
    ranked = sorted(times, key=times.__getitem__, reverse=True)
    note = f"{sum(each > 0.1 for each in times.values())} of {len(times)} over 100 ms; worst: "
    note += ", ".join(f"{name} {1000 * times[name]:.0f}" for name in ranked[:4])
    return Figure(f"Longest freeze: {what}", 1000 * times[ranked[0]], "ms", note=note)


def _export(screen: Screen, subject: str, kind: str) -> None:
    """Open the picture dialog, wait for a subject's preview, and save it."""
    screen.window.action_table["export_picture"].trigger()
    dialog = next(each for each in screen.window.findChildren(PictureDialog) if each.isVisible())
    for choice, value in ((dialog.subject, subject), (dialog.format, kind)):
        choice.show_value(value)
        choice.activated.emit(choice.currentIndex())
    while not dialog.save.isEnabled():
        wait(0.01)
    dialog.save.click()


def _search(screen: Screen, name: str, *form: object) -> None:
    """Show a search's panel, fill in its form, and start it."""
    screen.window.workspace.show_panel(name)
    screen.settle()
    panel = screen.window.panel(name)
    panel.set_up(*form)
    panel.start()


def _many_fits(screen: Screen) -> Figure:
    rates = np.geomspace(0.001, 1, 20).round(4).tolist()
    grid = {"training.learning_rate": rates, "network.hidden": [[2], [4], [8]]}
    searches = {
        "300 of cross-validation": partial(_search, screen, "cross_validation", grid, 5),
        "200 folds": partial(_search, screen, "cross_validation", {"network.hidden": [[4]]}, 200),
        "400 of a sweep": partial(_search, screen, "sweep", "training.learning_rate", rates, 20),
        "500 seeds": partial(_search, screen, "sweep", None, (), 500),
    }
    screen.session.change({"data.source": "moons", "training.epochs": 100})
    return _worst(screen, "hundreds of fits", searches)


def _largest_network(screen: Screen) -> Figure:
    session = screen.session

    def play() -> None:
        session.play()
        wait(2)
        session.pause()

    actions = {
        "switching": partial(session.change, {"network.hidden": [512] * 16}),
        "playing": play,
        "stepping": partial(session.go_to_phase, "backward"),
        "undoing": screen.window.action_table["undo"].trigger,
    }
    screen.window.workspace.show_panel("network")
    screen.settle()
    return _worst(screen, "a network of 16 × 512", actions)


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, Screen() as screen:
        window, session, table = screen.window, screen.session, Path(folder) / "table.csv"
        window.guards.clear()
        session.seek(300)
        screen.settle()
        panels = {name: partial(window.workspace.show_panel, name) for name in window.workspace.applicable()}
        yield _worst(screen, "each panel's first showing, with PyTorch's first use", panels)

        searches = {name: window.panel(name).start for name in ("cross_validation", "sweep")}
        yield _worst(screen, "cross-validation and a sweep", searches)
        yield _many_fits(screen)
        yield _largest_network(screen)

        sources = {
            name: partial(session.change, {"data.source": name}) for name in BUILT_IN if name != "points"
        }
        window.workspace.show_panel("network")
        yield _worst(screen, "each data source", sources)

        session.change({"data.source": "moons"})
        session.seek(50)

        def to_save(
            parent: object, caption: str, proposed: str = "", *_: object, **__: object
        ) -> tuple[str, str]:
            return str(Path(folder) / Path(proposed).name), ""

        actions = {
            name: action.trigger
            for name, (_, action) in window.action_table.rows.items()
            if name not in LEFT_OUT
        }
        with (
            patch.object(QFileDialog, "getSaveFileName", to_save),
            patch.object(QFileDialog, "getOpenFileName", lambda *_, **__: ("", "")),
        ):
            exports = {
                f"{subject}.{kind}": partial(_export, screen, subject, kind)
                for subject, kind in (
                    ("screen", "png"),
                    ("window", "pdf"),
                    ("network", "svg"),
                    ("loss", "gif"),
                )
            }
            yield _worst(screen, "previewing and saving a picture", exports, patience=600)
            yield _worst(screen, "each menu entry", actions)

        window.action_table["presentation"].setChecked(False)
        screen.settle()
        yield _worst(
            screen, "opening each lesson", {name: partial(window.open, name) for name in course.names()}
        )

        np.savetxt(table, np.random.default_rng(0).normal(size=(100_000, 20)), "%.5f", ",")
        loads = {
            "preview": partial(window.open, str(table)),
            "use": partial(session.change, {"data.source": str(table)}),
        }
        yield _worst(screen, "loading a table of 100,000 × 20", loads)
        yield _first_uses(table)
