"""The window's selected example, for panels that show held-out rows as well as training rows."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.data.split import Part
from simulator.model.model import Model
from widgets.session.session import Session
from widgets.session.view_state import ViewState


def follow(session: Session, model: Model, row: int, x: Floats) -> None:
    """Select a row of the data set. One that is not trained on goes through the network as the probe."""
    places = np.flatnonzero(model.train.rows == row)
    if len(places):
        session.follow(int(places[0]))
    else:
        session.follow(probe=tuple(x.tolist()))


def followed_row(view_state: ViewState) -> Part | None:
    """The selected example, if any. A probe that is no row of the data has the row −1."""
    model, selection = view_state.model, view_state.selection
    if selection.probe:
        for part in reversed(list(model.parts.values())):
            candidates = np.flatnonzero(part.x[:, 0] == selection.probe[0])
            matches = candidates[(part.x[candidates] == selection.probe).all(axis=1)]
            if len(matches):
                return part.take(matches[:1])
        return Part(np.array([-1]), np.array([selection.probe]), np.zeros(1))
    if selection.row is not None:
        return model.train.take(np.array([selection.row]))
    return None if view_state.playing_fast else model.train.take(np.array([view_state.row]))
