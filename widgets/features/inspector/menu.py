"""The inspector's and the gradient check's menu entries, and the end of the PyTorch process."""

from typing import TYPE_CHECKING, cast

from simulator.model.torch_process import torch_process
from widgets.controls.actions import Action
from widgets.features.inspector.arithmetic_opener import ArithmeticOpener
from widgets.window.window import Window

if TYPE_CHECKING:
    from widgets.features.inspector.chain_rule_panel import ChainRulePanel
    from widgets.features.inspector.gradient_check_panel import GradientCheckPanel


def install(window: Window) -> None:
    def explain() -> None:
        window.workspace.show_panel("chain_rule")

    def work_it_out() -> None:
        explain()
        cast("ChainRulePanel", window.panel("chain_rule")).quiz_button.click()

    def copy_step() -> None:
        cast("ChainRulePanel", window.panel("chain_rule")).copy_step()

    def is_inspecting() -> bool:
        return any(panel.name == "chain_rule" for panel in window.workspace.visible_panels())

    def check() -> None:
        window.workspace.show_panel("gradient_check")
        cast("GradientCheckPanel", window.panel("gradient_check")).check()

    window.action_table.add(
        Action("explain", "Analyse", "Explain the selection", explain, "Ctrl+I", "Show its arithmetic"),
        Action(
            "work_it_out",
            "Analyse",
            "Work it out myself",
            work_it_out,
            "Ctrl+Shift+I",
            "Hide the next number until you have typed it",
        ),
        Action(
            "copy_step",
            "Analyse",
            "Copy the step as LaTeX",
            copy_step,
            tip="The chain-rule panel's current step",
            enabled=is_inspecting,
        ),
        Action(
            "check_gradients",
            "Analyse",
            "Check the gradients",
            check,
            "Ctrl+G",
            "Against finite differences and PyTorch",
        ),
        Action(
            "gradient_flow",
            "Analyse",
            "Gradient flow",
            lambda: window.workspace.show_panel("gradient_flow"),
            tip="The size of each layer's gradient",
            enabled=lambda: "gradient_flow" in window.workspace.applicable(),
        ),
    )
    ArithmeticOpener(window)
    window.on_close.append(torch_process.close)
