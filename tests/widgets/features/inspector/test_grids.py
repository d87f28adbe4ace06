"""The arithmetic of maps and sequences in the panel: grids with their numbers, and nothing cut."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from simulator.analysis.inspector.arithmetic import NumberGrid, Subject
from simulator.analysis.inspector.explanation import explain
from simulator.analysis.inspector.rounding import GAP, written_grid
from tests.widgets.layouts import finish_layouts
from tests.widgets.text_fit.faults import text_faults
from widgets.controls.theme import theme
from widgets.features.inspector.page import ChosenStep, lay_out
from widgets.features.inspector.strips import width_on_one_line
from widgets.session.view_state import Selection, ViewState

CONVOLUTIONAL = {
    "data": {"source": "digits"},
    "network": {
        "hidden": [
            {"kind": "conv", "filters": 4, "size": 3, "padding": "same"},
            {"kind": "max_pool", "size": 2},
            {"kind": "conv", "filters": 3, "size": 5, "padding": "same"},
        ]
    },
}
SEQUENTIAL = {
    "data": {"source": "reverse", "rows": 60},
    "network": {
        "hidden": [{"kind": "embedding", "size": 4}, {"kind": "lstm", "units": 4}, {"kind": "transformer"}]
    },
}
CELL = 3 * 64 + 1 * 8 + 3  # filter 4 at row 2, column 4


def opened(studio, sections, size=(1280, 720), **selection):
    student = studio(size=size, **sections)
    panel = student.panel("chain_rule")
    student.session.select(**selection)
    student.settle()
    return student, panel


def grids(panel):
    """The grids as they are painted, by name, each with its area."""
    panel.sheet.grab()
    return {each.name: (each, area) for area, each in panel.sheet.terms if isinstance(each, NumberGrid)}


def test_a_cell_shows_its_patch_and_filter_and_a_click_on_a_weight_shows_its_shares(studio):
    student, panel = opened(studio, CONVOLUTIONAL, unit=(0, CELL))
    snapshot, shown = student.snapshot, grids(panel)
    picture = snapshot.model.train.x[snapshot.trace.batch[0]].reshape(8, 8)
    weights = snapshot.model.network.blocks[0].of(snapshot.values)
    assert np.array_equal(shown["pixels"][0].numbers, picture[0:3, 2:5])
    assert np.array_equal(shown["filter"][0].numbers.ravel(), weights[:, 3])

    student.click(panel.sheet, shown["filter"][1].topRight() + QPointF(-5, 5))
    assert student.session.selection.parameter == 2 * 4 + 3  # row 1, column 3 of filter 4
    student.choose(panel.stage_list, "Backward")
    shown = grids(panel)
    assert list(shown) == ["errors δ", "pixels that it met", "64 shares"]
    assert np.array_equal(shown["pixels that it met"][0].numbers[1:, :-1], picture[:-1, 1:])
    assert shown["64 shares"][0].numbers.sum() == pytest.approx(panel.sheet.page.line.step.result.value)
    student.until(lambda: panel.witnesses.autograd.text().startswith("✓ PyTorch"))


def test_a_wide_panel_shows_both_passes_and_a_quiz_shows_exact_terms(studio):
    student, panel = opened(studio, CONVOLUTIONAL, unit=(0, CELL))
    workspace = student.window.workspace
    workspace.toggle_maximized(workspace.card_of("chain_rule"))
    student.until(lambda: {"filter", "64 shares"} <= set(grids(panel)))
    assert grids(panel)["filter"][1].right() < grids(panel)["errors δ"][1].left()
    student.click(panel.quiz_button)
    assert panel.sheet.hiding and not grids(panel)


def test_fast_play_explains_the_example_that_the_diagram_holds_still(qapp, start):
    snapshot = start(**CONVOLUTIONAL).snapshot()
    view_state = ViewState(snapshot, Selection(unit=(0, CELL)), playing=True, grain="epoch")
    page = lay_out(view_state, (640, 110), None, False, None, None)
    assert np.array_equal(
        page.line.step.picture[0].numbers, view_state.held_example.x.reshape(8, 8)[0:3, 2:5]
    )


@pytest.mark.parametrize(
    ("sections", "cells"),
    [(CONVOLUTIONAL, [(1, -1, 53), (2, -1, 20)]), (SEQUENTIAL, [(1, 13, 1), (1, 17, 1), (2, 4, 8)])],
    ids=["maps", "sequences"],
)
def test_no_step_of_a_cell_is_cut_in_the_smallest_window(studio, sections, cells):
    student, panel = opened(studio, sections, size=(960, 540))
    for layer, stop, cell in cells:
        student.session.select(unit=(layer, cell), stop=stop)
        student.settle()
        student.choose(panel.stage_list, "Forward")
        while panel.later.isEnabled() and panel.sheet.page.line.step.stage != "batch":
            finish_layouts()
            assert not list(map(str, text_faults(panel)))
            student.click(panel.later)
        student.click(panel.nudge)
        finish_layouts()
        assert panel.sheet.page.nudge and not text_faults(panel)
        student.click(panel.nudge)


@pytest.mark.parametrize(
    ("numbers", "texts"),
    [
        ([0.625, -0.0471, 0.0], ("0.62", "−0.05", "0")),
        ([1.0, 0.256], ("1", "0.26")),
        ([-0.00314, 0.0002], ("−0.0031", "0.0002")),
        ([254.6, 3.2], ("255", "3")),
        ([3.14e-7, -0.0], ("3.1e−7", "0")),
    ],
)
def test_a_grids_numbers_share_the_decimals_of_its_largest(numbers, texts):
    assert written_grid(NumberGrid("", np.array([numbers])), 2) == (texts,)


def test_matrices_give_up_columns_before_they_wrap_or_shrink(start, qapp):
    theme.choose()
    snapshot = start(data={"source": "wine"}, network={"hidden": [12, 12], "batch_norm": True}).snapshot()
    subject = Subject(unit=(0, 5))
    view_state = ViewState(snapshot, Selection(unit=subject.unit), False, "neuron")
    columns = set()
    for width in (560, 1200):
        for position in explain(snapshot, subject).steps_of("matrices"):
            chosen = ChosenStep(snapshot.place, subject, "matrices", position)
            line = lay_out(view_state, (width, 95), chosen, False, None, None).line
            assert width_on_one_line(line) <= width
            columns.add(max(sum(each != GAP for each in row) for row in line.result.cells))
    assert 1 in columns and max(columns) > 3


def test_a_picture_is_not_called_a_row_beside_its_own_rows(studio):
    student, panel = opened(studio, CONVOLUTIONAL, unit=(0, CELL))
    name = f"picture {student.session.view_state.example.rows[0] + 1}"
    assert panel.subject.text() == f"Hidden 1 map 4 at row 2, column 4 · {name}"
    assert student.panel("network").row.text() == name
