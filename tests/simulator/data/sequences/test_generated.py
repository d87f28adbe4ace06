import re

import numpy as np
import pytest

from simulator.analysis.sequences.sampling import sample_text
from simulator.analysis.sequences.typed import as_typed, read_typed
from simulator.base.errors import StudioError
from simulator.model.descriptions import data_summary
from simulator.model.evaluation import forward_pass

SOURCES = ("recall", "reverse", "sort", "grammar")
PHRASE = "(the|a)( big| small| old)?"
SOMEONE = f"{PHRASE} (boy|girl|cat|dog)"
SENTENCE = f"{SOMEONE} (sleeps|runs|sings|(sees|chases|likes) {SOMEONE}|(eats|bites) {PHRASE} (cake|pie|bun))"


def spelt(dataset, rows, joint=""):
    return [joint.join(dataset.symbols[int(index)] for index in row) for row in rows]


@pytest.mark.parametrize("source", SOURCES)
def test_there_are_as_many_rows_as_asked_for_and_none_comes_twice(start, source):
    model = start(data={"source": source, "rows": 800, "length": 5, "validation": 0.2}).model
    assert len(np.unique(np.vstack([part.x for part in model.parts.values()]), axis=0)) == 800
    assert len(model.dataset.x) == 800 and not model.dataset.notes


@pytest.mark.parametrize(("source", "possible"), [("recall", 64), ("sort", 216), ("grammar", 88)])
def test_short_sequences_run_out_and_a_note_says_so(start, source, possible):
    # Of the grammar: 2 articles, then 3 adjectives × 4 nouns, or 4 nouns × 8 verbs.
    dataset = start(data={"source": source, "length": 3}).model.dataset
    assert len(dataset.x) == possible
    assert dataset.notes[0].startswith(f"Only {possible} different sequences")
    assert not start(data={"source": source, "length": 3, "rows": possible}).model.dataset.notes


def test_the_targets_are_what_the_sources_are_named_for(start):
    recall, reverse, ordered = (
        start(data={"source": name, "rows": 50}).model.dataset for name in SOURCES[:3]
    )
    assert all(re.fullmatch("[A-D][w-z]{19}", row) for row in spelt(recall, recall.x))
    assert [recall.classes[int(each)] for each in recall.y] == [row[0] for row in spelt(recall, recall.x)]
    assert spelt(reverse, reverse.y) == [row[::-1] for row in spelt(reverse, reverse.x)]
    assert spelt(ordered, ordered.y) == ["".join(sorted(row)) for row in spelt(ordered, ordered.x)]


def test_the_grammar_makes_sentences_and_each_target_is_the_next_word(start):
    dataset = start(data={"source": "grammar", "rows": 200, "length": 30}).model.dataset
    np.testing.assert_array_equal(dataset.x[:, 1:], dataset.y[:, :-1])
    for row in spelt(dataset, dataset.x, " "):
        *whole, _ = row.split(" . ")
        assert len(whole) >= 3 and all(re.fullmatch(SENTENCE, each) for each in whole)


def test_the_automatic_network_seldom_slips_in_a_long_sample(start):
    run = start(seed=2, data={"source": "grammar"})
    run.train()
    *whole, _ = f"the {sample_text(run.snapshot(), 'the', 1000, temperature=0.8)}".split(" . ")
    assert np.mean([bool(re.fullmatch(SENTENCE, each)) for each in whole]) > 0.97


def test_a_long_prompt_is_read_from_the_start_of_a_sentence(start):
    model = start(data={"source": "grammar", "rows": 20}).model
    typed = read_typed(model, "the old dog chases a big cat . a boy eats the")
    assert as_typed(model, typed.x) == "a boy eats the" and "last 4 of these 12 words" in typed.notes[0]


@pytest.mark.parametrize("seed", range(3))
def test_training_gathers_the_grammars_words_by_class(start, seed):
    run = start(seed=seed, data={"source": "grammar", "rows": 1000})
    model, classes = run.model, np.array(run.model.dataset.sequence.symbol_classes)
    x = model.parts["held_out"].x

    def share_beside_a_classmate():
        states = forward_pass(model, run.values, x).plane(1, "a").reshape(*x.shape, -1)
        means = np.array([states[x == word].mean(axis=0) for word in range(len(classes))])
        distances = np.linalg.norm(means[:, None] - means, axis=-1) + np.diag([np.inf] * len(classes))
        return (classes[distances.argmin(axis=1)] == classes)[classes != "full stop"].mean()

    before = share_beside_a_classmate()
    run.train()
    assert before < 0.6 and share_beside_a_classmate() >= 0.95


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"data": {"rows": 50_001}}, "limited to 50,000"),
        ({"data": {"length": 257}}, "at most 256"),
        ({"data": {"task": "autoencoder"}}, 'cannot be "autoencoder" on sequences'),
        ({"data": {"task": "forecast"}}, "needs a table"),
        ({"data": {"task": "text"}}, "needs a text file"),
        ({"data": {"length": 2, "derived": ["squares"]}}, "these rows are sequences"),
        ({"data": {"length": 2, "added": [{"x": [0, 4]}]}}, "cannot be drawn on sequences"),
        ({"data": {"length": 4, "shape": [2, 2]}}, "no sequence"),
        ({"data": {}, "competitive": {}}, "these rows are symbols"),
    ],
)
def test_what_sequences_cannot_do_is_refused(start, sections, message):
    with pytest.raises(StudioError, match=message):
        start(**{**sections, "data": {"source": "recall", **sections["data"]}})


def test_a_change_of_source_gives_up_what_cannot_work_on_it_and_says_so(start):
    run = start(network={}, competitive={})
    assert run.change({"data.source": "sort"}).startswith("The competitive layer could not be kept.")
    run.change({"network.hidden": [{"kind": "lstm", "units": 3}]})
    with pytest.raises(StudioError, match="these rows are symbols"):
        run.change({"competitive": {}})
    assert run.change({"data.source": "xor"}).startswith(
        "The hidden layers could not be kept. Layer 1 (LSTM)"
    )
    assert (run.experiment.network.hidden, run.experiment.competitive) == ("auto", None)


@pytest.mark.parametrize(("source", "target"), [("recall", "first symbol"), ("sort", "sorted letters")])
def test_the_summary_says_what_is_to_be_learnt(start, source, target):
    assert data_summary(start(data={"source": source, "rows": 40}).model).startswith(
        f"Predicts the {target}."
    )
