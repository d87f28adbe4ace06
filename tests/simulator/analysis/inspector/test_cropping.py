import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator.analysis.inspector.arithmetic import MatrixTerm, Subject
from simulator.analysis.inspector.cropping import Crop
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.rounding import WrittenTerm, write_out


@settings(max_examples=200)
@given(st.data(), st.integers(1, 12), st.integers(1, 12), st.integers(3, 8))
def test_the_selection_and_a_lone_number_both_show_with_a_gap_wherever_some_are_cut(data, rows, units, room):
    cells = st.tuples(st.integers(0, rows - 1), st.integers(0, units - 1))
    lone, marked = data.draw(cells), data.draw(cells)
    values = np.zeros((rows, units))
    values[lone] = 1
    dense, sparse = (
        MatrixTerm("M", "", each, marked, ("examples", "units")) for each in (values + 1, values)
    )
    crop = Crop([dense, sparse], room, room)
    assert crop.of(dense) == crop.of(sparse)
    for side, places in enumerate(crop.of(sparse)):
        assert {lone[side], marked[side]} <= set(places)
        assert len(set(places)) <= room  # all the gaps count as one
        ends = [-1, *places, values.shape[side]]
        for at in range(1, len(ends)):
            if ends[at] is None:
                assert ends[at + 1] > ends[at - 1] + 1
            elif ends[at - 1] is not None:
                assert ends[at] == ends[at - 1] + 1


def test_the_one_row_that_a_perceptron_gets_wrong_is_shown(start):
    network = {"hidden": [], "start": [{"weights": [[0], [0]], "biases": [-1]}]}
    run = start(
        data={"source": "and"},
        network=network,
        training={"loss": "perceptron", "batch_size": 4, "shuffle": False},
    )
    for step in explain(run.snapshot(), Subject(parameter=0)).steps[-2:]:
        line = write_out(step)
        for tile in (*line.parts, line.result):
            if isinstance(tile, WrittenTerm) and np.any(tile.of.value):
                assert set(tile.text) - set("0 ;…"), tile.of.symbol
    assert (line.parts[0].text, line.parts[2].text) == ("… 1 1; … 0 1", "…; 0; −1")
