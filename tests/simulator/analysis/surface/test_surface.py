import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from simulator.analysis.surface.bowl import critical_rate
from simulator.analysis.surface.chart import SurfaceCache, segments_near
from simulator.analysis.surface.landscape import start_from
from simulator.base.errors import StudioError
from simulator.base.geometry import Bounds, grid

MOONS = {"source": "moons", "rows": 60}


@pytest.fixture(scope="module")
def line(start, reference):
    case = reference("line_descent")
    network = {"hidden": [], "start": [{"weights": [[-1.5]], "biases": [2.0]}]}

    def changed(**changes):
        run = start(data={"x": case["x"], "y": case["y"]}, network=network)
        run.change({key.replace("__", "."): value for key, value in changes.items()})
        return run

    return changed


def charted(run, pair=None, rivals=(), **options):
    cache, snapshot = SurfaceCache((8, 20, 48, 100)), run.snapshot()
    others = dict(enumerate(each.snapshot() for each in rivals))
    while (chart := cache.chart(snapshot, pair, others, **options)).share < 1:
        pass
    return chart


def torch_loss(run, parameters):
    import torch

    twin = run.copy()
    twin.set_values(range(len(parameters)), parameters)
    logits = twin.to_torch()(torch.tensor(run.x_train))[:, 0]
    targets = torch.tensor(run.y_train, dtype=torch.float64)
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, targets).item()


def test_a_lines_heights_are_its_mean_squared_errors(line, reference):
    x, y = (np.array(reference("line_descent")[key]) for key in "xy")
    chart = charted(line(), (0, 1))
    w, b = grid(chart.plane.bounds, 100).T[..., None]
    assert_allclose(chart.loss_grid.heights.ravel(), np.square(w * x + b - y).mean(axis=1), rtol=1e-12)
    assert (
        10**chart.loss_grid.low
        <= chart.loss_grid.heights.min()
        < chart.loss_grid.heights.max()
        <= 10**chart.loss_grid.high
    )
    assert_allclose(chart.bottom, np.polyfit(x, y, 1), rtol=1e-10)
    errors = -1.5 * x + 2 - y
    assert_allclose(chart.slope, [2 * (errors * x).mean(), 2 * errors.mean()], rtol=1e-8)
    assert chart.slice_losses is None


def test_the_four_reference_paths_lie_on_the_surface(line, reference):
    case = reference("line_descent")
    x, y = np.array(case["x"]), np.array(case["y"])
    runs = [line(training__learning_rate=each["learning_rate"]) for each in case["runs"]]
    for run in runs:
        run.train(30)
    chart = charted(runs[0], (0, 1), runs)
    for rival, expected in zip(chart.rivals.values(), case["runs"], strict=True):
        path = [np.array([-1.5, 2.0])]
        for _ in range(30):
            errors = path[-1][0] * x + path[-1][1] - y
            path.append(path[-1] - expected["learning_rate"] * 2 * np.array([errors @ x, errors.sum()]) / 40)
        assert_allclose(chart.plane.project(rival.values), path, rtol=1e-9)
        assert_allclose(
            [*path[-1], rival.losses[-1]], [expected[key] for key in ("w", "b", "loss")], rtol=1e-9
        )
    assert chart.plane.bounds.top < 10  # the diverging path does not take the view with it
    assert critical_rate(runs[0].model) == pytest.approx(case["critical_learning_rate"], rel=1e-9)


@given(
    decay=st.sampled_from([0.0, 0.4]),
    loss=st.sampled_from(["squared_error", "half_squared_error"]),
    bias=st.booleans(),
    frozen=st.sets(st.integers(0, 1), max_size=1),
    classes=st.sampled_from([2, 3]),
)
def test_descent_settles_just_below_the_critical_rate_and_diverges_just_above(
    start, decay, loss, bias, frozen, classes
):
    run = start(
        data={"source": "blobs", "classes": classes, "rows": 30, "standardize": False},
        network={"hidden": [], "output": "linear", "bias": bias, "frozen": list(frozen), "dropout": 0.5},
        training={"loss": loss, "weight_decay": decay},
    )
    critical, sizes = critical_rate(run.model), []
    for factor in (0.995, 1.005):
        twin = run.copy()
        twin.change({"training.learning_rate": factor * critical})
        twin.train(3000)
        sizes.append(np.abs(twin.parameters).max())
    assert sizes[0] < 100
    assert sizes[1] > 1e6


@pytest.mark.parametrize(
    "changes",
    [
        {"training__optimizer": "adam"},
        {"training__optimizer": "momentum"},
        {"training__momentum": 0.5},
        {"training__batch_size": 39},
        {"training__input_noise": 0.1},
        {"training__l1": 0.1},
        {"network__hidden": [2], "network__activation": "linear"},
        {"network__output": "sigmoid", "data__y": [0.5] * 40},
        {"network__frozen": [0, 1]},
    ],
)
def test_only_plain_full_batch_descent_on_a_bowl_has_a_critical_rate(line, changes):
    assert critical_rate(line(**changes).model) is None


@pytest.mark.parametrize("pair", [None, (3, 20)])
@pytest.mark.parametrize("network", [{}, {"batch_norm": True, "dropout": 0.3}])
def test_a_slices_heights_and_the_paths_real_losses_equal_pytorchs(start, pair, network):
    run = start(data=MOONS, network=network, training={"weight_decay": 0.01})
    run.train(40)
    chart, count = charted(run, pair), len(run.parameters)
    assert_allclose(chart.plane.lift(chart.plane.project(run.values)), run.values, atol=1e-12)
    for at in (0, 137, 9_999):
        values = chart.plane.lift(grid(chart.plane.bounds, 100)[at])
        assert chart.loss_grid.heights.flat[at] == pytest.approx(torch_loss(run, values[:count]), rel=1e-10)
    assert chart.slice_losses[1][-1] == pytest.approx(chart.path.losses[-1])
    assert chart.slice_losses[1][0] != pytest.approx(chart.path.losses[0], rel=1e-3)
    run.seek(7)
    assert chart.path.losses[7] == pytest.approx(torch_loss(run, run.parameters), rel=1e-10)


def test_principal_directions_are_the_paths_singular_vectors(start):
    run = start(data=MOONS)
    run.train(60)
    chart = charted(run)
    directions = np.linalg.svd(chart.path.values - chart.path.values.mean(axis=0))[2][:2]
    assert_allclose(np.abs(chart.plane.basis @ directions.T), np.eye(2), atol=1e-7)
    assert_allclose(chart.slope, chart.plane.basis @ run.snapshot().trace.gradient, atol=1e-8)


@pytest.mark.parametrize("init", ["xavier", "zeros"])
@pytest.mark.parametrize("updates", [0, 1, 2])
def test_a_path_too_short_for_two_directions_still_gets_a_plane(start, init, updates):
    run = start(data={"source": "xor"}, network={"init": init})
    run.train(updates)
    plane = charted(run).plane
    assert_allclose(plane.basis @ plane.basis.T, np.eye(2), atol=1e-9)
    assert sum("principal" in label for label in plane.labels) == (updates if init == "xavier" else 0)


def test_the_first_picture_is_coarse_and_later_ones_finer(start):
    cache, snapshot, sides = SurfaceCache((8, 20, 48, 100)), start(data=MOONS).snapshot(), [0]
    while sides[-1] < 100:
        loss_grid = cache.chart(snapshot, None, {}).loss_grid
        sides.append(len(loss_grid.heights) if loss_grid else 0)
    assert sides == sorted(sides)
    assert sides[1] < 100


def test_a_rival_of_another_shape_is_left_out_and_one_of_other_data_is_not_called_real(line):
    run, rivals = line(), [line(network__hidden=[2]), line(data__standardize=True)]
    chart = charted(run, (0, 1), rivals)
    assert list(chart.rivals) == [1]
    assert chart.slice_losses is not None


@pytest.mark.parametrize("pair", [None, (0, 1)])
def test_a_diverged_run_still_has_a_chart(start, pair):
    run = start(data={"source": "xor"}, network={"output": "linear"}, training={"learning_rate": 50.0})
    run.train(1000)
    assert run.stop.kind == "diverged"
    chart = charted(run, pair)
    assert np.isfinite(chart.loss_grid.levels).all()
    assert (
        np.abs(segments_near(chart.plane.project(chart.path.values), chart.plane.bounds)).max(initial=0) < 1e6
    )


def test_a_step_that_is_cut_short_keeps_its_direction():
    steps = segments_near(np.array([[0.0, 0.0], [3e9, 4e9], [-1e12, 0.0]]), Bounds(-1, 1, -1, 1))
    assert_allclose(steps, [[[0, 0], [90, 120]]])


def test_a_new_start_outlasts_a_reset(start):
    run = start(data=MOONS)
    moved = run.values + 0.25
    start_from(run, moved)
    run.train(3)
    run.reset()
    assert_array_equal(run.values, moved)


@pytest.mark.parametrize("pair", [(1, 1), (0, 2)])
def test_a_slice_needs_two_parameters_that_exist(line, pair):
    with pytest.raises(StudioError, match="parameter"):
        charted(line(), pair)


def test_rounding_is_not_shown_as_a_slope(line):
    run = line(training__learning_rate=0.5)
    run.train(200)
    assert_array_equal(charted(run, (0, 1)).slope, [0, 0])
