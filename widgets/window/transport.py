"""The bar that plays and steps, and shows the headline numbers."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QSlider

from simulator.base.wording import sentence_case
from simulator.run import Run
from simulator.settings.display_names import metric_name, metric_value
from simulator.training.cursor import GRAINS
from widgets.controls import STRETCH, Button, Caption, Choice, column, holder, label, row
from widgets.controls.actions import Actions
from widgets.controls.theme import theme
from widgets.controls.wheel import accept_only_turns
from widgets.session.session import Session
from widgets.session.view_state import ViewState

# The speed slider's positions, in steps a second.
RATES = (1, 2, 3, 5, 10, 15, 20, 30, 60, 100, 200, 500, 1000, 2000, 5000, math.inf)
# The bar's width from which a button has room for its name beside its icon.
_NAMED_FROM = {"reset": 1200, "new_weights": 1200, "step_back": 1060, "step": 1060}


class Transport(QFrame):
    """The window's top bar: the playback controls, and readouts of the epoch and the main metrics."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("transport")
        self._session = session
        self.buttons = {
            name: _button(actions[name], text, name)
            for name, text in (
                ("reset", "Reset"),
                ("new_weights", "New weights"),
                ("step_back", "Back"),
                ("play", "Play"),
                ("step", "Step"),
            )
        }
        self.grain = Choice(
            "How far one step goes", [(f"by {each}", each) for each in GRAINS], session.set_pace
        )
        self.grain.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed = QSlider(Qt.Orientation.Horizontal)
        self.speed.setMaximum(len(RATES) - 1)
        self.speed.setPageStep(2)
        accept_only_turns(self.speed)
        self.speed.setAccessibleName("Speed")
        self.speed.setToolTip("How fast Play goes, from one step a second to full speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.valueChanged.connect(lambda place: session.set_pace(rate=RATES[place]))
        self.rate = Caption()
        self._speed_box = holder(column(self.rate, self.speed, spacing=0))
        self.readouts = [(Caption(), Caption("figure")) for _ in range(4)]
        self._boxes = [holder(column(*pair, spacing=0)) for pair in self.readouts]
        tip = "Held-out scores are sealed while you choose a model. Revealing them counts as a look."
        self.reveal = Button("Reveal held-out", lambda: session.send(Run.reveal), icon="lock", tip=tip)
        self.looks = label(role="tiny")
        self.looks.setToolTip("How often the held-out score has been seen since you began to choose a model")
        self.reveal.hide()
        self.looks.hide()
        layout = row(
            *self.buttons.values(),
            self.grain,
            self._speed_box,
            STRETCH,
            self.looks,
            *self._boxes,
            self.reveal,
        )
        layout.insertSpacing(len(self.buttons) + 1, 10)
        layout.setContentsMargins(10, 3, 10, 6)
        self.setLayout(layout)
        self.setMinimumWidth(900)
        session.pace_changed.connect(self._show_pace)
        session.shown.connect(self._show_numbers)
        theme.changed.connect(self._size_controls)
        self._size_controls()
        self._show_pace()

    def _size_controls(self) -> None:
        for name, button in self.buttons.items():
            button.setFixedHeight(theme.px(32))
            if name in _NAMED_FROM:
                button.setText(button.accessibleName() if self.width() >= theme.px(_NAMED_FROM[name]) else "")
        self.buttons["play"].setFixedWidth(theme.px(88))
        self.grain.setFixedHeight(theme.px(32))
        self._speed_box.setFixedWidth(theme.px(134))
        self._fit_readouts()

    def _fit_readouts(self) -> None:
        model = self._session.view_state.model if self._session.view_state else None
        only_units = model and not model.architecture
        several = model and model.dataset.several_outputs
        widths = (70, 180 if only_units else 110, 120, 128 if several else 116)
        for box, width in zip(self._boxes, widths, strict=True):
            box.setFixedWidth(theme.px(width))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_controls()

    def _show_pace(self) -> None:
        pace, playing = self._session.pace, self._session.playing
        self.buttons["play"].setText("Pause" if playing else "Play")
        self.buttons["play"].show_icon("pause" if playing else "play")
        self.grain.show_value(pace.grain)
        self.speed.blockSignals(True)
        self.speed.setValue(next(place for place, rate in enumerate(RATES) if rate >= pace.rate))
        self.speed.blockSignals(False)
        plural = "batches" if pace.grain == "batch" else f"{pace.grain}s"
        steps = pace.grain if pace.rate == 1 else plural
        self.rate.setText("Speed: unlimited" if math.isinf(pace.rate) else f"Speed: {pace.rate:g} {steps}/s")

    def _show_numbers(self, view_state: ViewState) -> None:
        snapshot, metrics = view_state.snapshot, view_state.snapshot.metrics
        other = next((part for part in ("held_out", "validation") if part in view_state.model.parts), "train")
        # A scaled loss says little of a real target; its error in its own units says more. Several targets
        # need not share a unit.
        several = len(view_state.model.target_names) > 1
        error = "rmse" if view_state.model.preprocessing.scales_targets and not several else "loss"
        wanted = dict.fromkeys(("train_loss", f"{other}_{error}", f"{other}_accuracy", f"{other}_r2"))
        names = [name for name in wanted if name in metrics] or ["quantization_error"]
        shown = [(_title(name, several), metric_value(name, metrics[name])) for name in names]
        if snapshot.sealed:
            shown = shown[:2]  # the Reveal button takes the last readout's room
        self._fit_readouts()
        self.reveal.setVisible(snapshot.sealed)
        self.looks.setVisible(snapshot.looks > 0)
        self.looks.setText(f"Held-out\nlooks: {snapshot.looks}")
        epoch = snapshot.state.epoch
        partly = snapshot.state.offset and epoch < 100
        count = f"{math.floor(snapshot.epochs * 100) / 100:.2f}" if partly else f"{epoch:,}"
        shown.insert(0, ("Epoch", count if epoch < 10**6 else f"{epoch / 1e6:.3g} M"))
        for place, (title, figure) in enumerate(self.readouts):
            self._boxes[place].setVisible(place < len(shown))
            if place < len(shown):
                title.setText(shown[place][0])
                figure.setText(shown[place][1])


def _title(metric: str, several_outputs: bool) -> str:
    """A readout's title, which says how a score combines several outputs."""
    title = sentence_case(metric_name(metric))
    return title.replace("R²", "mean R²").replace("accuracy", "rows right") if several_outputs else title


def _button(action: QAction, text: str, icon: str) -> Button:
    """A button that triggers an action, and names its shortcut in its tip."""
    tip = f"{action.toolTip()} ({action.shortcut().toString()})"
    return Button(text, action.trigger, role="primary" if icon == "play" else "", tip=tip, icon=icon)
