import pytest

from simulator.base.errors import StudioError
from simulator.lessons.checks import Situation, holds, is_right
from simulator.lessons.claims import faults
from simulator.lessons.lesson import Check


def test_a_setup_holds_only_for_the_run_whose_numbers_the_text_quotes(small):
    lesson, check = small(), Check(setup="fast")
    run = lesson.start()

    def is_it():
        return holds(check, lesson, Situation(run.snapshot()))

    run.train(5)
    run.change({"training.learning_rate": 2})
    assert not is_it()  # the first five epochs were slower
    assert holds(Check(settings={"training.learning_rate": 2}), lesson, Situation(run.snapshot()))
    run.reset()
    run.train(5)
    assert is_it()
    run.set_values([0], [1.0])
    assert not is_it()


def test_trying_a_setup_starts_afresh_and_keeps_the_old_curve(small):
    lesson = small()
    run = lesson.start()
    run.change({"network.activation": "relu"})
    run.train(20)
    lesson.restart(run, "fast")
    assert (run.update, run.experiment, run.previous_history.updates[-1]) == (0, lesson.variant("fast"), 20)
    run.undo()
    assert run.update == 20


def test_a_sealed_score_ticks_nothing(start, small):
    run, check = start(), Check(above={"held_out_accuracy": 0})
    assert holds(check, small(), Situation(run.snapshot()))
    run.seal.close()
    assert not holds(check, small(), Situation(run.snapshot()))


def test_answers_are_read_as_people_type_them():
    check = Check(answer=-0.2, within=0.01)
    assert [is_right(check, each) for each in ("−0,2", "-.21", "0.2", "-0.22")] == [True, True, False, False]
    assert is_right(Check(answer="Chain rule"), " chain  RULE")
    with pytest.raises(StudioError, match="not a number"):
        is_right(check, "nan")


@pytest.mark.parametrize(
    ("text", "claim", "fault"),
    [
        ("It has 17.", 'says = "17", measure = "parameters"', ""),
        ("It has 18.", 'says = "18", measure = "parameters"', 'it says "18", but parameters is 17.'),
        ("It has 17.4.", 'says = "17.4", measure = "parameters"', "but parameters is 17."),
        ("It has 17 or 63.", 'says = "17", measure = "parameters"', "63 is neither a setting nor claimed."),
        ("It is 0.801.", 'says = "0.801", measure = "= exp(3) / (exp(3) + 5)"', ""),
        ("It is 0.4.", 'says = "0.4", measure = "= 1 / 4"', "is 0.25."),
        ("It has some.", 'says = "17", measure = "parameters"', 'the text does not say "17".'),
        ("It fails.", 'says = "fails", measure = "train_accuracy", below = 0.9', "train_accuracy is 1."),
        ("It is worse.", 'says = "worse", measure = "train_loss", minus = "fast", above = 0', ""),
    ],
)
def test_a_false_claim_or_an_unclaimed_number_is_found(small, text, claim, fault):
    found = faults(small('text = "Go ', f'claims = [{{ {claim} }}]\ntext = "{text} '))
    assert [each[-len(fault) :] for each in found] == [fault] * bool(fault)


def test_a_number_can_be_typed_as_arithmetic():
    check = Check(answer=2.303)
    assert [is_right(check, text) for text in ("ln(10)", "−ln(1/10)", "ln(9)")] == [True, True, False]
    for text in ("ln(x)", "ln(0)", "1/0", "ten"):
        with pytest.raises(StudioError, match="not a number"):
            is_right(check, text)
