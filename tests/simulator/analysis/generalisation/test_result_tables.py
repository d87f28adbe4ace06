import numpy as np
import pandas as pd
import pytest

from simulator import Experiment, cross_validate, sweep

MOONS = Experiment.from_dict({"data": {"rows": 60}, "training": {"epochs": 30}})


def test_a_cross_validation_is_a_data_frame_with_a_row_for_each_candidate():
    result = cross_validate(MOONS, {"network.hidden": [[2], [4, 4]], "training.weight_decay": [0, 0.1]}, 3)
    table = pd.DataFrame(result)
    folds = table[["fold 1", "fold 2", "fold 3"]]
    np.testing.assert_array_equal(folds, result.scores)
    np.testing.assert_allclose(table["mean"], folds.mean(axis=1))
    np.testing.assert_allclose(table["deviation"], folds.std(axis=1))
    assert table.index[table["best"]].tolist() == [table["mean"].idxmin()]
    grid = table.pivot(index="network.hidden", columns="training.weight_decay", values="mean")
    assert (grid.index.tolist(), grid.columns.tolist()) == ([(2,), (4, 4)], [0, 0.1])
    assert set(table["measure"]) == {"validation cross-entropy"}


def test_candidates_show_the_settings_that_they_leave_alone_and_their_divergence():
    line = Experiment.from_dict(
        {"data": {"source": "line"}, "training": {"learning_rate": 0.01, "epochs": 200}}
    )
    candidates = [{"training.learning_rate": 1000}, {"training.weight_decay": 0.1}]
    table = pd.DataFrame(cross_validate(line, folds=2, candidates=candidates))
    assert table["training.learning_rate"].tolist() == [1000, 0.01]
    assert table["training.weight_decay"].tolist() == [0, 0.1]
    assert (table["diverged"].tolist(), table["best"].tolist()) == ([2, 0], [False, True])
    assert table["mean"][0] == np.inf and "accuracy" not in table


@pytest.mark.parametrize("setting", [(), ("training.learning_rate", [0.01, 1.0])])
def test_a_sweep_is_a_data_frame_with_a_column_for_each_seed(setting):
    result = sweep(MOONS, *setting, seeds=4)
    table = pd.DataFrame(result)
    seeds = table[[f"seed {seed}" for seed in range(4)]]
    np.testing.assert_array_equal(seeds, result.scores)
    quartiles = table[["lower_quartile", "median", "upper_quartile"]]
    np.testing.assert_allclose(quartiles, seeds.quantile([0.25, 0.5, 0.75], axis=1).T)
    assert len(repr(result)) < 100
