"""Adding and removing layers of any kind, the same way from the diagram and from the form."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from simulator.model.model import Model
from simulator.model.picture_recipes import picture_recipe
from simulator.model.resizing import kinds_that_fit
from simulator.run import Run
from widgets.session.exercise_editor import ExerciseEditor
from widgets.session.session import Session


def offer_new_layers(menu: QMenu, session: Session, model: Model, place: int) -> None:
    """Add an entry for each kind of layer that can work on what reaches `place`."""
    for kind in kinds_that_fit(model, place):
        edit = partial(Run.add_layer, place=place, kind=kind.name)
        menu.addAction(kind.title, partial(ExerciseEditor(session).edit, "Add a layer", edit))


def layer_remover(session: Session, model: Model, layer: int) -> Callable[[], None]:
    label = f"Remove {model.network.layers[layer].name}"
    return partial(ExerciseEditor(session).edit, label, partial(Run.remove_layer, layer=layer))


def can_become_convolutional(model: Model) -> bool:
    """Whether it is a dense network that predicts something from pictures."""
    return model.has_flat_network and model.dataset.image_shape is not None and not model.dataset.autoencoder


def make_convolutional(session: Session) -> None:
    """Replace the hidden layers by the convolutional ones that suit the pictures."""
    if session.view_state and can_become_convolutional(model := session.view_state.model):
        changes: dict[str, object] = {
            "network.hidden": list(picture_recipe(model.dataset, model.settings.data.source).hidden)
        }
        if not isinstance(model.experiment.value("network.activation"), str):  # one for each old layer
            changes["network.activation"] = None
        session.change(changes, "Make it convolutional", keep_weights=False)
