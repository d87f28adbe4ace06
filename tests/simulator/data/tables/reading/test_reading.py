"""However a table is written, the same numbers come out."""

import csv
import io
from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from simulator.base import table_limits
from simulator.base.errors import Cancelled, StudioError
from simulator.data.tables import read_table

HEADER = "Größe,mass,kind\n"
BODY = "1.5,20,oak\n2.25,31,elm\n-3.5,47,oak\n4.75,12,elm\n5.5,60,oak\n0.5,33,elm\n"
PLAIN = HEADER + BODY
X = [[1.5, 20], [2.25, 31], [-3.5, 47], [4.75, 12], [5.5, 60], [0.5, 33]]
QUICK = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def each_line(pattern, text=PLAIN):
    return "".join(pattern.format(*line.split(","), n=n) + "\n" for n, line in enumerate(text.splitlines()))


def assert_is_the_table(table, names=("Größe", "mass")):
    data = table.dataset()
    assert table.rows == 6
    assert tuple(feature.name for feature in data.features) == names
    assert data.x.tolist() == X
    assert [data.classes[int(code)] for code in data.y] == ["oak", "elm"] * 3


SPELLINGS = {
    "plain": PLAIN,
    "windows line ends": PLAIN.replace("\n", "\r\n"),
    "old mac line ends": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_line('"{}",{},{}').replace(".", ","),
    "aligned": each_line("{:>9} {:>7}   {}"),
    "aligned with decimal commas": each_line("{:>9} {:>7}   {}").replace(".", ","),
    "aligned with a title": "Trees of the north wood\n" + each_line("{:>9} {:>7}   {}"),
    "numpy header": "# " + PLAIN.replace(",", " "),
    "one doubled tab": PLAIN.replace(",", "\t").replace("31\t", "31\t\t"),
    "runs of tabs": PLAIN.replace(",", "\t").replace(".5\t", ".5\t\t").replace("mass", "mass\t"),
    "stray spaces": each_line(" {} ,  {} , {} "),
    "title": "Trees\nmeasured in 2024\n\n" + PLAIN,
    "padded title": "Trees,,\n,,\n" + PLAIN,
    "title with a comma": "Trees, by size\n" + PLAIN,
    "separator line": "sep=;\n" + PLAIN.replace(",", ";"),
    "units": HEADER + "m,kg,\n" + BODY,
    "comments": "# from a survey\n" + PLAIN.replace("5.5", "# second day\n5.5"),
    "empty rows": "\n" + PLAIN.replace("\n", "\n,,\n\n"),
    "empty columns": each_line(",{},,{},{},"),
    "header ends in a comma": HEADER.replace("\n", ",\n") + BODY,
    "rows end in a comma": HEADER + BODY.replace("\n", ",\n"),
    "repeated header": PLAIN.replace("5.5", HEADER + "5.5"),
    "footer": PLAIN + "\nSource: a survey\n",
    "total": PLAIN + "Total,203,\n",
    "unnamed row numbers": "," + HEADER + each_line("{n},{},{},{}", BODY),
    "row names without a header cell": HEADER + each_line("r{n},{},{},{}", BODY),
    "labels in other cases": PLAIN.replace("47,oak", "47, OAK").replace("33,elm", "33,Elm "),
    "currency and typeset minus": HEADER + each_line("{},${},{}", BODY).replace("-", "−"),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_reads_alike(text_file, text):
    assert_is_the_table(read_table(text_file(text)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings_are_recognised(text_file, encoding):
    assert_is_the_table(read_table(text_file(PLAIN, encoding)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file_is_read(text_file, encoding):
    table = read_table(text_file("a,b,kind\n" + BODY * 2000 + "1,2,érable\n", encoding))
    assert table.classes == ("elm", "oak", "érable")


def test_a_named_encoding_is_used(text_file):
    path = text_file(PLAIN.replace("Größe", "długość"), "cp1250")
    assert_is_the_table(read_table(path, encoding="cp1250"), ("długość", "mass"))
    with pytest.raises(StudioError, match="as utf-8 text"):
        read_table(path, encoding="utf-8")


@pytest.mark.parametrize("text", [BODY, "Trees\n" + BODY, BODY.replace(",", ";").replace(".", ",")])
def test_a_table_with_no_header_keeps_its_first_row(text_file, text):
    assert_is_the_table(read_table(text_file(text)), ("column 1", "column 2"))


@pytest.mark.parametrize("header", [HEADER, ""])
@pytest.mark.parametrize("slip", ["?", "NA", "", "inf", "#DIV/0!", "about 2"])
def test_a_slip_in_the_first_row_is_a_gap(text_file, header, slip):
    table = read_table(text_file(header + BODY.replace("1.5", slip)))
    np.testing.assert_array_equal(table.dataset().x, [[np.nan, 20], *X[1:]])
    assert table.columns[0].missing == 1


def test_a_word_among_numbers_is_reported_with_its_line(text_file):
    table = read_table(text_file("Trees\n\n" + PLAIN.replace("4.75", "tall")))
    assert any('"tall" on line 7' in note for note in table.notes)
    assert table.parsed.skipped == ("Trees",)


@pytest.mark.parametrize("header", ["0,1,kind", "2019,2020,kind"])
def test_numbers_can_be_names(text_file, header):
    body = BODY.replace("0,", "0.0,").replace("47", "47.0")
    assert_is_the_table(read_table(text_file(f"{header}\n{body}")), tuple(header.split(",")[:2]))


def test_a_table_of_words_has_a_header_if_its_first_row_is_unlike_the_rest(text_file):
    body = "sunny,hot,no\nrainy,mild,yes\nsunny,mild,yes\nrainy,hot,no\n"
    assert read_table(text_file("sky,air,play\n" + body)).target == "play"
    assert read_table(text_file(body)).rows == 4


def test_the_header_can_be_forced(text_file):
    assert read_table(text_file(BODY), header=True).columns[0].name == "1.5"
    assert read_table(text_file(PLAIN), header=False).rows == 7


@pytest.mark.parametrize(
    ("cells", "other", "options", "values"),
    [
        (["1,234", "2,500.5"], "7", {}, [1234, 2500.5]),
        (["1.234", "2.500,5"], "7", {}, [1234, 2500.5]),
        (["1.234", "2.500"], "0,5", {}, [1234, 2500]),
        (["1,234", "2,500"], "0,5", {}, [1.234, 2.5]),
        (["1,234", "2,500"], "0.5", {}, [1234, 2500]),
        (["1.234", "2.500"], "7", {}, [1.234, 2.5]),
        (["1,234", "2,500"], "7", {"decimal": ","}, [1.234, 2.5]),
        (["1.234", "2.500"], "7", {"decimal": ","}, [1234, 2500]),
        (["1 234 567,5", "(12)"], "7", {}, [1234567.5, -12]),
        (["40%", "1e-3"], "7", {}, [0.4, 0.001]),
    ],
)
def test_marks_follow_the_column_then_the_table(text_file, cells, other, options, values):
    text = f"a;b;label\n{cells[0]};{other};u\n{cells[1]};3;v\n"
    assert read_table(text_file(text), **options).dataset().x[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        ("a\tb\n1,234\tu\n2,500\tv\n", '"1,234" on line 2.*`decimal`'),
        (PLAIN + BODY + "1,5,20,oak\n", "Line 14 has 4 cells"),
        (PLAIN + '1.5,2,"oak\n' + BODY, "Line 8 opens a quote"),
        ((PLAIN + "1.5,oak\n" + BODY).replace(",", " "), "Line 8 has 2 cells"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(text_file, text, message):
    with pytest.raises(StudioError, match=message):
        read_table(text_file(text))


def test_missing_and_damaged_files_are_refused(tmp_path):
    with pytest.raises(StudioError, match="Cannot read"):
        read_table(tmp_path / "absent.csv")
    (tmp_path / "cut.xlsx").write_bytes(b"PK\3\4cut")
    with pytest.raises(StudioError, match="not a workbook"):
        read_table(tmp_path / "cut.xlsx")


def test_a_workbook_opens_at_the_sheet_with_the_table(workbook_file):
    rows = [[None, *x, kind] for x, kind in zip(X, ["oak", "elm"] * 3, strict=True)]
    path = workbook_file(
        Blank=[],
        About=[["A survey"]],
        Trees=[["Trees"], [], [None, "Größe", "mass", "kind"], *rows],
        Days=[["day", "rain", "wind"], [date(2024, 1, 5), 1.234, "0,5"], [date(2024, 1, 6), 2.125, "1,5"]],
    )
    table = read_table(path)
    assert_is_the_table(table)
    assert table.sheets == ("Blank", "About", "Trees", "Days")
    assert read_table(path, sheet="days").dataset().x.tolist() == [[1.234, 0.5], [2.125, 1.5]]
    with pytest.raises(StudioError, match='Did you mean "Trees"'):
        read_table(path, sheet="Tress")


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_BYTES"])
def test_a_table_past_a_limit_is_refused_before_it_is_parsed(text_file, monkeypatch, limit):
    monkeypatch.setattr(table_limits, limit, 2)
    shares = [0]
    with pytest.raises(StudioError, match="the limit is 2"):
        read_table(text_file(PLAIN), progress=shares.append)
    assert max(shares) == 0


def test_a_thousand_columns_are_read(text_file):
    x = np.random.default_rng(0).normal(size=(5, 1000)).round(4)
    path = text_file("\n".join(",".join(map(str, row)) for row in x))
    np.testing.assert_array_equal(read_table(path, task="clustering").dataset().x, x)


def test_a_long_load_reports_progress_and_can_be_cancelled(text_file):
    path = text_file(HEADER + BODY * 10_000)
    shares = []
    assert read_table(path, progress=shares.append).dataset().x.tolist() == X * 10_000
    assert shares == sorted(shares)
    assert len(set(shares)) > 5
    assert shares[-1] == 1

    def cancel(share):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_table(path, progress=cancel)


@QUICK
@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=2, max_size=12),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
)
def test_written_numbers_come_back_exactly(text_file, rows, style):
    separator, mark = style
    text = io.StringIO()
    cells = [[repr(value).replace(".", mark) for value in row] for row in rows]
    csv.writer(text, delimiter=separator).writerows([["a", "b"], *cells])
    table = read_table(text_file(text.getvalue()), roles={"a": "input", "b": "input"}, decimal=mark)
    assert table.dataset().x.tolist() == [list(row) for row in rows]


@settings(QUICK, max_examples=200)
@given(st.text('ab1.,;\t "\n\n#-é\0', max_size=50), st.integers(0, len(PLAIN)), st.booleans())
def test_any_text_gives_a_table_or_a_message(text_file, noise, cut, alone):
    with suppress(StudioError):
        table = read_table(text_file(noise if alone else PLAIN[:cut] + noise + PLAIN[cut:]))
        data = table.dataset()
        assert data.x.shape == (table.rows - table.dropped, len(data.features))
        assert np.isfinite(data.y).all()
