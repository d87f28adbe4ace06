from dataclasses import replace

import numpy as np
import pytest

from simulator import Run

CONVOLUTION = [{"kind": "conv", "filters": 2}]


def test_digits_go_from_0_to_1_for_dense_and_convolutional_networks_alike(start):
    run = start(data={"source": "digits"})
    for _ in range(2):
        model = run.model
        assert np.array_equal(model.train.x, model.dataset.x[model.train.rows] / 16)
        assert model.scaling_name == "scaled 0 to 1"
        run.change({"network.hidden": CONVOLUTION})


def test_each_channel_is_scaled_by_its_own_training_rows(start):
    x = [[2, 4, 7, 7, -1, 0], [6, 10, 7, 7, 1, 0], [18, 2, 8, 7, 3, -3]]
    data = {"x": x, "y": [0, 1, 0], "shape": [3, 1, 2], "standardize": True, "held_out_rows": [2]}
    parts = start(data=data, network={"hidden": []}).model.parts
    assert parts["train"].x.tolist() == [[0, 0.25, 0, 0, 0, 0.5], [0.5, 1, 0, 0, 1, 0.5]]
    assert parts["held_out"].x.tolist() == [[2, 0, 1, 0, 2, -1]]


def test_a_run_with_each_pixel_standardized_keeps_that_scaling(start, tmp_path):
    model = start(data={"source": "digits"}).model
    mean = model.dataset.x[model.train.rows].mean(axis=0)
    Run(replace(model, preprocessing=replace(model.preprocessing, mean=mean))).save(tmp_path / "old.bprun")
    opened = Run.open(tmp_path / "old.bprun").model
    for each in (opened, opened.without_held_out().with_held_out()):
        assert each.train.x.mean(axis=0) == pytest.approx(np.zeros(64))
        assert each.scaling_name == "standardized"
        assert "held_out" in each.parts


def test_filters_are_not_kept_for_pictures_of_another_shape(start):
    x = np.random.default_rng(0).random((4, 12)).tolist()
    data = {"x": x, "y": [0, 1, 0, 1], "shape": [3, 4], "keep_weights": True}
    run = start(data=data, network={"hidden": CONVOLUTION})
    run.train(1)
    assert "pictures of another shape" in run.change({"data.shape": [4, 3]})
