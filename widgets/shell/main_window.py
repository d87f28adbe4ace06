"""The one window, and the one list of everything that is in it."""

from simulator.run import Run
from widgets.features.code import menu as code
from widgets.features.code.code_panel import CodePanel
from widgets.features.comparing import menu as comparing
from widgets.features.comparing.compare_panel import ComparePanel
from widgets.features.comparing.surface_panel import SurfacePanel
from widgets.features.competition.centroids_panel import CentroidsPanel
from widgets.features.competition.map_panel import MapPanel
from widgets.features.competition.wins_panel import WinsPanel
from widgets.features.course import menu as course
from widgets.features.course.lesson_panel import LessonPanel
from widgets.features.curves.curve_panels import LossPanel, QuantizationPanel, ScorePanel
from widgets.features.drawing import menu as drawing
from widgets.features.exercise import menu as exercise
from widgets.features.exercise.book_panel import BookPanel
from widgets.features.exercise.examples_panel import ExamplesPanel
from widgets.features.exporting import menu as exporting
from widgets.features.files import menu as files
from widgets.features.generalisation import menu as generalisation
from widgets.features.generalisation.baselines_panel import BaselinesPanel
from widgets.features.generalisation.best_epoch_panel import BestEpochPanel
from widgets.features.generalisation.cross_validation_panel import CrossValidationPanel
from widgets.features.generalisation.sweep_panel import SweepPanel
from widgets.features.help import menu as help_menu
from widgets.features.hidden import menu as hidden
from widgets.features.hidden.activities_panel import ActivitiesPanel
from widgets.features.hidden.space_panel import HiddenSpacePanel
from widgets.features.inspector import menu as inspector
from widgets.features.inspector.chain_rule_panel import ChainRulePanel
from widgets.features.inspector.gradient_check_panel import GradientCheckPanel
from widgets.features.inspector.gradient_flow_panel import GradientFlowPanel
from widgets.features.network.network_panel import NetworkPanel
from widgets.features.network.weight_images_panel import WeightImagesPanel
from widgets.features.network.weights_panel import WeightsPanel
from widgets.features.outputs.boundary_panel import BoundaryPanel
from widgets.features.outputs.confusion_panel import ConfusionPanel
from widgets.features.outputs.outputs_panel import OutputsPanel
from widgets.features.outputs.predictions_panel import PredictionsPanel
from widgets.features.pictures import menu as pictures
from widgets.features.pictures.input_gradient_panel import InputGradientPanel
from widgets.features.pictures.mistakes_panel import MistakesPanel
from widgets.features.pictures.pad_panel import PadPanel
from widgets.features.predicting import menu as predicting
from widgets.features.rules import menu as rules
from widgets.features.rules.conditioning_panel import ConditioningPanel
from widgets.features.rules.timed_trials_panel import TimedTrialsPanel
from widgets.features.running import menu as running
from widgets.features.sequences.forecast_panel import ForecastPanel
from widgets.features.sequences.prompt import Prompt
from widgets.features.sequences.sample_panel import SamplePanel
from widgets.features.sequences.typing_panel import TypingPanel
from widgets.features.settings.settings_panel import SettingsPanel
from widgets.features.solution import menu as solution
from widgets.features.solution.solution_panel import SolutionPanel
from widgets.features.tables import menu as tables
from widgets.features.viewing import menu as viewing
from widgets.panel import Panel
from widgets.window.window import Window

# Panels that share a card have their tabs in this order.
PANELS: tuple[type[Panel], ...] = (
    LessonPanel,
    SettingsPanel,
    ConditioningPanel,
    TimedTrialsPanel,
    CentroidsPanel,
    MapPanel,
    NetworkPanel,
    HiddenSpacePanel,
    SurfacePanel,
    ComparePanel,
    BestEpochPanel,
    CrossValidationPanel,
    SweepPanel,
    BaselinesPanel,
    BookPanel,
    ChainRulePanel,
    SolutionPanel,
    CodePanel,
    ExamplesPanel,
    WeightsPanel,
    GradientCheckPanel,
    GradientFlowPanel,
    ActivitiesPanel,
    OutputsPanel,
    ForecastPanel,
    TypingPanel,
    PadPanel,
    InputGradientPanel,
    MistakesPanel,
    BoundaryPanel,
    ConfusionPanel,
    PredictionsPanel,
    WeightImagesPanel,
    LossPanel,
    ScorePanel,
    WinsPanel,
    SamplePanel,
    QuantizationPanel,
)


def install_features(window: Window) -> None:
    """Add each feature's menu entries, in the order that the menus show them, and connect the features."""
    running.install(window)
    lessons = course.install(window)
    exercise.install(window)
    document = files.install(window)
    open_table = tables.install(window)
    toolbox = drawing.install(window)
    predicting.install(window)
    open_weights = exporting.install(window, document)
    hidden.install(window, document)
    inspector.install(window)
    solution.install(window)
    code.install(window)
    comparing.install(window)
    generalisation.install(window)
    rules.install(window)
    viewing.install(window)
    exercise.install_notation(window)
    help_menu.install(window)

    lessons.handed_in.connect(document.mark_as_set_task)
    window.workspace.pass_to(BoundaryPanel, toolbox)
    window.workspace.pass_to(CentroidsPanel, toolbox)
    prompt = Prompt(window.session)
    window.workspace.pass_to(TypingPanel, prompt)
    window.workspace.pass_to(SamplePanel, prompt)
    window.workspace.pass_to(ConfusionPanel, pictures.install(window))
    # A name goes to the first of these that takes it. Tables come last, since any file may be one.
    window.openers.extend([lessons.open, open_weights, open_table])


class MainWindow(Window):
    """Backprop Studio's window, with every feature."""

    def __init__(self, run: Run | None = None) -> None:
        """Show a copy of `run`, or the first experiment."""
        super().__init__(run, PANELS, install_features)
