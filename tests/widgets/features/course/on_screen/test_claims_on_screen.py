"""Each claim agrees with the visible panels while its words are on screen.

A sample runs by default. TESTS=all in the environment takes every lesson, and -k then picks among them.
"""

import re

import pytest

from simulator.lessons import course
from tests.sampling import EVERY_CASE
from tests.widgets.features.course.on_screen.faults import faults_on_screen

SIZE = (1366, 740)  # what a screen of 1366 × 768 leaves under a title bar

# The claim of a million is true of the run that it names, but the card shows it beside another.
PLANTED = """
seed = 1
data = { rows = 40 }
network = { hidden = [4, 4, 4, 4, 4, 4, 4, 4, 4, 4], activation = "sigmoid" }
training = { epochs = 2, learning_rate = 0.001 }

[lesson]
format = 2
title = "Planted faults"
panels = ["network", "gradient_flow"]
controls = []
text = "See **Confusion**. The first layer's δ is 12 times smaller."
claims = [{ says = "12 times smaller", measure = "error_ratio" }]

[[lesson.tasks]]
kind = "try"
title = "Train"
text = "[Train without bends](try:network.activation = 'linear', network.init = 'he')."
check = { above.epoch = 2 }
result = "The first layer's δ is over a million times smaller. The held-out rows are mixed up."
claims = [
  { says = "over a million times smaller", measure = "error_ratio", setup = "start", above = 1e6 },
  { says = "mixed up", measure = "most_confused", below = 1 },
]
"""


@pytest.mark.parametrize("name", course.names() if EVERY_CASE else ["by-hand"])
def test_the_panels_bear_out_every_claim(studio, name):
    found = faults_on_screen(studio(size=SIZE, first_screen=True), name)
    assert not found, "\n".join(found)


def test_a_claim_that_a_panel_contradicts_or_no_panel_shows_is_found(studio, tmp_path):
    (path := tmp_path / "planted.toml").write_text(PLANTED, encoding="utf-8")
    found = faults_on_screen(studio(size=SIZE, first_screen=True), str(path))
    assert [re.sub(r"δ is [\d.,]+", "δ is N", each) for each in found] == [
        'lesson: it says "12 times smaller", but gradient_flow says "δ is N times smaller".',
        "lesson: it names Confusion, which has no tab.",
        'task 1, at its tick: it says "over a million times smaller", '
        'but gradient_flow says "δ is N times larger".',
        'task 1, at its tick: it says "mixed up", but nothing on screen shows its most_confused '
        "(looked in confusion).",
    ]
