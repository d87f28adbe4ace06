from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from simulator.analysis.generalisation.baselines import baselines
from simulator.analysis.generalisation.cross_validation import cross_validate
from simulator.analysis.generalisation.sequence_baselines import CountTable
from simulator.analysis.generalisation.sweeps import sweep
from simulator.analysis.variants import suggested_values

PICTURES = {
    "x": np.random.default_rng(0).random((40, 16)).tolist(),
    "y": [0, 1] * 20,
    "shape": [4, 4],
    "held_out": 0.25,
}
SHAPED = {
    "recall": {"source": "recall", "rows": 60, "length": 5},
    "sort": {"source": "sort", "rows": 60},
    "text": {"text": "the cat sat on the mat. " * 6},
    "series": {"x": np.sin(np.arange(80)).tolist(), "task": "forecast"},
    "pictures": PICTURES,
}


def test_the_last_value_is_scored_in_the_series_own_units(start):
    values = np.random.default_rng(0).normal(50, 9, 60).cumsum()
    model = start(data={"x": values, "task": "forecast", "length": 4}).model
    first = next(baselines(model))
    assert first.name == "Same as the last value"
    assert first.metrics["held_out_rmse"] == pytest.approx(np.sqrt(np.mean(np.diff(values)[-14:] ** 2)))


def test_the_table_of_pairs_is_the_smoothed_counts_of_the_training_text(start):
    text = "".join(np.random.default_rng(0).choice(list("abc"), 4001, p=[0.6, 0.3, 0.1])).replace("cc", "ca")
    model = start(data={"text": text, "length": 4}).model
    trained, held_out = text[: 749 * 4 + 1], text[750 * 4 :]
    pairs, firsts, seconds = map(Counter, (pairwise(trained), trained[:-1], trained[1:]))

    def probability(first, second):
        alone = (seconds[second] + 1) / (len(trained) - 1 + 3)
        kinds = sum(pair[0] == first for pair in pairs)
        return (pairs[first, second] + kinds * alone) / (firsts[first] + kinds)

    expected = -np.mean(np.log(list(map(probability, held_out[:-1], held_out[1:]))))
    found = {each.name: each.metrics["held_out_loss"] for each in baselines(model)}
    assert found["Table of pairs"] == pytest.approx(expected)


def test_the_table_of_triples_knows_what_takes_two_symbols(start):
    model = start(data={"text": "aab" * 200, "length": 6}).model
    x = np.array([[0, 0, 1, 0, 0, 1]])
    pairs, triples = (CountTable.fit(model, context).predict(x)[0] for context in (1, 2))
    np.testing.assert_allclose(triples.sum(axis=1), 1)
    assert pairs[[1, 3], 1] == pytest.approx([0.5, 0.5], abs=0.01)
    assert triples[[1, 3], 1] == pytest.approx([1, 0], abs=0.01)


def test_a_linear_baseline_reads_symbols_as_categories(start):
    model = start(data={"source": "recall", "rows": 120, "length": 5}).model
    assert (
        next(each for each in baselines(model) if each.name == "Linear model").metrics["held_out_accuracy"]
        == 1
    )


@pytest.mark.parametrize("name", SHAPED)
def test_searches_and_baselines_work_for_sequences_and_pictures(start, name):
    model = start(data=SHAPED[name], training={"epochs": 2}).model
    chosen = cross_validate(model, folds=3, threads=1).train_chosen()
    assert chosen.epoch == 2
    widths = sweep(model, "network.hidden", suggested_values("network.hidden", model), seeds=1, threads=1)
    sizes = [each.model.network.parameter_count for each in widths.candidates]
    assert np.isfinite(widths.scores).all() and sizes[0] < sizes[1] < sizes[2]
    assert all(np.isfinite(list(each.metrics.values())).all() for each in baselines(model))
