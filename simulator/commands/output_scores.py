"""The metrics of each of several outputs, for a command to print as a table or as JSON."""

import math
from collections.abc import Mapping

import numpy as np

from simulator.analysis.generalisation.cross_validation import CrossValidation
from simulator.analysis.generalisation.fits import scoring_part
from simulator.base.arrays import Floats
from simulator.data.split import Part
from simulator.model.evaluation import output_metrics
from simulator.model.model import Model
from simulator.training.snapshot import Snapshot

OutputScores = dict[str, dict[str, float]]  # by the output's name, then by a metric such as "train_r2"


def of_snapshot(snapshot: Snapshot) -> OutputScores:
    """Each output's metrics on every part that is not sealed. Empty, unless there are several outputs."""
    model = snapshot.model
    return _measured(model, snapshot.values, {str(name): part for name, part in model.parts.items()})


def of_winner(result: CrossValidation) -> OutputScores:
    """Each output's metrics for the chosen candidate, as means over the folds in which they exist."""
    if result.winner is None or not result.base.dataset.several_outputs:
        return {}
    folds: dict[str, dict[str, list[float]]] = {}
    for index, fit in enumerate(result.finished_fits(result.winner)):
        model = result.model_of(result.winner, index)
        values = result.replay(result.winner, index).snapshot().values if fit.values is None else fit.values
        _, part = scoring_part(model, result.trials[index])
        for output, metrics in _measured(model, values, {"validation": part}).items():
            for metric, value in metrics.items():
                folds.setdefault(output, {}).setdefault(metric, []).append(value)
    return {
        output: {metric: float(np.mean(each)) for metric, each in metrics.items()}
        for output, metrics in folds.items()
    }


def _measured(model: Model, values: Floats, parts: Mapping[str, Part]) -> OutputScores:
    """The metrics that exist: a constant target has no R²."""
    if model.architecture is None or not model.dataset.several_outputs:
        return {}
    scores: OutputScores = {name: {} for name in model.target_names}
    for part_name, part in parts.items():
        for metric, by_output in output_metrics(model, values, part).items():
            for name, value in zip(model.target_names, by_output.tolist(), strict=True):
                if math.isfinite(value):
                    scores[name][f"{part_name}_{metric}"] = value
    return scores


def for_json(scores: OutputScores) -> dict[str, OutputScores]:
    """The key that holds these scores in a command's JSON, if there are any."""
    return {"outputs": scores} if scores else {}


def overall(metrics: Mapping[str, float]) -> dict[str, float]:
    """The metrics without those of single outputs, such as "train_r2[y]", which the table has."""
    return {name: value for name, value in metrics.items() if "[" not in name}


def print_table(scores: OutputScores) -> None:
    """Print a line for each output."""
    metrics = list(dict.fromkeys(metric for each in scores.values() for metric in each))
    lines = [["output", *metrics]]
    for output, own in scores.items():
        lines.append([output, *(f"{own[metric]:.6g}" if metric in own else "-" for metric in metrics)])
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
