"""Receptive fields, edge detectors and the sentences about feature maps."""

import numpy as np
import pytest
import torch

from simulator import Experiment, Run
from simulator.analysis import filters
from simulator.analysis.feature_maps import receptive_field
from simulator.analysis.map_narration import narrate_field
from simulator.analysis.narration import narrate
from simulator.base.errors import StudioError
from simulator.training.cursor import Places

SAME = {"kind": "conv", "filters": 4, "padding": "same"}
POOL = {"kind": "max_pool"}


def digits(*hidden, source="digits", **network):
    return Run(
        Experiment.from_dict({"data": {"source": source}, "network": {"hidden": list(hidden), **network}})
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_receptive_field_is_where_pytorch_finds_a_gradient(seed):
    random = np.random.default_rng(seed)
    first, second = (
        {"kind": "conv", "filters": 2, "size": int(size), "stride": int(stride), "padding": int(padding)}
        for size, stride, padding in random.integers((1, 1, 0), (4, 3, 2), (2, 3))
    )
    run = digits(first, {"kind": "average_pool"}, second, source="shifted_digits", activation="linear")
    wiring = run.model.network.wiring
    group = wiring.group(2)
    twin = run.to_torch()
    maps = twin[: [type(each).__name__ for each in twin].index("Flatten")]
    for cell in random.choice(group.size, 5):
        x = torch.ones(1, 1, 14, 14, dtype=torch.float64, requires_grad=True)
        maps(x).flatten()[cell].backward()
        field = receptive_field(wiring, group, cell)[wiring.groups[0]]
        found = {(i, j) for rows in field.rows for i in rows for across in field.columns for j in across}
        assert found == set(map(tuple, x.grad[0, 0].nonzero().tolist()))


def test_a_pool_keeps_to_its_own_map_and_a_filter_reads_them_all():
    wiring = digits(SAME, POOL, SAME).model.network.wiring
    assert receptive_field(wiring, wiring.group(1), 2 * 16)[wiring.group(0)].channels == (2,)
    assert receptive_field(wiring, wiring.group(2), 0)[wiring.group(0)].channels == (0, 1, 2, 3)
    assert narrate_field(wiring, wiring.group(1), 16 + 4) == (
        "Row 2, column 1 of map 2 sees rows 2–5 and columns 1–3 of the input."
    )


def test_the_sentence_says_where_the_filter_lies_and_which_cell_won():
    run = digits(SAME, POOL)

    def sentence_after(steps):
        for _ in range(steps):
            run.step("neuron")
        return narrate(run.snapshot(), 0, "neuron")

    assert sentence_after(3 * 64 + 12) == (
        "Filter 4 lies over row 2, column 4. The same 9 weights are used at all 64 places."
    )
    unpadded = digits({"kind": "conv", "filters": 1})
    unpadded.step("neuron")
    assert narrate(unpadded.snapshot(), 0, "neuron").startswith("Filter 1 lies over rows 1–3, columns 1–3.")
    sentence = sentence_after(52 + 6)  # the pool's row 2, column 2
    window = run.snapshot().trace.workspace.plane(0, "a")[0, 0, 2:4, 2:4]
    row, column = np.argwhere(window == window.max())[0] + 3
    assert sentence.endswith(f"{window.max():.4f}, at row {row}, column {column}.")


@pytest.mark.parametrize("grain", ["neuron", "layer", "phase"])
def test_every_place_has_a_sentence(grain):
    even = {"kind": "conv", "filters": 2, "size": 2, "stride": 3, "padding": 2, "batch_norm": True}
    run = digits(even, {"kind": "average_pool"}, POOL, 3, silenced=[[0, 1]], dropout=0.2)
    for cursor in Places(run.model).stops(grain):
        run.cursor = cursor
        assert narrate(run.snapshot(), 0, grain).endswith(".")


def test_a_vertical_detector_answers_to_vertical_edges_alone_and_is_one_undo():
    run = digits({"kind": "conv", "filters": 2})
    run.train(1)
    before = run.values.copy()
    filters.set_edge_detector(run, 0, 1, "vertical")
    picture = torch.zeros(1, 1, 8, 8, dtype=torch.float64)
    picture[..., :4] = 1
    convolution = run.to_torch()[0]
    assert convolution(picture)[0, 1, 0].tolist() == [0, 0, 3, 3, 0, 0]
    assert not convolution(picture.mT)[0, 1].any()
    run.undo()
    assert np.array_equal(run.values, before)
    with pytest.raises(StudioError, match="at least 2 × 2"):
        filters.edge_detector("vertical", (1, 1, 1))


def test_a_frozen_filter_stays_while_the_others_learn():
    run = digits(SAME)
    filters.toggle_frozen_filter(run, 0, 2)
    before = run.to_torch()[0]
    run.train(1)
    after = run.to_torch()[0]
    moved = (after.weight != before.weight).flatten(1).any(1) | (after.bias != before.bias)
    assert moved.tolist() == [True, True, False, True]
    filters.toggle_frozen_filter(run, 0, 2)
    assert not run.experiment.value("network.frozen")
