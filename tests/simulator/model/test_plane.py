import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull
from sklearn.decomposition import PCA

from simulator.base.geometry import Bounds, contour, grid, voronoi
from simulator.model import plane
from simulator.model.evaluation import predict

BOX = Bounds(-2, 2, -1.5, 1.5)


def test_the_contour_of_a_bowl_is_its_circle():
    segments = contour(np.square(grid(BOX, 80) - (0.3, 0.1)).sum(axis=1).reshape(80, 80) - 1, BOX)
    assert_allclose(np.linalg.norm(segments - (0.3, 0.1), axis=2), 1, atol=1e-3)
    assert np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1).sum() == pytest.approx(2 * np.pi, rel=1e-3)


@given(count=st.integers(1, 20), seed=st.integers(0, 99))
def test_voronoi_cells_tile_the_box_and_belong_to_their_nearest_site(count, seed):
    random = np.random.default_rng(seed)
    sites, offsets = random.normal(size=(count, 2)), random.uniform(0, 1, count)
    cells = {unit: cell for unit, cell in enumerate(voronoi(sites, offsets, BOX)) if len(cell)}
    assert sum(ConvexHull(cell).volume for cell in cells.values()) == pytest.approx(12)
    for unit, cell in cells.items():
        assert (np.square(sites - cell.mean(axis=0)).sum(axis=1) + offsets).argmin() == unit


def test_the_default_slice_is_through_the_principal_components(start):
    run = start(data={"source": "wine"})
    assert_allclose(
        np.abs(plane.plane_of(run.model).project(run.x_train)), np.abs(PCA(2).fit_transform(run.x_train))
    )


def test_a_slice_through_two_features_holds_the_others_at_their_means(start):
    run = start(data={"source": "iris", "standardize": False})
    expected = run.x_train.mean(axis=0)
    expected[[3, 1]] = 7, 9
    assert_allclose(plane.plane_of(run.model, (3, 1)).inputs(run.model, np.array([[7.0, 9]]))[0], expected)


def test_the_boundary_of_many_classes_runs_where_the_top_two_tie(start):
    run = start(data={"source": "blobs", "classes": 5})
    run.train(100)
    predictor = plane.network_predictor(run.model, run.values)
    sampled = plane.sample_plane(run.model, predictor, plane.plane_of(run.model), BOX, 150)
    points = sampled.boundary().reshape(-1, 2)
    outputs = np.sort(predict(run.model, run.values, points))
    assert np.median(outputs[:, -1] - outputs[:, -2]) < 1e-3


@pytest.mark.parametrize("output", ["sigmoid", "linear"])
def test_a_network_and_its_bare_outputs_both_put_the_boundary_at_one_half(start, output):
    run = start(data={"source": "moons"}, network={"output": output})
    run.train(30)
    model, outputs = run.model, lambda x: predict(run.model, run.values, x)
    for predictor in (plane.network_predictor(model, run.values), plane.output_predictor(model, outputs)):
        points = plane.sample_plane(model, predictor, plane.plane_of(model), BOX, 150).boundary()
        assert len(points) > 100
        assert_allclose(outputs(points.reshape(-1, 2)), 0.5, atol=1e-2)
