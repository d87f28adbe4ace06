import numpy as np
import pytest
import torch

from simulator.analysis.inspector.arithmetic import Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.narration import narrate
from simulator.training.outside_example import OutsideExample, find_row


@pytest.mark.parametrize("network", [{}, {"dropout": 0.5, "batch_norm": True}])
@pytest.mark.parametrize("part", ["train", "held_out"])
def test_a_row_outside_the_batch_has_pytorchs_loss_and_gradient(start, network, part):
    run = start(network=network)
    run.train(epochs=2)
    example = OutsideExample.of_row(run.snapshot(), part, 7)
    twin = run.to_torch().eval()
    logit = twin(torch.tensor(example.x[None]))
    loss = torch.nn.functional.binary_cross_entropy_with_logits(logit, torch.tensor(example.row.targets))
    loss.backward()
    first_weights = next(twin.parameters()).grad.numpy().T.ravel()
    np.testing.assert_allclose(example.workspace.gradient[: first_weights.size], first_weights, atol=1e-12)

    found = explain(example.snapshot, Subject(parameter=0), outside=example)
    assert found.steps[found.key_steps["backward"]].result.value == pytest.approx(first_weights[0])
    assert example.name in found.title and not any(step.claim for step in found.steps)
    run.go_to_phase("loss")
    assert narrate(run.snapshot(), 0, "phase", example).endswith(f"ℓ = {loss.item():.4f}.")


def test_a_row_is_found_in_its_part(start):
    model = start().model
    assert find_row(model, int(model.parts["held_out"].rows[3])) == ("held_out", 3)
    assert find_row(model, 10**6) is None
