import itertools
import re

import numpy as np
import pytest

from simulator import Run
from simulator.analysis.exercise import blank_exercise, perceptron_exercise
from simulator.base.errors import StudioError
from simulator.export.solution.document import Equation, NetworkPicture, ResultTable, Symbols
from simulator.export.solution.markdown import as_markdown
from simulator.export.solution.worked import worked_solution
from simulator.training.cursor import Places
from tests.sampling import sample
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
    solution, answers = check_numbers(run, updates)
    check_defines_its_letters(solution)
    return solution, answers


def check_numbers(run, updates=1):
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


def letters_in(latex):
    """The Latin and Greek letters of a formula, without its functions, signs and subscripts."""
    latex = re.sub(r"\\mathrm\{.*?\}|_\{.*?\}|_\w|e\^", " ", latex)
    greek = "beta|gamma|delta|Delta|epsilon|eta|lambda|mu|sigma|Sigma|ell"
    return {
        each for each in re.findall(r"\\[A-Za-z]+|[A-Za-z]", latex) if re.fullmatch(rf".|\\({greek})", each)
    }


def check_defines_its_letters(solution):
    """Each letter of a rule must be defined before the first line of working that follows it."""
    used, defined = set(), set()
    for line in solution.lines():
        for item, following in itertools.pairwise((*line.items, None)):
            if isinstance(item, Symbols):
                is_definition = isinstance(following, str) and following.startswith("is ")
                (defined if is_definition else used).update(letters_in(item.latex))
        assert not line.anchor or used <= defined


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


@pytest.mark.parametrize(
    "seed", [2 * place + large for place in range(len(OBJECTIVES)) for large in sample([0, 1], 1, seed=place)]
)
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


def perceptron_by_hand(targets, updates):
    """The summary's rows for the perceptron rule on four corners, with a step that gives 1 at 0."""
    weights = np.zeros(3, int)
    for update in range(updates):
        epoch, example = divmod(update, 4)
        x, t = np.array([*divmod(example, 2), 1]), targets[example]
        z = weights @ x
        y = int(z >= 0)
        weights += (t - y) * x
        cells = (update + 1, epoch + 1, example + 1, y, t, (y - t) * z, ", ".join(map(str, weights)))
        yield tuple(str(each).replace("-", "−") for each in cells)


@pytest.mark.parametrize(
    ("targets", "updates", "remark"),
    [
        (
            [0, 1, 1, 1],
            20,
            "Epochs 4 and 5 changed nothing. Every example is right, so the perceptron has settled.",
        ),
        ([0, 1, 1, 1], 15, None),  # the fourth epoch is not whole
        ([0, 1, 1, 0], 20, None),  # XOR's later epochs end where they began, but never settle
    ],
)
def test_several_updates_begin_with_a_row_for_each(targets, updates, remark):
    run = Run(perceptron_exercise().changed({"data.y": [[each] for each in targets]}))
    solution = worked_solution(run.snapshot(), updates)
    check_defines_its_letters(solution)
    table = next(each for each in solution.passages if isinstance(each, ResultTable))
    assert table.headings == ("update", "epoch", "example", "output", "target", "loss", "new weights")
    assert [row.items for row in table.rows] == list(perceptron_by_hand(targets, updates))
    assert re.findall("^Epoch.*", as_markdown(solution), re.M) == ([remark] if remark else [])


def test_one_update_names_its_example_apart_from_what_is_given():
    solution = worked_solution(Run(perceptron_exercise()).snapshot())
    assert next(solution.from_heading(2).lines()).items[0] == "Example 1"


def test_a_small_network_has_a_picture(start):
    def pictures(run):
        return [each for each in worked_solution(run.snapshot()).passages if isinstance(each, NetworkPicture)]

    [picture] = pictures(Run(blank_exercise()))
    assert [symbol for _, _, symbol in picture.units] == ["x_{1}", "x_{2}", "h_{1}", "h_{2}", r"\hat{y}"]
    assert len(picture.edges) == 6
    assert not pictures(start(network={"hidden": [7]}, training={"batch_size": 1}))
