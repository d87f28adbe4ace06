"""Automatic settings learn each kind of sequence. `benchmarks/sequence_learning.py` tries more seeds."""

from pydoc_data.topics import topics

import numpy as np
import pytest

from simulator.analysis.generalisation.baselines import baselines


def trained(start, **sections):
    run = start(**sections)
    run.train()
    return run


def baseline(run, name):
    return next(each.metrics for each in baselines(run.model) if each.name == name)


def test_an_lstm_recalls_over_sixty_steps_where_a_plain_rnn_does_not(start):
    data = {"source": "recall", "length": 60}
    assert trained(start, data=data).metrics()["held_out_accuracy"] >= 0.99
    plain = trained(start, data=data, network={"hidden": [{"kind": "rnn", "units": 16}]})
    assert plain.metrics()["held_out_accuracy"] < 0.9


def test_one_block_reverses_only_with_positions(start):
    run = trained(start, data={"source": "reverse"})
    assert run.metrics()["held_out_accuracy"] >= 0.99
    embedding, block = run.model.settings.network.hidden
    run.change({"network.hidden": [{**dict(embedding), "positions": False}, block]})
    run.train()
    assert run.metrics()["held_out_accuracy"] < 0.5


def test_one_block_sorts(start):
    assert trained(start, data={"source": "sort"}).metrics()["held_out_accuracy"] >= 0.99


def test_a_text_is_learnt_better_than_its_pairs_and_not_by_heart(start):
    run = trained(start, data={"text": " ".join(topics["specialnames"].split())[:20_000]})
    losses = run.snapshot().curve("held_out_loss")[1]
    assert losses[-1] < baseline(run, "Table of pairs")["held_out_loss"]
    assert losses[-1] < losses.min() + 0.05


@pytest.mark.parametrize(("steps", "trend", "layers"), [(48, 0.5, 0), (600, 0.02, 0), (600, 0, 1)])
def test_a_forecast_beats_the_last_value_with_or_without_a_trend(start, steps, trend, layers):
    time = np.arange(steps)
    values = np.sin(time / 2) + trend * time + np.random.default_rng(0).normal(0, 0.05, steps)
    run = trained(start, data={"x": values, "task": "forecast"})
    assert len(run.model.settings.network.hidden) == layers
    assert run.metrics()["held_out_rmse"] < baseline(run, "Same as the last value")["held_out_rmse"] / 2
