"""Worked solutions of networks on pictures and sequences."""

import re

import pytest

from simulator.base.errors import StudioError
from simulator.export.solution.latex import as_latex
from simulator.export.solution.limits import check_size
from simulator.export.solution.markdown import as_markdown
from simulator.export.solution.sheets import question_sheets
from simulator.export.solution.worked import worked_solution
from simulator.training.cursor import Places
from tests.simulator.export.shaped_experiments import conv, on_pictures, on_sequences, on_series, on_text
from tests.simulator.export.solution.printed import check_adds_up
from tests.simulator.export.solution.test_worked import NOTATIONS, check_numbers

ONE = {"batch_size": 1, "optimizer": "sgd"}
EMBEDDING = {"kind": "embedding", "size": 2, "positions": True}
POOLED = [conv(2, size=2, padding="same"), {"kind": "max_pool"}, conv(1, size=1), {"kind": "average_pool"}]
SMALL = {
    "rnn": on_sequences("recall", [{"kind": "rnn", "units": 2}], {"batch_size": 2}, 3),
    "lstm": on_sequences("reverse", [{"kind": "lstm", "units": 2}], ONE, 3),
    "heads": on_sequences("recall", [EMBEDDING, {"kind": "attention", "heads": 2}], ONE, 3),
    "dense on symbols": on_sequences("recall", [2], ONE, 2),
    "causal block": on_text([EMBEDDING | {"size": 3}, {"kind": "transformer", "units": 2}])
    | {"training": ONE},
    "forecast": on_series([{"kind": "rnn", "units": 1}], **ONE),
    "pools": on_pictures(POOLED, ONE, (2, 4, 4)),
    "batch norm, dropout": on_pictures(
        [{"kind": "max_pool"}, conv(size=2, batch_norm=True, dropout=0.3)], {"batch_size": 2}, (1, 6, 6)
    ),
}


@pytest.mark.parametrize("name", SMALL)
def test_it_adds_up_as_printed_ends_in_the_engines_weights_and_follows_the_cursor(start, name):
    run = start(**SMALL[name], notation=NOTATIONS[len(name) % 4])
    run.seek(2)
    solution, answers = check_numbers(run)
    assert len(answers) == len(run.parameters)
    places = Places(run.model)
    anchored = {line.anchor.place for line in solution.lines() if line.anchor}
    has_no_error = {0} if name.startswith("batch norm") else set()  # a pool on the input
    for place in map(places.__getitem__, range(1, len(places))):
        assert place in anchored or (place.phase == "backward" and place.layer in has_no_error)


def test_each_cell_is_named_and_holds_the_engines_number(start):
    run = start(**SMALL["lstm"])
    workspace = run.snapshot().trace.workspace
    lines = [line for line in worked_solution(run.snapshot()).lines() if line.items[0] == "cell 2 at step 3"]
    forward, backward = (float(line.items[-1].result.replace("−", "-")) for line in lines)
    assert forward == pytest.approx(workspace.plane(0, "c[2]")[0, 1], rel=6e-3)
    assert backward == pytest.approx(workspace.plane(0, "dc[2]")[0, 1], rel=6e-3)


def test_a_one_hot_input_leaves_one_product(start):
    run = start(**SMALL["lstm"])
    first = next(line for line in worked_solution(run.snapshot()).lines() if line.anchor).items[1]
    symbol = int(run.model.train.x[run.snapshot().trace.batch[0], 0])
    weight, _ = re.fullmatch(r"(\S+) × 1 \+ (\S+)", first.working[0]).groups()
    table = run.model.network.layers[0].blocks["input"].of(run.values)
    assert float(weight.replace("−", "-")) == pytest.approx(table[symbol, 0], abs=1e-4)


def test_a_texts_symbols_stay_text(start):
    latex = as_latex(worked_solution(start(**SMALL["causal block"]).snapshot()))
    assert r"symbol \# " in latex and r"symbol \{ " in latex and r"symbol \texttt{\char92}" in latex
    assert not re.search(r"symbol [#}]", latex)


@pytest.mark.parametrize("name", ["rnn", "pools"])
def test_question_sheets_keep_symbols_whole_and_their_key_adds_up(start, name):
    assert check_adds_up(as_markdown(question_sheets(start(**SMALL[name]).snapshot(), 2, 2))) > 100


@pytest.mark.parametrize("source", ["recall", "reverse", "grammar", "shifted_digits"])
def test_a_refusal_names_changes_that_are_enough(start, source):
    run = start(data={"source": source})
    with pytest.raises(StudioError, match=r"Try training.batch_size = 1, .* 2 \w+ in each layer") as refusal:
        check_size(run.model)
    is_sequence = "data.length = 3" in str(refusal.value)
    assert is_sequence or "such as the digits" in str(refusal.value)
    hidden = [
        {
            "kind": kind.name,
            **kind.model_dump(exclude_none=True),
            **({kind.width_key: 2} if kind.width_key else {}),
        }
        for kind in (layer.settings for layer in run.model.network.layers[:-1])
    ]
    data = {"source": source, "length": 3, "rows": 30} if is_sequence else {"source": "digits"}
    check_size(start(data=data, network={"hidden": hidden}, training={"batch_size": 1}).model)
