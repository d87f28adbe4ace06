import pytest

from simulator import Run


@pytest.fixture
def sealed(start):
    run = start()
    run.seal.close()
    return run


def shown(run):
    return "held_out_loss" in run.metrics(), run.looks


def test_switching_source_and_back_finds_the_seal(sealed):
    sealed.change({"data.source": "circles"})
    assert shown(sealed) == (True, 0)
    sealed.change({"data.source": "moons"})
    assert shown(sealed) == (False, 0)


@pytest.mark.parametrize("data", [{"source": "circles"}, {"seed": 9}, {"x": [[0], [1]], "y": [0, 1]}])
def test_opening_other_rows_and_undoing_finds_the_seal(sealed, start, data):
    sealed.replace_with(start(data=data), "Open")
    assert not sealed.sealed
    sealed.undo()
    assert shown(sealed) == (False, 0)
    sealed.redo()
    assert (sealed.sealed, sealed.looks) == (False, 0)


def test_another_experiment_on_the_same_rows_opens_sealed(sealed, start):
    sealed.replace_with(start(network={"hidden": [2]}), "Open")
    assert shown(sealed) == (False, 0)


@pytest.mark.parametrize("changes", [{"data.noise": 0.3}, {"seed": 4}, {"data.held_out": 0.2}])
def test_changing_the_rows_a_little_keeps_them_sealed(sealed, changes):
    sealed.change(changes)
    assert shown(sealed) == (False, 0)


def test_looks_come_back_with_their_rows_and_only_another_model_adds_one(sealed):
    sealed.reveal()
    sealed.change({"data.source": "circles"})
    sealed.undo()
    assert shown(sealed) == (True, 1)
    sealed.change({"data.source": "circles"})
    sealed.change({"network.hidden": [2]})
    sealed.change({"data.source": "moons"})
    assert shown(sealed) == (True, 2)


def test_reopening_a_run_that_was_saved_sealed_does_not_forget_later_looks(sealed, tmp_path):
    sealed.save(tmp_path / "before.bprun")
    sealed.reveal()
    sealed.replace_with(Run.open(tmp_path / "before.bprun"), "Open")
    assert shown(sealed) == (False, 1)


def test_revealing_a_copy_leaves_the_original_sealed(sealed):
    sealed.copy().reveal()
    assert shown(sealed) == (False, 0)
