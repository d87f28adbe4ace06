import numpy as np
import pytest
import torch

from simulator import Experiment, Run, StudioError, answer_sequence, sample_text
from simulator.analysis.inspector.explanation import Subject, explain, subject_at
from simulator.analysis.sequences.forecasts import Forecasts
from simulator.analysis.sequences.typed import as_typed, read_typed
from simulator.training.outside_example import OutsideExample

TEXT = "the cat sat on the <b>mat</b>.\nthe café ate a rat. " * 12
SERIES = (100 + 20 * np.sin(np.arange(120) / 3) + np.arange(120) % 5).tolist()
POSITIONS = {"kind": "embedding", "size": 6, "positions": True}
NETWORKS = {
    "lstm": [{"kind": "lstm", "units": 6}],
    "transformer": [POSITIONS, {"kind": "transformer", "units": 8, "heads": 2}],
}


def trained(data, hidden=None, **sections):
    network = {} if hidden is None else {"hidden": hidden}
    run = Run(Experiment.from_dict({"data": data, "network": network, **sections}))
    run.train(epochs=2)
    return run


@pytest.fixture(scope="module", params=NETWORKS)
def writer(request):
    return trained({"text": TEXT, "length": 8}, NETWORKS[request.param])


@pytest.fixture(scope="module")
def forecaster():
    return trained({"x": SERIES, "task": "forecast", "length": 4}, NETWORKS["lstm"])


def twin_logits(run, text):
    """PyTorch's logits after a text. What follows it in the row is not what the program pads with."""
    symbols, length = run.model.dataset.symbols, run.model.dataset.sequence.length
    steps = [symbols.index(each) for each in text[-length:]]
    row = torch.tensor([steps + [len(symbols) - 1] * (length - len(steps))])
    return run.to_torch()(row)[0, len(steps) - 1].detach()


@pytest.mark.parametrize("prompt", ["t", "the c", "the cat ", "the cat sat on the <b>", "mat</b>.\n"])
def test_the_next_character_has_pytorchs_probabilities(writer, prompt):
    answer = answer_sequence(writer.snapshot(), prompt)
    ours = [answer.outputs[each] for each in writer.model.dataset.classes]
    np.testing.assert_allclose(ours, twin_logits(writer, prompt).softmax(0), atol=1e-12)
    assert answer.says == next(iter(answer.outputs)) == max(answer.outputs, key=answer.outputs.get)
    assert any("only the last 8" in each for each in answer.notes) == (len(prompt) > 8)


def test_signs_and_decomposed_accents_can_be_typed(writer):
    typed = read_typed(writer.model, "↵cafe\N{COMBINING ACUTE ACCENT}␣")
    assert as_typed(writer.model, typed.x) == "\ncafé "


def test_two_symbols_share_one_sigmoid():
    network = {"hidden": NETWORKS["lstm"], "output": "sigmoid"}
    run = trained({"text": "aabab" * 60, "length": 4}, network=network)
    of_b = float(twin_logits(run, "ab").sigmoid())
    assert answer_sequence(run.snapshot(), "ab").outputs == pytest.approx({"a": 1 - of_b, "b": of_b})
    drawn = [sample_text(run.snapshot(), "ab", 1, seed=seed) for seed in range(600)]
    assert drawn.count("b") / 600 == pytest.approx(of_b, abs=0.07)


def test_a_rare_character_is_said_to_share_a_symbol():
    run = Run(Experiment.from_dict({"data": {"text": "ab" * 400 + "".join(map(chr, range(0x4E00, 0x4E90)))}}))
    assert "Rare characters" in answer_sequence(run.snapshot(), "abz").notes[0]


@pytest.mark.parametrize(("source", "typed"), [("recall", "b,X y z"), ("reverse", "fa CD")])
def test_letters_get_pytorchs_answer(source, typed):
    run = trained({"source": source, "length": 4, "rows": 60})
    symbols = [each.lower() for each in run.model.dataset.symbols]
    row = [symbols.index(each) for each in typed.lower() if each.isalpha()]
    chances = (
        run.to_torch()(torch.tensor([row]))[0]
        .softmax(-1)
        .detach()
        .reshape(-1, len(run.model.dataset.classes))
    )
    answer = answer_sequence(run.snapshot(), typed)
    assert answer.says.split() == [run.model.dataset.classes[each] for each in chances.argmax(1)]
    np.testing.assert_allclose(
        list(answer.outputs.values())[: len(chances)], chances.max(1).values, atol=1e-12
    )


def test_a_forecast_is_pytorchs_in_the_datas_units(forecaster):
    targets = forecaster.model.dataset.y[forecaster.model.train.rows]
    window = (np.array([101, 99.5, 120, 111]) - targets.mean()) / targets.std()
    scaled = forecaster.to_torch()(torch.tensor(window).reshape(1, 4, 1)).item()
    for typed in (
        "101 99.5 120 111",
        "101,99.5,120,111",
        "−7; 101, 99.5, 1.2e2, 111,",
        [101, 99.5, 120, 111],
    ):
        answer = answer_sequence(forecaster.snapshot(), typed)
        assert answer.says == pytest.approx(scaled * targets.std() + targets.mean(), abs=1e-9)
    assert "far outside" in answer_sequence(forecaster.snapshot(), "1 2 3 4").notes[0]


@pytest.mark.parametrize(
    ("data", "typed", "reason"),
    [
        ({"text": TEXT}, "the Q", '"Q" is nowhere in the text'),
        ({"text": TEXT}, "", "at least one character"),
        ({"source": "grammar", "rows": 20}, "the do", 'does not know "do". Its words are: the a big'),
        ({"source": "sort", "rows": 20}, "ABC", "reads 6 letters, not 3. Add 3 more"),
        ({"source": "sort", "rows": 20}, "ABCDEFA", "reads 6 letters, not 7. Take 1 away"),
        ({"source": "recall", "rows": 20}, "A?", 'does not know "."'),
        ({"x": SERIES, "task": "forecast", "length": 3}, "1 2", "reads 3 numbers, not 2"),
        ({"x": SERIES, "task": "forecast", "length": 3}, "1,500 2 3", '"1,500" is not a number'),
        ({"x": SERIES, "task": "forecast", "length": 3}, "1 nan 3", '"nan" is not a number'),
        ({"x": SERIES, "task": "forecast", "length": 3}, "1 1e999 3", "too large"),
        ({"source": "moons"}, "1 2", "not sequences"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_reason(data, typed, reason):
    with pytest.raises(StudioError, match=reason):
        answer_sequence(Run(Experiment.from_dict({"data": data})).snapshot(), typed)


def test_the_arithmetic_of_a_short_prompt_keeps_to_its_own_steps(writer):
    snapshot = writer.snapshot()
    prompt = OutsideExample.of_probe(snapshot, tuple(read_typed(writer.model, "the").x))
    found = explain(snapshot, subject_at(snapshot, 0, snapshot.place, prompt), outside=prompt)
    assert "step 3" in found.title
    for block in writer.model.network.blocks:
        found = explain(snapshot, Subject(parameter=block.place.stop - 1), outside=prompt)
        is_own = any(f"step {step}" in found.title for step in (1, 2, 3)) or "padding" not in found.title
        assert is_own == (found.cell[1] < prompt.given_cells(found.cell[0]))
        assert is_own or block.layer == 0  # only a symbol or a position that was not typed


def test_a_sample_at_temperature_zero_is_pytorchs_likeliest_text(writer):
    text = "the"
    for _ in range(20):
        text += writer.model.dataset.symbols[twin_logits(writer, text).argmax()]
    assert "the" + sample_text(writer.snapshot(), "the", 20, temperature=0) == text


def test_samples_follow_the_softmax_at_their_temperature(writer):
    snapshot = writer.snapshot()
    drawn = [sample_text(snapshot, "the", 1, 0.5, seed) for seed in range(1000)]
    shares = [drawn.count(each) / 1000 for each in writer.model.dataset.symbols]
    np.testing.assert_allclose(shares, (twin_logits(writer, "the") / 0.5).softmax(0), atol=0.045)


def test_sampling_repeats_and_never_changes_the_run():
    hidden = [{"kind": "rnn", "units": 6}, {"units": 5, "dropout": 0.3}]
    sampled, untouched = (trained({"source": "grammar", "rows": 60}, hidden) for _ in range(2))
    for _ in range(3):
        snapshot = sampled.snapshot()
        sample = sample_text(snapshot, "The dog", 30)
        assert sample == sample_text(snapshot, "the dog", 30) != sample_text(snapshot, "the dog", 30, seed=77)
        assert len(sample.split()) == 30
        assert snapshot.values.tobytes() == untouched.values.tobytes()
        for run in (sampled, untouched):
            run.train(epochs=1)
    assert sampled.values.tobytes() == untouched.values.tobytes()


@pytest.mark.parametrize(
    "choice", [{"temperature": -1}, {"temperature": np.nan}, {"length": 0}, {"seed": -1}]
)
def test_a_sample_refuses_bad_choices(writer, choice):
    with pytest.raises(StudioError, match=next(iter(choice))):
        sample_text(writer.snapshot(), **choice)


def test_both_forecasts_have_their_errors_in_the_datas_units(forecaster):
    forecasts = Forecasts.of(forecaster.snapshot())
    assert forecasts.values.tolist() == SERIES
    for name, stretch in forecasts.stretches.items():
        assert stretch.error == pytest.approx(forecaster.metrics()[f"{name}_rmse"])
        assert stretch.last_value_error == pytest.approx(
            np.sqrt(np.mean(np.diff(SERIES)[stretch.rows + 3] ** 2))
        )


def test_predict_says_where_a_prompt_belongs(writer):
    with pytest.raises(StudioError, match=r"column for each step.*answer_sequence"):
        writer.predict(["the cat"])
