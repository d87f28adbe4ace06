"""What the diagram lights, marks and offers on any experiment."""

from PySide6.QtCore import QPoint

from widgets.features.network.diagram.edges import paths_to_loss
from widgets.features.network.diagram.headings import word_headings


def test_a_weight_reaches_the_loss_through_every_later_unit_that_is_not_silenced(studio):
    diagram = studio(network={"hidden": [2, 3], "silenced": [[1, 1]]}).panel("network").diagram
    edges, units = paths_to_loss(diagram.scene, 1)  # x₁ → hidden 1 unit 2
    assert set(edges) == {(1, 1, 0), (1, 1, 2), (2, 0, 0), (2, 2, 0)}
    assert units == {(1, 1), (2, 0), (2, 2), (3, 0)}


def test_selecting_a_weight_lights_the_edges_after_it_and_no_others(studio):
    student = studio(network={"hidden": [2]})
    diagram = student.panel("network").diagram
    student.panel("weights")  # so that the inspector marks nothing
    beside = [diagram.places.point_on_edge(1, source, 0, 0.02).toPoint() - QPoint(0, 5) for source in (0, 1)]
    before = diagram.grab().toImage()
    student.session.select(0)
    student.settle()
    after = diagram.grab().toImage()
    assert [before.pixel(each) != after.pixel(each) for each in beside] == [True, False]


def test_the_weight_that_the_inspector_shows_is_marked(studio):
    student = studio(network={"hidden": [2]})
    diagram = student.panel("network").diagram
    student.session.inspected.emit(None)
    beside = diagram.places.point_on_edge(0, 0, 0, 0.1).toPoint() - QPoint(0, 6)
    before = diagram.grab().toImage().pixel(beside)
    student.session.inspected.emit(0)
    assert diagram.grab().toImage().pixel(beside) != before


def test_plus_and_minus_show_under_the_pointer_and_keep_the_other_weights(studio):
    student = studio(network={"hidden": [1]})
    diagram = student.panel("network").diagram
    buttons = diagram.size_buttons
    student.qtbot.mouseMove(student.window.windowHandle(), QPoint(5, 5))
    student.until(buttons.isHidden)
    student.qtbot.mouseMove(student.window.windowHandle(), diagram.mapTo(student.window, QPoint(9, 99)))
    student.until(buttons.isVisible)
    first = student.snapshot.values[:2].tolist()
    student.click(buttons.button("Add a unit to Hidden 1"))
    assert student.snapshot.values[[0, 2]].tolist() == first
    student.click(buttons.button("Add a layer after Hidden 1"))
    assert student.snapshot.model.settings.network.hidden == (2, 2)
    student.click(buttons.button("Remove a unit from Hidden 1"))
    student.click(buttons.button("Remove Hidden 1"))
    assert student.snapshot.model.settings.network.hidden == (2,)


def test_a_formula_too_long_for_its_heading_is_written_whole_below(studio):
    formula = "0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)))"
    diagram = studio(network={"hidden": [2, 2], "activation": [formula, "x * x"]}).panel("network").diagram
    headings, note = word_headings(diagram.scene, diagram.places)
    assert headings[1:3] == ["Hidden 1", "Hidden 2 · x * x"] and note == f"Hidden 1: {formula}"


def test_several_outputs_have_their_names_and_targets(studio):
    student = studio(data={"x": [[0, 1]], "y": [[1, -1]]}, network={"hidden": []})
    outputs = student.panel("network").diagram.scene.columns[-1]
    assert (outputs.names, outputs.targets.tolist()) == (("y₁", "y₂"), [1, -1])


def test_a_layer_can_be_added_on_the_diagram_of_the_smallest_window(studio):
    student = studio(size=(960, 540), first_screen=True)
    diagram = student.panel("network").diagram
    student.qtbot.mouseMove(student.window.windowHandle(), QPoint(5, 5))  # wherever it was, it now enters
    student.qtbot.mouseMove(student.window.windowHandle(), diagram.mapTo(student.window, QPoint(9, 99)))
    student.until(diagram.size_buttons.isVisible)
    student.click(diagram.size_buttons.button("Add a layer after Hidden 2"))
    assert len(student.snapshot.model.network.layers) == 4
