import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from simulator import Experiment, Run
from simulator.analysis.rules.view_bounds import widened
from simulator.model.plane import plane_of


def clusters_plane():
    return plane_of(Run(Experiment.from_dict({"data": {"source": "moons", "rows": 40}})).model)


@given(st.floats(-1e4, 1e4), st.floats(-1e4, 1e4))
def test_a_widened_plane_holds_the_place_and_all_that_it_held(x, y):
    plane = clusters_plane()
    left, right, bottom, top = widened(plane, np.array([[x, y]])).bounds
    assert left < x < right and bottom < y < top
    assert left <= plane.bounds.left and right >= plane.bounds.right
    assert bottom <= plane.bounds.bottom and top >= plane.bounds.top


def test_a_plane_grows_no_more_than_it_may():
    plane = clusters_plane()
    left, right, *_ = plane.bounds
    grown = widened(plane, np.array([[1e6, 0.0]]), most=0.3).bounds
    assert np.allclose(grown[:2], (left, right + 0.3 * (right - left)))
