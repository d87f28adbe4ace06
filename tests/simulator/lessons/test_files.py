import contextlib
import re
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator.base.errors import StudioError
from simulator.data.dataset import Dataset, Feature, RowNames
from simulator.lessons import course
from simulator.lessons.drafting import Condition, check_from, conditions_of, draft
from simulator.lessons.files import LARGEST_FILE, lesson_from, save_lesson
from simulator.lessons.lesson import Check, Plan
from simulator.lessons.table import LessonTable
from simulator.opening import open_any, open_lesson
from simulator.settings.frame import Frame

CHECK, LINK, SETUP = "above.epoch = 10", "try:fast", "training.learning_rate = 2"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('title = "Small"', "", "lesson.title is missing"),
        ('title = "Small"', 'title = "Small', "line 13"),
        ("text =", "txet =", 'lesson: there is no key "txet". Did you mean "text"?'),
        ("text =", "pace.rate = -1\ntext =", "lesson.pace.rate cannot be -1"),
        (
            "text =",
            'controls = ["training.epoch"]\ntext =',
            'lesson.controls: there is no setting "training.epoch"',
        ),
        ('"try"', '"do"', "task 1, kind cannot be 'do'"),
        (CHECK, "", "task 1, check: it names nothing"),
        (CHECK, "above.epochs = 10", 'task 1, check: there is no metric "epochs". Did you mean "epoch"?'),
        (CHECK, 'phase = "back"', "task 1, check.phase cannot be 'back'"),
        (CHECK, 'setup = "fats"', 'task 1, check: there is no set-up "fats". Did you mean "fast"?'),
        (CHECK, 'choices = ["a", "b"], answer = "c"', "task 1, check: its answer must be one of its choices"),
        (CHECK, "code = \"open('x', 'w')\"", 'task 1, check: there is no key "code"'),
        ("hidden = [4]", "hidden = [0]", "network.hidden cannot be"),
        ("hidden = [4]", 'start = { shared = "../../x" }', 'there is nothing shared as "../../x"'),
        (SETUP, "training.learning_rate = -2", "lesson.setups.fast: training.learning_rate cannot be -2"),
        (SETUP, "seed.x = 2, 'a.b.c' = 1", "lesson.setups.fast: "),
        ("Go ", "It costs $5. ", "lesson.text: a formula has no closing $"),
        (LINK, "https://example.org", 'lesson.text: the link "https://example.org" must begin with'),
        (LINK, "file:notes.txt", "must begin with"),
        (LINK, "do:quit", 'lesson.text: a link cannot do "quit"'),
        (LINK, "set:seed = os.getpid", "lesson.text: cannot read"),
        (LINK, "compare:seed = 3", "must give one setting a list"),
        # No route leads to reading another file.
        ('"xor"', '"rows.csv"', "a lesson reads no other file"),
        (SETUP, 'data.source = "rows.csv"', "a lesson reads no other file"),
        (SETUP, 'data = { source = "rows.csv" }', "a lesson reads no other file"),
        (SETUP, "data.header = false", "reads a table's file"),
        (LINK, "set:data.source = 'rows.csv'", "a lesson reads no other file"),
        (LINK, "sweep:data.source = ['rows.csv']", "a lesson reads no other file"),
        (LINK, "compare:data = [{ source = 'rows.csv' }]", "a lesson reads no other file"),
        (
            "[lesson]",
            '[cross_validation]\ngrid."data.source" = ["rows.csv"]\n[lesson]',
            "reads no other file",
        ),
        (
            "[lesson]",
            '[cross_validation]\ncandidates = [{ data.source = "a.csv" }]\n[lesson]',
            "reads no other",
        ),
        (
            "[lesson]",
            '[[table.inputs]]\nname = "a"\nvalues = [1, inf]\n[lesson]',
            'table: the column "a" must',
        ),
    ],
)
def test_a_faulty_file_gets_a_message_that_names_the_place(small_text, tmp_path, old, new, message):
    (path := tmp_path / "faulty.toml").write_text(small_text(old, new))
    with pytest.raises(StudioError, match=rf"^faulty\.toml.*{re.escape(message)}"):
        open_any(str(path))


def test_a_huge_or_deeply_nested_file_is_refused(small_text, tmp_path):
    (path := tmp_path / "huge.toml").write_text(small_text() + "#" * LARGEST_FILE)
    with pytest.raises(StudioError, match="too large"):
        open_any(str(path))
    path.write_text(small_text("[4]", "[" * 5000 + "]" * 5000))
    with pytest.raises(StudioError, match="too deeply"):
        open_any(str(path))


def places(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, each in inner:
        yield (*path, key)
        yield from places(each, (*path, key))


scalars = st.one_of(st.booleans(), st.integers(-2, 9), st.floats(), st.text("a$*[]():=. ", max_size=8))
junk = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "seed", "data", "a.b"]), inner)
    ),
)


@settings(max_examples=200)
@given(st.data(), junk)
def test_any_value_in_any_place_is_read_or_refused_in_words(data, value):
    keys = holder = tomllib.loads(course.file_of("xor-tanh").read_text(encoding="utf-8"))
    *path, last = data.draw(st.sampled_from(list(places(keys))))
    for key in path:
        holder = holder[key]
    holder[last] = value
    with contextlib.suppress(StudioError):
        assert lesson_from(keys, "junk").plan.title


@pytest.mark.parametrize("name", ["cross-validation", "remedies", "by-hand", "dead-units"])
def test_a_saved_lesson_is_the_same_and_shares_nothing(name, tmp_path):
    lesson, path = course.bundled(name), tmp_path / "copy.toml"
    save_lesson(lesson, path)
    copy = open_lesson(str(path))
    assert (copy.plan, copy.experiment) == (lesson.plan, lesson.experiment)
    assert "shared" not in path.read_text(encoding="utf-8")


def test_a_lesson_on_a_table_carries_its_rows(tmp_path):
    rows = [
        f"{i * 0.37 if i != 4 else ''},{'red' if i % 3 else 'blue'},{'yes' if i % 2 else 'no'}"
        for i in range(30)
    ]
    (table := tmp_path / "rows.csv").write_text("\n".join(["size,colour,label", *rows]))
    run = open_any(str(table))
    save_lesson(draft(run.snapshot(), Plan(title="Mine")), path := tmp_path / "mine.toml")
    table.unlink()
    again = open_any(str(path))
    for each in (run, again):
        each.change({"network.hidden": [3]})
        each.train(5)
    assert again.metrics() == run.metrics()
    assert again.model.dataset.features == run.model.dataset.features
    assert again.model.dataset.conventions == run.model.dataset.conventions
    assert str(tmp_path) not in path.read_text(encoding="utf-8")


def test_a_lesson_with_a_table_from_the_first_release_opens_whole():
    lesson = open_lesson(str(Path(__file__).parent / "samples" / "format-1-table.toml"))  # never remake it
    table = lesson.start().model.dataset
    assert table.features == (Feature("mass"), Feature("coat", ("long", "short")))
    assert (table.target, table.y.tolist()) == (Feature("kind", ("cat", "dog")), [1, 0] * 6)
    rows = [[np.nan if row == 4 else 2 + row / 2, row % 3 == 0] for row in range(12)]
    np.testing.assert_array_equal(table.x, rows)
    assert lesson.plan.text.startswith("Tell **cats** from dogs")


def test_a_lesson_in_format_2_opens_whole():
    lesson = open_lesson(str(Path(__file__).parent / "samples" / "format-2.toml"))  # never remake it
    plan, model = lesson.plan, lesson.start().model
    assert (plan.format, plan.row, plan.why.figure, len(plan.why.reading)) == (2, 0, "network", 2)
    assert [task.kind for task in plan.tasks] == ["make", "predict", "make", "try"]
    assert [task.check.answer for task in plan.tasks[:2]] == [6, "One"]
    assert list(plan.tasks[1].hints) == ["Zero"]
    assert plan.tasks[2].check.measures[0].near == (1, -3)
    assert (model.dataset.image_shape, model.network.parameter_count) == ((1, 6, 6), 11)


def test_a_table_that_is_too_large_for_a_lesson_is_refused(small, tmp_path):
    table = Dataset(np.zeros((10**6, 1)), np.zeros(10**6), (Feature("size"),), ())
    with pytest.raises(StudioError, match="Use fewer rows"):
        save_lesson(replace(small(), table=table), tmp_path / "large.toml")


def test_a_lesson_keeps_a_tables_row_names_missing_codes_and_being_an_exercise():
    features, names = (Feature("size", missing=(-999.0,)),), (RowNames("name", ("Ada", "Bo")),)
    dataset = Dataset(np.eye(2, 1), np.zeros(2), features, (), row_names=names, exercise=True)
    again = LessonTable.model_validate(LessonTable.of(dataset).model_dump(exclude_defaults=True)).dataset()
    assert (again.features, again.names_of(1), again.exercise) == (features, [("name", "Bo")], True)


def test_a_lesson_on_arrays_carries_their_rows(start, tmp_path):
    x = np.random.default_rng(0).normal(size=(40, 2))
    run = start(data={"x": Frame.of(x, "x"), "y": Frame.of(np.where(x[:, 0] > 0, "yes", "no"), "y")})
    save_lesson(draft(run.snapshot(), Plan(title="Mine")), path := tmp_path / "mine.toml")
    assert open_any(str(path)).metrics() == run.metrics()


@pytest.mark.parametrize("kind", ["text", "series", "pictures"])
def test_a_lesson_carries_sequences_and_pictures_with_their_shape_and_typed_weights(start, tmp_path, kind):
    random = np.random.default_rng(0)
    path = tmp_path / ("rows.txt" if kind == "text" else "rows.csv")
    data = {"source": str(path)}
    if kind == "text":
        path.write_text(" ".join(random.choice(['"so"', "a\\b", "café.\n", "it"], 300)), encoding="utf-8")
        data |= {"task": "text", "length": 5}
        hidden = [{"kind": "embedding", "size": 4, "positions": True}, {"kind": "transformer", "units": 3}]
    elif kind == "series":
        np.savetxt(path, np.sin(np.arange(80) / 3), header="level", comments="")
        data |= {"task": "forecast", "length": 5}
        hidden = [{"kind": "lstm", "units": 2}]
    else:
        rows = np.column_stack([random.integers(256, size=(40, 64)), np.arange(40) % 2])
        names = [*(f"pixel{each}" for each in range(64)), "label"]
        np.savetxt(path, rows, "%d", ",", header=",".join(names), comments="")
        data |= {"shape": [8, 8]}
        hidden = [{"kind": "conv", "filters": 2}, {"kind": "max_pool"}]
    run = start(data=data, network={"hidden": hidden})
    run.set_values(3, 0.75)
    save_lesson(draft(run.snapshot(), Plan(title="Mine")), lesson := tmp_path / "mine.toml")
    path.unlink()
    again = open_any(str(lesson))
    for each in (run, again):
        each.train(1)
    np.testing.assert_array_equal(again.values, run.values)
    assert again.model.network.inputs == run.model.network.inputs
    assert again.metrics() == run.metrics()


def test_starting_weights_that_were_set_by_hand_are_kept(start):
    run = start(network={}, competitive={})
    run.set_values([0, 38], [0.25, -2.0])
    values = run.values
    run.train(3)
    np.testing.assert_array_equal(draft(run.snapshot(), Plan(title="Mine")).start().values, values)


def test_every_check_of_the_course_survives_the_editors_conditions():
    for name in course.names():
        for task in course.bundled(name).plan.tasks:
            assert Check.model_validate(check_from(conditions_of(task.check))) == task.check


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ([Condition("choices", "", "a | b")], "put a"),
        ([Condition("above", "epoch", "soon")], "not a number"),
        ([Condition("phase", "loss"), Condition("phase", "update")], "repeats"),
    ],
)
def test_a_senseless_condition_is_refused(conditions, message):
    with pytest.raises(StudioError, match=message):
        check_from(conditions)
