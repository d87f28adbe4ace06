import re

import numpy as np
import pytest

from simulator.analysis.inspector.arithmetic import Subject, Term
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.narration import narrate


def at_the_loss(start, loss):
    run = start(data={"source": "iris"}, network={"hidden": []}, training={"loss": loss})
    run.go_to_phase("loss")
    return run.snapshot()


@pytest.mark.parametrize("grain", ["layer", "phase", "epoch"])
def test_a_layer_or_a_phase_is_not_said_to_be_done_partway_through_it(start, grain):
    run = start(network={"hidden": [3]})
    run.go_to_phase("backward")
    run.step_back("neuron")
    assert narrate(run.snapshot(), 0, grain).startswith("Hidden 1 unit 2 gathers")


@pytest.mark.parametrize(("loss", "factor"), [("squared_error", 1), ("half_squared_error", 0.5)])
def test_a_squared_loss_is_explained_by_every_output_and_its_divisor_is_named(start, loss, factor):
    snapshot = at_the_loss(start, loss)
    sentence = narrate(snapshot, 0, "phase")
    total, row_loss = map(float, re.findall(r"\d+\.\d+", sentence)[:2])
    misses = snapshot.trace.workspace.plane(-1, "a")[0] - np.eye(3)[int(snapshot.trace.y[0])]
    assert "3 squared errors" in sentence and ("half" in sentence) == (factor != 1)
    assert (total, row_loss) == pytest.approx((np.sum(misses**2), factor * np.mean(misses**2)), abs=1e-4)

    found = explain(snapshot, Subject(parameter=0))
    *_, sign, divisor = found.steps[found.key_steps["loss"]].expression.parts()
    assert isinstance(divisor, Term) and (sign, divisor.name, divisor.value) == ("÷", "outputs", 3)


def test_the_perceptron_loss_is_explained_by_the_wrong_outputs(start):
    snapshot = at_the_loss(start, "perceptron")
    for slot, label in enumerate(snapshot.trace.y):
        wrong = np.sum(snapshot.trace.workspace.plane(-1, "a")[slot] != np.eye(3)[int(label)])
        words = f"gets {wrong} of 3 outputs wrong" if wrong else "All 3 outputs are right"
        assert words in narrate(snapshot, slot, "phase")


def test_each_stop_of_a_layer_is_told_with_its_own_numbers(start, tied):
    run = start(network=tied)
    told = []
    while run.snapshot().update == 0:
        snapshot = run.snapshot()
        if (snapshot.place.layer, snapshot.place.unit, snapshot.place.phase) == (1, 0, "forward"):
            stop = run.model.network.layers[1].stops[snapshot.place.stop]
            expected = [snapshot.trace.workspace.value(each)[0, 0] for each in (stop.sums, stop.outputs)]
            told.append((narrate(snapshot, 0, "neuron"), expected))
        assert narrate(snapshot, 0, "neuron").endswith(".") and narrate(snapshot, 0, "layer").endswith(".")
        run.step("neuron")
    assert [re.findall(r"(\w) =", sentence) for sentence, _ in told] == [["p", "h"], ["z", "a"]]
    for sentence, expected in told:
        numbers = re.findall(r"= (-?\d+\.\d+)", sentence.replace("−", "-"))
        assert list(map(float, numbers)) == pytest.approx(expected, abs=1e-4)
