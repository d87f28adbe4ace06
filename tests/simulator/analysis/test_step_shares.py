import numpy as np
import pytest

from simulator import Experiment, Run
from simulator.analysis.step_shares import step_shares

EMBEDDING = {"kind": "embedding", "size": 4, "positions": True}
STACKS = {
    "rnn": [{"kind": "rnn", "units": 3}],
    "stack": [EMBEDDING, {"kind": "lstm", "units": 4}, {"kind": "transformer", "heads": 2, "units": 3}, 3],
}


def snapshot_of(source, hidden):
    settings = {"data": {"source": source, "length": 5}, "network": {"hidden": hidden}}
    return Run(Experiment.from_dict(settings)).snapshot()


@pytest.mark.parametrize("source", ["recall", "reverse"])
@pytest.mark.parametrize("stack", STACKS)
def test_the_steps_shares_sum_to_the_engines_gradient(source, stack):
    snapshot = snapshot_of(source, STACKS[stack])
    trace, network = snapshot.trace, snapshot.model.network
    for index in range(network.parameter_count):
        found = step_shares(trace.workspace, index)
        if found is None:
            assert (
                source == "recall" and network.layers[network.parameter(index).layer].output.shape[1:] == ()
            )
            continue
        assert found.shares.shape == (len(trace.batch), 5)
        total = found.shares.sum() * network.loss.row_share(len(trace.batch))
        assert total == pytest.approx(trace.gradient[index], abs=1e-14)


def test_a_recurrent_weight_multiplies_the_state_of_the_step_before():
    snapshot = snapshot_of("recall", STACKS["rnn"])
    workspace, block = snapshot.trace.workspace, snapshot.model.network.layers[0].blocks["recurrent"]
    found = step_shares(workspace, block.start + 3 * 1 + 2)  # from unit 2 to unit 3
    assert not found.shares[:, 0].any()
    assert np.array_equal(found.factors[:, 1:], workspace.plane(0, "a")[:, :-1, 1])
    assert np.array_equal(found.errors[:, 3], workspace.plane(0, "dz[3]")[:, 2])
