"""The bar that plays and steps, and shows the headline numbers."""

import math
from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QSlider, QWidget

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
from widgets.window.bar_fitting import parts_that_fit

# The speed slider's positions, in steps a second.
RATES = (1, 2, 3, 5, 10, 15, 20, 30, 60, 100, 200, 500, 1000, 2000, 5000, math.inf)
SPACING = 6
# What the bar leaves out as it runs short of room, in order. A name is the text beside a button's icon.
# The readouts are the epoch, then 1 to 3, of which 3 is the score that says most.
_LEFT_OUT_FIRST = (
    ("reset name", "new_weights name"),
    ("step_back name",),
    ("reveal name",),
    ("readout 2",),
    ("play_grain",),
    ("step name",),
    ("readout 1",),
    ("speed",),
    ("readout 3",),
    ("new_weights",),
    ("reset",),
    ("looks",),
)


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
                ("play", "Play"),
                ("step_back", "Back"),
                ("step", "Step"),
            )
        }
        grains = [(f"by {each}", each) for each in GRAINS]
        self.grain = Choice("How far Step and Back go", grains, session.set_step_grain)
        self.play_grain = Choice("How far Play goes at a time", grains, session.set_play_grain)
        for choice in (self.grain, self.play_grain):
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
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
            *(self.buttons[name] for name in ("reset", "new_weights", "play")),
            self.play_grain,
            self._speed_box,
            *(self.buttons[name] for name in ("step_back", "step")),
            self.grain,
            STRETCH,
            self.looks,
            *self._boxes,
            self.reveal,
            spacing=SPACING,
        )
        for first_of_group in ("play", "step_back"):
            layout.insertSpacing(layout.indexOf(self.buttons[first_of_group]), 10)
        layout.setContentsMargins(10, 3, 10, 6)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._readout_widths: dict[int, int] = {}  # of those in use, by their place
        self._titles: dict[int, str] = {}
        self._sealed = False
        self._looks = 0
        session.pace_changed.connect(self._show_pace)
        session.shown.connect(self._show_numbers)
        theme.changed.connect(self._measure_again)
        self._fit()
        self._show_pace()

    def _measure_again(self) -> None:
        self._titles = {}
        if self._session.view_state:
            self._show_numbers(self._session.view_state)
        self._fit()

    def _fit(self) -> None:
        """Show as many parts as the bar has room for, each of them whole."""
        body = QFontMetrics(theme.font())
        buttons = {name: button for name, button in self.buttons.items() if name != "play"}
        if self._sealed:
            buttons["reveal"] = self.reveal
        widths = {
            "play": theme.px(88),
            "grain": body.horizontalAdvance("by neuron") + 34,
            "play_grain": body.horizontalAdvance("by neuron") + 34,
            "speed": QFontMetrics(theme.font("small")).horizontalAdvance("Speed: 5000 neurons/s") + 4,
        }
        if self._looks:
            widths["looks"] = QFontMetrics(theme.font("tiny")).size(0, self.looks.text()).width() + 2
        widths |= {name: theme.px(14) + 24 for name in buttons}
        widths |= {f"readout {place}": width for place, width in self._readout_widths.items()}
        names = {
            f"{name} name": body.horizontalAdvance(each.accessibleName()) + 6
            for name, each in buttons.items()
        }
        spaced = {part: width + SPACING for part, width in widths.items()}
        shown = parts_that_fit(spaced | names, _LEFT_OUT_FIRST, self.width() - 46)

        parts: dict[str, QWidget] = {"grain": self.grain, "speed": self._speed_box, "looks": self.looks}
        parts |= {**self.buttons, "play_grain": self.play_grain, "reveal": self.reveal}
        parts |= {f"readout {place}": box for place, box in enumerate(self._boxes)}
        for name, button in buttons.items():
            is_named = f"{name} name" in shown
            button.setText(button.accessibleName() if is_named else "")
            if is_named:
                widths[name] += names[f"{name} name"]
        for name, part in parts.items():
            part.setVisible(name in shown)
            if name in shown:
                part.setFixedWidth(widths[name])
        for control in (*self.buttons.values(), self.grain, self.play_grain):
            control.setFixedHeight(theme.px(32))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _show_pace(self) -> None:
        pace, playing = self._session.pace, self._session.playing
        self.buttons["play"].setText("Pause" if playing else "Play")
        self.buttons["play"].show_icon("pause" if playing else "play")
        self.grain.show_value(self._session.step_grain)
        self.play_grain.show_value(pace.grain)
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
        if snapshot.sealed:
            names = names[:2]  # the Reveal button takes the last readout's room
        roughly = "≈" if snapshot.is_rough else ""
        places = (*range(1, len(names)), 3)
        shown = {
            place: (_title(name, several), roughly + metric_value(name, metrics[name]))
            for place, name in zip(places, names, strict=True)
        }
        epoch = snapshot.state.epoch
        partly = snapshot.state.offset and epoch < 100
        count = f"{math.floor(snapshot.epochs * 100) / 100:.2f}" if partly else f"{epoch:,}"
        shown[0] = ("Epoch", count if epoch < 10**6 else f"{epoch / 1e6:.3g} M")
        for place, texts in shown.items():
            for caption, text in zip(self.readouts[place], texts, strict=True):
                caption.setText(text)
        widths = self._widths_for(shown)
        if (widths, snapshot.sealed, snapshot.looks) != (self._readout_widths, self._sealed, self._looks):
            self._readout_widths = widths
            self._sealed = snapshot.sealed
            self._looks = snapshot.looks
            self.looks.setText(f"Held-out\nlooks: {snapshot.looks}")
            self._fit()

    def _widths_for(self, readouts: dict[int, tuple[str, str]]) -> dict[int, int]:
        """Each readout's width. It only grows while the titles stay the same, so that the bar keeps still."""
        gap = theme.px(14)
        titles = {place: title for place, (title, _) in readouts.items()}
        widths = self._readout_widths
        if titles != self._titles:
            self._titles = titles
            small = QFontMetrics(theme.font("small"))
            widths = {
                place: max(theme.px(54), small.horizontalAdvance(title)) + gap
                for place, title in titles.items()
            }
        large = QFontMetrics(theme.font("figure", bold=True))
        return {
            place: max(widths[place], large.horizontalAdvance(figure) + gap // 2)
            for place, (_, figure) in readouts.items()
        }


@cache
def _title(metric: str, several_outputs: bool) -> str:
    """A readout's title, which says how a score combines several outputs."""
    title = sentence_case(metric_name(metric))
    return title.replace("R²", "mean R²").replace("accuracy", "rows right") if several_outputs else title


def _button(action: QAction, text: str, icon: str) -> Button:
    """A button that triggers an action, and names its shortcut in its tip."""
    tip = f"{action.toolTip()} ({action.shortcut().toString()})"
    return Button(text, action.trigger, role="primary" if icon == "play" else "", tip=tip, icon=icon)
