"""The diagram, with the phases of the pending update above it and the sentence below."""

import time
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QWidget

from simulator.analysis.exercise import is_exercise
from simulator.analysis.gradients.diagnosis import hints
from simulator.base.wording import counted
from simulator.model.model import Model
from simulator.training.cursor import PHASES, CursorPosition, Phase, Places
from widgets.controls import STRETCH, Button, Caption, Choice, column, row
from widgets.controls.theme import theme
from widgets.controls.wheel import accept_only_turns
from widgets.features.network.diagram.scene import QUANTITIES, Quantity, Scene
from widgets.features.network.diagram.scene_builder import build_scene
from widgets.features.network.diagram.view import Diagram
from widgets.features.network.example_bar import ExampleBar
from widgets.panel import Panel
from widgets.session.session import Session
from widgets.session.view_state import ViewState

HINT_SECONDS = 0.5  # during fast play, a hint stays long enough to be noticed
_TIPS = {
    "forward": "Send the row through the network",
    "loss": "Compare the output with the target",
    "backward": "Send the error back, to find each gradient",
    "update": "See how each weight will change",
    "distances": "Measure the row against each competitive unit",
    "winner": "Pick the nearest unit",
    "move": "See how the units will move",
}


class RowBox(QSpinBox):
    """Steps through the pending batch's rows, and shows each by its number in the data."""

    def __init__(self, session: Session) -> None:
        super().__init__(prefix="row ")
        self.setKeyboardTracking(False)
        self.setWrapping(True)
        accept_only_turns(self)
        self._session = session
        self._view_state: ViewState | None = None
        self.setProperty("role", "quiet")
        self.setAccessibleName("The row to follow")
        self.setToolTip("The row to follow through this batch. Or click one in a plot.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(self._follow_number)
        self.editingFinished.connect(self.clearFocus)

    def show_row(self, view_state: ViewState) -> None:
        self._view_state = view_state
        self.setFixedWidth(theme.px(54 + 8 * len(str(view_state.model.train.rows[-1] + 1))))
        self.blockSignals(True)
        self.setRange(1, int(view_state.model.train.rows[-1]) + 1)
        self.setValue(int(view_state.model.train.rows[view_state.row]) + 1)
        self.blockSignals(False)

    def release(self) -> None:
        self._view_state = None

    def stepBy(self, steps: int) -> None:
        if self._view_state and steps:
            batch = sorted(self._view_state.snapshot.trace.batch.tolist())
            self._session.follow(batch[(batch.index(self._view_state.row) + steps) % len(batch)])

    def _follow_number(self, number: int) -> None:
        """Follow the row with this number in the data, if it is a training row."""
        if self._view_state:
            rows = self._view_state.model.train.rows
            place = min(int(rows.searchsorted(number - 1)), len(rows) - 1)
            if rows[place] != number - 1:
                self._session.notify(f"Row {number} is not a training row.")
            self._session.follow(place if rows[place] == number - 1 else self._view_state.row)
            self.show_row(self._view_state)


class NetworkPanel(Panel):
    """The diagram, with buttons for the phases, the row to follow, and a sentence of narration."""

    name = "network"
    title = "Network"
    area = "centre"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.quantity: Quantity = "weights"
        self._hints: tuple[tuple[str, str], ...] = ()
        self._hints_until = 0.0
        self._tools_fitted_for: tuple[object, ...] = ()
        self.diagram = Diagram(session)
        self.sentence = Caption(role="")
        self.row = RowBox(session)
        self.phases = {
            phase: Button(
                phase.capitalize(), partial(self._go_to, phase), role="pill", tip=_TIPS[phase], checkable=True
            )
            for phase in PHASES[1:]
        }
        self.edges = Choice("What the edges show", (), self.show_quantity, role="quiet")
        self.examples = ExampleBar(session)
        self.examples.hide()
        self.corner.addWidget(self.examples)
        tools = row(*self.phases.values(), STRETCH, self.row, self.edges, spacing=3)
        layout = column(tools, self.diagram, self.sentence, spacing=4)
        layout.setStretchFactor(self.diagram, 1)
        self.setLayout(layout)

    @classmethod
    def applies(cls, model: Model) -> bool:
        return True

    @classmethod
    def title_for(cls, model: Model) -> str:
        return "Exercise" if is_exercise(model) else cls.title

    def left_out_of_pictures(self) -> list[QWidget]:
        return [self.diagram.size_buttons]

    def _go_to(self, phase: Phase) -> None:
        if self.session.pace.grain in ("batch", "epoch"):
            self.session.set_pace("phase")
        self.session.move(lambda run: run.go_to_phase(phase))

    def show_quantity(self, quantity: Quantity) -> None:
        self.quantity = quantity
        self.edges.show_value(quantity)
        self.refresh()

    def prepare(self, view_state: ViewState) -> Scene:
        """Build the scene. Between updates, a hint takes the place of its sentence."""
        scene = build_scene(view_state, self.quantity)
        if view_state.snapshot.cursor or view_state.selection.probe or is_exercise(view_state.model):
            return scene
        if not view_state.playing_fast or time.monotonic() > self._hints_until:
            self._hints = hints(view_state.snapshot)
            self._hints_until = time.monotonic() + HINT_SECONDS
        return replace(scene, sentence=f"Hint: {self._hints[0][1]}") if self._hints else scene

    def release(self) -> None:
        self.diagram.release()
        self.row.release()

    def _fit_tools(self, view_state: ViewState) -> None:
        """Fit the toolbar to the width. If it is short, only the layer on show has buttons for its phases."""
        model = view_state.model
        competing = view_state.snapshot.place.reached("distances")
        key = (model, competing, self.width(), theme.scale)
        if key == self._tools_fitted_for:
            return
        self._tools_fitted_for = key
        # Each phase of this model, and whether it is the competitive layer's.
        present = {
            phase: CursorPosition(phase).reached("distances") for phase in list(Places(model).phase_ends)[1:]
        }
        room = self.width() - theme.px(210)
        if model.architecture and sum(self.phases[phase].sizeHint().width() + 3 for phase in present) > room:
            present = {
                phase: competitive for phase, competitive in present.items() if competitive == competing
            }
        for phase, button in self.phases.items():
            button.setVisible(phase in present)
        spare = room - sum(self.phases[phase].sizeHint().width() + 3 for phase in present)
        self.edges.setVisible(spare > -theme.px(40))  # the View menu has the same choice
        usable = [each for each in QUANTITIES if model.architecture or each[1] != "gradients"]
        prefix = "edges: " if spare >= theme.px(15) else ""
        self.edges.offer([(prefix + text, quantity) for text, quantity in usable])

    def draw(self, view_state: ViewState, prepared: Scene) -> None:
        self._fit_tools(view_state)
        for phase, button in self.phases.items():
            button.setChecked(phase == view_state.snapshot.place.phase)
        self.diagram.show_scene(view_state, prepared)
        exercise = is_exercise(view_state.model)
        self.examples.setVisible(exercise)
        self.row.setVisible(not exercise)
        if exercise:
            self.row.release()
            self.examples.show_examples(view_state)
            self.sentence.setText(self._exercise_sentence(view_state, prepared))
            return
        self.row.setEnabled(not view_state.playing_fast)
        wanted = view_state.selection.row
        sentence = prepared.sentence
        if view_state.playing_fast:
            self.row.release()
        else:
            self.row.show_row(view_state)
            if wanted not in (None, view_state.row) and not view_state.selection.probe:
                sentence += " The row you chose is in another batch."
        self.sentence.setText(
            sentence or "Pause, then step by neuron, layer or phase to see inside an update."
        )

    def _exercise_sentence(self, view_state: ViewState, scene: Scene) -> str:
        """Between updates, how to type; inside one, the narration."""
        snapshot = view_state.snapshot
        if snapshot.cursor or view_state.selection.probe:
            return scene.sentence
        if not self.diagram.boxes.shown:
            return "No room here: type in the Examples and Weight table tabs."
        if snapshot.update:
            updates = counted(snapshot.update, "update")
            return f"The weights after {updates}. Typing a number goes back to the start."
        if (selected := view_state.selection.parameter) is not None:
            return f"Type or paste over {view_state.model.value_name(selected)}. Tab goes to the next number."
        return "Type over any number. Tab goes to the next, and Ctrl+V pastes a matrix."
