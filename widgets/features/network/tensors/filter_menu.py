"""The entries of a tensor diagram's context menu that edit a filter."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from simulator.analysis import filters
from simulator.model.model import Model
from widgets.features.network.tensors.filter_dialog import FilterDialog
from widgets.features.network.tensors.parts import Pick
from widgets.session.session import Session
from widgets.session.weight_editor import WeightEditor


def filter_of(model: Model, pick: Pick) -> tuple[int, int] | None:
    """The (layer, filter) that a weight or a cell of a map belongs to, if any."""
    network = model.network
    if pick.unit and pick.unit[0] >= 0:
        layer = network.layers[pick.unit[0]]
        unit = layer.output.unit_of(pick.unit[1])
    elif pick.parameter is not None and pick.parameter < network.parameter_count:
        found = network.parameter(pick.parameter)
        layer, unit = network.layers[found.layer], found.unit
    else:
        return None
    return None if filters.filter_weights(layer) is None else (layer.index, unit)


def open_filter(diagram: QWidget, session: Session, model: Model, layer: int, index: int) -> None:
    FilterDialog(diagram.window(), session, model, layer, index).show_beside(diagram)


def add_filter_entries(
    menu: QMenu, diagram: QWidget, session: Session, model: Model, layer: int, index: int
) -> None:
    """Type, set, freeze and silence one filter."""
    owner, name = model.network.layers[layer], f"filter {index + 1}"
    menu.addAction(
        f"Type the numbers of {name}…", partial(open_filter, diagram, session, model, layer, index)
    )
    detectors = menu.addMenu(f"Make {name} an edge detector")
    for edge in filters.EDGE_DETECTORS:
        edit = partial(filters.set_edge_detector, layer=layer, index=index, name=edge)
        detectors.addAction(edge.capitalize(), partial(session.edit_shown, edit))
    is_frozen = set(filters.filter_parameters(owner, index)) <= set(model.settings.value("network.frozen"))
    toggle = partial(filters.toggle_frozen_filter, layer=layer, index=index)
    menu.addAction(f"{'Thaw' if is_frozen else 'Freeze'} {name}", partial(session.edit_shown, toggle))
    menu.addAction(
        f"{'Restore' if index in owner.silenced else 'Silence'} {name}",
        partial(WeightEditor(session).toggle, "network.silenced", (layer, index)),
    )
