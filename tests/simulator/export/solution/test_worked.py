import itertools
import re

import numpy as np
import pytest

from simulator.base.errors import StudioError
from simulator.export.solution.document import Equation, ResultTable
from simulator.export.solution.markdown import as_markdown
from simulator.export.solution.worked import worked_solution
from simulator.training.cursor import Places
from tests.simulator.engine.test_every_option import FORMULAS, OBJECTIVES, random_case
from tests.simulator.export.solution.printed import check_adds_up

NOTATIONS = [
    {"delta": delta, "weights": weights}
    for delta, weights in itertools.product(
        ("gradient", "negative_gradient"), ("inputs_by_units", "units_by_inputs")
    )
]


def textbook(case):
    return {
        "data": {"x": case["x"], "y": case["t"]},
        "network": {
            "hidden": [len(case["start"][0]["weights"][0])],
            "activation": "sigmoid",
            "output": "sigmoid",
            "bias": bool(case["start"][0]["biases"]),
            "start": case["start"],
        },
        "training": {
            "loss": "half_squared_error",
            "reduction": "sum",
            "learning_rate": case["learning_rate"],
            "learn_biases": case["biases_learn"],
        },
    }


def checked(run, updates=1):
    """The solution, after checking that it adds up and that its last tables give the engine's weights."""
    solution = worked_solution(run.snapshot(), updates)
    count = check_adds_up(as_markdown(solution), run.notation.transposed)
    items = [item for line in solution.lines() for item in line.items if isinstance(item, Equation)]
    assert count == sum(bool(each.working) for each in items) > 0
    answers = {
        row.anchor.subject.parameter: float(row.items[-1].result.replace("−", "-"))
        for table in solution.passages
        if isinstance(table, ResultTable) and table.headings[-1] == "new"
        for row in table.rows
        if row.anchor.update == run.update + updates - 1
    }
    after = run.copy()
    after.seek(run.update + updates)
    assert list(answers.values()) == pytest.approx(after.values[list(answers)], abs=5.1e-5)
    return solution, answers


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("name", ["two_outputs", "three_inputs", "summed_rows", "no_biases"])
def test_a_textbook_exercise_adds_up_as_printed(start, reference, name, notation):
    run = start(**textbook(reference("worked_examples")[name]), notation=notation)
    _, answers = checked(run, updates=2)
    assert len(answers) == len(run.parameters)


def test_the_lines_of_a_known_exercise(start, reference):
    run = start(**textbook(reference("worked_examples")["no_biases"]))
    text = as_markdown(worked_solution(run.snapshot()))
    assert re.findall("^#+ (.*)", text, re.M)[1:] == [
        "Given",
        "1 Forward",
        "2 Loss",
        "3 Backward",
        "4 Update",
    ]
    assert r"$z_{1} = 0.1 \times 0.35 + 0.8 \times 0.9 = 0.755$" in text
    assert re.search(r"\$\\delta = 0.1903\d* \\times 0.2138\d* = 0.0407\$", text)
    assert re.search(r"\| \$h_\{1\} \\to \\hat\{y\}\$ \| \$0.3\$ \| .* = 0.0277\$ \| .*\{0.2723\}", text)


def test_the_reader_notices_a_wrong_line():
    assert check_adds_up(r"$z = 0.35 \times 0.1 = 0.0350$") == 1
    with pytest.raises(AssertionError):
        check_adds_up(r"$z = 0.35 \times 0.1 = 0.0351$")


@pytest.mark.parametrize("seed", range(2 * len(OBJECTIVES)))
def test_a_random_experiment_adds_up_as_printed(start, seed):
    sections, _ = random_case(seed, *OBJECTIVES[seed // 2])
    network = sections["network"]
    is_small = seed % 2 == 0
    network["hidden"] = network["hidden"][: 1 if is_small else 2]
    for layer in (network, *(each for each in network["hidden"] if isinstance(each, dict))):
        if layer["activation"] in FORMULAS:
            layer["activation"] = "sin(x)"
        if is_small and "units" in layer:
            layer["units"] = 3
    sections["training"] |= {"batch_size": 2 if is_small else 12, "l1": 0.5 if seed % 5 == 0 else 0}
    run = start(**sections, notation=NOTATIONS[seed // 2 % 4])
    run.seek(seed % 3 * 7)
    checked(run)


@pytest.mark.parametrize("notation", NOTATIONS[:2])
@pytest.mark.parametrize(
    "layer",
    [
        {"units": 2},
        {"units": 3, "frequency_sensitive": True, "leak": 0.1, "schedule": "cosine"},
        {"units": 1, "rule": "oja"},
        {"units": 2, "rule": "hebb"},
        {"units": 25, "map": "grid"},
    ],
)
def test_a_competitive_layer_adds_up_as_printed(start, layer, notation):
    x = np.random.default_rng(0).normal(size=(5, 3)).tolist()
    checked(start(data={"x": x}, competitive=layer, notation=notation), updates=3)


def test_every_place_of_the_cursor_has_a_line(start):
    run = start(
        data={"source": "xor"}, network={"hidden": [2]}, training={"batch_size": 2}, competitive={"units": 2}
    )
    anchors = [line.anchor for line in worked_solution(run.snapshot()).lines() if line.anchor]
    for _ in range(len(Places(run.model)) - 1):
        run.step("neuron")
        assert any(each.is_at(run.snapshot(), 1) for each in anchors), run.snapshot().place


def test_a_larger_network_is_given_as_matrices(start):
    solution, answers = checked(
        start(data={"source": "iris"}, network={"hidden": [12]}, training={"batch_size": 4})
    )
    assert not answers
    assert sum(line.has_matrices and line.anchor is not None for line in solution.lines()) >= 12


@pytest.mark.parametrize(
    ("sections", "updates", "reason"),
    [
        ({"network": {"hidden": [30, 30]}}, 1, "1,051 weights and biases, and the limit is 500"),
        ({"network": {"hidden": [33]}}, 1, "33 units in a layer"),
        ({"training": {"batch_size": 33}}, 1, "33 examples in an update.*batch_size"),
        ({}, 21, "updates must be from 1 to 20"),
        ({}, 0, "updates must be from 1 to 20"),
        ({}, 1.5, "updates must be from 1 to 20"),
    ],
)
def test_too_much_is_refused_with_the_reason(start, sections, updates, reason):
    with pytest.raises(StudioError, match=reason):
        worked_solution(start(**sections).snapshot(), updates)


def test_it_ends_at_an_update_that_diverges(start):
    run = start(data={"x": [[1e6]], "y": [0.5]}, network={"hidden": []}, training={"learning_rate": 100})
    text = as_markdown(worked_solution(run.snapshot(), 20))
    assert text.endswith("training stops here.\n")
    assert "Update 20" not in text
