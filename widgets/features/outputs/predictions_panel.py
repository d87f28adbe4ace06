"""Predicted numbers against the true ones."""

import numpy as np

from simulator.base.arrays import Floats
from simulator.base.geometry import Bounds, padded
from simulator.model import evaluation
from simulator.model.shown_output import shown_output
from simulator.settings.display_names import PART_NAMES, metric_value
from widgets.controls import STRETCH, column, row
from widgets.controls.theme import theme
from widgets.panel import Panel
from widgets.plots.legend import Key, Legend
from widgets.plots.output_chooser import OutputChooser
from widgets.plots.plot import Plot, pen
from widgets.plots.points import MOST_SHOWN, RowTips, brush, part_colour
from widgets.session.session import Session
from widgets.session.view_state import ViewState

_ROWS_PER_PART = MOST_SHOWN // 2  # the most dots for each of the training, validation and held-out rows


class PredictionsPanel(Panel):
    """A scatter plot of a regression's predictions against the true targets, for each part of the data."""

    name = "predictions"
    interval = 0.05

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = Plot(self.kind.title, equal=True)
        self.legend = Legend()
        self.output = OutputChooser(session)
        self.tips = RowTips(self.plot)
        self.plot.box.sigResized.connect(self.refresh)
        self._diagonal = self.plot.line()
        # The training rows come first, and are drawn on top.
        self.dots = {name: self.plot.dots(z=-place) for place, name in enumerate(PART_NAMES)}
        self.setLayout(column(row(self.output, STRETCH), self.legend, self.plot, spacing=0))

    def prepare(self, view_state: ViewState) -> tuple[dict[str, Floats], dict[str, float]]:
        """For each part, a sample's (rows, 2) true and predicted targets, and the whole part's RMS error."""
        model, values = view_state.model, view_state.snapshot.values
        shown = shown_output(model, view_state.selection.output)
        pairs = {}
        errors = {}
        for name, whole in model.parts.items():
            part = whole.sample(_ROWS_PER_PART)
            predicted = shown.in_data_units(shown.columns(evaluation.predict(model, values, part.x)))
            pairs[str(name)] = np.column_stack([shown.targets(part.y), predicted])
            if shown.index is None:
                errors[str(name)] = view_state.snapshot.metrics[f"{name}_rmse"]
            else:
                errors[name] = float(evaluation.output_metrics(model, values, whole)["rmse"][shown.index])
        return pairs, errors

    def draw(self, view_state: ViewState, prepared: tuple[dict[str, Floats], dict[str, float]]) -> None:
        by_part, errors = prepared
        self.output.show_outputs(view_state)
        target = shown_output(view_state.model, view_state.selection.output)
        everything = np.concatenate(list(by_part.values()))
        # Both axes span the true targets, so that a wild prediction cannot stretch the view.
        true_against_true = everything[:, [0, 0]]
        low, high, _, _ = padded(true_against_true, margin=0.15)
        self.plot.set_equal(self.plot.width() < 2 * self.plot.height())  # or a low plot would be mostly empty
        self.plot.set_view(Bounds(low, high, low, high))
        self.plot.set_titles(f"true {target.name}", "predicted")
        overhang = 2 * (high - low)  # equal scales can widen the view, and the diagonal must still cross it
        ends = np.array([low - overhang, high + overhang])
        self._diagonal.setData(ends, ends, pen=pen(theme.colours.faint, 1, "dashed"))
        self.tips.clear(view_state.model.dataset)
        if view_state.model.dataset.row_names:
            for part_name, whole in view_state.model.parts.items():
                self.tips.add(whole.sample(_ROWS_PER_PART).rows, by_part[part_name])
        keys = []
        for name, item in self.dots.items():
            colour = part_colour(name)
            hollow = name != "train"
            pairs = by_part.get(name, everything[:0])
            item.setData(pos=pairs, size=theme.px(5), pen=pen(colour), brush=brush("" if hollow else colour))
            if len(pairs):
                error = metric_value("rmse", errors[name])
                keys.append(Key(f"{PART_NAMES[name]}: RMS error {error}", colour, "o", hollow))
        total = sum(map(len, view_state.model.parts.values()))
        if len(everything) < total:
            keys.append(Key(f"a sample: {len(everything):,} of {total:,} rows"))
        bottom, top = self.plot.box.viewRange()[1]  # equal scales can show more than was asked for
        if out_of_view := int(((everything[:, 1] < bottom) | (everything[:, 1] > top)).sum()):
            keys.append(Key(f"{out_of_view:,} out of view"))
        self.legend.show_keys(keys)
