import tracemalloc

from simulator.training.cursor import CursorPosition, Places


def test_the_places_go_unit_by_unit_forwards_and_layer_by_layer_back(start):
    places = Places(start(network={"hidden": [2]}, competitive={"units": 1}).model)
    hidden, output = [(0, 0), (0, 1)], [(1, 0)]
    assert [places[at] for at in range(len(places))] == [
        CursorPosition("ready"),
        *(CursorPosition("forward", *unit) for unit in hidden + output),
        CursorPosition("loss"),
        *(CursorPosition("backward", *unit) for unit in output + hidden),
        *(CursorPosition("update", *unit) for unit in hidden + output),
        CursorPosition("distances", None, 0),
        CursorPosition("winner"),
        CursorPosition("move"),
    ]


def test_stepping_a_wide_network_makes_nothing_for_each_unit(start):
    run = start(network={"hidden": [512] * 8})
    tracemalloc.start()
    for grain in ("neuron", "layer", "phase"):
        run.step(grain)
        run.step_back(grain)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 512 * 8  # less than one pointer for each unit
