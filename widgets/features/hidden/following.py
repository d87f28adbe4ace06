"""The window's selected example, for panels that mark a clicked point as they do a row."""

import numpy as np

from simulator.data.split import Part
from widgets.session.view_state import ViewState


def followed_row(view_state: ViewState) -> Part | None:
    """The selected example, if any. A point of the user's own has the row −1."""
    if view_state.selection.probe and (own := view_state.outside):
        # A short prompt has no place among whole rows: its padding would decide where it went.
        return None if own.steps else Part(np.array([-1]), own.x[None], np.zeros(1))
    return view_state.example
