import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from simulator.analysis.rate_curve import rate_history

MOONS = {"source": "moons", "rows": 20, "held_out": 0}


def test_there_is_none_without_a_schedule_even_if_the_rate_is_changed(start):
    run = start(data=MOONS)
    run.train(2)
    run.change({"training.learning_rate": 0.01})
    assert rate_history(run.snapshot(), "training") is None


def test_a_cosine_is_pytorchs_and_says_when_it_reached_zero(start):
    run = start(data=MOONS, training={"learning_rate": 0.4, "schedule": "cosine", "schedule_epochs": 8})
    rates = rate_history(run.snapshot(), "training")
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=0.4)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 8)
    for epoch in range(9):
        assert rates.at(np.array([epoch + 0.5]))[0] == pytest.approx(scheduler.get_last_lr()[0], abs=1e-15)
        optimizer.step()
        scheduler.step()
    assert [rates.zero_since(epoch) for epoch in (0, 7.9, 8, 30.5)] == [None, None, 8, 8]


def test_it_is_the_rate_that_moved_the_weights_across_edits(start):
    run = start(data=MOONS, training={"learning_rate": 0.4, "batch_size": 6, "optimizer": "sgd"})
    edits = {
        5: {"training.schedule": "step", "training.schedule_epochs": 2},
        10: {"training.learning_rate": 0.1, "training.batch_size": 10},
        17: {"training.schedule": "constant"},
    }
    epochs, used = [], []
    for update in range(22):
        if update in edits:
            run.change(edits[update])
        before = run.snapshot()
        run.advance(update + 1)
        epochs.append(before.epochs)
        used.append(np.linalg.norm(run.values - before.values) / np.linalg.norm(before.trace.gradient))
    run.seek(3)
    rates = rate_history(run.snapshot(), "training")
    assert_allclose(rates.at(np.array(epochs)), used)
    x, y = rates.curve(epochs[-1])
    assert_allclose(np.interp(np.array(epochs) + 1e-6, x, y), used)


def test_a_competitive_rate_includes_its_half_life(start):
    layer = {"schedule": "linear", "schedule_epochs": 5, "half_life": 30, "learning_rate": 0.5}
    run = start(data={"source": "blobs", "rows": 20, "task": "clustering"}, competitive=layer)
    run.advance(47)
    snapshot = run.snapshot()
    rate = rate_history(snapshot, "competitive").at(np.array([snapshot.epochs]))[0]
    assert rate == pytest.approx(snapshot.trace.contest(0, None).rates.max())
