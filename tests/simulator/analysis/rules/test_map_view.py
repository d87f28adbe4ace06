from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simulator import Run
from simulator.analysis.rules.map_view import map_view
from simulator.base.errors import StudioError
from simulator.storage import settings as stored_settings


@pytest.fixture(scope="module")
def grid(start):
    def begin(**keys):
        layer = {"map": "grid", "learning_rate": 0.2, "radius": 2, **keys}
        return start(data={"source": "iris"}, competitive=layer, training={"shuffle": False})

    return begin


def kohonen(units, rows, columns):
    """The units after one pass through the rows."""
    units = units.copy()
    places = np.column_stack(np.divmod(np.arange(len(units)), columns))
    for seen, x in enumerate(rows):
        winner = np.argmin(np.sum((x - units) ** 2, axis=1))
        radius = 2 / (1 + seen / 500)
        units += (
            0.2 * np.exp(-np.sum((places - places[winner]) ** 2, 1) / (2 * radius**2))[:, None] * (x - units)
        )
    return units


@pytest.mark.parametrize(
    ("keys", "units", "shape"),
    [
        ({"units": 77}, 77, (7, 11)),
        ({"rows": 9, "columns": 2}, 18, (9, 2)),
        ({"units": 12, "rows": 2}, 12, (2, 6)),
        ({"columns": 3}, 9, (3, 3)),
        ({"units": 13}, 13, (4, 4)),
    ],
)
def test_a_grid_of_any_shape_learns_by_kohonens_rule(grid, keys, units, shape):
    run = grid(**keys)
    first = run.snapshot().units
    run.train(1)
    assert len(first) == units and tuple(map_view(run.snapshot()).places.max(axis=0) + 1) == shape
    assert_allclose(run.snapshot().units, kohonen(first, run.x_train, shape[1]), atol=1e-12)


@pytest.mark.parametrize("keys", [{"units": 12, "rows": 5, "columns": 5}, {"rows": 40, "columns": 40}])
def test_sides_that_cannot_be_are_refused(grid, keys):
    with pytest.raises(StudioError, match="grid of"):
        grid(**keys)


def test_typing_the_sides_or_the_units_replaces_the_other(grid):
    run = grid(units=36)
    run.change({"competitive.rows": 7})
    run.change({"competitive.columns": 11})
    assert run.model.unit_count == 77
    run.change({"competitive.units": 20})
    assert (run.model.settings.competitive.rows, run.model.settings.competitive.columns) == (4, 5)


def test_a_run_saved_before_grids_had_sides_keeps_its_short_last_row(grid, tmp_path, monkeypatch):
    keys_of = stored_settings._keys

    def without_sides(*arguments):
        keys = keys_of(*arguments)
        del keys["competitive"]["rows"], keys["competitive"]["columns"]
        return keys

    monkeypatch.setattr(stored_settings, "_keys", without_sides)
    grid(units=77).save(tmp_path / "old.bprun")
    run = Run.open(tmp_path / "old.bprun")
    first = run.snapshot().units
    run.train(1)
    assert_allclose(run.snapshot().units, kohonen(first, run.x_train, 9), atol=1e-12)


def test_the_view_has_the_distances_between_neighbours_and_each_row_on_its_winner(grid):
    run = grid(rows=2, columns=3)
    run.train(1)
    units, view = run.snapshot().units, map_view(run.snapshot())
    apart = np.linalg.norm(units[:, None] - units, axis=2)
    neighbours = [[1, 3], [0, 2, 4], [1, 5], [0, 4], [1, 3, 5], [2, 4]]
    assert_allclose(view.mean_distances, [apart[unit, own].mean() for unit, own in enumerate(neighbours)])
    assert_allclose(view.distances, apart[tuple(view.links.T)])
    winners = np.linalg.norm(run.x_train[:, None] - units, axis=2).argmin(axis=1)
    species = np.repeat(["setosa", "versicolor", "virginica"], 50)
    assert view.names == [Counter(species[winners == unit]) for unit in range(6)]
