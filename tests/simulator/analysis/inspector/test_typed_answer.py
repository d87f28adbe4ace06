import pytest

from simulator.analysis.inspector.typed_answer import typed_answer
from simulator.base.errors import StudioError


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0,76", 0.76),
        ("13/170", 13 / 170),
        ("0.35 × 0.1 + 0.9*0.8", 0.755),
        ("0.5 x 4", 2),
        ("2x3 − 1/2", 5.5),
        ("0.6(1 - 0.6)", 0.24),
        ("σ(0) + √(4) + ReLU(−1) + (3)²", 11.5),
        ("1 1/2 ", None),
        ("1,234", None),
        ("1/0", None),
        ("2 + x", None),
        ("one", None),
        ("", None),
    ],
)
def test_arithmetic_is_worked_out_and_anything_doubtful_is_refused(text, value):
    if value is None:
        with pytest.raises(StudioError):
            typed_answer(text)
    else:
        assert typed_answer(text) == pytest.approx(value)
