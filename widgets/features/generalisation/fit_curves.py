"""The curves of one candidate's fits, on one plot."""

import numpy as np
from PySide6.QtWidgets import QWidget

from simulator.analysis.generalisation.fits import Fit
from simulator.analysis.generalisation.search import Search
from simulator.base.arrays import Floats
from widgets.controls import column
from widgets.controls.theme import theme
from widgets.plots.curves import Curve, CurvePlot
from widgets.plots.legend import Key, Legend

MOST_FITS = 12  # more would be a tangle, and slow to draw


class FitCurves(QWidget):
    """A plot with a curve for each fold or seed of one candidate, and its legend."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot = CurvePlot(name)
        self.legend = Legend()
        self.setLayout(column(self.legend, self.plot, spacing=0))

    def show_folds(self, search: Search, index: int, current: int) -> None:
        """Show each fold's training and validation curves, with the `current` fold picked out."""
        colours = theme.colours
        fits, note = _fits_to_draw(search, index, current)
        curves = [_curve(fit, fit.training, colours.ink, faint=True) for fit in fits.values()]
        curves += [
            _curve(fit, fit.validation, colours.violet if trial == current else colours.validation)
            for trial, fit in fits.items()
        ]
        keys = [Key("training", colours.faint), Key("validation", colours.validation)]
        self.legend.show_keys([*keys, Key(search.trials[current].name, colours.violet), *note])
        start = max((curve.y[0] for curve in curves), default=0)
        soaring = any(curve.y.max() > 30 * start > 0 for curve in curves)
        self._show(search, index, curves, search.criterion.name, logarithmic=soaring)

    def show_seeds(self, search: Search, index: int, current: int, goal: float) -> None:
        """Show each seed's training loss and the goal, with the `current` seed picked out."""
        colours = theme.colours
        fits, note = _fits_to_draw(search, index, current)
        curves = [
            _curve(fit, fit.train_loss, colours.violet if trial == current else colours.ink, trial != current)
            for trial, fit in fits.items()
        ]
        if curves:
            end = max(curve.x[-1] for curve in curves)
            curves.append(Curve(np.array([0, end]), np.full(2, goal), colours.good, "dashed"))
        keys = [Key(search.trials[current].name, colours.violet), Key("other seeds", colours.faint)]
        self.legend.show_keys([*keys, Key("goal", colours.good, "dashed"), *note])
        self._show(search, index, curves, "training loss", logarithmic=True)

    def _show(self, search: Search, index: int, curves: list[Curve], title: str, logarithmic: bool) -> None:
        model = search.candidates[index].model
        self.plot.set_titles("epoch", title)
        epochs = 0 if model.stops_early else int(model.settings.training.epochs)
        self.plot.show_curves(curves, logarithmic, least_x=max(1, epochs))


def _fits_to_draw(search: Search, index: int, current: int) -> tuple[dict[int, Fit], list[Key]]:
    """The fits to draw, with the current one last, and a note where some are left out."""
    fits = search.fits(index)
    trials = [trial for trial in range(len(fits)) if trial != current][: MOST_FITS - 1]
    note = [Key(f"{MOST_FITS} of {len(fits):,} shown")] if len(fits) > MOST_FITS else []
    return {trial: fit for trial in (*trials, current) if (fit := fits[trial])}, note


def _curve(fit: Fit, heights: Floats, colour: str, faint: bool = False) -> Curve:
    return Curve(fit.epochs, np.fmin(heights, 1e300), colour, faint=faint)
