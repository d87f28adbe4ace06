import tomllib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from simulator.base.errors import StudioError
from simulator.storage.toml_layout import toml_text

TEXT = st.text("a \n\r\t\"'\\\x1b\x7f.é", max_size=8)
VALUES = st.recursive(
    st.booleans() | st.integers(-9, 9) | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=12,
)


@given(st.dictionaries(TEXT, VALUES, max_size=3))
@example({"grid": [[{"a": [{"b": 1}], "c": {}}], []], "after": 1})
def test_whatever_is_written_reads_back_the_same(keys):
    assert tomllib.loads(toml_text(keys)) == keys


def test_a_long_matrix_has_a_row_on_each_line():
    text = toml_text({"start": [{"weights": [[0.125, -1.5]] * 9}], "short": [[1], [2]]})
    assert "weights = [\n" + "    [0.125, -1.5],\n" * 9 + "]\n" in text
    assert "short = [[1], [2]]\n" in text


def test_none_is_refused():
    with pytest.raises(StudioError, match="no way to write None"):
        toml_text({"grid": [1, None]})
