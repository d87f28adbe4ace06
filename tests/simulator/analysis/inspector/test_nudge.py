"""A nudge against a run whose value really was raised, and against what it predicts."""

import numpy as np
import pytest

from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.nudge import nudge
from tests.simulator.engine.test_every_option import OBJECTIVES, random_case


def nudged(snapshot, subject, stage, slot=0):
    found = explain(snapshot, subject, slot)
    return nudge(snapshot.trace, found, found.key_steps[stage])


@pytest.mark.parametrize("delta", ["gradient", "negative_gradient"])
def test_the_change_spreads_as_it_does_by_hand(start, delta):
    network = {
        "hidden": [1],
        "activation": "tanh",
        "bias": False,
        "start": [{"weights": [[0.5]]}, {"weights": [[2.0]]}],
    }
    data = {"x": [3.0, 1.0], "y": [0.25, 0.5]}
    snapshot = start(data=data, network=network, notation={"delta": delta}).snapshot()
    x, t = snapshot.trace.workspace.inputs()[0, 0], snapshot.trace.y.ravel()[0]

    def forward(w):
        a = np.tanh(w * x)
        return np.array([w, w * x, a, 2 * a, (2 * a - t) ** 2])

    found = nudged(snapshot, Subject(parameter=0), "backward")
    assert [each.value for each in found.changes] == pytest.approx(forward(0.51) - forward(0.5))
    slope = (forward(0.5 + 1e-6) - forward(0.5 - 1e-6))[-1] / 2e-6
    assert found.predicted.value == pytest.approx(0.01 * slope)
    of_unit = nudged(snapshot, Subject(unit=(0, 0)), "backward")
    assert [each.value for each in of_unit.changes] == pytest.approx(
        (forward(0.5 + 0.01 / x) - forward(0.5))[1:]
    )


@pytest.mark.parametrize("objective", OBJECTIVES, ids="-".join)
def test_the_prediction_holds_and_the_run_is_untouched(start, objective):
    run = start(**random_case(OBJECTIVES.index(objective), *objective)[0])
    snapshot, values = run.snapshot(), run.values.copy()
    numbers = snapshot.trace.workspace.trace.copy()
    for layer in run.model.network.layers:
        for subject in (Subject(parameter=layer.parameters.stop - 1), Subject(unit=(layer.index, 0))):
            for stage in ("backward", "batch"):
                found = nudged(snapshot, subject, stage, slot=1)
                assert found.agrees or abs(found.predicted.value) < 1e-6, found.sentence
    assert np.array_equal(snapshot.values, values) and np.array_equal(run.values, values)
    assert np.array_equal(snapshot.trace.workspace.trace, numbers)


def test_a_nudge_across_a_corner_says_that_the_slope_changes(start):
    network = {"hidden": [1], "activation": "relu", "start": [{"weights": [[0.0]]}, {"weights": [[1.0]]}]}
    snapshot = start(data={"x": [1.0, 2.0], "y": [0.5, 1.5]}, network=network).snapshot()
    found = nudged(snapshot, Subject(unit=(0, 0)), "backward")
    assert found.predicted.value == 0 != found.changes[-1].value
    assert found.sentence.endswith("the slope changes within the nudge.")


@pytest.mark.parametrize("rule", ["winner", "oja"])
def test_a_competitive_weight_is_followed_to_its_distance_or_response(start, rule):
    snapshot = start(data={"source": "iris"}, competitive={"rule": rule, "units": 2}).snapshot()
    found = nudged(snapshot, Subject(competitor=1), "move")
    assert found.agrees and found.predicted.value != 0
