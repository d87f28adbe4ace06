import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from simulator.base.errors import StudioError
from simulator.lessons import course, glossary
from simulator.lessons.checks import Situation, holds
from simulator.lessons.claims import faults
from simulator.lessons.drafting import check_from, conditions_of
from simulator.lessons.files import lesson_from, read_lesson, save_lesson
from simulator.lessons.lesson import Check
from simulator.lessons.markup import spans

# One linear unit, y = wx, with the loss (w − 1)²/2. After n updates, w = 1 − 0.5ⁿ.
LINE = """
data = { x = [[1.0]], y = [1.0], task = "regression" }
network = { hidden = [], bias = false, start = [{ weights = [[0.0]] }] }
training = { loss = "half_squared_error", learning_rate = 0.5, epochs = 4 }

[lesson]
format = 2
title = "Line"
setups.slow = { training.learning_rate = 0.1 }

[[lesson.tasks]]
title = "Go"
"""


def line(task, kind="try"):
    return lesson_from(tomllib.loads(f'{LINE}kind = "{kind}"\n{task}'), "line.toml")


@pytest.mark.parametrize(
    ("epoch", "result", "claim", "fault"),
    [
        (4, "It is 0.9375.", 'says = "0.9375"', ""),
        (2, "It is 0.9375.", 'says = "0.9375"', "on screen, at update 2, values is 0.75."),
        (2, "It is 0.75.", 'says = "0.75"', "on screen, at update 4, values is 0.9375."),
        (4, "It is 0.75.", 'says = "0.75", update = 2', "on screen, at update 4, values is 0.9375."),
        (4, "Halfway it was 0.75.", 'says = "0.75", update = 2, when = "Halfway"', ""),
        (4, "It is 0.75.", 'says = "0.75", update = 2, when = "Halfway"', 'does not say "Halfway".'),
        (4, "It is 0.9375. The loss fell.", 'says = "0.9375"', "its sentence has no claim."),
    ],
)
def test_a_claim_must_hold_for_as_long_as_it_is_on_screen(epoch, result, claim, fault):
    found = faults(
        line(
            f'text = "[Play](do:play)"\ncheck.above.epoch = {epoch}\nresult = "{result}"\n'
            f'claims = [{{ measure = "values", {claim} }}]'
        )
    )
    assert [each[-len(fault) :] for each in found] == [fault] * bool(fault)


@pytest.mark.parametrize(
    ("claim", "count"),
    [
        ('measure = "train_loss", minus = "slow", below = 0', 0),
        ('measure = "values", above = 0.9375, below = 0.9375', 1),
    ],
)
def test_a_general_claim_must_hold_from_other_starting_weights(claim, count):
    lesson = line(
        f'check.above.epoch = 4\nresult = "So."\nclaims = [{{ says = "So", general = true, {claim} }}]'
    )
    assert faults(lesson) == []
    assert faults(lesson, other_seeds=True) == ['task 1: "So" holds from only 1 of 10 seeds.'] * count


@pytest.mark.parametrize(
    ("task", "fault"),
    [
        ("check = { answer = 0.75, above.update = 2 }", ""),
        ("check = { answer = 0.75 }\nsolution.update = 2", "needs an experiment"),
        ("check = { answer = 0.75, setup = 'start' }\nsolution.update = 2", "on screen before"),
        ("check = { answer = 0.75, above.update = 2 }\nhint = 'Try.'\ntext = 'Is it 0.75?'", "can be read"),
    ],
)
def test_a_prediction_waits_for_an_experiment_and_is_not_given_away(task, fault):
    claims = '\nclaims = [{ says = "0.75", measure = "values" }]'
    found = faults(line(task + claims, "predict"))
    assert fault in found[0] if fault else found == []


def test_a_weight_set_by_hand_counts_and_a_trained_one_does_not():
    measures = '[{ measure = "outputs", near = 1, within = 0.1 }]'
    task = f'check = {{ by_hand = "weight", untrained = true, measures = {measures} }}'
    assert "never holds" in faults(line(task, "make"))[0]
    lesson = line(f"{task}\nsolution.values = {{ 0 = 0.95 }}", "make")
    assert faults(lesson) == []
    check, run = lesson.plan.tasks[0].check, lesson.start()
    assert Check(**check_from(conditions_of(check))) == check
    run.set_values([0], [0.5])
    assert not holds(check, lesson, Situation(run.snapshot()))
    run.train()
    assert run.values[0] > 0.95 and not holds(check, lesson, Situation(run.snapshot()))


@pytest.mark.parametrize(
    ("what", "measure", "changes"),
    [
        ("network", {"measure": "widths", "near": [2, 3]}, {"network.hidden": [2, 3]}),
        ("data", {"measure": "drawn_points", "above": 1}, {"data.added": [{"x": [0.5, 0.5], "y": 1}]}),
    ],
)
def test_a_built_network_and_drawn_data_are_recognised(small, what, measure, changes):
    lesson = small()
    run, checks = lesson.start(), [Check(by_hand=what), Check(measures=[measure])]
    assert not any(holds(check, lesson, Situation(run.snapshot())) for check in checks)
    run.change(changes)
    assert all(holds(check, lesson, Situation(run.snapshot())) for check in checks)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ('check.measures = [{ measure = "output", above = 1 }]', 'Did you mean "outputs"'),
        ('check.measures = [{ measure = "outputs" }]', "needs a bound"),
        ("check.answer = 1\nsolution.settings = { a = 1, 'a.b' = 2 }", "not a table of settings"),
        ('check.answer = 1\nhints = { No = "Why?" }', 'no choice "No"'),
        ('check.answer = 1\nsolution.settings.data.source = "a.csv"', "reads no other file"),
        ('check.answer = 1\n[lesson.why]\ntext = "[Go](do:play)"', "can have no link"),
    ],
)
def test_a_fault_in_the_keys_of_format_2_is_named(task, message):
    with pytest.raises(StudioError, match=message):
        line(task)


def test_a_lesson_with_an_automatic_number_of_epochs_is_rehearsed(small_text):
    text = small_text("epochs = 500\n\n[lesson]", "[lesson]\nformat = 2")
    assert faults(lesson_from(tomllib.loads(text), "small.toml")) == []


def test_the_model_lesson_survives_saving(tmp_path):
    save_lesson(course.bundled("tour"), tmp_path / "copy.toml")
    assert read_lesson(tmp_path / "copy.toml").plan == course.bundled("tour").plan


@pytest.mark.parametrize("name", ["by-hand", "learning-rate", "perceptron"])
def test_a_released_lesson_still_loads_and_verifies(name):
    assert faults(read_lesson(Path(__file__).parent / "samples" / "released" / f"{name}.toml")) == []


def test_a_term_before_its_explanation_is_reported():
    tour = course.bundled("tour")
    hasty = replace(tour, plan=tour.plan.model_copy(update={"text": f"{tour.plan.text} Use two sigmoids."}))
    assert glossary.term_faults(hasty) == [
        'lesson.text: "sigmoid" is explained in neuron, which is not on the way to this lesson.'
    ]
    assert glossary.terms_in("Weight decay, $loss$, a community, biases.") == ["weight decay", "bias"]


def test_every_term_names_a_lesson_and_has_valid_text():
    for term in glossary.terms().values():
        assert course.path_to(term.lesson)[0] == "tour"
        assert spans(term.means)


def test_the_next_lesson_keeps_to_its_path():
    core = course.groups()[course.CORE]
    assert [course.neighbour(name, +1) for name in core] == [*core[1:], None]
    assert (course.neighbour("tour", -1), course.neighbour("clusters", -1)) == (None, "delta-rule")
