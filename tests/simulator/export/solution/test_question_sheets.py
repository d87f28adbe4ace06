import numpy as np
import pytest

from simulator.base.errors import StudioError
from simulator.export.solution.markdown import as_markdown
from simulator.export.solution.sheets import draw_sheets, question_sheets
from tests.simulator.export.solution.printed import check_adds_up

EXERCISE = {
    "data": {"x": [[0.35, 0.9]], "y": [0.5]},
    "network": {"hidden": [2], "activation": "relu", "output": "sigmoid"},
    "training": {"loss": "half_squared_error", "learning_rate": 1},
}


def test_the_seed_decides_the_sheets(start):
    texts = [as_markdown(question_sheets(start(**EXERCISE, seed=seed).snapshot(), 3)) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


def test_the_key_repeats_each_question_and_adds_up(start):
    text = as_markdown(question_sheets(start(**EXERCISE).snapshot(), 3, updates=1))
    questions, *keys = text.split("# Answer key: sheet ")
    assert check_adds_up(questions) == 0
    for question, key in zip(questions.split("# Sheet ")[1:], keys, strict=True):
        assert key.startswith(question.partition("### Formulas")[0])
        assert check_adds_up(key) > 20


def test_numbers_are_round_reachable_unlike_and_clear_of_kinks(start):
    sheets = [moments[0] for moments in draw_sheets(start(**EXERCISE).snapshot(), 100, 1)]
    numbers = np.array([[*each.values, *each.model.train.x[0], *each.model.train.y] for each in sheets])
    assert (numbers == numbers.round(1)).all()
    assert len(np.unique(numbers, axis=0)) == 100
    assert ((numbers[:, -1] > 0) & (numbers[:, -1] < 1)).all()
    for sheet in sheets:
        sums = sheet.model.train.x @ sheet.values[:4].reshape(2, 2) + sheet.values[4:6]
        assert np.abs(sums).min() > 1e-3
        assert sheet.trace.change.any()
        assert len(set(sheet.values[:4])) == 4
        assert sheet.trace.batch_loss >= 0.5 * 0.1**2


def test_a_perceptron_keeps_its_truth_table_and_never_sums_to_zero(start):
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    run = start(data={"x": x, "y": y}, network={"hidden": [], "output": "step"}, training={"batch_size": 4})
    for [sheet] in draw_sheets(run.snapshot(), 40, 1):
        assert (sheet.model.train.x.tolist(), sheet.model.train.y.tolist()) == (x, y)
        assert np.abs(np.array(x) @ sheet.values[:2] + sheet.values[2]).min() > 0.05


def test_competing_units_never_tie(start):
    run = start(data={"x": [[0.1], [0.5]]}, competitive={"units": 2, "start": [[0.2], [0.4]]})
    for [sheet] in draw_sheets(run.snapshot(), 60, 1):
        first, second = np.abs(sheet.values - sheet.model.train.x[0])
        assert abs(first - second) > 0.05


def test_more_sheets_than_there_are_numbers_for_are_refused(start):
    run = start(data={"x": [[0.5]]}, competitive={"units": 1, "start": [[0.2]]})
    with pytest.raises(StudioError, match="Cannot find round numbers for sheet"):
        question_sheets(run.snapshot(), 100)
