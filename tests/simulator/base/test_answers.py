import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.analysis.inspector import rounding
from simulator.analysis.inspector.arithmetic import Step, Term
from simulator.base.answers import is_right_number
from simulator.lessons import checks
from simulator.lessons.lesson import Check
from simulator.settings.typed import typed_number


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (0.0764, ["0.0764", "0.07641", "0.076", "191/2500", "13/170", "7.64%"], ["0.08", "0.077", "-0.0764"]),
        (0.125, ["1/8", "0.12", "0.13"], ["0.1", "0.128"]),
        (-0.2, ["−1/5", "1/-5", "-0,2"], ["1/5", "-0.21"]),
        (2410.0, ["2410", "4820/2"], ["2400", "2411"]),
        (0.0, ["0", "-0.0"], ["0.001"]),
    ],
)
def test_lessons_and_the_quiz_judge_alike(answer, right, wrong):
    term = Term("x", "the answer", answer)
    line = rounding.write_out(Step("forward", "", "x", term, term))
    for text in (*right, *wrong):
        assert checks.is_right(Check(answer=answer), text) == (text in right), text
        assert rounding.is_right(line, typed_number(text)) == (text in right), text


@given(st.floats(1e-9, 1e3).filter(lambda each: not each.is_integer()), st.integers(2, 8))
def test_any_rounding_to_two_figures_or_more_is_right_and_a_tenth_off_is_not(answer, figures):
    assert is_right_number(float(f"{answer:.{figures}g}"), answer)
    assert not is_right_number(1.1 * answer, answer)


def test_a_lessons_own_tolerance_decides():
    assert is_right_number(0.08, 0.0764, within=0.01)
    assert not is_right_number(0.076, 0.0764, within=0.0001)
