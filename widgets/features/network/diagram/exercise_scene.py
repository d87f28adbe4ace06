"""An exercise's numbers as boxes of the scene, to be typed over. This runs off the GUI thread."""

from dataclasses import replace

import numpy as np

from simulator.analysis.exercise import examples_of
from simulator.analysis.exercise_numbers import NumberPlace
from simulator.base.wording import number
from widgets.features.network.diagram.scene import Scene, SceneNumber, UnitColumn
from widgets.session.view_state import ViewState

MOST_NUMBERS = 80  # no window has room for more boxes
LONGEST_WHOLE = 9  # characters; a number with more, such as a trained weight, is rounded
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def shown_row(view_state: ViewState) -> int:
    """The training row that an exercise shows. Between updates, it may be one that a later update takes."""
    chosen = view_state.selection.row
    if view_state.playing_fast:
        return chosen or 0
    return view_state.row if chosen is None or view_state.snapshot.cursor else chosen


def with_numbers(scene: Scene, view_state: ViewState) -> Scene:
    """The scene with a box for each number, in the order that Tab takes. A large network gets none."""
    model = view_state.model
    network = model.network
    is_plain = len(scene.links) == len(network.matrices) and all(link.direct for link in scene.links)
    if network.parameter_count > MOST_NUMBERS or not is_plain:
        return scene
    x, y = examples_of(model)
    example = int(model.train.rows[shown_row(view_state)])
    is_typed = example < len(x) and not view_state.selection.probe  # and not a point that was drawn
    numbers = []
    if is_typed:
        numbers += [
            SceneNumber(NumberPlace("input", example, at), each.name, float(x[example, at]), 0)
            for at, each in enumerate(model.dataset.features)
        ]
    for at in range(len(scene.links)):
        numbers += _parameters(scene, view_state, at)
    if is_typed and y.shape[1] == network.loss.outputs:  # and not the index of a class
        last = len(scene.columns) - 1
        numbers += [
            SceneNumber(NumberPlace("target", example, at), _numbered("t", at, y.shape[1]), value, last)
            for at, value in enumerate(y[example].tolist())
        ]
    return replace(scene, numbers=tuple(numbers), columns=tuple(_labelled(scene)))


def box_text(value: float) -> str:
    """A number as it was typed or, where that would be long, to four decimals."""
    whole = f"{value + 0.0:.12g}".replace("-", "−")
    return whole if len(whole) <= LONGEST_WHOLE else number(value, 4)


def _parameters(scene: Scene, view_state: ViewState, at: int) -> list[SceneNumber]:
    """One link's weights unit by unit, as homework lists them, then its biases."""
    snapshot, model = view_state.snapshot, view_state.model
    link = scene.links[at]
    column = scene.columns[link.target]
    cells = sorted(np.ndindex(link.indices.shape), key=lambda cell: cell[::-1])
    places = {int(link.indices[cell]): NumberPlace("weight", cell[0], cell[1], at) for cell in cells}
    if column.first_bias is not None:
        places |= {column.first_bias + unit: NumberPlace("bias", 0, unit, at) for unit in range(column.count)}
    updated = snapshot.place.units_done("update", column.layer, column.count, column.stop)

    def note(index: int, unit: int) -> str:
        if scene.quantity == "update":
            return f"→ {number(snapshot.values[index] + scene.shown[index], 4)}" if unit < updated else ""
        return "" if scene.quantity == "weights" else number(scene.shown[index], 4, signed=True)

    return [
        SceneNumber(
            place,
            model.value_name(index),
            float(snapshot.values[index]),
            link.target,
            index,
            note(index, place.column),
        )
        for index, place in places.items()
    ]


def _numbered(letter: str, unit: int, count: int) -> str:
    return letter if count == 1 else letter + str(unit + 1).translate(_SUBSCRIPTS)


def _labelled(scene: Scene) -> list[UnitColumn]:
    """The columns, with a short name to write inside each unit."""
    inputs, *hidden, outputs = scene.columns
    return [
        replace(inputs, labels=inputs.names),
        *(
            replace(each, labels=tuple(_numbered("h", at, each.count) for at in range(each.count)))
            for each in hidden
        ),
        replace(outputs, labels=tuple(_numbered("ŷ", at, outputs.count) for at in range(outputs.count))),
    ]
