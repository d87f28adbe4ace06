"""The gallery's pictures, from the real window."""

from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QRect, QSize

from simulator import Run
from simulator.lessons import course
from simulator.opening import FIRST_EXPERIMENT
from widgets.controls.theme import theme
from widgets.features.course.gallery import PICTURE, thumbnail_name
from widgets.features.generalisation.search_panel import SearchPanel
from widgets.features.network.diagram.view import Diagram
from widgets.features.network.tensors.view import TensorDiagram
from widgets.plots.plot import Plot
from widgets.shell.hidden_window import hidden_window
from widgets.shell.main_window import MainWindow

# The panel to picture, and the set-up to train first. No picture may show the outcome of a prediction.
SCENES = {
    "tour": ("boundary", "start"),
    "neuron": ("boundary", "training.epochs = 0"),
    "learning-rate": ("surface", "start"),
    "delta-rule": ("boundary", "training.epochs = 1"),
    "conditioning": ("conditioning", "start"),
    "delayed-reward": ("timed_trials", "omitted"),
    "perceptron": ("boundary", "start"),
    "xor-by-hand": ("network", "training.epochs = 0"),
    "chain-rule": ("network", "training.epochs = 0"),
    "hidden-layer": ("boundary", "start"),
    "encoder": ("network", "start"),
    "by-hand": ("network", "training.epochs = 0"),
    "xor-sigmoid": ("boundary", "start"),
    "xor-tanh": ("network", "start"),
    "gradient-check": ("gradient_check", "training.epochs = 0"),
    "overfitting": ("boundary", "start"),
    "remedies": ("boundary", "small"),
    "cross-validation": ("cross_validation", "start"),
    "dropout": ("network", "dropout"),
    "regression": ("boundary", "twelve"),
    "digits": ("weight_images", "direct"),
    "breast-cancer": ("boundary", "scaled"),
    "symmetry": ("network", "random"),
    "optimizers": ("boundary", "adam"),
    "vanishing-gradients": ("gradient_flow", "training.epochs = 0"),
    "filter-by-hand": ("network", "learned"),
    "shifted-digits": ("network", "filters"),
    "through-time": ("network", "short"),
    "gates": ("network", "keeping"),
    "attention": ("network", "training.epochs = 0"),
    "language-model": ("network", "block"),
    "clusters": ("centroids", "start"),
    "dead-units": ("centroids", "start"),
    "hebb-oja": ("centroids", "oja"),
    "maps": ("centroids", "grid"),
}
ROOMY = {"network": 2.9, "weight_images": 2.6}  # times the size in the gallery


def inside_of(window: MainWindow, name: str) -> QRect:
    """The inside of the panel's first plot or diagram: its axes would be too small to read."""
    panel = window.panel(name)
    views = [
        each
        for each in (
            *panel.findChildren(Plot),
            *panel.findChildren(Diagram),
            *panel.findChildren(TensorDiagram),
        )
        if each.isVisible()
    ]
    view, inside = (views[0], views[0].rect()) if views else (panel, panel.rect())
    if isinstance(view, Plot):
        inside = QRect(view.mapFromScene(view.box.sceneBoundingRect()).boundingRect()).adjusted(2, 2, -2, -2)
    return QRect(view.mapTo(window, inside.topLeft()), inside.size())


def take() -> None:
    with hidden_window(Run(FIRST_EXPERIMENT), dark=False) as (window, wait_for):
        window.resize(1440, 900)

        def settle() -> None:
            for _ in range(3):  # a layout asks for another frame
                wait_for(lambda: window.settled)

        _picture_lessons(window, settle)


def _picture_lessons(window: MainWindow, settle: Callable[[], None]) -> None:
    for name in course.names():
        panel, setup = SCENES[name]
        run = course.bundled(name).start(setup)
        run.train()
        window.session.open(lambda progress, run=run: run)
        window.workspace.show_panel(panel)
        settle()
        if isinstance(searching := window.panel(panel), SearchPanel):
            searching.start()
        card = window.workspace.card_of(panel)
        window.workspace.toggle_maximized(card)
        wanted = QSize(*PICTURE) * ROOMY.get(panel, 1.8)
        card.setFixedSize(wanted + QSize(200, 200))
        for _ in range(5):  # a plot gets only a share of what its card grows by
            settle()
            card.setFixedSize(
                (card.size() + wanted - inside_of(window, panel).size()).boundedTo(window.size() * 0.8)
            )
        for mode in ("light", "dark"):
            theme.choose(mode)
            settle()
            image = Image.fromqimage(window.grab(inside_of(window, panel)).toImage()).convert("RGB")
            small = image.resize((2 * PICTURE[0], 2 * PICTURE[1]), Image.Resampling.LANCZOS)
            target = Path(str(course.FOLDER)) / "thumbnails" / thumbnail_name(name)
            small.quantize(96, Image.Quantize.FASTOCTREE).save(target, optimize=True)
        window.workspace.toggle_maximized(card)
