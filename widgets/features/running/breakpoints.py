"""The dialog that sets breakpoints."""

from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from simulator.base.errors import StudioError
from simulator.model.evaluation import higher_is_better
from simulator.settings.display_names import metric_name
from simulator.settings.typed import typed_number
from simulator.training.stopping import Breakpoint
from widgets.controls import STRETCH, Button, Choice, column, label, row
from widgets.controls.forms import Dialog
from widgets.controls.theme import theme
from widgets.session.session import Session


class BreakpointDialog(Dialog):
    """Lists the run's breakpoints, and adds and removes them."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Stop at")
        self._session = session
        snapshot = session.view_state.snapshot if session.view_state else None
        self._breakpoints = list(snapshot.breakpoints) if snapshot else []
        metrics = [
            name
            for name in (snapshot.metrics if snapshot else ())
            if name.startswith(("train", "validation", "quantization"))
        ]
        self.watched = Choice(
            "What to watch", [(metric_name(name), name) for name in ("epoch", *metrics)], self._suggest_side
        )
        self.side = Choice("Which way it crosses", [("reaches", "above"), ("falls to", "below")])
        self.value = QLineEdit(placeholderText="such as 200, 0.05 or 95%")
        self.value.setAccessibleName("Value")
        self.value.setMinimumWidth(theme.px(190))
        self.value.returnPressed.connect(self._add)
        self.list = QListWidget()
        self.list.setAccessibleName("Breakpoints")
        self.problem = label(role="bad")
        self.heading = label(role="muted")
        self.remove = Button("Remove", self._remove, tip="Remove the selected breakpoint")
        layout = column(
            row(
                label("Pause when"),
                self.watched,
                self.side,
                self.value,
                Button("Add", self._add, role="primary"),
            ),
            label("Checked after every epoch, at any speed. Held-out rows never stop training.", "small"),
            self.problem,
            self.heading,
            self.list,
            row(self.remove, STRETCH, Button("Done", self._finish)),
            spacing=8,
        )
        self.lay_out(layout)
        self._suggest_side("epoch")
        self._show_list()
        self.value.setFocus()

    def _suggest_side(self, metric: str) -> None:
        """Preselect the way that a metric goes as training succeeds."""
        rises = metric == "epoch" or higher_is_better(metric)
        self.side.show_value("above" if rises else "below")
        self.side.setEnabled(metric != "epoch")

    def _add(self) -> None:
        try:
            added = Breakpoint(self.watched.value, self.side.value, typed_number(self.value.text()))
        except StudioError as error:
            self.problem.setText(str(error))
            return
        self.value.clear()
        self._set([*self._breakpoints, added])

    def _remove(self) -> None:
        chosen = self.list.currentRow()
        self._set([each for place, each in enumerate(self._breakpoints) if place != chosen])

    def _finish(self) -> None:
        """Add a value that was typed but not yet added, and close unless it is refused."""
        if self.value.text().strip():
            self._add()
        if not self.value.text().strip():
            self.accept()

    def _set(self, breakpoints: list[Breakpoint]) -> None:
        self._breakpoints = list(dict.fromkeys(breakpoints))
        self._session.send(lambda run: run.set_breakpoints(breakpoints))
        self._show_list()

    def _show_list(self) -> None:
        self.problem.clear()
        self.heading.setText("Training pauses when:" if self._breakpoints else "No breakpoint is set.")
        self.remove.setEnabled(bool(self._breakpoints))
        self.list.clear()
        self.list.addItems([str(each) for each in self._breakpoints])
        self.list.setCurrentRow(self.list.count() - 1)
