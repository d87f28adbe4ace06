import pytest

from simulator import Experiment
from simulator.base.errors import StudioError
from simulator.base.schema import settings_of
from simulator.settings.typed import from_text, typed_number

HIDDEN = settings_of(Experiment)["network.hidden"]


@pytest.mark.parametrize("text", ["8, 4", "8,4", "8-4", "8 - 4", "8 4", "[8; 4]"])
def test_layer_sizes_may_be_parted_in_many_ways(text):
    assert from_text(HIDDEN, text) == [8, 4]


@pytest.mark.parametrize("text", ["-5", "−5", "- 5", "8, -5", "8 -5", "8--5", "5-", "8/4", "1,024"])
def test_impossible_layer_sizes_are_refused_and_not_read_as_others(text):
    with pytest.raises(StudioError, match="hidden"):
        Experiment().changed({"network.hidden": from_text(HIDDEN, text)})


@pytest.mark.parametrize("text", ["1/0", "1/2/3", "1/", "1 1/2", "1e300/1e-300"])
def test_a_malformed_fraction_is_refused(text):
    with pytest.raises(StudioError, match="not a number"):
        typed_number(text)
