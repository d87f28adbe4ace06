"""The diagram, with the phases of the pending update above it and the sentence below."""

import time
from functools import partial

from PySide6.QtWidgets import QWidget

from simulator.analysis.exercise import is_exercise
from simulator.analysis.gradients.diagnosis import hints
from simulator.base.wording import counted
from simulator.training.cursor import PHASES, CursorPosition, Places
from widgets.controls import STRETCH, Button, Caption, Choice, column, label, row
from widgets.controls.stacking import Stacking
from widgets.controls.theme import theme
from widgets.features.network.diagram.exercise_scene import shown_row
from widgets.features.network.diagram.scene import Scene
from widgets.features.network.diagram.scene_builder import build_scene
from widgets.features.network.diagram.view import Diagram
from widgets.features.network.example_bar import ExampleBar
from widgets.features.network.maps.scene import MapsScene
from widgets.features.network.quantities import QUANTITIES, Quantity
from widgets.features.network.row_box import RowBox
from widgets.features.network.sequences.scene import SequenceScene
from widgets.features.network.tensors.pages import Turned
from widgets.features.network.tensors.shown_pass import ShownPass, TensorScene
from widgets.features.network.tensors.view import TensorDiagram
from widgets.features.settings.layer_menu import can_become_convolutional, make_convolutional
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


class NetworkPanel(Panel):
    """The diagram, with buttons for the phases, the row to follow, and a sentence of narration."""

    name = "network"
    kept_in_figures = ("turned_pages",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.quantity: Quantity = "weights"
        self._hints: tuple[tuple[str, str], ...] = ()
        self._hints_until = 0.0
        self._tools_fitted_for: tuple[object, ...] = ()
        self.diagram = Diagram(session)
        self.tensors = TensorDiagram(session)  # in its place, for feature maps and sequences
        self.tensors.hide()
        self.sentence = Caption(role="")
        self.sentence.most_lines = 1  # later sentences go to its tooltip, before it takes the diagram's room
        self.row = RowBox(session)
        self.standing = label(role="small")  # says so when the row is not in the pending batch
        self.phases = {
            phase: Button(
                phase.capitalize(),
                partial(session.go_to_phase, phase),
                role="pill",
                tip=_TIPS[phase],
                checkable=True,
            )
            for phase in PHASES[1:]
        }
        self.edges = Choice("What the edges show", (), self.show_quantity, role="quiet")
        self.examples = ExampleBar(session)
        self.examples.hide()
        self.corner.addWidget(self.examples)
        self.convolutional = Button(
            "Make it convolutional",
            partial(make_convolutional, session),
            role="quiet",
            tip="Replace the hidden layers by filters that slide over the picture",
        )
        self.convolutional.hide()
        self.corner.addWidget(self.convolutional)
        tools = Stacking(
            row(*self.phases.values(), STRETCH, spacing=3),
            row(STRETCH, self.row, self.standing, self.edges, spacing=3),
        )
        layout = column(tools, self.diagram, self.tensors, self.sentence, spacing=4)
        layout.setStretchFactor(self.diagram, 1)
        layout.setStretchFactor(self.tensors, 1)
        self.setLayout(layout)

    @property
    def turned_pages(self) -> Turned:
        return self.tensors.pages.turned

    @turned_pages.setter
    def turned_pages(self, turned: Turned) -> None:
        self.tensors.pages.turned = turned

    def left_out_of_pictures(self) -> list[QWidget]:
        return [self.diagram.size_buttons]

    def show_quantity(self, quantity: Quantity) -> None:
        self.quantity = quantity
        self.edges.show_value(quantity)
        self.refresh()

    def prepare(self, view_state: ViewState) -> tuple[Scene | TensorScene, str]:
        """The scene and the sentence under it. Between updates, a hint takes the place of the scene's own."""
        scene = self._scene(view_state)
        if view_state.snapshot.cursor or view_state.outside or is_exercise(view_state.model):
            return scene, scene.sentence
        if view_state.selection.concealed_by:  # a hint may quote the very gradient that is being asked for
            return scene, scene.sentence
        if view_state.playing_fast and not isinstance(scene, Scene):  # their rows take several frames
            return scene, scene.sentence
        if not view_state.playing_fast or time.monotonic() > self._hints_until:
            self._hints = hints(view_state.snapshot)
            self._hints_until = time.monotonic() + HINT_SECONDS
        return scene, f"Hint: {self._hints[0][1]}" if self._hints else scene.sentence

    def _scene(self, view_state: ViewState) -> Scene | TensorScene:
        """A scene that suits the shapes of the network's tensors."""
        network = view_state.model.architecture
        if network is None or network.is_flat:
            return build_scene(view_state, self.quantity)
        shown = ShownPass(view_state, self.quantity)
        return SequenceScene(shown) if network.inputs.sequence else MapsScene(shown)

    def release(self) -> None:
        self.diagram.release()
        self.tensors.release()
        self.row.release()

    def _fit_tools(self, view_state: ViewState, on_edges: Quantity) -> None:
        """Fit the toolbar to the width. Beside a network, a competitive layer steps in its own card."""
        model = view_state.model
        key = (model, self.standing.text(), self.width(), theme.scale, on_edges, self.quantity)
        if key == self._tools_fitted_for:
            return
        self._tools_fitted_for = key
        present = list(Places(model).phase_ends)[1:]
        if model.architecture:
            present = [phase for phase in present if not CursorPosition(phase).reached("distances")]
        for phase, button in self.phases.items():
            button.setVisible(phase in present)
        others = [self.standing, *(self.phases[phase] for phase in present)]
        spare = self.width() - sum(each.sizeHint().width() + 3 for each in others) - self.row.maximumWidth()
        self.edges.setVisible(spare >= theme.px(125))  # the View menu has the same choice
        usable = [each for each in QUANTITIES if model.architecture or each[1] != "gradients"]
        if on_edges == "update":  # the update phase shows its changes, whatever is chosen
            usable = [("changes" if each == self.quantity else text, each) for text, each in usable]
        has_edges = model.architecture is None or model.network.is_flat
        shaded = "edges: " if has_edges else "" if model.dataset.sequence else "filters: "
        prefix = shaded if spare >= theme.px(175) else ""
        self.edges.offer([(prefix + text, quantity) for text, quantity in usable])

    def draw(self, view_state: ViewState, prepared: tuple[Scene | TensorScene, str]) -> None:
        scene, sentence = prepared
        for phase, button in self.phases.items():
            button.setChecked(phase == view_state.snapshot.place.phase)
        self.diagram.setVisible(isinstance(scene, Scene))
        self.tensors.setVisible(not isinstance(scene, Scene))
        if isinstance(scene, Scene):
            self.tensors.release()
            self.diagram.show_scene(view_state, scene)
        else:
            self.diagram.release()
            self.tensors.show_scene(scene)
        exercise = is_exercise(view_state.model)
        self.examples.setVisible(exercise)
        self.convolutional.setVisible(can_become_convolutional(view_state.model) and not exercise)
        outside = view_state.outside
        self.standing.setText(outside.standing if outside and outside.row and not exercise else "")
        self.row.setVisible(not exercise)
        self.row.setEnabled(not view_state.playing_fast)
        if view_state.playing_fast and isinstance(scene, Scene) and not scene.picture:  # no row is on show
            self.row.release()
        else:
            self.row.show_row(view_state)
        self._fit_tools(view_state, scene.quantity if isinstance(scene, Scene) else scene.shown.quantity)
        if exercise:
            self.examples.show_examples(view_state)
        if exercise and isinstance(scene, Scene):
            self.sentence.setText(self._exercise_sentence(view_state, scene))
        else:
            self.sentence.setText(
                sentence or "Pause, then step by neuron, layer or phase to see inside an update."
            )

    def _exercise_sentence(self, view_state: ViewState, scene: Scene) -> str:
        """Between updates, how to type; inside one, the narration."""
        snapshot = view_state.snapshot
        if snapshot.cursor or view_state.selection.probe:
            return scene.sentence
        if view_state.outside:
            shown, first = view_state.model.train.rows[[shown_row(view_state), view_state.row]] + 1
            return f"This is example {shown}, but Step begins with example {first}."
        if not self.diagram.boxes.shown:
            return "No room here: type in the Examples and Weight table tabs."
        if snapshot.update:
            updates = counted(snapshot.update, "update")
            return f"The weights after {updates}. Typing a number goes back to the start."
        if (selected := view_state.selection.parameter) is not None:
            return f"Type or paste over {view_state.model.value_name(selected)}. Tab goes to the next number."
        return "Type over any number. Tab goes to the next, and Ctrl+V pastes a matrix."
