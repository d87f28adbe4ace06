import threading

import pytest

from simulator.base.errors import Cancelled
from simulator.model.model import Model
from simulator.settings.experiment import Experiment
from simulator.training import background
from simulator.training.compiled_loop import CompiledLoop


@pytest.fixture
def gate(monkeypatch):
    """Every model is slow, and its updates do not return until the gate is set."""
    gate, train = threading.Event(), CompiledLoop.train
    monkeypatch.setattr(background, "SLOW_WORK", 0)
    monkeypatch.setattr(CompiledLoop, "train", lambda *arguments: gate.wait() and train(*arguments))
    yield gate
    gate.set()


def test_a_time_limit_and_an_interruption_do_not_wait_for_the_update(start, gate):
    run, calls = start(), []
    run.advance(seconds=0.01)

    def interrupt(share):
        calls.append(share)
        if len(calls) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        run.train(10, interrupt)
    assert run.update == 0


@pytest.mark.parametrize("edited", [False, True])
def test_an_update_that_was_left_running_counts_only_if_it_still_fits(start, gate, edited):
    run, straight = start(), start()
    run.advance(seconds=0.01)
    if edited:
        run.set_values(0, 2.0)
        straight.set_values(0, 2.0)
    gate.set()
    run.step()
    straight.step()
    assert (run.update, run.values.tolist()) == (1, straight.values.tolist())


@pytest.mark.parametrize(
    ("sections", "slow"),
    [
        ({"network": {}, "competitive": {}}, False),
        ({"data": {"source": "digits"}, "network": {"hidden": [128, 64]}}, False),
        ({"data": {"rows": 40_000}, "network": {"hidden": [512, 512]}}, True),
        ({"data": {"rows": 40_000}, "competitive": {"units": 1024, "map": "grid"}}, True),
    ],
)
def test_only_large_models_train_in_the_background(sections, slow):
    assert background.is_slow(Model.build(Experiment.from_dict(sections)), scores_every_epoch=False) == slow
