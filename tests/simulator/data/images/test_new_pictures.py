import numpy as np
import pytest
from sklearn.datasets import load_digits

from simulator import StudioError, export

DIGITS = load_digits()


@pytest.fixture(scope="module")
def run(start):
    trained = start(data={"source": "digits"})
    trained.train(100)
    return trained


def test_files_of_a_folder_get_the_answers_that_its_own_rows_have(write, start, tmp_path):
    paths = [write(f"{label}/{number}.png") for label in "ab" for number in range(4)]
    run = start(data={"source": tmp_path})
    own = export.predictions(run.snapshot())
    for given in (tmp_path, paths):
        assert run.predict(given)["P(b)"] == pytest.approx(own["P(b)"])
    assert run.predict(tmp_path)["file"].tolist() == own["file"].tolist()
    assert run.predict(str(paths[5]))["P(b)"] == pytest.approx(own["P(b)"][5:6])


def test_large_digits_in_black_on_white_are_read_like_the_runs_own(write, run, tmp_path):
    for digit, picture in enumerate(DIGITS.images[:5]):
        write(f"{digit}.png", np.kron(255 - picture * 255 / 16, np.ones((10, 10))).astype(np.uint8))
    sheet = run.predict(tmp_path)
    assert sheet["prediction"].tolist() == list("01234")
    assert "Inverted 5 pictures" in sheet.notes[-1]


def test_arrays_and_tables_of_pixels_give_the_same_answers(run, tmp_path):
    expected = export.predictions(run.snapshot())["P(3)"][:4]
    header = ",".join(["label", *(f"pixel{number}" for number in range(64))])
    table = tmp_path / "new.csv"
    np.savetxt(
        table, np.column_stack([DIGITS.target, DIGITS.data])[:4], "%g", ",", header=header, comments=""
    )
    for given in (DIGITS.images[:4], DIGITS.images[:4, None], DIGITS.data[:4], table):
        sheet = run.predict(given)
        assert (sheet["P(3)"], sheet.notes) == (pytest.approx(expected), ())
    assert run.predict(DIGITS.images[0])["P(3)"] == pytest.approx(expected[:1])


def test_only_pixels_far_outside_their_channels_range_are_flagged(run):
    sheet = run.predict(np.array([np.full((8, 8), 16), np.full((8, 8), 255)]))
    assert sheet["far outside training range"].tolist() == ["", "pixels"]


def test_pictures_that_do_not_suit_the_run_are_refused(run, start, write):
    with pytest.raises(StudioError, match="takes pictures of 8 × 8"):
        run.predict(np.zeros((2, 9, 9)))
    with pytest.raises(StudioError, match="did not learn from"):
        start().predict(write("a.png"))
