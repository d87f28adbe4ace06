import pytest

from simulator import Experiment, Run
from simulator.base.errors import StudioError
from simulator.data.sequences.text import MOST_CHARACTERS, text_windows
from simulator.data.sequences.text_file import is_prose
from simulator.layers.input_spec import visible_symbol
from simulator.opening import open_any
from simulator.storage.experiment_file import save_experiment

PROSE = (
    "The ferry left at six, as it always did, and nobody was on it.\n"
    "Rain had come in from the west.\n\n"
    'At the café, Zoë said, "It will clear by noon," and went on counting spoons; it did not.\n'
    "So we stayed.\n"
    "There were 12 of us, and one dog, and by evening we knew each other rather too well.\n"
) * 3


def spelt(dataset, row):
    return "".join(dataset.symbols[int(index)] for index in row)


@pytest.mark.parametrize(("copies", "stride"), [(1, 1), (4, 3), (20, 8)])
def test_each_window_is_a_stretch_of_the_text_and_its_target_is_one_step_on(copies, stride):
    text = PROSE * copies
    dataset = text_windows(text, 8)
    starts = range(0, len(text) - 8, stride)
    assert [spelt(dataset, row) for row in dataset.x] == [text[at : at + 8] for at in starts]
    assert [spelt(dataset, row) for row in dataset.y] == [text[at + 1 : at + 9] for at in starts]


def test_unseen_characters_have_labels_that_all_differ():
    dataset = text_windows("a b\tc\nd\xa0e\u200b␣\x1b", 2)
    assert dataset.classes == ("⇥", "↵", "U+001B", "␣", *"abcde", "U+00A0", "U+200B", "U+2423")
    assert visible_symbol("chases") == "chases"
    assert dataset.sequence.symbol_classes[3:6] == ("space", "vowel", "consonant")


def test_line_breaks_and_accents_have_one_spelling():
    assert text_windows("e\u0301\r\né\rab", 2).symbols == ("\n", "a", "b", "é")


def test_the_rarest_characters_of_a_large_alphabet_share_a_symbol():
    rare = "".join(map(chr, range(0x4E00, 0x4E00 + 130)))
    dataset = text_windows("ab" * 400 + rare, 2)
    assert len(dataset.symbols) == 128 and dataset.symbols[-1] == "�"
    assert dataset.notes[0].startswith("The 5 rarest characters, which stand in 5 places")
    assert dataset.sequence.indices("bq") == [1, 127]


@pytest.mark.parametrize(
    ("text", "length", "message"),
    [
        ("", "auto", "has 0 characters"),
        ("hello", 8, "Set data.length to 4 or less"),
        ("aaaaaa", "auto", "repeats one character"),
        ("".join(map(chr, range(0x4E00, 0x4E00 + 400))), 2, "400 different characters, and the limit is 128"),
        ("ab" * (MOST_CHARACTERS // 2 + 1), 2, "limit is 2,000,000 characters"),
    ],
    ids=range(5),
)
def test_a_text_that_cannot_be_learnt_is_refused(text, length, message):
    with pytest.raises(StudioError, match=message):
        text_windows(text, length)


def test_a_long_text_belongs_in_a_file(start):
    with pytest.raises(StudioError, match=r"data\.text.*limit is 200,000"):
        start(data={"text": "ab" * 100_001})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_prose_opens_as_a_text(tmp_path, encoding):
    (tmp_path / "story.txt").write_bytes(PROSE.replace("\n", "\r\n").encode(encoding))
    dataset = open_any(str(tmp_path / "story.txt")).model.dataset
    assert dataset.symbols == tuple(sorted(set(PROSE)))
    assert any("not Unicode" in note for note in dataset.notes) == (encoding == "cp1252")


def test_the_task_makes_any_file_a_text(start, tmp_path):
    (path := tmp_path / "sums.csv").write_text("".join(f"{a},{a + 1},{2 * a + 1}\n" for a in range(40)))
    assert not start(data={"source": path}).model.dataset.sequence
    assert start(data={"source": path, "task": "text"}).model.dataset.symbols == tuple("\n,0123456789")


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        (PROSE, True),
        ("one long line of words, with no end to it", True),
        ("emma\nolivia\nava\nisabella\n", True),
        ("The moon is up,\nthe tide is out and far,\nand all the boats lie down,\nasleep.\n", True),
        ("outlook wind play\nsunny weak no\nrainy strong no\ncloudy weak yes\n", False),
        ('review,mood\n"good, very good",glad\n"bad",sad\n"so, so, so",sad\n', False),
        ("review\tmood\nvery good indeed\tglad\nbad\tsad\nnot at all bad\tglad\n", False),
        ("1.5\n2.5\n3.5\n", False),
        ("  \n", False),
        ("hello world, hello\n" * 50, True),
    ],
    ids=range(10),
)
def test_prose_is_told_from_a_table(text, prose):
    assert is_prose(text) == prose


def test_weights_are_not_kept_for_another_alphabet(start):
    run = start(data={"text": "abc" * 40, "keep_weights": True})
    run.train(1)
    assert "other symbols" in run.change({"data.text": "xzy" * 40})
    assert run.update == 0


def test_a_given_text_comes_back_from_an_experiment_file(start, tmp_path):
    experiment = start(data={"text": PROSE + '\r\n\t"""\\ \x1b\x7f\n' + "x = [1]\n[data]"}).experiment
    save_experiment(experiment, tmp_path / "story.toml")
    assert Experiment.open(tmp_path / "story.toml").data.text == experiment.data.text


def test_a_saved_run_needs_its_text_no_longer(tmp_path):
    (path := tmp_path / "story.txt").write_text(PROSE, encoding="utf-8")
    run = open_any(str(path))
    run.save(tmp_path / "story.bprun")
    path.unlink()
    again = Run.open(tmp_path / "story.bprun")
    assert again.experiment == run.experiment
    again.change({"data.validation": 0.2, "network.hidden": [3]})
    assert again.model.dataset.sequence == run.model.dataset.sequence
