import pytest

from simulator import Experiment
from simulator.analysis.variants import typed_values, values_text
from simulator.base.errors import StudioError
from simulator.base.schema import settings_of
from simulator.settings.hidden_layers import own_settings, retyped, width_or_kind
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


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("max(x, 0)", "max(x, 0)"),
        ("(x + 1) * (x - 1)", "(x + 1) * (x - 1)"),
        ("Leaky ReLU, max(min(x, 1), -1)", ["leaky_relu", "max(min(x, 1), -1)"]),
        ("[sin(x); (x + 1)^2]", ["sin(x)", "(x + 1)^2"]),
        ("max(x, 0", "max(x, 0"),
    ],
)
def test_commas_and_brackets_of_a_formula_do_not_part_the_layers(text, value):
    assert from_text(settings_of(Experiment)["network.activation"], text) == value


@pytest.mark.parametrize(
    "values",
    [
        ["x * 2 + sin(x)"],
        ["relu", "max(sin(x), 0)", ["(x + 1) * (x - 1)", "min(x, abs(x))"], "(x + 1) / (2 + x^2)"],
    ],
)
def test_formulas_to_sweep_are_read_back_as_they_are_shown(values):
    assert typed_values("network.activation", values_text(values)) == values


@pytest.mark.parametrize(
    ("widths", "place"),
    [([6, 7, 2], 1), ([9, 5, 4, 3], 2), ([5, 4, 3, 2], 1), ([4, 3], 0), ([5, 4], 1), ([5, 3], None)],
)
def test_retyping_the_widths_keeps_each_layers_own_settings(widths, place):
    network = {"hidden": [5, {"units": 4, "dropout": 0.2}, 3], "activation": ["tanh", "relu", "tanh"]}
    old = Experiment.from_dict({"network": network})
    new = old.changed(retyped(old.network.hidden, old.network.activation, widths)).network
    assert list(map(width_or_kind, new.hidden)) == widths
    for at, (layer, activation) in enumerate(zip(new.hidden, new.activation, strict=True)):
        assert (own_settings(layer), activation) == (
            ({"dropout": 0.2}, "relu") if at == place else ({}, "tanh")
        )


def test_a_range_of_huge_numbers_is_read_or_refused():
    assert typed_values("training.epochs", "1 to 1e22 in 3")[1] == pytest.approx(1e11)
    with pytest.raises(StudioError, match="too wide"):
        typed_values("training.epochs", "1e308 to -1e308")
