"""What a claim can measure on a run. Each measure is one number or several."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from simulator.analysis.generalisation.baselines import baselines
from simulator.analysis.generalisation.cross_validation import CrossValidation, cross_validate
from simulator.analysis.gradients import diagnosis, gradient_check, mistakes
from simulator.analysis.rules import clusters, temporal_difference
from simulator.analysis.rules.map_view import map_view
from simulator.analysis.surface import bowl
from simulator.base.arrays import Floats
from simulator.base.errors import StudioError, suggestion
from simulator.data.split import Part
from simulator.layers.formula import evaluate, parse_formula
from simulator.lessons.readings import QUICK_MEASURES, readings
from simulator.lessons.sequence_measures import SEQUENCE_MEASURES
from simulator.model import evaluation
from simulator.model.model import Model
from simulator.training.snapshot import Snapshot


def _held_out(snapshot: Snapshot) -> Part:
    if "held_out" not in snapshot.model.parts:
        raise StudioError("this run has no held-out rows.")
    return snapshot.model.parts["held_out"]


def _hidden_activations(snapshot: Snapshot) -> Floats:
    """Each hidden unit's output, for the first row of the pending update."""
    hidden = snapshot.model.network.wiring.groups[1:-1]
    return np.array([a for group in hidden for a in snapshot.trace.workspace.value(group.outputs)[0].flat])


def _errors(snapshot: Snapshot) -> Floats:
    """Each unit's δ, for the first row of the pending update."""
    groups = snapshot.model.network.wiring.groups[1:]
    return np.concatenate([snapshot.trace.workspace.error(group.sums)[0].ravel() for group in groups])


def _last_hidden(snapshot: Snapshot) -> Floats:
    """The last hidden layer's outputs, for each training row in turn."""
    model = snapshot.model
    last = model.network.wiring.groups[-2]
    return evaluation.forward_pass(model, snapshot.values, model.train.x).value(last.outputs)


def _turn(snapshot: Snapshot) -> float:
    """The angle in degrees between the last step and the next."""
    last = snapshot.last_change
    pending = snapshot.trace.change
    lengths = float(np.linalg.norm(last) * np.linalg.norm(pending))
    return float(np.degrees(np.arccos(np.clip(last @ pending / lengths, -1, 1)))) if lengths else 0.0


def _distinct_units(snapshot: Snapshot) -> int:
    """How many units of the first layer have different weights, to six decimals."""
    weights = snapshot.model.network.matrices[0].weights.of(snapshot.values)
    return int(np.unique(weights.round(6), axis=1).shape[1])


def _most_confused(snapshot: Snapshot) -> ArrayLike:
    """The true and the predicted class of the commonest held-out mistake."""
    if not snapshot.model.dataset.classes:
        raise StudioError("this run has no classes.")
    counts = evaluation.confusion(snapshot.model, snapshot.values, _held_out(snapshot))
    np.fill_diagonal(counts, 0)
    return divmod(int(counts.argmax()), len(counts))


def _best_epoch(snapshot: Snapshot) -> float:
    return snapshot.turning_point.epoch if snapshot.turning_point else snapshot.epochs


def _best_epsilon(snapshot: Snapshot) -> float:
    """The nudge size at which finite differences agree best with backpropagation."""
    return float(gradient_check.EPSILONS[gradient_check.check_gradients(snapshot).errors_by_epsilon.argmin()])


def _signal_kept(snapshot: Snapshot) -> float | None:
    """The spread of the last hidden layer's activations, as a share of the first's."""
    spreads = diagnosis.flow(snapshot).spreads[:-1]
    return float(spreads[-1] / spreads[0]) if len(spreads) and spreads[0] else None


def _mistakes_caught(snapshot: Snapshot) -> ArrayLike:
    """For each layer with a slope to forget: whether the check then blames that layer."""
    caught = []
    for layer in mistakes.sloped_layers(snapshot.model):
        wrong = mistakes.gradient_without_slope(snapshot.trace, layer.index)
        culprit = gradient_check.check_gradients(snapshot, gradient=wrong).culprit
        caught.append(culprit is not None and culprit.name == layer.name)
    return caught


def _check_errors(snapshot: Snapshot) -> ArrayLike:
    """Each layer's gradient error, against finite differences and against autograd."""
    layers = gradient_check.check_gradients(snapshot).layers
    return np.array([(each.difference_error, each.autograd_error) for each in layers], np.float64)


@lru_cache(maxsize=1)
def _cross_validated(model: Model) -> CrossValidation:
    return cross_validate(model)


def _validation_losses(snapshot: Snapshot) -> ArrayLike:
    """The typical validation loss of each cross-validation candidate."""
    result = _cross_validated(snapshot.model)
    return [result.typical(index) for index in range(len(result.candidates))]


def _validation_deviations(snapshot: Snapshot) -> ArrayLike:
    """How much each candidate's validation loss varies from fold to fold."""
    result = _cross_validated(snapshot.model)
    return [result.spread(index) for index in range(len(result.candidates))]


def _fold_train_rows(snapshot: Snapshot) -> ArrayLike:
    """How many training rows are left when each fold is set aside."""
    folds = _cross_validated(snapshot.model).trials
    return [len(snapshot.model.train) - len(fold.rows) for fold in folds if fold.rows is not None]


@lru_cache(maxsize=1)
def _baseline_scores(model: Model) -> ArrayLike:
    score = "held_out_accuracy" if model.dataset.classes else "held_out_r2"
    return [each.metrics.get(score, np.nan) for each in baselines(model)]


def _units(snapshot: Snapshot) -> Floats:
    if not snapshot.model.unit_count:
        raise StudioError("this run has no competitive layer.")
    return snapshot.units


def _centre_gaps(snapshot: Snapshot) -> ArrayLike:
    """From each k-means centre to the unit that is nearest to it."""
    units = _units(snapshot)
    return np.array(
        np.linalg.norm(clusters.k_means(snapshot.model).centres[:, None] - units, axis=2).min(axis=1)
    )


def _neighbour_gap(snapshot: Snapshot) -> float | None:
    """The mean distance from a unit to the one with the next number."""
    gaps = np.linalg.norm(np.diff(_units(snapshot), axis=0), axis=1)
    return float(gaps.mean()) if len(gaps) else None


def _class_apart_on_map(snapshot: Snapshot) -> float:
    """The class whose rows' units are furthest along the map from those of any other class."""
    view = map_view(snapshot)
    places = [view.places[[name in own for own in view.names]] for name in snapshot.model.dataset.classes]
    apart = np.array([[np.linalg.norm(a[:, None] - b, axis=2).min() for a in places] for b in places])
    np.fill_diagonal(apart, np.inf)
    return float(apart.min(axis=1).argmax())


MEASURES: dict[str, Callable[[Snapshot], ArrayLike | None]] = {
    **QUICK_MEASURES,
    **SEQUENCE_MEASURES,
    # The data
    "held_out_rows": lambda snapshot: len(_held_out(snapshot)),
    "x": lambda snapshot: snapshot.model.train.x,
    "t": lambda snapshot: snapshot.model.train.y,
    "updates_per_epoch": lambda snapshot: snapshot.model.updates_per_epoch,
    # The network
    "hidden_activations": _hidden_activations,
    "logits": lambda snapshot: evaluation.logits_and_outputs(
        snapshot.model, snapshot.values, snapshot.model.train.x
    )[0],
    "last_hidden": _last_hidden,
    "errors": _errors,
    "gradient": lambda snapshot: snapshot.trace.gradient,
    "step_length": lambda snapshot: np.linalg.norm(snapshot.trace.change),
    "turn": _turn,
    "distinct_units": _distinct_units,
    "gradient_ratio": lambda snapshot: diagnosis.flow(snapshot).ratio,
    "error_ratio": lambda snapshot: diagnosis.flow(snapshot).error_ratio,
    "signal_kept": _signal_kept,
    "critical_rate": lambda snapshot: bowl.critical_rate(snapshot.model),
    "best_epoch": _best_epoch,
    "most_confused": _most_confused,
    "td_errors": lambda snapshot: temporal_difference.timed_trials(snapshot).errors[-1:],  # by time
    "value_steps": lambda snapshot: np.diff(snapshot.values),  # from each weight to the next
    # Analyses
    "nudges": lambda snapshot: (
        2 * sum(each.differenced for each in gradient_check.check_gradients(snapshot).layers)
    ),
    "check_error": _check_errors,
    "mistakes_caught": _mistakes_caught,
    "best_epsilon": _best_epsilon,
    "fits": lambda snapshot: _cross_validated(snapshot.model).fit_count,
    "validation_losses": _validation_losses,
    "validation_deviations": _validation_deviations,
    "fold_train_rows": _fold_train_rows,
    "chosen_candidate": lambda snapshot: _cross_validated(snapshot.model).winner,
    "worst_candidate": lambda snapshot: np.argmax(_validation_losses(snapshot)),
    "baseline_scores": lambda snapshot: _baseline_scores(snapshot.model),
    # The competitive layer
    "wins": lambda snapshot: snapshot.state.wins,
    "most_wins": lambda snapshot: snapshot.state.wins.max(initial=0),
    "unit_lengths": lambda snapshot: np.linalg.norm(_units(snapshot), axis=1),
    "component_angle": lambda snapshot: clusters.first_component(snapshot.model).degrees_from(
        _units(snapshot)[0]
    ),
    "centre_gaps": _centre_gaps,
    "neighbour_gap": _neighbour_gap,
    "class_apart_on_map": _class_apart_on_map,
}


def measure(name: str, snapshot: Snapshot) -> Floats:
    """Measure a name in `MEASURES`, a metric, or its extreme so far, such as `lowest_held_out_loss`.

    After an equals sign comes arithmetic, for a number that is worked out and that no run shows.
    """
    if name.startswith("="):
        return np.array(evaluate(parse_formula(name[1:]), np.full(1, np.nan)), np.float64).ravel()
    known: dict[str, ArrayLike | None] = dict(readings(snapshot))
    for metric in snapshot.history.metrics:
        curve = snapshot.curve(metric)[1]
        known |= {f"lowest_{metric}": curve.min(), f"highest_{metric}": curve.max()}
    found = MEASURES[name](snapshot) if name in MEASURES else known.get(name)
    if found is None or not np.size(found):
        raise StudioError(
            f'this run has no measure "{name}".{suggestion(name, {*known, *MEASURES} - {name})}'
        )
    return np.array(found, np.float64).ravel()
