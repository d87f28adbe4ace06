import pytest

from simulator import Experiment, StudioError
from simulator.analysis.variants import typed_values, values_text
from tests.kinds_of_experiment import SHAPED_KINDS


def as_read(hidden):
    return Experiment.from_dict({"network": {"hidden": hidden}}).network.hidden


def test_networks_are_shown_in_few_words_and_can_be_typed_back():
    networks = [each["network"]["hidden"] for each in SHAPED_KINDS.values()]
    networks.append([{"kind": "dense", "units": 3, "activation": "x*sigmoid(x)"}, 2])
    text = values_text(networks)
    assert "(lstm 3, gru 3, rnn 3), (embedding 4 positions=on, transformer 5 heads=2)" in text
    for shown in (text, values_text(map(as_read, networks))):
        assert list(map(as_read, typed_values("network.hidden", shown))) == list(map(as_read, networks))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(rnn 4, ltsm 4)", 'Did you mean "lstm"'),
        ("(rnn 4 5)", '"5" does not fit'),
        ("(lstm gates=2)", "gate_bias"),
    ],
)
def test_a_mistyped_layer_is_named(text, message):
    with pytest.raises(StudioError, match=message):
        typed_values("network.hidden", text)
