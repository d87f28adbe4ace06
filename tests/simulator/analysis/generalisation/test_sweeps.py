import numpy as np
import pytest

from simulator import Experiment, Run, StudioError
from simulator.analysis.generalisation.sweeps import Sweep, epochs_to, sweep

XOR = Experiment.from_dict({"data": {"source": "xor"}, "training": {"epochs": 1500, "learning_rate": 0.3}})


def test_xor_learns_more_often_and_sooner_with_eight_hidden_units_than_with_two():
    result = sweep(XOR, "network.hidden", [[1], [2], [8]], seeds=20)
    one, two, eight = (result.summary(index) for index in range(3))
    assert (one.succeeded, one.epochs) == (0, None)
    assert 0 < two.success_share < eight.success_share == 1
    assert eight.epochs[1] < two.epochs[1]
    assert result.measure == "training cross-entropy"


def test_the_summary_is_that_of_separate_runs():
    result, losses, times = (
        sweep(XOR.changed({"network.hidden": [2], "training.epochs": 500}), seeds=6),
        [],
        [],
    )
    for seed, fit in enumerate(result.fits(0)):
        run = Run(result.base.experiment.changed({"seed": seed}))
        curve = [run.step("epoch") or run.metrics()["train_loss"] for _ in range(500)]
        losses.append(curve[-1])
        if min(curve) <= 0.1:
            times.append(1 + np.argmax(np.array(curve) <= 0.1))
            assert times[-1] <= epochs_to(fit, 0.1) <= 1.02 * times[-1]
    summary = result.summary(0, goal=0.1)
    assert summary.quartiles == pytest.approx(np.percentile(losses, [25, 50, 75]))
    assert summary.succeeded == len(times) > 0


def test_seeds_change_the_weights_and_never_the_rows(reference):
    network = {"hidden": [2, 2], "start": reference("moons")["start"]["2"]}
    result = sweep(Experiment.from_dict({"network": network, "training": {"epochs": 5}}), seeds=3)
    models = [result.model_of(0, trial) for trial in range(3)]
    assert len(set(result.scores[0])) == 3
    assert len({model.train.x.tobytes() for model in models}) == 1
    assert result.measure == "validation cross-entropy"
    assert len(result.trials[0].rows) == 40 and set(result.trials[0].rows) < set(result.base.train.rows)


def test_runs_that_diverge_fail_and_count_as_infinite():
    line = Experiment.from_dict({"data": {"source": "line"}, "network": {"hidden": []}})
    result = sweep(line, "training.learning_rate", [50, 0.1], seeds=3)
    summary = result.summary(0, goal=1e9)
    assert (summary.diverged, summary.succeeded, summary.quartiles) == (3, 0, (np.inf,) * 3)
    assert result.best == {"training.learning_rate": 0.1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"seeds": 0}, "at least 1"), ({"seeds": 10**9}, "the limit"), ({"key": "training.l1"}, "no values")],
)
def test_a_sweep_that_cannot_run_is_refused(arguments, message):
    with pytest.raises(StudioError, match=message):
        Sweep.plan(XOR, **arguments)
