"""Random networks of feature maps, at random places and sizes, are drawn within their room."""

import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from simulator import Experiment, Run
from simulator.base.errors import StudioError
from simulator.training.cursor import Places
from widgets.controls.theme import theme
from widgets.features.network.maps.scene import MapsScene
from widgets.features.network.tensors.cells import CellGrid
from widgets.features.network.tensors.pages import Pages
from widgets.features.network.tensors.shown_pass import ShownPass
from widgets.session.view_state import Selection, ViewState


def random_run(random):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    def layer():
        sizes = {"size": pick(1, 2, 3), "stride": pick(1, 1, 2)}
        filters = {"kind": "conv", "filters": pick(1, 3, 20), "padding": pick(0, 2, "same"), **sizes}
        return pick(filters, filters, {"kind": pick("max_pool", "average_pool"), **sizes})

    shape = [pick(1, 2, 3), pick(4, 9), pick(5, 8)]
    rows = random.random((30, np.prod(shape)))
    data = {
        "source": "points",
        "x": rows.tolist(),
        "y": (np.arange(30) % pick(2, 3)).tolist(),
        "shape": shape,
    }
    while True:
        hidden = [layer() for _ in range(pick(1, 2, 5))] + pick([], [7], [300, 1])
        try:
            return Run(Experiment.from_dict({"data": data, "network": {"hidden": hidden}}))
        except StudioError:
            continue


@pytest.mark.parametrize("seed", range(12))
def test_every_grid_is_within_the_room_and_picks_its_own_cells(qapp, seed):
    theme.choose()
    random = np.random.default_rng(seed)
    run, pages = random_run(random), Pages()
    network = run.model.network
    image = QImage(900, 500, QImage.Format_RGB32)
    for _ in range(12):
        grain = random.choice(["neuron", "layer", "phase"])
        run.cursor = int(random.choice(Places(run.model).stops(grain)))
        group = network.wiring.groups[random.integers(len(network.wiring.groups))]
        selections = (
            Selection(unit=(group.layer, int(random.integers(group.size)))),
            Selection(parameter=int(random.integers(network.parameter_count))),
        )
        view_state = ViewState(run.snapshot(), selections[random.integers(2)], False, grain)
        room = QRectF(0, 0, random.integers(330, 900), random.integers(130, 500))
        parts = MapsScene(ShownPass(view_state, "weights")).arrange(room, pages)
        with QPainter(image) as painter:
            for part in parts:
                part.paint(painter)
        grids = [each for each in parts if isinstance(each, CellGrid)]
        assert grids
        for grid in grids:
            assert room.contains(grid.box)
            assert (
                grid.box_of(grid.pick_at(grid.box.center()))
                .adjusted(-1, -1, 1, 1)
                .contains(grid.box.center())
            )
