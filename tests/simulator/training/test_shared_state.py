import numpy as np
import pytest

MOVES = {
    "train": lambda run: run.train(3),
    "edit": lambda run: run.set_values([0], [5.0]),
    "optimizer": lambda run: run.change({"training.optimizer": "sgd"}),
    "seek": lambda run: run.seek(2),
    "copy": lambda run: run.copy().train(3),
}


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_a_snapshot_never_changes_though_it_shares_the_runs_state(start, move):
    run = start(training={"optimizer": "adam"})
    run.train(5)
    snapshot = run.snapshot(shared=True)
    before = snapshot.state.copy()
    move(run)
    run.train(1)
    for name, array in before.arrays.items():
        assert np.array_equal(snapshot.state.arrays[name], array)


def test_writing_to_a_snapshots_values_leaves_the_run_as_it_was(start):
    run = start()
    before = run.values
    run.snapshot().values[:] = 7
    run.train(1)
    run.seek(0)
    assert np.array_equal(run.values, before)


def test_steps_inside_an_update_share_its_trace_until_a_weight_changes(start):
    run = start()
    first = run.snapshot(shared=True).trace
    run.step("phase")
    assert run.snapshot(shared=True).trace is first
    run.set_values([0], [5.0])
    edited = run.snapshot(shared=True).trace
    assert edited.before.values[0] == 5.0 and not np.array_equal(edited.gradient, first.gradient)
    run.step("batch")
    for name, array in run.snapshot(shared=True).state.arrays.items():
        assert np.array_equal(edited.after.arrays[name], array)
