import pytest

from simulator import Run
from simulator.analysis.exercise import blank_exercise


@pytest.mark.parametrize("delta", ["gradient", "negative_gradient"])
def test_a_negated_derivative_is_named(studio, delta):
    student = studio(Run(blank_exercise().changed({"notation.delta": delta})), size=(1366, 720))
    panel = student.panel("chain_rule")
    witnesses = panel.witnesses

    def named():
        student.until(witnesses.difference.isVisible)
        assert witnesses.difference.text() == f"✓ finite difference {panel.sheet.page.line.result.text}"
        return witnesses.quantity.text() if witnesses.quantity.isVisible() else ""

    student.session.select(parameter=0)
    student.settle()
    names = [named()]
    student.click(panel.earlier)
    names.append(named())
    assert names == (["", ""] if delta == "gradient" else ["−∂ℓ/∂w:", "−∂ℓ/∂z:"])
