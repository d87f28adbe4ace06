import numpy as np
import pytest
from sklearn.datasets import load_digits

from simulator import Experiment, Run, StudioError

DIGITS = load_digits()
X, Y = DIGITS.data[:200], DIGITS.target[:200]
RANDOM = np.random.default_rng(0)


@pytest.fixture
def table(tmp_path):
    def write_table(*columns, header=()):
        path = tmp_path / "table.csv"
        np.savetxt(path, np.column_stack(columns), "%g", ",", header=",".join(header), comments="")
        return path

    return write_table


@pytest.mark.parametrize(
    "x", [X, X / 8 - 1, (X > 8) * 1.0, 255 - 15 * X], ids=["16", "±1", "bits", "on white"]
)
def test_digits_are_recognised_with_every_column_kept(load, table, x):
    for columns in ((Y, x), (x, Y), (x,)):
        dataset = load(table(*columns))
        assert dataset.image_shape == (1, 8, 8)
        assert np.array_equal(dataset.x, x)
        assert dataset.y.tolist() == (Y.tolist() if len(columns) == 2 else [0] * len(Y))


def test_a_blank_frame_or_the_names_show_pixels_where_neighbours_are_unalike(load, table):
    noise = RANDOM.integers(255, size=(200, 36))
    framed = np.pad(noise.reshape(-1, 6, 6), ((0, 0), (1, 1), (1, 1))).reshape(200, -1)
    assert load(table(Y, framed)).image_shape == (1, 8, 8)
    names = [f"pixel{number}" for number in range(36)]
    assert load(table(np.arange(200), noise, Y, header=["id", *names, "label"])).image_shape == (1, 6, 6)


@pytest.mark.parametrize(
    "x",
    [
        *(X[:, 18 : 18 + count] for count in (4, 9, 16)),
        RANDOM.random((200, 25)),
        RANDOM.integers(1, 4, (200, 25)) + np.repeat(RANDOM.integers(3, size=(200, 5)), 5, axis=1),
        RANDOM.integers(1, 4, (200, 25)) + np.tile(RANDOM.integers(3, size=(200, 5)), 5),
        100 + RANDOM.normal(size=(200, 100)).cumsum(axis=1),
        RANDOM.poisson(0.1, (200, 49)),
    ],
    ids=["4", "9", "16", "measurements", "questions by topic", "topics in turn", "spectra", "word counts"],
)
def test_ordinary_tables_of_a_square_width_are_no_pictures(load, table, x):
    assert load(table(x, Y)).image_shape is None


def test_a_bright_pixel_is_no_missing_code(load, table):
    x = X.copy()
    x[:5, 20] = 99
    assert np.array_equal(load(table(Y, x)).x, x)


def test_data_shape_tells_any_table_or_inline_rows(load, table):
    dataset = load(table(Y, X[:, :48]), shape=[3, 2, 8])
    assert (dataset.image_shape, dataset.x.tolist()) == ((3, 2, 8), X[:, :48].tolist())
    assert load(x=[[0, 1], [1, 0]], y=[0, 1], shape=[1, 2]).image_shape == (1, 1, 2)
    with pytest.raises(StudioError, match="makes 49 pixels, but a row has 64 inputs"):
        load(table(Y, X), shape=[7, 7])


def test_arrays_of_pictures_bring_their_shape(load):
    colour = RANDOM.integers(255, size=(20, 3, 2, 5))
    for x, shape, rows in (
        (DIGITS.images[:200], (1, 8, 8), X),
        (DIGITS.images[:200] > 8, (1, 8, 8), X > 8),
        (list(DIGITS.images[:30]), (1, 8, 8), X[:30]),
        (DIGITS.images[:3].tolist(), (1, 8, 8), X[:3]),
        (colour, (3, 2, 5), colour),
        (colour.transpose(0, 2, 3, 1), (3, 2, 5), colour),
    ):
        dataset = load(x=x, y=Y[: len(x)])
        assert dataset.image_shape == shape
        assert np.array_equal(dataset.x, rows.reshape(len(x), -1))
    with pytest.raises(StudioError, match="all of one size"):
        load(x=[np.zeros((2, 2)), np.zeros((3, 3))], y=[0, 1])


def test_pixels_sorted_by_name_are_told_of(load, table):
    names = [f"pixel{number}" for number in range(64)]
    assert "scrambled" not in str(load(table(Y, X, header=["label", *names])).notes)
    notes = load(table(Y, X, header=["label", *sorted(names)])).notes
    assert notes[1].startswith('"pixel19" comes before "pixel2", so the pictures may be scrambled')


@pytest.mark.parametrize(
    ("pixel", "kind"), [(255, np.uint8), (256, float), (-1, float), (0.5, float), (np.nan, float)]
)
def test_pictures_are_kept_as_bytes_only_where_that_loses_nothing(pixel, kind):
    x = X.copy()
    x[7, 20] = pixel
    kept = Run(Experiment.from_dict({"data": {"x": x.reshape(-1, 8, 8), "y": Y}})).model.dataset.x
    assert kept.dtype == kind and np.array_equal(kept, x, equal_nan=True)
