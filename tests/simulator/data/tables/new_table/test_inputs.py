import numpy as np
import pytest

from simulator.base.errors import StudioError
from simulator.data.dataset import Feature
from simulator.data.tables import read_inputs, read_table

FEATURES = (Feature("wing span"), Feature("eggs", ("2", "3")), Feature("coast", ("north", "south")))


@pytest.mark.parametrize(
    "text",
    [
        "Coast;note;EGGS;wingspan\nSOUTH;new;3,0;70,5\neast;old;9;NA\n",
        "70.5,3,south\n?,9,east\n",
    ],
)
def test_a_new_table_is_coded_like_the_old(text_file, text):
    np.testing.assert_array_equal(read_inputs(text_file(text), FEATURES), [[70.5, 1, 1], [np.nan] * 3])


def test_one_new_row_is_enough(text_file):
    assert read_inputs(text_file("wing span,eggs,coast\n70.5,2,north\n"), FEATURES).tolist() == [[70.5, 0, 0]]


def test_a_training_table_gives_its_own_inputs_back(text_file):
    path = text_file("1.5,u,a\n2.5,v,b\n0.5,u,a\n")
    data = read_table(path).dataset()
    np.testing.assert_array_equal(read_inputs(path, data.features), data.x)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wing span,coast\n70.5,north\n", 'needs "eggs"'),
        ("70.5,2\n71.5,3\n", "2 columns and no header"),
        ("wing span,eggs,coast\nwide,2,north\n", 'line 2 has "wide"'),
    ],
)
def test_a_new_table_that_does_not_fit_is_refused(text_file, text, message):
    with pytest.raises(StudioError, match=message):
        read_inputs(text_file(text), FEATURES)
