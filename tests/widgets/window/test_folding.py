from itertools import combinations, product
from typing import get_args

import pytest

from widgets.panel.kinds import Area
from widgets.window.folding import COLUMNS, GAP, Folding

AREAS = get_args(Area)


def folded(width, height, areas=AREAS, **kind):
    folding = Folding(areas, **kind)
    folding.fit(width, height)
    return {area: host for area, host in folding.hosts.items() if host != area}


def test_cards_fold_in_the_order_that_the_manual_states():
    assert folded(1340, 600) == {}
    assert folded(1340, 520) == {"bottom_right": "middle_right"}
    assert folded(1340, 400) == {"bottom": "top_right", "bottom_right": "middle_right"}
    assert folded(800, 600) == {"top_left": "top_right", "bottom_left": "top_right"}
    assert folded(800, 600, lesson=True) == dict.fromkeys(COLUMNS[2], "centre")
    assert folded(600, 300, lesson=True) == {area: "centre" for area in AREAS if area != "centre"}


@pytest.mark.parametrize("kind", [{}, {"lesson": True}, {"exercise": True}])
def test_any_set_of_cards_fits_any_room_that_holds_one(kind):
    subsets = [each for count in range(1, 8) for each in combinations(AREAS, count)]
    for areas, width, height in product(subsets, (560, 640, 940, 1400), (290, 390, 500, 800)):
        folding = Folding(areas, **kind)
        folding.fit(width, height)
        cards = set(folding.hosts.values())
        columns = [[folding.least_size(card) for card in column if card in cards] for column in COLUMNS]
        assert set(folding.hosts) == set(areas)
        assert sum(max(wide for wide, _ in each) + GAP for each in columns if each) <= width + GAP
        assert all(sum(tall + GAP for _, tall in each) <= height + GAP for each in columns)
