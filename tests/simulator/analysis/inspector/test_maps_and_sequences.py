"""Any cell and any parameter of convolutional, recurrent and attending networks adds up, both ways."""

import numpy as np
import pytest

from simulator import Run
from simulator.analysis.gradients.objectives import NetworkLoss
from simulator.analysis.inspector.arithmetic import NumberGrid, Subject, Term
from simulator.analysis.inspector.explanation import explain, subject_at
from simulator.analysis.inspector.nudge import nudge
from simulator.base.errors import StudioError
from simulator.layers.tape import INPUTS
from simulator.model.torch_process import call_here
from simulator.training.cursor import CursorPosition, Places
from simulator.training.outside_example import OutsideExample
from tests.simulator.analysis.inspector.test_explanation import assert_sound
from tests.simulator.layers.test_maps_and_sequences import (
    SEQUENCE_STACKS,
    pictures,
    random_map_layer,
    sequences,
    started,
)
from widgets.controls.typeset import outline


def random_convolutional_run(seed):
    random = np.random.default_rng(seed)
    data = pictures((int(random.integers(1, 4)), *random.integers(5, 12, 2).tolist()), random)
    while True:
        hidden = [random_map_layer(random) for _ in range(random.integers(1, 4))] + [4] * (seed % 2)
        try:
            return started(data, hidden, seed=seed, init="pytorch", dropout=0.2 * (seed % 3 == 0))
        except StudioError as error:
            assert "cannot work" in str(error)


def example(kind):
    if kind == "maps":
        return random_convolutional_run(1)
    return sequences("reverse", SEQUENCE_STACKS["everything"])


def pictured(picture):
    """What a reader gets from a step's grids."""
    *parts, word = picture
    if "=" in parts:  # first × second = their products
        first, _, second, _, shares = parts
        np.testing.assert_allclose(numbers_of(first) * second.numbers, shares.numbers, atol=1e-15)
        return shares.numbers.sum() if word == "sum" else shares.numbers[shares.marked or (0, 0)]
    if word != "=":
        return {"sum": np.sum, "mean": np.mean, "largest": np.max}[word](parts[0].numbers)
    total, product = 0.0, 1.0
    for part in (*parts, "+"):
        if part == "+":
            total, product = total + np.sum(product), 1.0
        elif part != "×":
            product = product * numbers_of(part)
    return total


def numbers_of(part):
    return part.numbers if isinstance(part, NumberGrid) else part.value


def assert_adds_up(explanation):
    assert_sound(explanation, {"max": lambda *numbers: max(numbers)})
    for step in explanation.steps:
        if step.picture:
            assert pictured(step.picture) == pytest.approx(step.result.value, abs=1e-12)
        names = [each.name for each in (*step.expression.parts(), step.result) if isinstance(each, Term)]
        words = " ".join((explanation.title, step.sentence, *names)).lower()
        assert not any(each in words for each in ("flatten", "join", " part ", "result"))


def assert_every_kind_of_subject_adds_up(run, seed):
    random = np.random.default_rng(seed)
    run.seek(2)
    snapshot, network = run.snapshot(), run.model.network
    trace, slot = snapshot.trace, int(random.integers(6))
    groups = network.wiring.groups
    for group in random.permutation(groups)[:14]:
        cell = int(random.integers(group.size))
        subject = Subject(unit=(group.layer, cell), stop=group.stop)
        found = explain(snapshot, subject, slot, most_terms=int(random.choice([2, 3, 7])))
        assert_adds_up(found)
        if group.layer == INPUTS:
            continue
        last = found.steps[found.steps_of("forward")[-1]]
        assert last.result.value == trace.workspace.value(group.outputs)[slot].flat[cell]
        if "backward" in found.key_steps and (group.stepped or not group.is_last):
            error = trace.workspace.error(group.sums)[slot].flat[cell]
            assert error in [found.steps[each].result.value for each in found.steps_of("backward")]
            tried = nudge(trace, found, found.key_steps["backward"])
            assert tried.predicted.number == error

    of_row, of_batch = (call_here(*NetworkLoss(trace, each).autograd_call) for each in (slot, None))
    for block in network.blocks:
        index = block.start + int(random.integers(block.size))
        found = explain(snapshot, Subject(parameter=index), slot)
        assert_adds_up(found)
        row, batch = (found.steps[found.key_steps[each]] for each in ("backward", "batch"))
        assert batch.expression.evaluate() == pytest.approx(of_batch[index], abs=1e-10)
        if row.claim:
            assert row.expression.evaluate() == pytest.approx(of_row[index], abs=1e-10)
        tried = nudge(trace, found, found.key_steps["batch"])
        assert tried.predicted.number == pytest.approx(of_batch[index], abs=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_convolutional_network_adds_up(seed):
    assert_every_kind_of_subject_adds_up(random_convolutional_run(seed), seed)


@pytest.mark.parametrize("source", ["recall", "reverse"])
@pytest.mark.parametrize("stack", SEQUENCE_STACKS)
def test_a_network_for_sequences_adds_up(stack, source):
    assert_every_kind_of_subject_adds_up(sequences(source, SEQUENCE_STACKS[stack]), len(stack))


def test_dropout_and_silencing_at_every_step_add_up():
    run = sequences("sort", [{"kind": "embedding", "size": 3}, 4], dropout=0.3, silenced=[[1, 2]])
    assert_every_kind_of_subject_adds_up(run, 0)
    masking = explain(run.snapshot(), Subject(unit=(1, 3 * 4 + 2))).steps[2]
    assert next(masking.expression.parts()).name == "silenced"


def test_causal_attention_adds_up_and_says_why_a_later_step_gets_nothing():
    run = started({"source": "grammar", "rows": 40}, SEQUENCE_STACKS["block"])
    assert_every_kind_of_subject_adds_up(run, 0)
    [weights] = [each for each in run.model.network.wiring.groups if each.outputs.name == "A"]
    for cell in range(2 * weights.outputs.units):
        assert_adds_up(found := explain(run.snapshot(), Subject(unit=(1, cell), stop=weights.stop)))
        looking, looked_at = divmod(cell, weights.outputs.units)
        assert ("may not look at a later step" in found.steps[0].sentence) == (looked_at > looking)


@pytest.mark.parametrize("stack", ["rnn", "lstm", "attention", "dense alone"])
def test_a_forecast_adds_up(stack):
    series = {"x": np.sin(np.arange(80) / 3).tolist(), "task": "forecast", "length": 4}
    assert_every_kind_of_subject_adds_up(started(series, SEQUENCE_STACKS[stack]), 0)


@pytest.mark.parametrize("kind", ["maps", "sequences"])
def test_errors_of_the_opposite_sign_add_up(kind):
    run = example(kind)
    run = Run(run.experiment.changed({"notation.delta": "negative_gradient"}))
    snapshot, network = run.snapshot(), run.model.network
    for group in network.wiring.groups[1::3]:
        assert_adds_up(explain(snapshot, Subject(unit=(group.layer, group.size // 2), stop=group.stop)))
    for block in network.blocks:
        found = explain(snapshot, Subject(parameter=block.start))
        batch = found.steps[found.key_steps["batch"]]
        assert batch.expression.evaluate() == pytest.approx(-snapshot.trace.gradient[block.start], abs=1e-12)


def test_a_state_gathers_its_error_from_the_next_step_and_from_above():
    run = sequences("reverse", SEQUENCE_STACKS["lstm"])
    snapshot, network = run.snapshot(), run.model.network
    found = explain(snapshot, Subject(unit=(0, 2 * 5 + 1)))  # of the layer's states at all steps
    assert found.title.startswith("Hidden 1 state unit 2 at step 3")
    from_next, from_above, _ = (found.steps[each].result for each in found.steps_of("backward"))
    assert (from_next.name, from_above.name) == ("from the next step", "from the layer above")
    output_weights = network.layers[1].blocks["weights"].of(snapshot.values)
    assert from_above.value == pytest.approx(
        output_weights[1] @ snapshot.trace.workspace.plane(1, "dz")[0, 2]
    )


def test_a_step_by_layer_shows_the_strongest_cell_and_then_its_filters_gradient():
    run = started({"source": "digits"}, [{"kind": "conv", "filters": 3}])
    snapshot = run.snapshot()
    maps, errors = (snapshot.trace.workspace.plane(0, name)[0] for name in ("a", "dz"))
    forward, backward = (
        subject_at(snapshot, 0, CursorPosition(phase, 0, maps.size - 1), whole_layer=True)
        for phase in ("forward", "backward")
    )
    assert maps.flat[forward.unit[1]] == maps.max()
    strongest = np.abs(errors).max(axis=(1, 2)).argmax()
    name = run.model.network.parameter_name(backward.parameter)
    assert name == f"row 2, column 2 → hidden 1 filter {strongest + 1}"


@pytest.mark.parametrize("kind", ["maps", "sequences"])
def test_every_formula_can_be_typeset(kind):
    snapshot = example(kind).snapshot()
    groups = {(each.layer, each.outputs.name): each for each in snapshot.model.network.wiring.groups[1:]}
    formulas = set()
    for group in groups.values():
        found = explain(snapshot, Subject(unit=(group.layer, group.size // 2), stop=group.stop))
        formulas |= {step.formula for step in found.steps if step.stage in ("forward", "loss", "backward")}
    assert all(outline(latex).width > 0.2 for latex in formulas)


def test_the_steps_of_an_explanation_do_not_grow_with_the_sequence():
    counts = []
    for length in (6, 60):
        run = started({"source": "recall", "rows": 20, "length": length}, SEQUENCE_STACKS["lstm"])
        counts.append(len(explain(run.snapshot(), Subject(unit=(0, 0), stop=7)).steps))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("kind", ["maps", "sequences"])
def test_every_stop_of_the_cursor_and_an_outside_example_are_explained(kind):
    run = example(kind)
    snapshot, places = run.snapshot(), Places(run.model)
    probe = OutsideExample(snapshot, run.model.train.x[0])
    for cursor in places.stops("layer"):
        subject = subject_at(snapshot, 0, places[cursor], whole_layer=cursor % 2 == 0)
        found = explain(snapshot, subject)
        if places[cursor].phase != "ready":
            assert found.steps[found.step_for(places[cursor].phase)].stage == places[cursor].phase
        assert {step.stage for step in explain(snapshot, subject, outside=probe).steps} == {"forward"}
    assert_adds_up(explain(snapshot, subject, outside=OutsideExample.of_row(snapshot, "train", 1)))


@pytest.mark.parametrize("kind", ["rnn", "lstm", "gru"])
@pytest.mark.parametrize(("block", "met"), [("input", "x_{t}"), ("recurrent", "h_{t-1}")])
def test_a_shared_weights_gradient_names_what_it_met(kind, block, met):
    run = sequences("recall", [{"kind": kind, "units": 3}])
    subject = Subject(parameter=run.model.network.layers[0].blocks[block].start)
    (step,) = (each for each in explain(run.snapshot(), subject, 0).steps if "its shares" in each.sentence)
    assert step.formula.endswith(rf"\delta_{{t}} \, {met}")


@pytest.mark.parametrize("source", ["recall", "reverse", "grammar"])
def test_with_nothing_selected_the_weight_has_a_gradient_for_every_row(start, source):
    snapshot = start(data={"source": source, "rows": 40, "length": 4}).snapshot()
    subject = subject_at(snapshot, 0, CursorPosition("ready"))  # fast play keeps it, while the rows change
    for slot in range(len(snapshot.trace.batch)):
        explanation = explain(snapshot, subject, slot)
        assert explanation.steps[explanation.step_for("ready")].result.value != 0


def test_an_output_at_a_step_is_named_by_its_class(start):
    snapshot = start(data={"source": "reverse", "rows": 40}).snapshot()
    assert explain(snapshot, Subject(unit=(2, 6 + 2))).title.startswith('Output "C" at step 2')
