"""What a claim can measure on a run. Each measure is one number or several."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from simulator.analysis.generalisation.baselines import baselines
from simulator.analysis.generalisation.cross_validation import CrossValidation, cross_validate
from simulator.analysis.gradients import diagnosis, gradient_check, mistakes
from simulator.analysis.rules import clusters
from simulator.analysis.surface import bowl
from simulator.base.arrays import Floats
from simulator.base.errors import StudioError, suggestion
from simulator.data.split import Part
from simulator.lessons.checks import readings
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.model.workspace import Plane
from simulator.training.snapshot import Snapshot


def _held_out(now: Snapshot) -> Part:
    if "held_out" not in now.model.parts:
        raise StudioError("this run has no held-out rows.")
    return now.model.parts["held_out"]


def _outputs(now: Snapshot) -> Floats:
    return evaluation.predict(now.model, now.values, now.model.train.x)


def _first_row(now: Snapshot, plane: Plane, layers: slice) -> Floats:
    """Of the pending update, unit by unit."""
    chosen = now.model.network.layers[layers]
    return np.array([each for layer in chosen for each in now.trace.workspace.plane(layer.index, plane)[0]])


def _turn(now: Snapshot) -> float:
    """The angle in degrees between the last step and the next."""
    last, pending = now.last_change, now.trace.change
    lengths = float(np.linalg.norm(last) * np.linalg.norm(pending))
    return float(np.degrees(np.arccos(np.clip(last @ pending / lengths, -1, 1)))) if lengths else 0.0


def _most_confused(now: Snapshot) -> ArrayLike:
    """The true and the predicted class of the commonest held-out mistake."""
    if not now.model.dataset.classes:
        raise StudioError("this run has no classes.")
    counts = evaluation.confusion(now.model, now.values, _held_out(now))
    np.fill_diagonal(counts, 0)
    return divmod(int(counts.argmax()), len(counts))


def _best_epoch(now: Snapshot) -> float:
    return now.turning_point.epoch if now.turning_point else now.epochs


def _best_epsilon(now: Snapshot) -> float:
    return float(gradient_check.EPSILONS[gradient_check.check_gradients(now).errors_by_epsilon.argmin()])


def _signal_kept(now: Snapshot) -> float | None:
    """The spread of the last hidden layer's activations, as a share of the first's."""
    spreads = diagnosis.flow(now).spreads[:-1]
    return float(spreads[-1] / spreads[0]) if len(spreads) and spreads[0] else None


def _mistakes_caught(now: Snapshot) -> ArrayLike:
    """For each layer with a slope to forget: whether the check then blames that layer."""
    caught = []
    for layer in mistakes.sloped_layers(now.model):
        wrong = mistakes.gradient_without_slope(now.trace, layer.index)
        culprit = gradient_check.check_gradients(now, gradient=wrong).culprit
        caught.append(culprit is not None and culprit.name == layer.name)
    return caught


def _check_errors(now: Snapshot) -> ArrayLike:
    layers = gradient_check.check_gradients(now).layers
    return np.array([(each.difference_error, each.autograd_error) for each in layers], np.float64)


@lru_cache(maxsize=1)
def _cross_validated(model: Model) -> CrossValidation:
    return cross_validate(model)


def _validation_losses(now: Snapshot) -> ArrayLike:
    result = _cross_validated(now.model)
    return [result.typical(index) for index in range(len(result.candidates))]


@lru_cache(maxsize=1)
def _baseline_scores(model: Model) -> ArrayLike:
    score = "held_out_accuracy" if model.dataset.classes else "held_out_r2"
    return [each.metrics.get(score, np.nan) for each in baselines(model)]


def _units(now: Snapshot) -> Floats:
    if not now.model.unit_count:
        raise StudioError("this run has no competitive layer.")
    return now.units


def _centre_gaps(now: Snapshot) -> ArrayLike:
    """From each k-means centre to the unit that is nearest to it."""
    units = _units(now)
    return np.array(np.linalg.norm(clusters.k_means(now.model).centres[:, None] - units, axis=2).min(axis=1))


def _neighbour_gap(now: Snapshot) -> float | None:
    """The mean distance from a unit to the one with the next number."""
    gaps = np.linalg.norm(np.diff(_units(now), axis=0), axis=1)
    return float(gaps.mean()) if len(gaps) else None


MEASURES: dict[str, Callable[[Snapshot], ArrayLike | None]] = {
    # The data
    "train_rows": lambda now: len(now.model.train),
    "held_out_rows": lambda now: len(_held_out(now)),
    "inputs": lambda now: now.model.train.x.shape[1],
    "x": lambda now: now.model.train.x,
    "t": lambda now: now.model.train.y,
    "updates_per_epoch": lambda now: now.model.updates_per_epoch,
    # The network
    "parameters": lambda now: now.model.network.parameter_count,
    "values": lambda now: now.values[now.model.parameter_slice],
    "outputs": _outputs,
    "output_sums": lambda now: _outputs(now).sum(axis=1),
    "hidden_activations": lambda now: _first_row(now, "a", slice(-1)),
    "errors": lambda now: _first_row(now, "dz", slice(None)),
    "gradient": lambda now: now.trace.gradient,
    "step_length": lambda now: np.linalg.norm(now.trace.change),
    "turn": _turn,
    "distinct_units": lambda now: np.unique(
        now.model.network.layers[0].matrix(now.values).round(6), axis=1
    ).shape[1],
    "gradient_ratio": lambda now: diagnosis.flow(now).ratio,
    "signal_kept": _signal_kept,
    "critical_rate": lambda now: bowl.critical_rate(now.model),
    "best_epoch": _best_epoch,
    "most_confused": _most_confused,
    # Analyses
    "nudges": lambda now: 2 * sum(each.differenced for each in gradient_check.check_gradients(now).layers),
    "check_error": _check_errors,
    "mistakes_caught": _mistakes_caught,
    "best_epsilon": _best_epsilon,
    "fits": lambda now: _cross_validated(now.model).fit_count,
    "validation_losses": _validation_losses,
    "chosen_candidate": lambda now: _cross_validated(now.model).winner,
    "worst_candidate": lambda now: np.argmax(_validation_losses(now)),
    "baseline_scores": lambda now: _baseline_scores(now.model),
    # The competitive layer
    "wins": lambda now: now.state.wins,
    "most_wins": lambda now: now.state.wins.max(initial=0),
    "unit_lengths": lambda now: np.linalg.norm(_units(now), axis=1),
    "component_angle": lambda now: clusters.first_component(now.model).degrees_from(_units(now)[0]),
    "centre_gaps": _centre_gaps,
    "neighbour_gap": _neighbour_gap,
}


def measure(name: str, now: Snapshot) -> Floats:
    """A name in `MEASURES`, a metric, or a metric's extreme so far, such as `lowest_held_out_loss`."""
    known: dict[str, ArrayLike | None] = dict(readings(now))
    for metric in now.history.metrics:
        curve = now.curve(metric)[1]
        known |= {f"lowest_{metric}": curve.min(), f"highest_{metric}": curve.max()}
    found = MEASURES[name](now) if name in MEASURES else known.get(name)
    if found is None or not np.size(found):
        raise StudioError(
            f'this run has no measure "{name}".{suggestion(name, {*known, *MEASURES} - {name})}'
        )
    return np.array(found, np.float64).ravel()
