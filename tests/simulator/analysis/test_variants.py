import pytest

from simulator.analysis.generalisation.candidates import candidate, variable_keys
from simulator.analysis.variants import suggested_values, typed_values, values_text


@pytest.mark.parametrize(
    ("key", "text", "values"),
    [
        ("network.hidden", "(8), (64, 64),  (128, 64, 32)", [[8], [64, 64], [128, 64, 32]]),
        ("network.hidden", "(8),(64,64),()", [[8], [64, 64], []]),
        ("network.hidden", "2, 8", [[2], [8]]),
        ("network.hidden", "8; 64, 64", [[8], [64, 64]]),
        ("network.hidden", "2 to 8 in 4", [[2], [4], [6], [8]]),
        ("network.activation", "tanh, leaky ReLU", ["tanh", "leaky_relu"]),
        ("training.weight_decay", "0,0.01", [0, 0.01]),
        ("training.weight_decay", "0; 0,01", [0, 0.01]),
        ("training.epochs", "100, 1,000", [100, 1000]),
        ("training.learning_rate", "0.001 to 1 in 4", [0.001, 0.01, 0.1, 1]),
        ("network.dropout", "0 to 0.4", [0, 0.1, 0.2, 0.3, 0.4]),
        ("training.batch_size", "8, full", [8, "full"]),
        ("training.batch_size", "8 32", [8, 32]),
        ("training.weight_decay", "0, 0.01,", [0, 0.01]),
        ("data.target", "time to failure, mass (g)", ["time to failure", "mass (g)"]),
    ],
)
def test_values_are_read_as_people_type_them(key, text, values):
    assert typed_values(key, text) == values


@pytest.mark.parametrize("source", ["moons", "iris", "curve"])
def test_every_offered_setting_suggests_values_that_work_and_read_back(start, source):
    model = start(data={"source": source}, training={"optimizer": "adam", "early_stopping": True}).model
    for key in variable_keys(model):
        values = suggested_values(key, model)
        assert len(values) > 1 and typed_values(key, values_text(values)) == values, key
        assert [candidate(model, {key: value}).changes[key] for value in values] == values
