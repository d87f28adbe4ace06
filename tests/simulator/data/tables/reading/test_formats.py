"""A value means the same in text, in a workbook and in ARFF."""

import shutil
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator.base.errors import StudioError
from simulator.data.tables import parse_table, read_table
from simulator.data.tables.reading import workbooks
from simulator.data.tables.reading.dates import read_dates

FILES = Path(__file__).parents[1] / "formats"


def values(table):
    return {column.name: column.values.tolist() for column in table.columns}


def labels(column):
    return [column.labels[int(code)] for code in column.values]


@pytest.fixture
def ods_file(tmp_path):
    """Write an OpenDocument sheet from rows of XML cells, or of whole XML rows."""

    def write(*rows):
        body = "".join(
            row if "table-row" in row else f"<table:table-row>{row}</table:table-row>" for row in rows
        )
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text")
        )
        with zipfile.ZipFile(tmp_path / "table.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr(
                "content.xml",
                f"<office:document-content {spaces}><office:body><office:spreadsheet>"
                f'<table:table table:name="Data">{body}</table:table>'
                "</office:spreadsheet></office:body></office:document-content>",
            )
        return tmp_path / "table.ods"

    return write


def ods_word(text, more=""):
    return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'


def ods_number(value, kind="float"):
    return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'


@pytest.mark.parametrize("name", ["plain.arff", "long_comments.arff"])
def test_arff_is_read_by_its_declarations_whatever_its_suffix(tmp_path, name):
    lines = (FILES / name).read_text().split("@data\n")[1].split()
    data = read_table(shutil.copy(FILES / name, tmp_path / "planks.txt")).dataset()
    assert [each.name for each in (*data.features, data.target)] == ["length", "width", "wood"]
    assert data.x.tolist() == [[float(cell) for cell in line.split(",")[:2]] for line in lines]
    assert (len(data.y), data.classes) == (40, ("ash", "fir"))


ARFF = """@RELATION odd planks
@ATTRIBUTE\t'cut on'\tDATE "yyyy-MM-dd"
@attribute knots integer [0, 9]
@attribute mill string
@attribute grade{10, 2, 'très bon'}
@attribute lot {10,2}
@DATA
"2024-01-31", 1.5, 'a, b', 'très bon', 10
% a remark
2024-02-01,?,c,2,2
{0 2024-02-02, 2 c}
"""


def test_arff_has_dates_strings_gaps_and_sparse_rows(text_file):
    cut, knots, mill, grade, lot = parse_table(text_file(ARFF)).columns
    assert (cut.name, cut.as_numbers().values.tolist()) == ("cut on", [19753, 19754, 19755])
    np.testing.assert_array_equal(knots.values, [1.5, np.nan, 0])
    assert (labels(mill), labels(grade)) == (["a, b", "c", "c"], ["très bon", "2", "10"])
    assert (lot.kind, lot.labels) == ("category", ("2", "10"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("?,c,2,2", "?,c,2", "Line 10 .* one value for each"),
        ("?,c,2,2", "?,c,7,2", "Line 10 .* does not list"),
        ("?,c", "many,c", "Line 10 .* a word"),
        ("mill string", "mill relational", "Line 4 .* must be numeric"),
        ("@DATA", "", "not valid ARFF"),
    ],
)
def test_broken_arff_is_refused_at_its_line(text_file, old, new, message):
    with pytest.raises(StudioError, match=message):
        parse_table(text_file(ARFF.replace(old, new)))


@pytest.mark.parametrize("footer", ["", "Total,1,2,3\n"])
def test_numbers_above_whole_numbers_can_be_names(text_file, footer):
    table = parse_table(text_file((FILES / "numbered_header.csv").read_text() + footer))
    assert (table.rows, [column.name for column in table.columns]) == (40, ["kind", "1", "2", "3"])


def test_a_first_row_that_counts_by_chance_is_data(text_file):
    table = parse_table(text_file((FILES / "numbered_header.csv").read_text().replace("kind", "P")))
    assert (table.rows, table.header) == (41, False)


def test_a_slip_among_whole_numbers_does_not_make_a_header(text_file):
    rows = "".join(f"{100 + row},{row % 7},{row % 5},{row % 3}\n" for row in range(20))
    assert parse_table(text_file("about 99,5,1,2\n" + rows)).rows == 21


def test_lines_of_alternating_length_are_refused_at_the_first_that_differs():
    with pytest.raises(StudioError, match=r"^Line 2 has 2 cells, but line 1 has 3 .* differ in length"):
        parse_table(FILES / "alternating_lines.train")


def test_a_first_row_with_a_space_in_its_name_is_not_taken_for_a_title(text_file):
    rows = "".join(f"0.{row} 1.{row} tool{row}\n" for row in range(9))
    with pytest.raises(StudioError, match="Line 1 has 4 cells"):
        parse_table(text_file("0.5 1.5 claw hammer\n" + rows))


@pytest.mark.parametrize(
    ("percent", "expected"), [(None, [0.441, -0.12345, 1]), ("points", [44.1, -12.345, 100])]
)
def test_a_percentage_is_one_number_in_every_format(text_file, ods_file, tmp_path, percent, expected):
    stored = [0.441, -0.12345, 1]
    book = openpyxl.Workbook()
    book.active.append([None, "share", "only a sign"])
    for value, style in zip(stored, ["0%", "0.000 %", "0.00%"], strict=True):
        book.active.append([None, value, 5])
        book.active.cell(book.active.max_row, 2).number_format = style
        book.active.cell(book.active.max_row, 3).number_format = '0"%"'
    book.save(tmp_path / "shares.xlsx")
    ods = ods_file(ods_word("share"), *(ods_number(value, "percentage") for value in stored))
    for path in (text_file("share;b\n44,1 %;1\n-12,345%;2\n100%;3\n"), ods, tmp_path / "shares.xlsx"):
        table = parse_table(path, percent=percent)
        assert values(table)["share"] == expected
    assert table.preview[:2] == (("44.1%", "5"), ("-12.345%", "5"))


def test_a_number_that_may_have_lost_its_percent_sign_is_refused(text_file):
    path = text_file("share,b\n44%,1\n0,2\n45,3\n")
    with pytest.raises(StudioError, match='"45" on line 4 has no percent sign'):
        parse_table(path)
    assert values(parse_table(path, percent="points"))["share"] == [44, 0, 45]


def test_midnight_in_a_workbook_is_a_time_like_the_others():
    taken = [row[0] for row in openpyxl.load_workbook(FILES / "timestamps.xlsx").active.values][1:]
    data = read_table(FILES / "timestamps.xlsx", roles={"taken": "input"}).dataset()
    assert data.x[:, 0].tolist() == [(each - datetime(1970, 1, 1)) / timedelta(1) for each in taken]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S.%f", "%d %B %Y %H:%M", "%b %d, %Y %I:%M:%S %p", "%Y/%m/%d %H:%M-0330", "%b %Y"]
    ),
)
def test_dates_agree_with_the_standard_library(moments, form):
    cells = [moment.strftime(form) for moment in moments]
    parsed = [datetime.strptime(cell, form.replace("-0330", "%z")) for cell in cells]
    days = [each.replace(tzinfo=each.tzinfo or UTC).timestamp() / 86_400 for each in parsed]
    np.testing.assert_allclose(read_dates(pa.chunked_array([cells])).values, days, rtol=0, atol=1e-9)


def test_a_day_that_does_not_exist_is_no_date():
    assert read_dates(pa.chunked_array([["2023-02-28", "2023-02-29"]])) is None


def test_a_merged_label_belongs_to_each_of_its_rows():
    table = read_table(FILES / "merged_labels.xlsx")
    assert table.dropped == 0
    assert labels(table.parsed.columns[2]) == ["oak"] * 20 + ["elm"] * 20


def test_merges_fill_rows_of_data_but_not_a_title(workbook_file):
    path = workbook_file(
        Data=[[], [None, "Trees"], [None, "low", "high", "kind"], [None, 1, None, "oak"], [None, 2, 3]]
    )
    book = openpyxl.load_workbook(path)
    for cells in ("B2:D2", "B4:C4", "D4:D5"):
        book.active.merge_cells(cells)
    book.save(path)
    table = parse_table(path)
    assert (table.skipped, table.preview) == (("Trees",), (("1", "1", "oak"), ("2", "3", "oak")))


def test_merges_are_read_in_ods_too(ods_file):
    path = ods_file(
        ods_word("kind") + ods_word("mass"),
        ods_word("oak", 'table:number-rows-spanned="2"') + ods_number(1),
        "<table:covered-table-cell/>" + ods_number(2),
        ods_word("elm") + ods_number(3),
    )
    assert labels(parse_table(path).columns[0]) == ["oak", "oak", "elm"]


def test_a_workbook_is_known_by_its_content(tmp_path):
    for name in ("book.csv", "book.xls", "book"):
        assert parse_table(shutil.copy(FILES / "percent.xlsx", tmp_path / name)).origin.sheets == ("Sheet",)
    assert parse_table(shutil.copy(FILES / "percent_new.csv", tmp_path / "text.xlsx")).rows == 40


@pytest.mark.parametrize("cell", ["Z1048576", "XFD20002", "XFD1048576"])
def test_a_far_off_cell_is_named_before_the_sheet_is_loaded(workbook_file, cell):
    path = workbook_file(Data=[["a", "b"], [1, 2]], Other=[["a", "b"], [3, 4]])
    book = openpyxl.load_workbook(path)
    book["Data"][cell] = "x"
    book["Other"][cell].number_format = "0.0"  # formatted, but empty
    book.save(path)
    with pytest.raises(StudioError, match=f'"Data" has something in {cell},'):
        parse_table(path)
    assert values(parse_table(path, sheet="Other")) == {"a": [3], "b": [4]}


def test_a_far_off_cell_is_found_in_a_sheet_that_declares_no_size(tmp_path):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [["a", "b"], *[[]] * 4000, [None] * 700 + [1]]:
        sheet.append(row)
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(StudioError, match="ZY4002"):
        parse_table(tmp_path / "far.xlsx")


def test_measurements_with_a_unit_are_no_categories(text_file):
    rows = "".join(f"{30 + row % 20} cm,{row % 3 + 1}a\n" for row in range(100))
    assert [column.kind for column in parse_table(text_file("girth,class\n" + rows)).columns] == [
        "text",
        "category",
    ]


def test_a_far_off_cell_in_ods_is_named(ods_file):
    gap = '<table:table-row table:number-rows-repeated="1048574"><table:table-cell/></table:table-row>'
    path = ods_file(
        ods_number(1), gap, '<table:table-cell table:number-columns-repeated="25"/>' + ods_number(2)
    )
    with pytest.raises(StudioError, match="Z1048576"):
        parse_table(path)


def test_a_stray_cell_nearby_is_skipped(workbook_file):
    table = parse_table(
        workbook_file(Data=[["a", "b"], *([row, 2] for row in range(5)), *[[]] * 300, {"Z": 7}])
    )
    assert (table.rows, len(table.columns), table.notes) == (5, 2, ('Skipped below the table: "7".',))


@pytest.mark.parametrize("stage", ["_chosen_sheet", "_cell_text"])
def test_a_panic_in_the_workbook_library_is_a_message(monkeypatch, stage):
    class PanicException(BaseException):
        pass

    def panic(*_):
        raise PanicException("index out of bounds")

    monkeypatch.setattr(workbooks, stage, panic)
    with pytest.raises(StudioError, match="not a workbook that can be read: index out of bounds"):
        parse_table(FILES / "percent.xlsx")


@pytest.mark.parametrize("offset", [65_534, 65_535, 65_536, 199_999])
def test_utf8_is_recognised_wherever_its_first_accent_falls(text_file, offset):
    text = "a,kind\n" + "1,oak\n" * (offset // 6 - 5)
    text += "2,".ljust(offset - len(text)) + "érable\n"
    assert parse_table(text_file(text)).columns[1].labels == ("oak", "érable")


@pytest.mark.parametrize("cell", ['"B, it\'s C"', "'B, it''s C'"])
def test_a_quoted_comma_may_follow_many_single_quotes(text_file, cell):
    table = parse_table(text_file("a,kind\n" + "1,'A'\n" * 250 + f"2,{cell}\n"))
    assert (table.rows, table.columns[1].labels) == (251, ("A", "B, it's C"))


def test_full_width_text_and_a_closing_stop_change_no_value(text_file):
    mass, kind = parse_table(text_file("mass,kind\n１２．５,oak\n3,ｏａｋ\n4,oak.\n5,oak\n6,elm\n")).columns
    assert (mass.values.tolist(), kind.labels) == ([12.5, 3, 4, 5, 6], ("elm", "oak"))
