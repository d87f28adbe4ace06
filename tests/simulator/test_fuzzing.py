"""Whatever is typed gets a sound result or a message. EXAMPLES and SEED in the environment vary the texts."""

import math
import os
import random
from functools import cache, partial

import numpy as np
import pytest

from simulator import Experiment, Run, StudioError
from simulator.analysis.inspector.typed_answer import typed_answer
from simulator.analysis.pasted_matrix import read_matrix
from simulator.analysis.sequences.typed import read_typed
from simulator.analysis.variants import typeable_keys, typed_values, values_text
from simulator.base.schema import settings_of
from simulator.data import conditioning
from simulator.layers.formula import evaluate, parse_formula
from simulator.settings.typed import from_text, typed_number
from tests.sampling import how_many

EXAMPLES = int(os.environ.get("EXAMPLES", how_many(300, 3000)))
pytestmark = pytest.mark.timeout(0 if "EXAMPLES" in os.environ else 180)

ODD = [
    *" \t\n\0\u00a0٣²½İß()[],;.-−+*/%=?^×'\"\\",
    "1e999",
    "9" * 25,
    "9" * 5000,
    "nan",
    "inf",
    "1_0",
    "1e-999",
]
NUMBERS = ["0", "1", "2", "16", "0.5", "-3", "1e-3", "1e308", "0,5", "1,234", "1/3", "50%"]
FORMULAS = ["x * sigmoid ( x )", "max ( x , 0.1 x )", "- x ^ 2 / ( 1 + e ^ x )", "0.35 × 0.1 + tanh ( 2 ) ²"]
SCHEDULES = ["20 × A + , 20 × AB + , B ?", "5 x A + 0.5 / AB - then C + ; 2 * B -"]
LISTS = [
    "0 , 0.01 , 1",
    "( 8 ) , ( 64 , 64 )",
    "0.001 to 1",
    "2 to 10 in 9",
    "relu , sin ( x )",
    "auto ; none",
    "on",
]
LAYERS = [
    "( embedding 16 positions = on , lstm 32 )",
    "conv 4 size = 3 , max_pool , 8",
    "dense 3 activation = x ²",
]
MATRICES = [
    "np.array( [ [ 0.1 , 0.4 ] , [ 0.8 , 0.6 ] ] )",
    "W = [ 1 2 ; 3 4 ]",
    r"\begin{bmatrix} 1 & 2 \\ 3 & \frac{3}{5} \end{bmatrix}",
]
SETTINGS = settings_of(Experiment)
SEQUENCES = {
    "letters": {"source": "reverse", "rows": 20, "length": 3},
    "words": {"source": "grammar", "rows": 20},
    "characters": {"source": "text", "text": "a b, c (1) 2 3.\n" * 9, "length": 3},
    "numbers": {"x": [[math.sin(step)] for step in range(60)], "task": "forecast", "length": 3},
}


def mistyped(examples, chance):
    """One of the examples, with a few of its words dropped, doubled or replaced."""
    words = chance.choice(examples).split(" ")
    for _ in range(chance.choice([0, 1, 1, 2, 3, 6])):
        place = chance.randint(0, len(words))
        new = chance.choice(chance.choice([ODD, NUMBERS, chance.choice(examples).split(" ")]))
        words[place : place + chance.randrange(2)] = [new] * chance.choice([0, 1, 1, 1, 2])
    gap = chance.choice([[""], [" "], [" "], ["", " "]])
    return "".join(word + chance.choice(gap) for word in words)


@cache
def model_of(name):
    return Run(Experiment.from_dict({"data": SEQUENCES.get(name, {}), "competitive": None})).model


def check_number(read, text, chance):
    assert math.isfinite(read(text))


def check_formula(text, chance):
    assert np.isfinite(evaluate(parse_formula(text), np.array([-1.0, 0, 2]))).all()


def check_schedule(text, chance):
    data = conditioning.conditioning(text)
    assert 0 < len(data.x) <= conditioning.MOST_TRIALS
    assert data.x.any(axis=1).all()
    assert np.isfinite(data.y).all()


def check_matrix(text, chance):
    matrix = read_matrix(text)
    assert matrix.ndim == 2
    assert np.array_equal(read_matrix(repr(matrix.tolist())), matrix)


def check_setting(text, chance):
    key = chance.choice(sorted(SETTINGS))
    experiment = Experiment().changed({key: from_text(SETTINGS[key], text)})
    assert Experiment.from_dict(experiment.to_dict()) == experiment


def check_values(keys, text, chance):
    key = chance.choice(keys or typeable_keys(model_of("moons")))
    values = typed_values(key, text)
    assert bool(values_text(values)) == bool(values)
    for value in values:
        Experiment().changed({key: value})


def check_sequence(name, text, chance):
    model = model_of(name)
    x = read_typed(model, text, still_typing=chance.random() < 0.5).x
    assert 0 < len(x) <= model.dataset.sequence.length
    assert np.isfinite(x).all()


PARSERS = {
    "number": (partial(check_number, typed_number), NUMBERS),
    "answer": (partial(check_number, typed_answer), NUMBERS + FORMULAS),
    "formula": (check_formula, FORMULAS),
    "schedule": (check_schedule, SCHEDULES),
    "matrix": (check_matrix, MATRICES),
    "setting": (check_setting, NUMBERS + LISTS + FORMULAS + SCHEDULES),
    "values": (partial(check_values, None), NUMBERS + LISTS),
    "layers": (partial(check_values, ["network.hidden"]), LAYERS + LISTS),
    "letters": (partial(check_sequence, "letters"), ["a b c", "B , A , d"]),
    "words": (partial(check_sequence, "words"), ["the cat", "the dogs ."]),
    "characters": (partial(check_sequence, "characters"), ["a b c", "1 2"]),
    "series": (partial(check_sequence, "numbers"), ["1 2 3", "0.5 , -1 , 1e3"]),
}


@pytest.mark.parametrize("name", PARSERS)
def test_any_text_gets_a_sound_result_or_a_message(name):
    (check, examples), chance = PARSERS[name], random.Random(os.environ.get("SEED", "0"))
    messages, faults = [], {}
    for _ in range(EXAMPLES):
        text = mistyped(examples, chance)
        try:
            check(text, chance)
        except StudioError as error:
            messages.append(str(error))
        except Exception as error:
            faults.setdefault(repr(error)[:60], text[:200])
    assert faults == {}
    assert 0 < len(messages) < EXAMPLES
    assert [each for each in messages if len(each.split()) < 4 or "Error" in each] == []


@pytest.mark.parametrize(
    ("name", "text"),
    [("schedule", f"1{' ' * 10**6}!"), ("series", f"1 2 {'9' * 10**6}!"), ("layers", f"gru ({'1,' * 10**5}")],
    ids=["spaces", "digits", "commas"],
)
def test_a_long_text_is_refused_and_does_not_hang(name, text):
    with pytest.raises(StudioError):
        PARSERS[name][0](text, random.Random(0))
