"""Networks that predict what comes next never read ahead, and train as PyTorch's causal modules do."""

import numpy as np
import pytest

from simulator.model.evaluation import forward_pass, predict
from tests.simulator.layers.test_maps_and_sequences import (
    SEQUENCE_STACKS,
    assert_trains_like_its_twin,
    sequences,
    started,
)

SERIES = {"x": np.sin(np.arange(60) / 3).tolist(), "task": "forecast", "length": 5}
TEXT = {"text": "the cat sat on the mat.\nthe dog sat on the log.\n" * 2, "length": 5}
SERIES_STACKS = {
    "linear": [],
    "rnn": [{"kind": "rnn", "units": 4}],
    "lstm": [{"kind": "lstm", "units": 4}],
    "attention": [4, {"kind": "attention", "heads": 2}, {"kind": "attention"}],
    "blocks": [4, {"kind": "transformer", "units": 5}, {"kind": "transformer", "units": 3, "heads": 2}],
}


def with_later_steps_changed(run, first):
    x = run.model.train.x[:8]
    changed = x.copy()
    changed[:, first:] = (x[:, first:] + 1) % (len(run.model.dataset.symbols) or np.inf)
    return x, changed


@pytest.mark.parametrize("stack", SEQUENCE_STACKS)
def test_changing_a_later_symbol_never_changes_an_earlier_output(stack):
    run = sequences("grammar", SEQUENCE_STACKS[stack], activation="tanh")
    run.train(1)
    for first in range(1, 5):
        before, after = (predict(run.model, run.values, x) for x in with_later_steps_changed(run, first))
        np.testing.assert_array_equal(before[:, :first], after[:, :first])
        assert (before[:, first] != after[:, first]).any()


def test_attention_does_read_ahead_where_the_task_allows_it():
    run = sequences("reverse", SEQUENCE_STACKS["block"])
    before, after = (predict(run.model, run.values, x) for x in with_later_steps_changed(run, 4))
    assert (before[:, 0] != after[:, 0]).any()


@pytest.mark.parametrize("stack", ["rnn", "lstm", "attention", "blocks"])
def test_changing_a_later_value_of_a_series_never_changes_an_earlier_state(stack):
    run = started(SERIES, SERIES_STACKS[stack])
    last_hidden = len(SERIES_STACKS[stack]) - 1
    before, after = (
        forward_pass(run.model, run.values, x).plane(last_hidden, "a").reshape(len(x), 5, -1)
        for x in with_later_steps_changed(run, 3)
    )
    np.testing.assert_array_equal(before[:, :3], after[:, :3])
    assert (before[:, 3] != after[:, 3]).any()


@pytest.mark.parametrize("stack", ["attention", "heads", "block", "everything"])
def test_causal_attention_trains_like_pytorch(stack):
    assert_trains_like_its_twin(started(TEXT, SEQUENCE_STACKS[stack]))


@pytest.mark.parametrize("stack", SERIES_STACKS)
def test_a_forecast_trains_like_pytorch(stack):
    assert_trains_like_its_twin(started(SERIES, SERIES_STACKS[stack]))
