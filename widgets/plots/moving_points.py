"""Rows as points that keep their markers, and change their places in every frame."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QGraphicsItem

from simulator.base.arrays import Floats, Integers
from simulator.data.split import Part
from simulator.model.model import Model
from widgets.controls.shading import Scale
from widgets.plots.plot import Plot
from widgets.plots.points import Points


class MovingPoints(Points):
    """A model's rows as scatter items. Choosing markers costs far more than moving them, so it is rare."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(plot)
        self._rows: list[Integers] = []  # of the data set, for each layer in turn

    def show_at(
        self, model: Model, where: Callable[[Integers], Floats], scale: Scale | None, output: int
    ) -> None:
        """Show a model's rows. `where` gives the (rows, 2) places of some rows of the data set."""
        laid_out: list[Integers] = []

        def note_rows(part: Part) -> Floats:
            laid_out.append(part.rows)
            return np.zeros((len(part), 2))

        self.show(model, note_rows, None, scale=scale, output=output)
        self._rows = laid_out or self._rows
        for (item, _), rows in zip(self._items.values(), self._rows, strict=True):
            item.setCacheMode(QGraphicsItem.CacheMode.NoCache)
            item.move_to(*where(rows).T)
