"""Every panel: its name, its tab, the models that it suits, and where its class is.

The tabs are laid out from this table alone, so a panel's code is imported only when it is first shown.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from simulator.analysis.exercise import is_exercise
from simulator.model.model import Model
from simulator.model.plane import has_plane

# Each area is one card, whose panels are its tabs.
#   top_left    | centre | top_right
#   bottom_left | bottom | middle_right
#               |        | bottom_right
# Cards fold into each other where room is short: see window/folding.py.
# An exercise has its own arrangement: see `EXERCISE_PANELS` in window/workspace.py.
Area = Literal["top_left", "bottom_left", "centre", "bottom", "top_right", "middle_right", "bottom_right"]


def _always(model: Model) -> bool:
    return True


def _has_network(model: Model) -> bool:
    return model.architecture is not None


def _network_classifies(model: Model) -> bool:
    return _has_network(model) and model.dataset.task == "classification"


def _network_reads_pictures(model: Model) -> bool:
    return _has_network(model) and model.dataset.image_shape is not None


def _network_predicts_symbols(model: Model) -> bool:
    sequence = model.dataset.sequence
    return _has_network(model) and sequence is not None and sequence.predicts_symbols


def _has_several_layers_with_parameters(model: Model) -> bool:
    return _has_network(model) and sum(bool(layer.blocks) for layer in model.network.layers) > 1


def _has_weights_for_pixels(model: Model) -> bool:
    """Filters do not count: they are on the diagram instead."""
    return model.dataset.image_shape is not None and (model.has_flat_network or model.unit_count > 0)


def _title_of_fit(model: Model) -> str | None:
    if model.dataset.task == "classification":
        return None
    return "Fitted curve" if model.preprocessing.base_inputs == 1 else "Fitted surface"


@dataclass(frozen=True, slots=True)
class PanelKind:
    """What the window knows of a panel before it is built."""

    name: str  # what lessons and exports call it
    title: str
    area: Area
    source: str  # "module:Class", under `widgets.features`
    applies: Callable[[Model], bool] = _has_network  # if not, it has nothing to show, and no tab
    # Whether it has a tab unasked, even if it is not the first panel of its card.
    starts_open: Callable[[Model], bool] = lambda model: False
    # A title and an area for some models. None keeps the usual one.
    other_title: Callable[[Model], str | None] = lambda model: None
    other_area: Callable[[Model], Area | None] = lambda model: None

    def title_for(self, model: Model) -> str:
        return self.other_title(model) or self.title

    def area_for(self, model: Model) -> Area:
        return self.other_area(model) or self.area

    def load(self) -> Any:
        """Import its subclass of `Panel`."""
        return pkgutil.resolve_name(f"widgets.features.{self.source}")


# Panels that share a card have their tabs in this order.
_KINDS = (
    PanelKind("lesson", "Lesson", "top_left", "course.lesson_panel:LessonPanel", _always),
    PanelKind("settings", "Settings", "bottom_left", "settings.settings_panel:SettingsPanel", _always),
    PanelKind(
        "conditioning",
        "Conditioning",
        "centre",
        "rules.conditioning_panel:ConditioningPanel",
        lambda model: model.settings.data.source == "conditioning" and not model.settings.data.is_timed,
    ),
    PanelKind(
        "timed_trials",
        "Trials in time",
        "centre",
        "rules.timed_trials_panel:TimedTrialsPanel",
        lambda model: model.settings.data.is_timed,
    ),
    PanelKind(
        "centroids",
        "Centroids",
        "bottom_right",
        "competition.centroids_panel:CentroidsPanel",
        lambda model: model.unit_count > 0,
        other_title=lambda model: None if model.competes else "Direction",
        other_area=lambda model: None if model.architecture else "centre",
    ),
    PanelKind(
        "map",
        "Map",
        "centre",
        "competition.map_panel:MapPanel",
        lambda model: model.competes and model.settings.value("competitive.map") != "none",
        starts_open=_always,
    ),
    PanelKind(
        "network",
        "Network",
        "centre",
        "network.network_panel:NetworkPanel",
        _always,
        other_title=lambda model: "Exercise" if is_exercise(model) else None,
    ),
    PanelKind("hidden_space", "Hidden space", "centre", "hidden.space_panel:HiddenSpacePanel"),
    PanelKind(
        "surface",
        "Loss surface",
        "centre",
        "comparing.surface_panel:SurfacePanel",
        lambda model: _has_network(model) and model.network.parameter_count >= 2,
    ),
    PanelKind("compare", "Compare", "centre", "comparing.compare_panel:ComparePanel", _always),
    PanelKind("best_epoch", "Best epoch", "centre", "generalisation.best_epoch_panel:BestEpochPanel"),
    PanelKind(
        "cross_validation",
        "Cross-validation",
        "centre",
        "generalisation.cross_validation_panel:CrossValidationPanel",
    ),
    PanelKind("sweep", "Sweep", "centre", "generalisation.sweep_panel:SweepPanel"),
    PanelKind("baselines", "Baselines", "centre", "generalisation.baselines_panel:BaselinesPanel"),
    PanelKind("book", "As your book writes it", "bottom", "exercise.book_panel:BookPanel", is_exercise),
    PanelKind(
        "chain_rule",
        "Chain rule",
        "bottom",
        "inspector.chain_rule_panel:ChainRulePanel",
        _always,
        other_title=lambda model: None if model.has_flat_network else "Arithmetic",
    ),
    PanelKind("solution", "Worked solution", "centre", "solution.solution_panel:SolutionPanel", _always),
    PanelKind("code", "Code", "centre", "code.code_panel:CodePanel", _always),
    PanelKind("examples", "Examples", "bottom", "exercise.examples_panel:ExamplesPanel", is_exercise),
    PanelKind("weights", "Weight table", "bottom", "network.weights_panel:WeightsPanel", _always),
    PanelKind(
        "gradient_check",
        "Gradient check",
        "bottom",
        "inspector.gradient_check_panel:GradientCheckPanel",
        _always,
    ),
    PanelKind(
        "gradient_flow",
        "Gradient flow",
        "bottom",
        "inspector.gradient_flow_panel:GradientFlowPanel",
        _has_several_layers_with_parameters,
    ),
    PanelKind("activities", "Activities", "bottom", "hidden.activities_panel:ActivitiesPanel"),
    PanelKind(
        "outputs",
        "Outputs",
        "top_right",
        "outputs.outputs_panel:OutputsPanel",
        lambda model: _has_network(model) and model.dataset.several_outputs,
    ),
    PanelKind(
        "forecast",
        "Forecast",
        "top_right",
        "sequences.forecast_panel:ForecastPanel",
        lambda model: _has_network(model) and model.dataset.is_series,
    ),
    PanelKind(
        "typing",
        "Try your own",
        "top_right",
        "sequences.typing_panel:TypingPanel",
        lambda model: _has_network(model) and model.dataset.sequence is not None,
        starts_open=_always,
    ),
    PanelKind(
        "pad",
        "Try your own",
        "top_right",
        "pictures.pad_panel:PadPanel",
        _network_reads_pictures,
        starts_open=_always,
    ),
    PanelKind(
        "input_gradient",
        "Input gradient",
        "top_right",
        "pictures.input_gradient_panel:InputGradientPanel",
        _network_reads_pictures,
    ),
    PanelKind(
        "mistakes",
        "Mistakes",
        "middle_right",
        "pictures.mistakes_panel:MistakesPanel",
        lambda model: _network_reads_pictures(model) and _network_classifies(model),
    ),
    PanelKind(
        "boundary",
        "Decision boundary",
        "top_right",
        "outputs.boundary_panel:BoundaryPanel",
        lambda model: _has_network(model) and has_plane(model) and not model.learns_by_td,
        other_title=_title_of_fit,
    ),
    PanelKind(
        "confusion",
        "Confusion",
        "top_right",
        "outputs.confusion_panel:ConfusionPanel",
        _network_classifies,
        starts_open=_network_reads_pictures,
        other_area=lambda model: "middle_right" if model.dataset.image_shape else None,
    ),
    PanelKind(
        "predictions",
        "Predicted vs true",
        "top_right",
        "outputs.predictions_panel:PredictionsPanel",
        lambda model: _has_network(model) and not (_network_classifies(model) or model.learns_by_td),
    ),
    PanelKind(
        "weight_images",
        "Images",
        "bottom",
        "network.weight_images_panel:WeightImagesPanel",
        _has_weights_for_pixels,
        other_area=lambda model: None if model.architecture else "top_right",
    ),
    PanelKind("loss", "Loss", "middle_right", "curves.curve_panels:LossPanel"),
    PanelKind(
        "score",
        "Accuracy or R²",
        "middle_right",
        "curves.curve_panels:ScorePanel",
        other_title=lambda model: "Accuracy" if _network_classifies(model) else "R²",
    ),
    PanelKind(
        "wins", "Wins", "bottom_right", "competition.wins_panel:WinsPanel", lambda model: model.competes
    ),
    PanelKind(
        "sample", "Sample", "bottom_right", "sequences.sample_panel:SamplePanel", _network_predicts_symbols
    ),
    PanelKind(
        "quantization",
        "Quantization error",
        "bottom_right",
        "curves.curve_panels:QuantizationPanel",
        lambda model: model.unit_count > 0,
        other_title=lambda model: "Error" if model.architecture else None,
        other_area=lambda model: None if model.architecture else "middle_right",
    ),
)
PANELS = {kind.name: kind for kind in _KINDS}
