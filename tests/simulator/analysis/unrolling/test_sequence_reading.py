import numpy as np
import pytest
import torch

from simulator import Experiment, Run
from simulator.analysis.unrolling import sentences
from simulator.analysis.unrolling.reading import SequenceReading
from simulator.analysis.unrolling.weight_ends import weight_ends
from simulator.model.sequence_structure import attention_of, unrolled_layers

EMBEDDING = {"kind": "embedding", "size": 4, "positions": True}
RNN = {"kind": "rnn", "units": 3}
LSTM = {"kind": "lstm", "units": 4}
BLOCK = {"kind": "transformer", "heads": 2, "units": 3}


def read(source, hidden, length=6):
    data = {"source": source, "length": length, "rows": 40}
    run = Run(Experiment.from_dict({"data": data, "network": {"hidden": hidden}}))
    return run, SequenceReading(run.model, run.snapshot().trace.workspace, 0, True)


@pytest.mark.parametrize("source", ["recall", "reverse"])
@pytest.mark.parametrize("hidden", [[RNN], [EMBEDDING, LSTM, BLOCK, 3]])
def test_the_steps_shares_sum_to_the_engines_gradient(source, hidden):
    run, reading = read(source, hidden)
    trace, network = run.snapshot().trace, run.model.network
    for index in range(network.parameter_count):
        uses = reading.uses_by_step(run.values, index)
        assert (uses is None) == network.wiring.group(network.parameter(index).layer).is_vector
        if uses:
            assert uses.shares.sum() / len(trace.batch) == pytest.approx(trace.gradient[index], abs=1e-14)


def test_an_lstms_error_size_is_that_of_its_state_and_cell_in_pytorch():
    run, reading = read("recall", [LSTM])
    layer, row = run.model.network.layers[0], run.snapshot().trace.batch[0]
    w, u, b = (torch.tensor(each.of(run.values), requires_grad=True) for each in layer.blocks.values())
    out, out_bias = (
        torch.tensor(each.of(run.values)) for each in run.model.network.layers[1].blocks.values()
    )
    h = c = torch.zeros(4, dtype=torch.float64)
    carried = []
    for symbol in run.x_train[row]:
        i, f, g, o = (w[symbol] + b + h @ u).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        carried += [c, h]
    errors = torch.autograd.grad(-(h @ out + out_bias).log_softmax(0)[int(run.y_train[row])], carried)
    expected = torch.stack(errors).reshape(6, -1).norm(dim=1)
    np.testing.assert_allclose(
        reading.error_sizes(unrolled_layers(run.model.network)[0]), expected, rtol=1e-9
    )


def test_the_sentence_tells_how_far_the_error_has_shrunk():
    run, reading = read("recall", [RNN])
    unrolled = unrolled_layers(run.model.network)[0]
    first, last = (np.linalg.norm(reading.workspace.plane(0, f"dz[{step}]")[0]) for step in (0, 5))
    start, _, end = sentences.backward_sentence(reading, unrolled.steps[0][-1], None).partition(", and is ")
    assert start == "The error has gone back five steps through the same U"
    assert end.endswith("smaller." if first < last else "larger.")
    assert float(end.split()[0]) == pytest.approx(max(first / last, last / first), rel=0.05)


def test_with_a_target_at_each_step_no_error_is_said_to_come_from_the_last_alone():
    run, reading = read("reverse", [RNN])
    state = unrolled_layers(run.model.network)[0].steps[3][-1]
    assert sentences.backward_sentence(reading, state, None).startswith("Step 4 adds its own error")


def test_attention_is_told_by_head_and_a_masked_pair_as_masked():
    run, reading = read("grammar", [EMBEDDING, BLOCK])
    second = attention_of(run.model.network, 1)[1]
    share = reading.workspace.plane(1, "A[1]")[0, 2, 1]
    word = run.model.dataset.symbols[run.x_train[run.snapshot().trace.batch[0], 1]]
    assert sentences.attention_sentence(reading, second, 2 * 6 + 1, 2) == (
        f"In head 2, position 3 gives {share:.0%} of its attention to position 2, which holds “{word}”."
    )
    assert sentences.attention_sentence(reading, second, 2 * 6 + 4, 2).endswith("it is masked.")


def cells_in(masks):
    return {
        (group.outputs.name, group.outputs.step, group.outputs.head): np.argwhere(mask).tolist()
        for group, mask in masks.items()
    }


def test_a_weights_ends_are_followed_through_gates_and_heads():
    network = read("recall", [EMBEDDING, LSTM, BLOCK], length=3)[0].model.network

    def ends(layer, name, row, column):
        block = network.layers[layer].blocks[name]
        found = weight_ends(network, block.start + row * block.shape[1] + column)
        return cells_in(found.sources), cells_in(found.targets)

    def down(unit):
        return [[step, unit] for step in range(3)]

    forget = {("f", step, None): [[2]] for step in range(3)}
    assert ends(1, "recurrent", 1, 4 + 2) == ({("h", step, None): [[1]] for step in range(2)}, forget)
    assert ends(1, "input", 3, 4 + 2) == ({("a", None, None): down(3)}, forget)
    assert ends(2, "projection", 0, 4 + 3) == ({("N1", None, None): down(0)}, {("K", None, 1): down(1)})
    assert ends(2, "output", 2, 3) == ({("M", None, 1): down(0)}, {("r", None, None): down(3)})
