"""What the panels for conditioning share: the schedule of trials, and the offer to set their rule up."""

from collections.abc import Mapping
from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout

from simulator.model.model import Model
from widgets.controls import STRETCH, Button, Choice, column, holder, label, row
from widgets.controls.forms import entry
from widgets.features.rules.setups import set_up
from widgets.panel import Panel
from widgets.session.session import Session


class SchedulePanel(Panel):
    """Edits the schedule, above a subclass's charts. It offers the set-up if the model differs from it."""

    rule: ClassVar[str]  # its name in words
    setup: ClassVar[str]  # its key in `SETUPS`
    presets: ClassVar[Mapping[str, tuple[str, str]]]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        options = [("Presets", None), *((title, schedule) for title, (schedule, _) in self.presets.items())]
        self.preset = Choice("A classic schedule", options, self._reschedule)
        self.schedule = entry(
            "The schedule of trials",
            "Stages in order, with commas between. Letters are cues; + is a reward of 1, +0.5 one of that "
            'size, - is none, and ? is a probe. In "20 x A+ / AB-" the two kinds take turns, 20 times each.',
        )
        self.schedule.editingFinished.connect(self._apply_typed_schedule)
        self.difference = label(role="muted", wrap=True)
        self.set_up = Button(f"Set up {self.rule}", lambda: set_up(session, self.setup), role="primary")
        self.difference.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._offer = holder(column(STRETCH, self.difference, row(STRETCH, self.set_up, STRETCH), STRETCH))
        self._shown_schedule = ""

    def lay_out(self, charts: QLayout) -> None:
        self._charts = holder(charts)
        layout = column(row(label("Trials", "muted"), self.schedule, self.preset), self._offer, self._charts)
        layout.setStretchFactor(self._offer, 1)
        layout.setStretchFactor(self._charts, 1000)
        self.setLayout(layout)

    def show_schedule(self, model: Model, departures: list[str], *, with_charts: bool) -> None:
        schedule = model.settings.data.trials
        if schedule != self._shown_schedule:  # a schedule that was refused stays, to be corrected
            self._shown_schedule = schedule
            self.schedule.setText(schedule)
        self.preset.show_value(schedule)
        self._offer.setVisible(bool(departures))
        self.difference.setText(f"This is not the {self.rule} model: it has {', '.join(departures[:3])}.")
        self._charts.setVisible(with_charts)

    def _apply_typed_schedule(self) -> None:
        if self.schedule.isModified():
            self.schedule.setModified(False)
            self._reschedule(self.schedule.text())

    def _reschedule(self, schedule: str | None) -> None:
        if schedule is not None:
            self.session.change({"data.trials": schedule})
