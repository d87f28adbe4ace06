"""The one window, and the one list of its features."""

from simulator.run import Run
from widgets.features.code import menu as code
from widgets.features.comparing import menu as comparing
from widgets.features.course import menu as course
from widgets.features.drawing import menu as drawing
from widgets.features.exercise import menu as exercise
from widgets.features.exporting import menu as exporting
from widgets.features.files import menu as files
from widgets.features.generalisation import menu as generalisation
from widgets.features.help import menu as help_menu
from widgets.features.hidden import menu as hidden
from widgets.features.inspector import menu as inspector
from widgets.features.pictures import menu as pictures
from widgets.features.predicting import menu as predicting
from widgets.features.rules import menu as rules
from widgets.features.running import menu as running
from widgets.features.sequences.prompt import Prompt
from widgets.features.solution import menu as solution
from widgets.features.tables import menu as tables
from widgets.features.viewing import menu as viewing
from widgets.window.window import Window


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
    window.workspace.pass_to("boundary", toolbox)
    window.workspace.pass_to("centroids", toolbox)
    prompt = Prompt(window.session)
    window.workspace.pass_to("typing", prompt)
    window.workspace.pass_to("sample", prompt)
    window.workspace.pass_to("confusion", pictures.install(window))
    # A name goes to the first of these that takes it. Tables come last, since any file may be one.
    window.openers.extend([lessons.open, open_weights, open_table])


class MainWindow(Window):
    """Backprop Studio's window, with every feature."""

    def __init__(self, run: Run | None = None) -> None:
        """Show a copy of `run`, or the first experiment."""
        super().__init__(run, install_features)
