"""Make the gallery's pictures from the real window: `python -m widgets.course.thumbnails [LESSON ...]`."""

import os
import sys
import tempfile
from pathlib import Path

import pyqtgraph as pg
from PIL import Image
from PySide6.QtCore import QEventLoop, QRect, QSize, QTimer
from PySide6.QtWidgets import QApplication

from simulator.lessons import course
from widgets.course.gallery import PICTURE, thumbnail_name
from widgets.diagram.view import Diagram
from widgets.generalisation.searching import SearchPanel
from widgets.main_window import MainWindow
from widgets.theme import theme

# The panel to picture, and the set-up to train first.
SCENES = {
    "tour": ("boundary", "start"),
    "learning-rate": ("surface", "bold"),
    "delta-rule": ("boundary", "training.epochs = 1"),
    "conditioning": ("conditioning", "blocking"),
    "perceptron": ("boundary", "start"),
    "by-hand": ("network", "training.epochs = 0"),
    "xor-sigmoid": ("boundary", "start"),
    "xor-tanh": ("network", "start"),
    "gradient-check": ("gradient_check", "training.epochs = 0"),
    "overfitting": ("loss", "training.epochs = 350"),
    "remedies": ("boundary", "decay"),
    "cross-validation": ("cross_validation", "start"),
    "dropout": ("network", "dropout"),
    "regression": ("boundary", "twelve"),
    "digits": ("weight_images", "direct"),
    "breast-cancer": ("boundary", "scaled"),
    "symmetry": ("network", "equal"),
    "optimizers": ("boundary", "adam"),
    "vanishing-gradients": ("gradient_flow", "training.epochs = 0"),
    "clusters": ("centroids", "start"),
    "dead-units": ("centroids", "start"),
    "hebb-oja": ("centroids", "oja"),
    "maps": ("centroids", "grid"),
}
ROOMY = {"network": 2.9, "weight_images": 2.6}  # times the size in the gallery


def settle(window: MainWindow) -> None:
    for _ in range(3):  # a layout asks for another frame
        while True:
            loop = QEventLoop()
            QTimer.singleShot(30, loop.quit)
            loop.exec()
            if window.settled:
                break


def inside_of(window: MainWindow, name: str) -> QRect:
    """The inside of the panel's first plot or diagram: its axes would be too small to read."""
    panel = window.panel(name)
    views = [
        each
        for each in (*panel.findChildren(pg.PlotWidget), *panel.findChildren(Diagram))
        if each.isVisible()
    ]
    view, inside = (views[0], views[0].rect()) if views else (panel, panel.rect())
    if isinstance(view, pg.PlotWidget):
        inside = QRect(view.mapFromScene(view.getViewBox().sceneBoundingRect()).boundingRect()).adjusted(
            2, 2, -2, -2
        )
    return QRect(view.mapTo(window, inside.topLeft()), inside.size())


def main(names: list[str]) -> None:
    window = MainWindow()
    window.show()
    for name in names:
        panel, setup = SCENES[name]
        run = course.bundled(name).start(setup)
        run.train()
        window.session.open(lambda progress, run=run: run)  # type: ignore[misc]
        window.workspace.show_panel(panel)
        settle(window)
        if isinstance(searching := window.panel(panel), SearchPanel):
            searching.start()
        card = window.workspace.card_of(panel)
        window.workspace.toggle_maximized(card)
        wanted = QSize(*PICTURE) * ROOMY.get(panel, 1.8)
        card.setFixedSize(wanted + QSize(200, 200))
        for _ in range(5):  # a plot gets only a share of what its card grows by
            settle(window)
            card.setFixedSize(
                (card.size() + wanted - inside_of(window, panel).size()).boundedTo(window.size() * 0.8)
            )
        for mode in ("light", "dark"):
            theme.choose(mode)
            settle(window)
            image = Image.fromqimage(window.grab(inside_of(window, panel)).toImage()).convert("RGB")
            small = image.resize((2 * PICTURE[0], 2 * PICTURE[1]), Image.Resampling.LANCZOS)
            target = Path(str(course.FOLDER)) / "thumbnails" / thumbnail_name(name)
            small.quantize(96, Image.Quantize.FASTOCTREE).save(target, optimize=True)
        window.workspace.toggle_maximized(card)
    window.guards.clear()
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:  # the user's own layout and theme stay out of it
        os.environ["BACKPROP_STUDIO_HOME"] = home
        application = QApplication([])
        main(sys.argv[1:] or list(course.names()))
