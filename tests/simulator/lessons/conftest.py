import tomllib

import pytest

from simulator.lessons.files import lesson_from

SMALL = """
[data]
source = "xor"

[network]
hidden = [4]

[training]
learning_rate = 0.5
epochs = 500

[lesson]
title = "Small"
text = "Go [faster](try:fast)."

[lesson.setups]
fast = { training.learning_rate = 2 }

[[lesson.tasks]]
kind = "try"
title = "Train"
check = { above.epoch = 10 }
"""


@pytest.fixture
def small_text():
    """A valid lesson's file, with some of its text replaced."""

    def changed(old="", new=""):
        assert old in SMALL
        return SMALL.replace(old, new, 1)

    return changed


@pytest.fixture
def small(small_text):
    return lambda old="", new="": lesson_from(tomllib.loads(small_text(old, new)), "small.toml")
