"""Typing, pasting and choosing in an exercise."""

import numpy as np
import pytest

from simulator import Experiment, Run
from simulator.analysis.exercise import (
    blank_exercise,
    edit_at_start,
    examples_of,
    is_exercise,
    perceptron_exercise,
)
from simulator.analysis.exercise_conventions import CONVENTIONS, follow_book
from simulator.analysis.exercise_numbers import (
    NumberPlace,
    add_example,
    add_output,
    paste_numbers,
    remove_example,
    type_number,
)
from simulator.analysis.pasted_matrix import read_matrix
from simulator.base.errors import StudioError
from simulator.storage.experiment_file import save_experiment

INPUT, TARGET, WEIGHT, BIAS = (NumberPlace(kind, 0, 0) for kind in ("input", "target", "weight", "bias"))


@pytest.fixture
def run():
    return Run(blank_exercise())


def edit(run, function, *arguments):
    return edit_at_start(run, "Edit", lambda trial: function(trial, *arguments))


def choose(run, changes):
    return edit(run, follow_book, changes)


def aimed_at(run):
    return run.snapshot().trace.workspace.plane(-1, "t").tolist()


@pytest.mark.parametrize("output", ["sigmoid", "tanh", "linear"])
@pytest.mark.parametrize("target", [0, 1, -1, 2, 0.5])
def test_a_typed_target_is_aimed_at_and_changes_no_setting(run, output, target):
    choose(run, {"network.output": output})
    before = run.model
    edit(run, type_number, TARGET, target)
    assert aimed_at(run) == [[target]]
    assert before.differences(run.model).keys() <= {"data.y"}
    assert run.x_train.tolist() == [[1, 0.5]]


def test_random_edits_keep_every_other_number_and_aim_at_the_typed_targets(run):
    random = np.random.default_rng(0)
    choices = [changes for each in CONVENTIONS.values() for changes in each.choices.values()]
    edit(run, Run.add_unit, 1)
    edit(run, add_example)
    weights = [each.weights.of(run.values).tolist() for each in run.model.network.matrices]
    for _ in range(150):
        try:
            kind = random.integers(4)
            if kind == 0:
                choose(run, choices[random.integers(len(choices))])
            elif kind == 1:
                place = NumberPlace("target", *random.integers(2, size=2).tolist())
                edit(run, type_number, place, random.choice([0, 1, 1, 0, -1, 0.5]))
            elif kind == 2:
                weights[0][0][0] = random.normal()
                edit(run, type_number, WEIGHT, weights[0][0][0])
            else:
                run.step()
        except StudioError as error:
            assert str(error).startswith("With ")
        start = run.copy()
        start.reset()
        assert [each.weights.of(start.values).tolist() for each in run.model.network.matrices] == weights
        assert aimed_at(start) == examples_of(run.model)[1][: run.model.batch_size].tolist()


def test_typing_after_an_update_changes_the_start_and_is_one_undo(run):
    start = run.values
    run.step()
    trained = run.values
    edit(run, type_number, WEIGHT, 7)
    assert (run.update, run.values.tolist()) == (0, [7, *start[1:]])
    run.undo()
    assert (run.update, run.values.tolist()) == (1, trained.tolist())


def test_a_refused_number_changes_nothing(run):
    choose(run, {"training.loss": "cross_entropy"})
    run.step()
    with pytest.raises(StudioError, match="from 0 to 1, and not 2"):
        edit(run, type_number, TARGET, 2)
    assert run.update == 1 and aimed_at(run) == [[1]]


def test_softmax_moves_its_one_and_sign_has_its_own_no(run):
    with pytest.raises(StudioError, match="two outputs"):
        choose(run, {"network.output": "softmax"})
    edit(run, Run.add_unit, 1)
    choose(run, {"network.output": "softmax"})
    edit(run, type_number, NumberPlace("target", 0, 1), 1)
    assert aimed_at(run) == [[0, 1]]
    choose(run, {"network.output": "step"})
    assert "now −1" in choose(run, {"network.output": "sign"})
    assert aimed_at(run) == [[-1, 1]]
    edit(run, add_output)
    assert aimed_at(run) == examples_of(run.model)[1].tolist() == [[-1, 1, -1]]


def test_softmax_keeps_two_outputs(run):
    edit(run, add_output)
    choose(run, {"network.output": "softmax"})
    with pytest.raises(StudioError, match="two outputs"):
        edit(run, Run.remove_unit, 1)


@pytest.mark.parametrize("layer", [-1, 0, 1])
def test_a_new_unit_has_round_weights_and_removing_it_leaves_the_others(run, layer):
    edit(run, type_number, WEIGHT, 0.123456)
    start = run.values.tolist()
    edit(run, Run.add_unit, layer)
    assert [each for each in run.values if each != round(each, 2)] == [0.123456]
    edit(run, Run.remove_unit, layer)
    assert run.values.tolist() == start


def test_it_is_still_an_exercise_when_saved_and_reopened(run, tmp_path):
    edit(run, type_number, WEIGHT, 0.123456789)
    edit(run, type_number, TARGET, 2)
    run.save(tmp_path / "a.bprun")
    save_experiment(run.experiment_with_start()[0], tmp_path / "a.toml")
    for opened in (Run.open(tmp_path / "a.bprun"), Run(Experiment.open(tmp_path / "a.toml"))):
        assert is_exercise(opened.model) and aimed_at(opened) == [[2]]
        assert opened.values.tolist() == run.values.tolist()
    run.change({"data.source": "xor"})
    assert not is_exercise(run.model)


def test_a_matrix_is_pasted_in_the_chosen_orientation_or_refused(run):
    edit(run, Run.add_unit, 0)
    matrix = np.arange(6.0).reshape(3, 2)
    with pytest.raises(StudioError, match=r"needs 2 × 3 weights \(inputs × units\).* 3 × 2. Choose"):
        edit(run, paste_numbers, WEIGHT, matrix)
    run.change({"notation.weights": "units_by_inputs"})
    edit(run, paste_numbers, WEIGHT, matrix)
    edit(run, paste_numbers, BIAS, np.array([[7.0], [8], [9]]))
    assert run.values[:9].tolist() == [0, 2, 4, 1, 3, 5, 7, 8, 9]


def test_pasted_rows_become_the_examples(run):
    start = run.values.tolist()
    edit(run, paste_numbers, INPUT, read_matrix("0 0; 0 1; 1 0; 1 1"))
    edit(run, paste_numbers, TARGET, read_matrix("[0, 1, 1, 0]"))
    assert run.x_train.tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert aimed_at(run) == [[0], [1], [1], [0]] and run.values.tolist() == start


@pytest.mark.parametrize(
    "text",
    [
        "0.5\t-2\r\n3\t0.25\r\n",
        "0,5\t−2\n3\t0,25",
        "0,5 -2\n3 0,25",
        "0.5,-2\n3,0.25",
        "  0.5000  -2.0000\n  3.0000   0.2500",
        "W1 = np.array([[0.5, -2], [3, .25]], dtype=np.float32)",
        "tensor([[ 0.5000, -2.0000],\n        [ 3.0000,  0.2500]], requires_grad=True)",
        "W = [0.5 -2; 3, 0.25];",
        "[0.5 -2\n 3 0.25]",
        r"$W^{(1)} = \begin{bmatrix} \frac{1}{2} & -2 \\ 3 & 0.25 \\ \end{bmatrix}$",
        "\\left(\\begin{array}{cc}\n1/2 & -2 \\\\\n3 & 2.5e-1\n\\end{array}\\right)",
    ],
)
def test_a_matrix_is_read_as_it_was_copied(text):
    assert read_matrix(text).tolist() == [[0.5, -2], [3, 0.25]]


def test_whatever_numpy_prints_is_read_back():
    random = np.random.default_rng(1)
    for _ in range(40):
        matrix = random.normal(size=random.integers(1, 12, 2)) * 10.0 ** random.integers(-6, 6)
        for each in (matrix, matrix[0], matrix.round().astype(int)):
            for text in (str(each), repr(each)):
                assert read_matrix(text) == pytest.approx(np.atleast_2d(each), abs=1e-8, rel=1e-7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n3", "Row 2 .* has 1 number, and row 1 has 2"),
        ("1\t\t2", "empty cell"),
        ("1 two", '"two" is not a number'),
        ("1,5\n2,5", "one number or two"),
        (" \n", "no numbers"),
    ],
)
def test_a_text_that_is_no_matrix_is_refused_with_the_reason(text, message):
    with pytest.raises(StudioError, match=message):
        read_matrix(text)


def test_an_output_and_a_loss_change_together_and_say_so(run):
    assert "loss is now perceptron rule" in choose(run, {"network.output": "step"})
    assert "output is now sigmoid" in choose(run, {"training.loss": "cross_entropy"})
    assert (run.model.network.loss.output, run.model.settings.training.loss) == ("sigmoid", "cross_entropy")


def test_noes_and_yeses_take_any_output_or_loss_after_any_other():
    choices = [*CONVENTIONS["output"].choices.values(), *CONVENTIONS["loss"].choices.values()]
    choices.remove({"network.output": "softmax"})  # it needs two outputs
    for first in choices:
        for second in choices:
            run = Run(perceptron_exercise())
            choose(run, first)
            choose(run, second)
            assert all(run.model.settings.value(key) == value for key, value in second.items())
            assert (examples_of(run.model)[1] == 1).ravel().tolist() == [False, False, False, True]


def test_a_step_that_gives_no_at_zero_still_does_with_another_no():
    run = Run(perceptron_exercise())
    choose(run, {"network.step_at_zero": 0})
    choose(run, {"network.output": "sign"})
    assert run.snapshot().trace.workspace.value(run.model.network.layers[-1].output).item() == -1  # z is 0


@pytest.mark.parametrize(
    "sections",
    [{}, {"data": {"x": [[1, 2], [3, 5]], "y": [0.5, 2]}}, {"data": {"source": "blobs"}, "competitive": {}}],
)
def test_an_edit_of_an_exercise_is_refused_by_any_other_run(sections):
    run = Run(Experiment.from_dict(sections))
    before = run.experiment
    for function, *arguments in (
        (add_example,),
        (remove_example, 0),
        (add_output,),
        (type_number, INPUT, 1),
        (paste_numbers, TARGET, np.ones((1, 1))),
        (follow_book, {"network.output": "step"}),
        (follow_book, {"training.learning_rate": 1}),
    ):
        with pytest.raises(StudioError, match="not an exercise"):
            edit(run, function, *arguments)
    assert run.experiment == before
