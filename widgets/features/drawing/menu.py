"""The drawing tools, and empty planes to draw on."""

from functools import partial

from simulator.analysis.drawing import Tool, blank, is_drawn_over
from simulator.run import Run
from simulator.settings.sources import Task
from widgets.controls.actions import Action
from widgets.features.drawing.toolbox import TOOLS, Toolbox
from widgets.window.window import Window

# name: (the menu's text, the task, the number of classes)
_PLANES: dict[str, tuple[str, Task, int]] = {
    "two_classes": ("Two classes", "classification", 2),
    "three_classes": ("Three classes", "classification", 3),
    "four_classes": ("Four classes", "classification", 4),
    "curve": ("A curve to fit", "regression", 0),
    "clusters": ("Clusters, with no labels", "clustering", 0),
}


def install(window: Window) -> Toolbox:
    """Add the menu entries, and return the toolbox that they share with the plots."""
    session, actions = window.session, window.action_table
    toolbox = Toolbox(session)

    def classes() -> int:
        return len(toolbox.model.dataset.classes) if toolbox.model and toolbox.has_target else 0

    def remove_drawing(run: Run) -> None:
        run.change_to(run.experiment.changed({"data.added": None, "data.erased": None}), "Remove the drawing")

    def is_selected(tool: Tool) -> bool:
        return toolbox.tool == tool

    def works(tool: Tool) -> bool:
        return tool in toolbox.tools

    def toggle(tool: Tool) -> None:
        toolbox.pick(None if is_selected(tool) else tool)
        bring_a_plot_forward()

    def bring_a_plot_forward() -> None:
        if toolbox.tool and toolbox.open_strip is None and toolbox.model:
            session.panel_wanted.emit("boundary" if toolbox.model.architecture else "centroids")

    def start_or_stop() -> None:
        toolbox.toggle()
        bring_a_plot_forward()

    def start_plane(task: Task, count: int) -> None:
        def begin() -> None:
            session.panel_wanted.emit("centroids" if task == "clustering" else "boundary")
            toolbox.pick_when_shown("spray")

        if window.may_discard():
            session.open(lambda progress: Run(blank(task, count)), "Empty plane", begin)

    actions.add(
        *(
            Action(f"plane_{name}", "File/Draw on an empty plane", text, partial(start_plane, task, count))
            for name, (text, task, count) in _PLANES.items()
        )
    )
    menu = "Edit/Draw"
    actions.add(
        Action("draw", menu, "Start or stop drawing", start_or_stop, "D", enabled=lambda: bool(toolbox.tools))
    )
    actions.add(
        *(
            Action(
                f"draw_{tool}",
                menu,
                wording.text,
                partial(toggle, tool),
                wording.key,
                wording.tip,
                checked=partial(is_selected, tool),
                enabled=partial(works, tool),
            )
            for tool, wording in TOOLS.items()
        )
    )
    actions.add(
        Action(
            "draw_next_class",
            menu,
            "Draw the next class",
            lambda: toolbox.choose((toolbox.target + 1) % classes()),
            "C",
            enabled=lambda: bool(toolbox.tool and classes()),
        ),
        Action(
            "draw_held_out",
            menu,
            "Hold new points out",
            lambda: toolbox.hold_out(not toolbox.held_out),
            "H",
            "Keep the points you add out of training, to test it",
            checked=lambda: toolbox.held_out,
            enabled=lambda: bool(toolbox.tool and toolbox.may_hold_out),
        ),
        Action(
            "remove_drawing",
            menu,
            "Remove the drawing",
            lambda: session.edit(remove_drawing),
            tip="Go back to the rows as their source gave them",
            enabled=lambda: bool(toolbox.model and is_drawn_over(toolbox.model)),
        ),
    )
    toolbox.changed.connect(actions.refresh)
    return toolbox
