"""What a competitive layer has found: its starved units, and k-means and PCA to compare it with."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from simulator.base.arrays import Floats, Integers
from simulator.base.errors import Progress, ignore_progress
from simulator.base.libraries import scikit_learn
from simulator.engine.blas import one_blas_thread
from simulator.model.defaults import map_columns
from simulator.model.evaluation import nearest_units
from simulator.model.model import Model
from simulator.model.plane import Plane, principal_axes
from simulator.run import Run
from simulator.training.snapshot import Snapshot

ROWS_BEFORE_JUDGING = 10  # seen for each unit, before any is called starved
K_MEANS_STARTS = 8
STARVED_MEANS = (
    "A starved unit has won under a tenth of an equal share and is still nearest to few rows, "
    "or is now nearest to none."
)


def starved(snapshot: Snapshot) -> NDArray[np.bool_]:
    """Whether each unit is starved, as `STARVED_MEANS` defines it.

    Wins alone would keep flagging a unit that was rescued, and miss one that was dragged away.
    """
    model = snapshot.model
    wins = snapshot.state.wins
    if not model.competes or wins.sum() < ROWS_BEFORE_JUDGING * len(wins):
        return np.zeros(len(wins), np.bool_)
    rarely_won: NDArray[np.bool_] = wins < wins.mean() / 10
    if model.settings.value("competitive.frequency_sensitive"):  # the nearest unit need not be the winner
        return rarely_won
    nearest = nearest_units(model, snapshot.units, model.curve_parts["train"].x)[0]
    rows_nearest = np.bincount(nearest, minlength=len(wins))
    flags: NDArray[np.bool_] = (rows_nearest == 0) | (rarely_won & (rows_nearest < rows_nearest.mean() / 2))
    return flags


def map_links(model: Model) -> Integers:
    """The (links, 2) pairs of units that are next to each other on the chain or grid."""
    layer = model.settings.competitive
    if layer is None or layer.map == "none" or not model.competes:
        return np.zeros((0, 2), np.int64)
    columns = map_columns(layer)
    units = np.arange(model.unit_count)
    across = units[units % columns > 0]  # those with a neighbour before them in their row
    down = units[columns:]  # those with one in the row before
    return np.column_stack([np.append(across - 1, down - columns), np.append(across, down)])


def move_unit(run: Run, plane: Plane, unit: int, place: tuple[float, float], *, merge: bool = False) -> None:
    """Put a unit at a place on a plane. Its distance from the plane stays as it was."""
    weights = run.model.units(run.values)[unit]
    indices = run.model.units(np.arange(run.model.unit_slice.stop, dtype=np.float64))[unit]
    moved = weights + (np.array(place) - plane.project(weights)) @ plane.basis
    run.set_values(indices, moved, f"Move competitive unit {unit + 1}", merge=merge)


@dataclass(frozen=True, slots=True, eq=False)
class KMeans:
    """A fit by batch k-means, to compare the competitive units with."""

    centres: Floats  # (centres, base inputs)
    error: float  # measured as the quantization error is


def k_means(model: Model, progress: Progress = ignore_progress) -> KMeans:
    """The best of several batch fits to the training rows: a centre for each unit, or each distinct row."""
    cluster = scikit_learn("cluster")
    x = model.curve_parts["train"].x[:, : model.preprocessing.base_inputs]
    count = min(model.unit_count, len(np.unique(x, axis=0)))
    fits = []
    with one_blas_thread:  # scikit-learn puts back the count that it finds, and the engine needs one
        for seed in range(K_MEANS_STARTS):
            progress(seed / K_MEANS_STARTS)
            fits.append(cluster.KMeans(count, n_init=1, random_state=seed).fit(x))
    centres = min(fits, key=lambda fit: fit.inertia_).cluster_centers_
    return KMeans(centres, nearest_units(model, centres, model.train.x)[1])


@dataclass(frozen=True, slots=True, eq=False)
class PrincipalComponent:
    """The training rows' first principal component."""

    mean: Floats
    direction: Floats  # of length 1
    centred: bool  # Hebb and Oja find the component only where the mean is near zero

    def degrees_from(self, weights: Floats) -> float:
        """The angle between the component's line and that of a weight vector, from 0 to 90."""
        along = float(weights @ self.direction)
        return math.degrees(math.atan2(np.linalg.norm(weights - along * self.direction), abs(along)))


@lru_cache(maxsize=1)
def first_component(model: Model) -> PrincipalComponent:
    x = model.train.x[:, : model.preprocessing.base_inputs]
    mean = x.mean(axis=0)
    direction = principal_axes(x)[0][0]
    centred = bool(mean @ mean <= np.var(x @ direction) / 20)  # the mean is small beside the spread
    return PrincipalComponent(mean, direction, centred)


def pictures(model: Model, values: Floats, competitive: bool) -> Floats:
    """The weights as (units, height, width). A competing unit stands for rows, so it gets their scale."""
    weights = model.units(values) if competitive else model.network.matrices[0].weights.of(values).T
    if competitive and model.competes:
        weights = model.preprocessing.inputs_in_data_units(weights)
    shape = model.dataset.image_shape
    return weights.reshape(len(weights), -1, shape[-1] if shape else weights.shape[1])
