import math

import numpy as np
import pytest

from simulator import StudioError
from simulator.training.cursor import CursorPosition, Places


def test_each_stop_is_a_group_joined_by_the_weights_and_skips_on_the_tape(start, tied):
    wiring = start(network=tied).model.network.wiring
    assert [(each.name, each.size, each.activation) for each in wiring.groups[1:]] == [
        ("Hidden 1", 4, "tanh"),
        ("Hidden 2 projection", 3, "tanh"),
        ("Hidden 2", 3, "tanh"),
        ("Output", 1, "sigmoid"),
    ]
    place = wiring.groups.index
    assert [(place(c.source), place(c.target), c.weights.name, c.direct) for c in wiring.connections] == [
        (0, 1, "weights", True),
        (1, 2, "input weights", True),
        (2, 3, "tied weights", False),
        (3, 4, "weights", True),
    ]
    assert [tuple(map(place, each)) for each in wiring.skips] == [(2, 3)]


@pytest.mark.parametrize(
    ("network", "training", "bounds"),
    [
        ({"activation": "sigmoid", "batch_norm": True}, True, (0, 1)),
        ({"silenced": [[1, 0]]}, True, (-1, 1)),
        ({"dropout": 0.5}, False, (-1, 1)),
        ({"dropout": 0.5}, True, (-math.inf, math.inf)),
        ({"residual": True}, False, (-math.inf, math.inf)),
    ],
)
def test_outputs_keep_their_activations_bounds_unless_scaled_or_added_to(start, network, training, bounds):
    wiring = start(network={"hidden": [3, 3], **network}).model.network.wiring
    assert wiring.group(1).bounds(training=training) == bounds


def test_every_parameter_has_a_name_of_its_own(start, tied):
    network = start(network=tied).model.network
    names = [network.parameter_name(index) for index in range(network.parameter_count)]
    assert len(set(names)) == len(names)
    assert [names[block.start + 1] for block in network.layers[1].blocks.values()] == [
        "hidden 1 unit 1 → hidden 2 projection unit 2 (input weights)",
        "bias of hidden 2 projection unit 2",
        "hidden 2 gate 1 → hidden 2 unit 2 (tied weights)",
    ]


def test_starting_weights_are_given_block_by_block(start, tied):
    run = start(network=tied)
    run.train(5)
    given = run.model.experiment_starting_from(run.values)
    assert np.array_equal(run.model.restored(given).starting_values(), run.values)
    with pytest.raises(StudioError, match="must have 4 weight blocks, not 1"):
        start(network={**tied, "start": [{"weights": [[1]]}]})


def test_a_layer_that_applies_no_mask_refuses_to_be_silenced(start, tied):
    with pytest.raises(StudioError, match="units of hidden 2 cannot be silenced"):
        start(network={**tied, "silenced": [[1, 0]]})


def test_the_stops_of_one_layer_are_passed_one_after_the_other(start, tied):
    assert [CursorPosition("forward", 1, 0, stop=1).units_done("forward", 1, 3, at) for at in (0, 1)] == [
        3,
        1,
    ]
    assert [CursorPosition("backward", 1, 0, stop=1).units_done("backward", 1, 3, at) for at in (0, 1)] == [
        0,
        1,
    ]
    places = Places(start(network=tied).model)
    ends = [places[cursor] for cursor in places.stops("layer")]
    assert [(at.layer, at.stop) for at in ends if at.phase == "update"] == [(0, 0), (1, 0), (1, 1), (2, 0)]
