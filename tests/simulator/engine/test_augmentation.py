from itertools import product

import numpy as np
import pytest

SHAPE = (2, 4, 5)
PICTURES = np.random.default_rng(0).random((12, *SHAPE))
AXES = {"none": [()], "horizontal": [(), (2,)], "vertical": [(), (1,)], "both": [(), (1,), (2,), (1, 2)]}


@pytest.fixture
def augmented(start):
    def start_run(seed=0, task=None, **training):
        data = {"x": PICTURES.tolist(), "y": [0, 1] * 6, "held_out": 0.25, "seed": 0, "task": task}
        return start(seed=seed, data=data, network={"hidden": [3]}, training=training)

    return start_run


def moved(picture, down, right, axes):
    padded = np.pad(np.flip(picture, axes), ((0, 0), (2, 2), (2, 2)), mode="edge")
    return padded[:, 2 - down :, 2 - right :][:, : SHAPE[1], : SHAPE[2]]


def pending_inputs(run):
    return run.snapshot().trace.workspace.value(run.model.network.tape.x).copy()


@pytest.mark.parametrize(("shift", "flip"), [(2, "none"), (0, "horizontal"), (0, "vertical"), (1, "both")])
def test_each_picture_is_one_of_numpys_shifts_and_flips_and_all_occur(augmented, shift, flip):
    run = augmented(shift=shift, flip=flip)
    moves = list(product(range(-shift, shift + 1), range(-shift, shift + 1), AXES[flip]))
    originals = run.model.train.x.reshape(-1, *SHAPE)
    known = [{moved(picture, *move).tobytes(): move for move in moves} for picture in originals]
    seen = set()
    for _ in range(40):
        batch = run.snapshot().trace.batch
        seen |= {known[row][x.tobytes()] for row, x in zip(batch, pending_inputs(run), strict=True)}
        run.train(1)
    assert seen == set(moves)


def test_it_repeats_from_the_seed_and_rewinds_exactly(augmented):
    one, same, other = (augmented(seed, shift=1, flip="both", shuffle=False) for seed in (1, 1, 2))
    for run in (one, same, other):
        run.train(7)
    assert np.array_equal(one.values, same.values)
    assert not np.array_equal(pending_inputs(one), pending_inputs(other))
    one.train(30)
    one.seek(7)
    assert np.array_equal(one.values, same.values)
    assert np.array_equal(pending_inputs(one), pending_inputs(same))


def test_scores_are_of_the_pictures_as_they_are(augmented):
    run, plain = augmented(shift=2, flip="both"), augmented()
    run.train(5)
    plain.set_values(range(len(run.values)), run.values)
    assert run.metrics() == plain.metrics()
    assert run.history.metrics["train_loss"][-1] == pytest.approx(plain.metrics()["train_loss"])
    assert np.array_equal(run.x_train, plain.x_train)


def test_an_autoencoders_target_moves_with_its_input(augmented):
    run = augmented(task="autoencoder", shift=1, flip="both")
    trace = run.snapshot().trace
    assert np.array_equal(trace.y, pending_inputs(run))
    assert not np.array_equal(trace.y, run.model.train.x[trace.batch])
