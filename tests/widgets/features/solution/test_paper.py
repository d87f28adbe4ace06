import pytest

from simulator.export.solution.document import Line, SectionHeading, Solution
from simulator.export.solution.worked import worked_solution
from widgets.controls.theme import theme
from widgets.features.solution.layout import lay_out
from widgets.features.solution.paper import PAGE_WIDTH, paginate
from widgets.features.solution.type_boxes import load_math_font

HEIGHT = 1_000


@pytest.fixture(autouse=True)
def fonts(qapp):
    theme.choose()
    load_math_font()


@pytest.mark.parametrize(
    ("hidden", "training"),
    [
        ([3], {"batch_size": 3, "optimizer": "adam", "clip": 0.1, "l1": 0.01}),
        ([32], {"batch_size": 32}),
        ([1], {"batch_size": 16}),
    ],
)
def test_nothing_is_lost_cut_or_off_the_page(start, hidden, training):
    run = start(data={"source": "iris"}, network={"hidden": hidden}, training=training)
    paragraphs = lay_out(worked_solution(run.snapshot()), PAGE_WIDTH)
    pages = paginate(paragraphs, HEIGHT)
    assert all(
        row.width <= PAGE_WIDTH and top + row.height <= HEIGHT for page in pages for top, row, _ in page
    )
    page_of = {id(row): number for number, page in enumerate(pages) for _, row, _ in page}
    for paragraph in paragraphs:
        own_pages = {page_of[id(row)] for row in paragraph.rows}
        assert len(own_pages) == 1 or paragraph.height > 0.9 * HEIGHT
    assert not any(is_muted for *_, (_, _, is_muted) in pages)  # no page ends on a formula or a table's head


def test_a_long_name_wraps_and_stays_text():
    name = "<b>$x$</b>" + "W" * 300
    _, paragraph = lay_out(Solution((SectionHeading("Title", 0), Line((name,)))), PAGE_WIDTH)
    assert "".join(run.text for row in paragraph.rows for run in row.runs) == name
    assert max(row.width for row in paragraph.rows) <= PAGE_WIDTH
