"""Tables that could fake a success: small samples of each kind, and the kinds at their real sizes."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import Experiment, Run
from simulator.analysis.generalisation.cross_validation import cross_validate
from simulator.analysis.generalisation.folds import make_folds
from simulator.analysis.generalisation.sweeps import Sweep
from simulator.data.tables import parse_table, read_table
from simulator.model.model import Model
from simulator.model.table_choices import TableChoices
from simulator.predictions import predictions

SAMPLES = Path(__file__).parent / "samples"


def model_of(path, **data):
    return Model.build(Experiment.from_dict({"data": {"source": path, **data}}))


def trained(path, **data):
    run = Run(model_of(path, **data))
    run.train()
    return run


def inputs(table):
    return [feature.name for feature in table.dataset().features]


def said(table):
    return "\n".join(table.notes)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def table_file(tmp_path):
    def write(*columns, header=None):
        cells = np.column_stack([np.asarray(each).astype(str) for each in columns])
        lines = [*([header] if header else []), *map(",".join, cells.tolist())]
        (tmp_path / "made.csv").write_text("\n".join(lines))
        return tmp_path / "made.csv"

    return write


def one_hot(labels, classes):
    return np.eye(classes, dtype=int)[labels]


# One-hot targets


def test_one_hot_columns_are_one_target_and_random_labels_score_about_chance():
    path = SAMPLES / "one_hot_targets.csv"
    run = trained(path)
    written = np.loadtxt(path, delimiter=",")
    np.testing.assert_array_equal(run.model.dataset.x, written[:, :3])
    np.testing.assert_array_equal(run.model.dataset.y, written[:, 3:].argmax(axis=1))
    assert run.metrics()["held_out_accuracy"] < 0.6


@pytest.mark.parametrize("beside", ["fractions", "bits", "one-hot"])
@pytest.mark.parametrize("end", ["first", "last"])
def test_a_one_hot_block_at_either_end_is_found_beside_any_inputs(table_file, random, end, beside):
    labels = random.integers(10, size=1500)
    x = {
        "fractions": random.normal(size=(1500, 6)).round(3),
        "bits": random.integers(2, size=(1500, 256)),
        "one-hot": np.hstack([one_hot(random.integers(4, size=1500), 4) for _ in range(3)]),
    }[beside]
    y = one_hot(labels, 10)
    path = table_file(*((y, x) if end == "first" else (x, y)))
    if (end, beside) == ("first", "one-hot"):  # nothing tells the ends apart
        assert 'other candidate is "column 1 to column 10"' in said(read_table(path))
        data = read_table(path, target="column 1 to column 10").dataset()
    else:
        data = read_table(path).dataset()
    np.testing.assert_array_equal(data.y, labels)
    np.testing.assert_array_equal(data.x, x)


@pytest.mark.parametrize("marks", [("False", "True"), ("-1", "1"), ("0.1", "0.9")])
def test_a_block_is_named_by_its_prefix_and_survives_a_slip(table_file, random, marks):
    labels = random.integers(3, size=300)
    block = one_hot(labels, 3)
    block[7] = 1
    header = "bird_gull,bird_tern,bird_black_cap,a,b"
    table = read_table(table_file(np.array(marks)[block], random.normal(size=(300, 2)), header=header))
    assert (table.target, table.classes, table.dropped) == ("bird", ("gull", "tern", "black_cap"), 1)
    np.testing.assert_array_equal(table.dataset().y, np.delete(labels, 7))


def test_one_hot_inputs_stay_inputs_beside_a_usual_name(table_file, random):
    columns = random.integers(2, size=60), one_hot(random.integers(2, size=60), 2)
    table = read_table(table_file(*columns, header="survived,class_first,class_second"))
    assert (table.target, inputs(table)) == ("survived", ["class_first", "class_second"])


def test_a_blocks_columns_are_inputs_to_each_other_only_on_request():
    path = SAMPLES / "one_hot_targets.csv"
    assert len(read_table(path, target="column 5").classes) == 3
    one_against_rest = read_table(path, target="column 5", roles={"column 4": "ignored"})
    assert (one_against_rest.classes, len(inputs(one_against_rest))) == (("0", "1"), 3)
    leaking = read_table(path, target="column 6", roles={"column 4": "input", "column 5": "input"})
    assert leaking.leak.inputs == ("column 4", "column 5")


def test_the_previews_choice_of_a_block_can_be_read_again():
    path = SAMPLES / "one_hot_targets.csv"
    model = TableChoices().model(path, read_table(path))
    again = Model.build(model.experiment).dataset
    assert (again.classes, again.notes) == (("column 4", "column 5", "column 6"), model.dataset.notes)


# Which end


@pytest.mark.parametrize(("name", "classes"), [("label_first_pixels.csv", 4), ("label_first_words.csv", 3)])
def test_a_first_column_unlike_the_rest_is_the_target(name, classes):
    table = read_table(SAMPLES / name)
    assert (table.target, len(table.classes)) == ("column 1", classes)


def test_where_either_end_is_plausible_the_other_is_named():
    table = read_table(SAMPLES / "label_first_named.csv")
    assert '"tier" is a guess' in said(table) and 'other candidate is "passed"' in said(table)
    assert "guess" not in said(read_table(SAMPLES / "label_first_named.csv", target="tier"))


@pytest.mark.parametrize(
    ("header", "classes", "brightest", "first"),
    [
        (None, 10, 255, True),
        ("label", 10, 255, True),
        ("n", 26, 255, True),
        (None, 10, 1, True),
        (None, 10, 255, False),
    ],
)
def test_pictures_of_784_pixels_predict_their_label(table_file, random, header, classes, brightest, first):
    distance = np.hypot(*(np.indices((28, 28)) - 13.5)).ravel()
    inked = random.random((600, 784)) < np.where(distance < 14, 0.7 * np.exp(-((distance / 6) ** 2)), 0)
    pixels = inked * random.integers(1, brightest + 1, size=inked.shape)
    labels = random.integers(classes, size=600)
    names = header and ",".join([header, *(f"pixel{i}" for i in range(784))])
    table = read_table(table_file(*((labels, pixels) if first else (pixels, labels)), header=names))
    assert len(table.classes) == classes
    np.testing.assert_array_equal(table.dataset().y, labels)
    np.testing.assert_array_equal(table.dataset().x, pixels)
    assert table.image_shape == (1, 28, 28)
    assert len(table.notes) <= 2


def test_a_measurement_or_a_word_in_front_of_mixed_columns_is_an_input(table_file, random):
    sex, sizes = random.choice(["f", "m"], 200), random.normal(size=(200, 3))
    assert read_table(table_file(random.integers(18, 70, 200), sex, sizes)).target == "column 5"
    assert read_table(table_file(sizes[:, 0], sex, random.choice(["oak", "elm"], 200))).target == "column 3"
    assert read_table(table_file(sex, sizes, random.poisson(12, 200) + 20)).target == "column 5"


def test_class_numbers_in_front_are_the_target_though_two_measurements_are_whole(table_file, random):
    whole = random.integers(70, 1600, size=(180, 2))
    assert (
        read_table(table_file(np.arange(180) // 60 + 1, random.normal(size=(180, 11)), whole)).target
        == "column 1"
    )


def test_a_party_in_front_of_its_votes_is_the_target(table_file, random):
    path = table_file(random.choice(["left", "right"], 200), random.choice(["y", "n"], (200, 16)))
    assert read_table(path).classes == ("left", "right")


def test_a_nearly_constant_column_is_never_guessed_and_is_remarked_on_if_chosen(table_file, random):
    path = table_file(random.normal(size=(500, 3)), (np.arange(500) % 100 == 7) * 1, header="a,b,c,flag")
    assert read_table(path).target == "c" and 'other candidate is "flag"' in said(read_table(path))
    assert "the same value in 495 of 500 rows" in said(read_table(path, target="flag"))


def test_the_positive_class_is_class_1(table_file, random):
    labels = random.choice(["ill", "well"], 40)
    data = read_table(table_file(random.normal(size=40), labels, header="a,label"), positive="Ill").dataset()
    assert data.classes == ("well", "ill")
    np.testing.assert_array_equal(data.y, labels == "ill")


def test_the_positive_class_serves_built_in_data():
    usual, chosen = model_of("breast_cancer").dataset, model_of("breast_cancer", positive="malignant").dataset
    assert (chosen.classes, chosen.y.sum()) == (("benign", "malignant"), 212)
    np.testing.assert_array_equal(chosen.y, 1 - usual.y)


# Inputs that give the target away


def test_a_target_that_is_the_sum_of_its_parts_is_remarked_on():
    table = read_table(SAMPLES / "parts_sum_to_target.csv")
    assert '"visitors" is exactly "adults" + "children"' in table.notes[0]
    assert table.leak.inputs == ("adults", "children")


def test_a_formula_must_hold_in_every_row(table_file, random):
    x = random.integers(1000, size=(3000, 4))
    y = 2 * x[:, 0] - 0.5 * x[:, 2] + 7
    leak = read_table(table_file(x, 3 * x[:, 0], y, header="a,b,c,d,e,target")).leak
    assert '"target" is exactly 2 × "a" − 0.5 × "c" + 7,' in leak.note
    y[1234] += 1
    assert read_table(table_file(x, y, header="a,b,c,d,target")).leak is None


def test_a_renamed_or_thresholded_input_gives_classes_away(table_file, random):
    marks, noise = random.integers(100, size=300), random.normal(size=300)
    passed = np.where(marks >= 50, "pass", "fail")
    assert read_table(table_file(noise, marks, passed, header="a,marks,label")).leak.inputs == ("marks",)
    grades = np.array(list("FEDBA"))[marks // 20]
    table = read_table(table_file(noise, grades, np.isin(grades, ["A", "E"]), header="a,grade,label"))
    assert table.leak.inputs == ("grade",)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(17, 200), st.integers(2, 30))
def test_unrelated_columns_have_no_leak_block_or_code(tmp_path_factory, seed, rows, width):
    random, path = np.random.default_rng(seed), tmp_path_factory.mktemp("noise") / "noise.csv"
    tops = random.choice([3, 10, 100, 1000], width)
    cells = np.column_stack([random.integers(tops, size=(rows, width)), np.arange(rows) % 2])
    np.savetxt(path, cells, "%d", ",")
    table = read_table(path, target=f"column {width + 1}", header=False)
    assert table.leak is None
    np.testing.assert_array_equal(table.dataset().x, cells[:, :-1])


# Missing codes


def test_a_repeated_far_code_is_missing_unless_there_are_said_to_be_none():
    path = SAMPLES / "sentinel_missing.csv"
    run = trained(path)
    data = run.model.dataset
    assert (len(data.y), data.features[0].missing, data.target.missing) == (110, (-999,), (-999,))
    assert run.metrics()["held_out_r2"] < 0.2
    assert '"wind" has −999 in 10 rows' in "".join(data.notes)
    np.testing.assert_array_equal(
        model_of(path, missing=[]).dataset.y, np.loadtxt(path, delimiter=",", skiprows=1)[:, 2]
    )


@pytest.mark.parametrize(
    ("low", "high", "extra", "codes"),
    [
        (-10, 90, [-99] * 2, [-99]),
        (0, 5000, [-999] * 9, [-999]),
        (0, 12, [-200] * 150, [-200]),
        (18, 90, [999] * 3, [999]),
        (0, 9, [-99, -99, -999, -999, 9999.9, 9999.9], [-999, -99, 9999.9]),
        (0, 98, [99, 99, 999, 999], [999]),
        (0, 9, [-999], []),
        (-90, 90, [-99] * 5, []),
        (0, 9, [500] * 5, []),
        (0, 500, [-100] * 5, []),
    ],
)
def test_only_a_repeated_far_number_that_looks_like_a_code_is_one(table_file, low, high, extra, codes):
    values = np.append(np.linspace(low, high, 50), extra)
    data = read_table(table_file(values, np.arange(len(values)) % 2, header="a,label")).dataset()
    assert list(data.features[0].missing) == codes
    np.testing.assert_array_equal(data.x[:, 0], np.where(np.isin(values, codes), np.nan, values))


def test_a_code_that_one_column_shows_serves_those_where_it_cannot_be_a_measurement(table_file):
    x = np.linspace([0, 600, -400], [12, 2000, 400], 41)
    x[:3, :2] = -200
    data = read_table(table_file(x, np.arange(41) % 2, header="gas,sensor,balance,label")).dataset()
    assert np.isnan(data.x).sum(axis=0).tolist() == [3, 3, 0] and -200 in data.x[:, 2]


def test_declared_codes_are_missing_in_every_column_and_decide_the_task(table_file):
    rows = [[0, "0", 1], [2.5, "clay", 0.5], [3.5, "sand", 2], [1.5, "clay", 1], [1, "sand", 2]] * 4
    data = read_table(table_file(rows, header="a,soil,target"), missing=(0, 0.5)).dataset()
    assert (data.classes, data.features[1].categories) == (("1", "2"), ("clay", "sand"))
    np.testing.assert_array_equal(data.x[:4], [[np.nan, np.nan], [3.5, 1], [1.5, 0], [1, 1]])


def test_a_columns_range_and_histogram_leave_its_codes_out(table_file):
    table = read_table(table_file([1, 1, 2, 4, -99, -99], list("uuuuuv"), header="a,label"))
    assert (table.distribution(0).span, table.distribution(0).counts.tolist()) == ((1, 4), [2, 1, 0, 1])
    assert table.distribution(1).counts.tolist() == [5, 1]


@pytest.mark.parametrize(
    ("typed", "codes"), [("", None), ("None", ()), ("[]", ()), ("−99, -999.5", (-99, -999.5)), ("[9]", (9,))]
)
def test_missing_codes_are_read_as_they_are_typed(typed, codes):
    assert TableChoices(missing=(1,)).with_missing(typed).missing == codes


# Exercises


@pytest.mark.parametrize("name", ["xnor_table.csv", "truth_table.csv"])
def test_a_truth_table_trains_as_typed(name):
    run = trained(SAMPLES / name)
    typed = np.loadtxt(SAMPLES / name, delimiter=",", skiprows=1)
    assert list(run.model.parts) == ["train"]
    np.testing.assert_array_equal(run.model.train.x, typed[:, :-1])
    np.testing.assert_array_equal(run.model.train.y, typed[:, -1])
    assert run.metrics()["train_accuracy"] == 1


@pytest.mark.parametrize("rule", [np.all, lambda x, axis: x[:, -1] == 0, lambda x, axis: x.sum(axis) % 2])
def test_a_long_truth_table_is_whole_whatever_its_rule(table_file, rule):
    x = np.array(list(product([0, 1], repeat=6)))
    model = model_of(table_file(np.ones(64, int), x, rule(x, axis=1) * 1))
    np.testing.assert_array_equal(model.train.x, np.column_stack([np.ones(64), x]))
    np.testing.assert_array_equal(model.train.y, rule(x, axis=1))


@pytest.mark.parametrize(
    ("text", "classes", "y"),
    [
        ("x1,x2,y\n0.5,3,1\n", ("0", "1"), 1),
        ("0.5,3,0\n", ("0", "1"), 0),
        ("a,b,c\n0.5,3,0.8\n", (), 0.8),
        ("a,b,label\n0.5,3,cat\n", ("not cat", "cat"), 1),
    ],
)
def test_one_row_is_enough(text_file, text, classes, y):
    run = Run(model_of(text_file(text)))
    before = run.metrics()["train_loss"]
    run.train(20)
    assert (run.model.train.x.tolist(), run.model.train.y.tolist()) == ([[0.5, 3]], [y])
    assert run.model.dataset.classes == classes and run.metrics()["train_loss"] < before


def test_an_exercise_is_split_and_scaled_on_request_and_a_longer_table_by_default(table_file, random):
    asked = model_of(SAMPLES / "xnor_table.csv", held_out=0.25, standardize=True)
    longer = model_of(table_file(random.normal(5, size=(17, 3))))
    for model in (asked, longer):
        assert "held_out" in model.parts and np.allclose(model.train.x.mean(axis=0), 0)


def test_an_exercise_in_large_numbers_suggests_scaling(text_file):
    assert "`standardize`" in said(read_table(text_file("area,price\n90,250000\n120,310000\n")))
    assert "`standardize`" not in said(read_table(SAMPLES / "xnor_table.csv"))


def test_a_small_table_that_was_saved_split_and_scaled_stays_so(tmp_path):
    model = model_of(SAMPLES / "xnor_table.csv")
    Run(Model.build(model.experiment, replace(model.dataset, exercise=False))).save(tmp_path / "run.bprun")
    run = Run.open(tmp_path / "run.bprun")
    run.change({"network.hidden": [7]})
    assert (len(run.model.train), run.model.settings.data.standardize) == (3, True)


# Names


def test_a_long_nearly_ascending_number_in_front_is_an_id():
    table = read_table(SAMPLES / "headerless_id.csv")
    assert (table.columns[0].reason, inputs(table)) == ("it is an id", ["column 2", "column 3"])
    assert table.dataset().names_of(1) == [("column 1", "4000799")]


def test_large_measurements_in_front_are_no_id(table_file, random):
    sizes, x = random.integers(10**5, 10**6, 200), random.normal(size=(200, 2))
    assert read_table(table_file(sizes, x)).columns[0].role == "input"
    assert read_table(table_file(np.sort(sizes), x, header="income,a,b")).columns[0].role == "input"


def test_a_data_frames_index_names_the_rows_and_is_neither_target_nor_input():
    parsed = parse_table(SAMPLES / "label_first_words.csv")
    index, *others = parsed.columns
    data = (
        TableChoices().interpret(replace(parsed, columns=(replace(index, is_index=True), *others))).dataset()
    )
    assert (data.target.name, len(data.features), data.names_of(0)) == ("column 4", 2, [("column 1", "K")])


def test_measurements_followed_by_names_are_clustered_and_exported_with_them():
    data = read_table(SAMPLES / "named_rows.dat").dataset()
    assert (data.task, data.x.shape) == ("clustering", (8, 4))
    sheet = predictions(trained(SAMPLES / "named_rows.dat").snapshot())
    assert sheet["column 5"][:3].tolist() == ["anvil", "broom", "chisel"] and "nearest unit" in sheet.names


def test_names_follow_their_rows_past_dropped_ones_and_into_a_saved_run(text_file, tmp_path):
    path = text_file("id,name,mass,label\n007,Zoë,1.5,u\n012,Al,2.5,\n031,<Bo>,0.5,v\n")
    Run(model_of(path)).save(tmp_path / "run.bprun")
    path.unlink()
    model = Run.open(tmp_path / "run.bprun").model
    assert [model.dataset.names_of(row) for row in (0, 1, 2)] == [
        [("id", "007"), ("name", "Zoë")],
        [("id", "031"), ("name", "<Bo>")],
        [],
    ]
    assert model.experiment.data.held_out == "auto" and model.settings.data.held_out == 0


# Mistyped labels


@pytest.fixture
def mistyped(table_file, random):
    def write(rows):
        labels = np.array(["gull", "tern"])[np.arange(rows) % 2]
        labels[20] = "tren"
        return table_file(random.normal(size=(rows, 2)), labels, header="a,b,species")

    return write


def test_a_mistyped_label_is_named_with_its_likely_spelling(mistyped):
    assert read_table(mistyped(3000)).notes == (
        'The label "tren" of "species" is only in row 21. Is it "tern", mistyped?',
    )


def test_folds_stay_even_beside_a_class_of_one_row(mistyped):
    model = model_of(mistyped(3000))
    folds = make_folds(model, 5)
    assert sorted(np.concatenate(folds)) == model.train.rows.tolist()
    counts = np.array([np.bincount(model.dataset.y[fold].astype(int), minlength=3) for fold in folds])
    assert np.ptp(counts, axis=0).max() == 1 and np.ptp(counts.sum(axis=1)) <= 1


def test_every_kind_of_cross_validation_works_with_a_class_of_one_row(mistyped):
    experiment = Experiment.from_dict({"data": {"source": mistyped(40)}, "training": {"epochs": 3}})
    grid = {"training.weight_decay": [0, 0.1]}
    results = [cross_validate(experiment, grid, folds) for folds in (5, "leave_one_out")]
    results.append(Sweep.plan(experiment, "training.weight_decay", [0, 0.1], seeds=2).completed())
    assert all(np.isfinite(result.scores).all() for result in results)


def test_like_notes_fold_into_one_line(table_file, random):
    table = parse_table(table_file(np.zeros((30, 283), int), random.normal(size=(30, 3))))
    assert TableChoices(target="column 286").interpret(table).notes == (
        '"column 1" is left out: it has one value throughout. '
        'Likewise "column 2", "column 3", "column 4", "column 5" and 278 more.',
    )
