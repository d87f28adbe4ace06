"""The inspector's names for derivatives, which the worked solution's card shows too."""

import pytest

from simulator import Run
from simulator.analysis.exercise import blank_exercise
from simulator.analysis.inspector.arithmetic import Term
from simulator.analysis.inspector.chain_rule import batch_step, gradient_steps
from simulator.export.solution.reading import worded_tape


@pytest.mark.parametrize("delta", ["gradient", "negative_gradient"])
@pytest.mark.parametrize(
    ("output", "loss"),
    [
        ("sigmoid", "half_squared_error"),
        ("sigmoid", "cross_entropy"),
        ("linear", "half_squared_error"),
        ("linear", "squared_error"),
        ("tanh", "squared_error"),
    ],
)
def test_output_error_is_only_ever_the_outputs_delta(output, loss, delta):
    changes = {"network.output": output, "training.loss": loss, "notation.delta": delta}
    snapshot = Run(blank_exercise().changed(changes)).snapshot()
    network, sign = snapshot.model.network, snapshot.notation.sign
    named = []
    for parameter in map(network.parameter, range(network.parameter_count)):
        tape = worded_tape(snapshot, parameter.layer)
        for step in (*gradient_steps(tape, parameter), batch_step(tape, snapshot.trace, parameter)):
            terms = (each for each in (*step.expression.parts(), step.result) if isinstance(each, Term))
            named += [each.value for each in terms if each.name == "output error"]
            assert not step.claim or bool(step.claim.negative_of) == (sign < 0)
    output_delta = sign * snapshot.trace.gradient[-1]  # the output bias's gradient
    assert named and named == pytest.approx([output_delta] * len(named))
